// `--rules` and `--ignore`. They apply once all apps are planned, since they change the report and never a verdict.
import type { LiveState } from '../../cluster/live-state.ts';
import { withoutBookkeeping } from '../../model/apiserver/normalize.ts';
import { withoutLastApplied } from '../../model/fields/last-applied.ts';
import { type Manifest, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import { type JsonMap, omit } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { type Filter, filterObject } from '../plan/filter.ts';
import type { Transition } from '../plan/planned.ts';
import type { PlannedObject } from '../plan/result.ts';
import { lastingObjects, manifestFinder } from './manifests.ts';
import type { Pair } from './pairs.ts';

export interface Hidden {
  readonly hiddenObjects: number;
  readonly hiddenChanges: number;
}

export type AppFilter = (entries: readonly PlannedObject[]) => Hidden & { readonly objects: readonly PlannedObject[] };

/** Call it before the app is planned: patch rules run on the live objects as they are then. */
export async function filterFor(pair: Pair, filter: Filter, state: LiveState, catalog: Catalog): Promise<AppFilter> {
  if (!filter.rules.length && !filter.ignore.length)
    return (objects) => ({ objects, hiddenObjects: 0, hiddenChanges: 0 });
  const found = await state.read([...lastingObjects(pair.after).values()].map(({ object }) => identityOf(object)));
  const lives = new Map(found.flatMap((one) => (one.status === 'found' ? [[objectKey(one.object), one.object]] : [])));
  const [inHead, inBase] = [pair.after, pair.before].map((app) => {
    const find = manifestFinder(app);
    return (entry: PlannedObject): Manifest | undefined =>
      find(entry) ??
      (app?.definition && objectKey(app.definition.object) === storageKey(entry) ? app.definition : undefined);
  }) as [Finder, Finder];

  const filtered = (entry: PlannedObject): PlannedObject | undefined => {
    const [manifest, former] = [inHead(entry) ?? inBase(entry), inBase(entry)?.object];
    if (!manifest) return entry;
    const live = lives.get(storageKey(entry));
    // The entry of a hook, or of an object that could not be planned, compares the two manifests.
    const [before, after] = live && entry.result ? [live, entry.result] : [former, manifest.object];
    const values = (object: JsonMap): JsonMap => withoutLastApplied(withoutBookkeeping(omit(object, 'status', 'sops')));
    const transition: Transition | undefined =
      before && entry.action === 'update' && entry.changes.length
        ? {
            live: before,
            result: after,
            sides: () => [values(before), values(after)],
            differs: true,
            applied: false,
            type: catalog.findOrGuess(entry, before).type,
          }
        : undefined;
    return filterObject(entry, { manifest, live, previous: former, manager: '', catalog }, transition, filter).object;
  };
  return (entries) => {
    const kept = entries.flatMap((entry) => filtered(entry) ?? []);
    return {
      objects: kept.filter(
        ({ action, warnings, restartsPods }) => action !== 'unchanged' || warnings.length || restartsPods,
      ),
      hiddenObjects: entries.length - kept.length,
      hiddenChanges: kept.reduce((sum, one) => sum + one.hiddenChanges, 0),
    };
  };
}

type Finder = (entry: PlannedObject) => Manifest | undefined;
