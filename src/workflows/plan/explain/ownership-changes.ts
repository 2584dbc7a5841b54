import { type Entry, entriesOf, fieldsOf, ownerOf, sameOwner } from '../../../model/fields/entries.ts';
import { type FieldSet, NONE, difference, has, leaves, subset, union } from '../../../model/fields/field-set.ts';
import { pathOf } from '../../../model/fields/fields-v1.ts';
import { LAST_APPLIED } from '../../../model/fields/last-applied.ts';
import { formatPath, valueAt } from '../../../model/fields/path.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { OwnershipChange } from '../result.ts';

/** The fields that both objects have, and whose owners differ. */
export function ownershipChanges(live: JsonMap, result: JsonMap): OwnershipChange[] {
  if (live === result) return [];
  const [before, after] = [entriesOf(live) ?? [], entriesOf(result) ?? []];
  const moved = union(lost(before, after), lost(after, before));
  const everything = fieldsOf([...before, ...after]);
  return leaves(moved).flatMap((keys) => {
    const path = pathOf(keys);
    const isContainer = subset(everything, keys).children.size > 0;
    if (isContainer || path.at(-1) === LAST_APPLIED) return [];
    if (valueAt(live, path) === undefined || valueAt(result, path) === undefined) return [];
    const owners = (entries: readonly Entry[]): OwnershipChange['before'] =>
      entries.filter((entry) => has(entry.fields, keys)).map(ownerOf);
    return [{ field: formatPath(path), path, before: owners(before), after: owners(after) }];
  });
}

/** The paths that some owner has in `from` and not in `to`. */
function lost(from: readonly Entry[], to: readonly Entry[]): FieldSet {
  return from
    .map((entry) => difference(entry.fields, to.find((other) => sameOwner(entry, other))?.fields ?? NONE))
    .reduce(union, NONE);
}
