import type { FieldSet } from '../fields/field-set.ts';
import type { Json } from '../object/value.ts';
import type { Type } from '../schema/type.ts';
import { fromParts, partsOf } from './parts.ts';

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
