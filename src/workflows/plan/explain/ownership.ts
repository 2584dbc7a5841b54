import type { Conflict } from '../../../model/apiserver/requests.ts';
import { type Entry, entriesOf, fieldsAmong, fieldsOf, ownerOf } from '../../../model/fields/entries.ts';
import {
  type FieldSet,
  difference,
  has,
  holdersAmong,
  intersection,
  leaves,
  subset,
  union,
  unionOf,
} from '../../../model/fields/field-set.ts';
import { pathOf } from '../../../model/fields/fields-v1.ts';
import { LAST_APPLIED, LAST_APPLIED_KEYS, lastApplied } from '../../../model/fields/last-applied.ts';
import { formatPath, valueAt } from '../../../model/fields/path.ts';
import { compare } from '../../../model/merge/compare.ts';
import { type JsonMap, equal } from '../../../model/object/value.ts';
import type { Type } from '../../../model/schema/type.ts';
import { isInCredentialArgs } from '../../redact/credential-names.ts';
import type { Attempt } from '../planned.ts';
import type { OwnershipChange, PlannedConflict } from '../result.ts';

/** A conflict or an overwrite as a plan reports it. `versions` are the objects that the two values come from. */
export function plannedConflict(
  { path, owner, live, desired }: Conflict,
  versions: readonly (JsonMap | undefined)[],
): PlannedConflict {
  const credential = isInCredentialArgs(path, versions);
  return { field: formatPath(path), path, ...owner, live, desired, ...(credential && { credential }) };
}

/** Other managers' fields that the apply changes or removes with no conflict: by force, by a patch, or with an item. */
export function overwrittenFields(
  { manager, controllerManagers, previous }: Attempt,
  live: JsonMap,
  result: JsonMap,
  type: Type,
): PlannedConflict[] {
  const entries = entriesOf(live) ?? [];
  const isOwn = (entry: Entry): boolean =>
    !entry.subresource && (controllerManagers ?? [manager]).includes(entry.manager);
  const recorder = entries.find((entry) => has(entry.fields, LAST_APPLIED_KEYS));
  // Once a GitOps controller manages an object, a kubectl apply counts as a hand edit.
  const isEdit = !!controllerManagers && entries.some(isOwn) && !!recorder && !isOwn(recorder);
  const isPredecessor = (entry: Entry): boolean =>
    entry.manager === 'before-first-apply' || (!isEdit && has(entry.fields, LAST_APPLIED_KEYS));
  const others = entries.filter((entry) => !isOwn(entry) && !isPredecessor(entry));
  if (!others.length) return [];

  const { written, removed } = compare(live, result, type);
  const touched = union(written, removed);
  const former = previous ?? (isEdit ? undefined : lastApplied(live));
  return others.flatMap((entry) =>
    leaves(intersection(touched, entry.fields)).flatMap((keys) => {
      const path = pathOf(keys);
      const [old, now] = [valueAt(live, path), valueAt(result, path)];
      // A value that equals the last manifest's is not an edit, and the key fields of a list item are not reported.
      const isKey = typeof path.at(-2) === 'object' && Object.hasOwn(path.at(-2) as JsonMap, path.at(-1) as string);
      if (old === undefined || isKey || path.at(-1) === LAST_APPLIED || equal(old, valueAt(former, path))) return [];
      return plannedConflict({ path, owner: ownerOf(entry), live: old, desired: now }, [live, result]);
    }),
  );
}

/** The fields that both objects have, and whose owners differ. */
export function ownershipChanges(live: JsonMap, result: JsonMap): OwnershipChange[] {
  if (live === result) return [];
  const [before, after] = [entriesOf(live) ?? [], entriesOf(result) ?? []];
  const everything = fieldsOf([...before, ...after]);
  const [heldBefore, heldAfter] = [holdersAmong(before, ownFields), holdersAmong(after, ownFields)];
  return leaves(movedPaths(before, after)).flatMap((keys) => {
    const path = pathOf(keys);
    const isContainer = subset(everything, keys).children.size > 0;
    if (isContainer || path.at(-1) === LAST_APPLIED) return [];
    if (valueAt(live, path) === undefined || valueAt(result, path) === undefined) return [];
    return [
      { field: formatPath(path), path, before: heldBefore(keys).map(ownerOf), after: heldAfter(keys).map(ownerOf) },
    ];
  });
}

const ownFields = ({ fields }: Entry): FieldSet => fields;

/** The paths that some owner has in `from` and not in `to`. */
function lost(from: readonly Entry[], to: readonly Entry[]): FieldSet {
  const keptBy = fieldsAmong(to);
  return unionOf(from.map((entry) => difference(entry.fields, keptBy(entry))));
}

/** The paths that some owner has in only one of two lists of entries. */
function movedPaths(before: readonly Entry[], after: readonly Entry[]): FieldSet {
  return union(lost(before, after), lost(after, before));
}
