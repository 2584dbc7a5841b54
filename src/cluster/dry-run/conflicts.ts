import type { Conflict, Outcome, Write } from '../../model/apiserver/requests.ts';
import { type Owner, entriesOf, entryAmong, ownerOf, sameOwner } from '../../model/fields/entries.ts';
import { members } from '../../model/fields/field-set.ts';
import { pathOf } from '../../model/fields/fields-v1.ts';
import { type Path, formatPath, valueAt } from '../../model/fields/path.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { type Json, type JsonMap, equal, listAt, stringAt } from '../../model/object/value.ts';

const MANAGER = /^conflict with ("(?:[^"\\]|\\.)*")(?: with subresource "([^"]*)")?(?: using (\S+))?/;

/** The causes of a refusal that are conflicts over a field. A webhook can refuse with a 409 and causes of its own. */
export function conflictCauses(refusal: JsonMap): Json[] {
  return listAt(refusal, 'details', 'causes').filter((one) => stringAt(one, 'reason') === 'FieldManagerConflict');
}

/**
 * The conflicts in a server's refusal. The server gives no values, and a key with a dot reads like two keys in its
 * paths. So each path is looked up among the fields that its manager owns.
 */
export function conflictsIn(
  refusal: JsonMap,
  request: Write,
  live: JsonMap | undefined,
  modelled: Outcome,
): Conflict[] {
  const causes = conflictCauses(refusal);
  const sent = 'object' in request ? request.object : undefined;
  const merged = modelled.status === 'stored' ? modelled.object : modelled.attempted;
  const predicted = modelled.status === 'conflict' ? modelled.conflicts : [];
  const byManager = groupBy(predicted, ({ owner }) => owner.manager);
  const entryOf = entryAmong(entriesOf(live) ?? []);

  const found = [...groupBy(causes, (cause) => stringAt(cause, 'message'))].flatMap(([message, own]) => {
    const named = ownerIn(message, stringAt(sent, 'apiVersion'));
    const entry = entryOf(named);
    const owner = entry ? ownerOf(entry) : named;
    const described = (path: Path): Conflict => ({
      path,
      owner,
      live: valueAt(live, path),
      desired: valueAt(sent, path) ?? valueAt(merged, path),
    });
    const owned = bySpelling(entry ? members(entry.fields).map(pathOf).map(described) : []);
    const known = bySpelling(byManager.get(named.manager)?.filter((one) => sameOwner(one.owner, named)) ?? []);
    return [...new Set(own.map((cause) => stringAt(cause, 'field')))].flatMap((field) => {
      const candidates = known.get(field) ?? owned.get(field) ?? [described(field.split('.').slice(1))];
      const differing = candidates.filter((one) => one.desired !== undefined && !equal(one.live, one.desired));
      return differing.length ? differing : candidates.slice(0, 1);
    });
  });
  // The server's order is random, so the model's is used. Conflicts that the model did not predict go last.
  const places = new Map(predicted.map((one, index) => [one, index]));
  return found.toSorted((left, right) => (places.get(left) ?? places.size) - (places.get(right) ?? places.size));
}

function bySpelling(conflicts: readonly Conflict[]): Map<string, Conflict[]> {
  return groupBy(conflicts, ({ path }) => formatPath(path));
}

/** The server's message has an API version only for an `Update` entry. */
function ownerIn(message: string, ownVersion: string): Owner {
  const [, quoted = '""', subresource, apiVersion] = MANAGER.exec(message) ?? [];
  return ownerOf({
    manager: quoted.slice(1, -1).replace(/\\(["\\])/g, '$1'),
    operation: apiVersion ? 'Update' : 'Apply',
    apiVersion: apiVersion ?? ownVersion,
    subresource,
  });
}
