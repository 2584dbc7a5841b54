// The ways out of a conflict. Each is tried on the model, with the client that met the conflict.
import type { Applier } from '../../../appliers/flow.ts';
import { withValuesAt } from '../../../model/fields/edit.ts';
import type { Keys } from '../../../model/fields/field-set.ts';
import { keysOf } from '../../../model/fields/fields-v1.ts';
import { type Path, valueAt } from '../../../model/fields/path.ts';
import { type Part, partsOf } from '../../../model/merge/parts.ts';
import { firstBy, groupBy } from '../../../model/object/group-by.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { type Json, type JsonMap, equal, isList } from '../../../model/object/value.ts';
import type { Catalog } from '../../../model/schema/catalog.ts';
import type { Type } from '../../../model/schema/type.ts';
import type { Planned } from '../planned.ts';
import { type PlannedConflict, type Way, type WayOut, WAYS } from '../result.ts';
import { rehearseClient, rehearsed } from './rehearsal.ts';

/** The planned objects, with `waysOut` on those that are in conflict. */
export async function withWaysOut(
  planned: readonly Planned[],
  client: Applier,
  ways: readonly Way[] = WAYS,
): Promise<Planned[]> {
  const all: Planned[] = [];
  for (const one of planned) {
    const { live } = one.attempt;
    const inConflict = live && one.object.action === 'conflict';
    const waysOut = inConflict && (await Promise.all(ways.map((way) => tryWay(way, one, live, client))));
    all.push(waysOut ? { ...one, object: { ...one.object, waysOut } } : one);
  }
  return all;
}

async function tryWay(way: Way, { attempt, object, model }: Planned, live: JsonMap, client: Applier): Promise<WayOut> {
  const { manifest, catalog } = attempt;
  const sent = manifestFor(way, manifest.object, object.conflicts, catalog);
  const rehearsal = await rehearseClient(
    { object: live, catalog, model },
    way === 'force' ? forcing(client) : client,
    sent,
  );
  const result = rehearsed(rehearsal);
  const isKept = ({ path }: PlannedConflict): boolean => {
    const stored = path[0] === 'stringData' ? path.with(0, 'data') : path;
    const value = valueAt(live, stored);
    return result.outcome === 'accepted' && value !== undefined && equal(value, valueAt(rehearsal.result, stored));
  };
  const kept = firstBy(object.conflicts.filter(isKept), ({ field }) => field);
  return { way, ...result, kept: kept.map(({ field, path }) => ({ field, path })) };
}

/** The manifest for one way out: without the fields in conflict, or with their live values. */
export function manifestFor(
  way: Way,
  manifest: JsonMap,
  conflicts: readonly PlannedConflict[],
  catalog: Catalog,
): JsonMap {
  if (way === 'force') return manifest;
  const { type } = catalog.findOrGuess(identityOf(manifest), manifest);
  const known = new Map<string, PartsByKey>();
  // A field that the live object lacks, such as a key of stringData, has no value to share.
  const edits = conflicts
    .filter(({ live }) => way === 'cede' || live !== undefined)
    .flatMap(({ path, live }) =>
      locate(manifest, type, keysOf(path), known).map((place) => ({
        path: place,
        value: way === 'cede' ? undefined : live,
      })),
    );
  return withValuesAt(manifest, edits) as JsonMap;
}

type PartsByKey = ReadonlyMap<string, readonly (Part & { readonly index: number })[]>;

/**
 * Where a manifest has a field. Its list items may leave out a key that has a default, such as a port's protocol.
 * `known` keeps the parts of each map and list that was searched, since one may have thousands of conflicts.
 */
function locate(value: Json, type: Type, [key, ...rest]: Keys, known: Map<string, PartsByKey>, place = ''): Path[] {
  if (key === undefined) return [[]];
  const parts =
    known.get(place) ??
    groupBy(
      partsOf(value, type).map((part, index) => ({ ...part, index })),
      (part) => part.key,
    );
  known.set(place, parts);
  return (parts.get(key) ?? []).flatMap((part) =>
    locate(part.value, part.type, rest, known, `${place}/${part.index}`).map((below) => [
      isList(value) ? part.index : key.slice(2),
      ...below,
    ]),
  );
}

/** The same client with `--force-conflicts`. */
function forcing(client: Applier): Applier {
  return {
    ...client,
    *apply(manifest, live, catalog) {
      const flow = client.apply(manifest, live, catalog);
      let step = flow.next();
      while (!step.done) {
        const request = step.value;
        const isOwnApply = request.verb === 'apply' && request.manager === client.manager;
        step = flow.next(yield isOwnApply ? { ...request, force: true } : request);
      }
      return step.value;
    },
  };
}
