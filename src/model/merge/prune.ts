import { type FieldSet, difference, intersection, isSubset, union } from '../fields/field-set.ts';
import type { Json } from '../object/value.ts';
import type { Type } from '../schema/type.ts';
import { claimsOf, withEnclosingFields } from './claims.ts';
import { fromParts, partsOf } from './parts.ts';

/**
 * An apply prunes in three steps: it removes all that the applier claimed last time (`withoutClaims`), puts back what
 * anybody claims now (`restoreClaims`), and then deletes only what is still missing and was the applier's
 * (`finishPruning`). They are separate functions since each claim is restored in the API version that it was made in.
 */
export function withoutClaims(merged: Json, former: FieldSet, type: Type): Json {
  return remove(merged, withEnclosingFields(former, type), type);
}

/** `stripped`, with the paths of `merged` that are in `claimed` put back. */
export function restoreClaims(merged: Json, stripped: Json, claimed: FieldSet, type: Type): Json {
  const staying = union(pathsIn(stripped, type), withEnclosingFields(claimed, type));
  return remove(merged, difference(pathsIn(merged, type), staying), type);
}

/** `merged` without the former claims that `restored` lacks, and without anything below those. */
export function finishPruning(merged: Json, restored: Json, former: FieldSet, type: Type): Json {
  const missing = difference(pathsIn(merged, type), pathsIn(restored, type));
  return remove(merged, intersection(missing, withEnclosingFields(former, type)), type);
}

/** Whether the three steps are sure to remove nothing, when all claims are of one version. */
export function prunesNothing(former: FieldSet, claimed: FieldSet): boolean {
  return isSubset(former, claimed) && !hasBareItem(claimed);
}

/** A list item that is claimed without any of its fields loses its keys in pruning, and so is never put back. */
function hasBareItem(set: FieldSet): boolean {
  for (const [key, child] of set.children)
    if (child.children.size ? hasBareItem(child) : key.startsWith('k:')) return true;
  return false;
}

function pathsIn(value: Json, type: Type): FieldSet {
  return claimsOf(value, type, true);
}

/** A value without the paths of a set. As on the server, a map or list that this empties becomes null. */
export function remove(value: Json, set: FieldSet, type: Type): Json {
  if (!set.children.size || typeof value !== 'object') return value;
  const kept = partsOf(value, type).flatMap((part) => {
    const below = set.children.get(part.key);
    if (!below) return [part];
    return below.member ? [] : [{ key: part.key, value: remove(part.value, below, part.type) }];
  });
  return kept.length ? fromParts(kept, value) : null;
}
