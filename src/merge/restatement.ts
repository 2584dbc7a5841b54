import { keyOf } from '../fields/fields-v1.ts';
import { type Json, type JsonList, type JsonMap, equal, isList, isMap, own } from '../manifest/value.ts';
import { type ListType, type Type, typeUnder } from '../schema/type.ts';
import { isItem } from '../fields/path.ts';
import { isGranular, itemStep } from './parts.ts';

/**
 * How an applied value stands to a live one and to the applier's entry. `same` and `respelt` both mean that it claims
 * exactly what the entry holds, in the live order; with `respelt`, some value differs from the live one.
 */
export type Restatement = 'same' | 'respelt' | 'other';

/**
 * Compares in one walk, straight from the entry's `fieldsV1`, what `claimsOf` and `merge` would take several to show.
 * When in doubt it answers `other`. `sent` must be without the paths that nobody owns.
 */
export function restatement(sent: JsonMap, live: JsonMap, fieldsV1: JsonMap, rootType: Type): Restatement {
  let respelt = false;

  /** `marked` says whether an applier claims the path itself too: it does so for a list item and for a free key. */
  function matches(
    value: Json,
    current: Json | undefined,
    owned: Json | undefined,
    type: Type,
    marked: boolean,
  ): boolean {
    const parts = isGranular(value, type) ? Object.keys(value as JsonMap).length : 0;
    // An empty list claims nothing, so its owner has no entry for it.
    if (!parts && isList(value) && isGranular(value, type))
      return owned === undefined && current === undefined && !marked;
    if (!isMap(owned)) return false;
    if (!parts) {
      respelt ||= !equal(value, current);
      return Object.keys(owned).length === 0;
    }
    const found = isList(value)
      ? items(value, current, owned, type.list as ListType)
      : entries(value as JsonMap, current, owned, type);
    return found > 0 && Object.hasOwn(owned, '.') === marked && found + Number(marked) === Object.keys(owned).length;
  }

  /** How many of the entry's keys the map accounts for; -1 if it does not match. */
  function entries(map: JsonMap, current: Json | undefined, owned: JsonMap, type: Type): number {
    if (!isMap(current)) return -1;
    let found = 0;
    for (const key in map) {
      const below = typeUnder(type, key);
      const mine = owned[`f:${key}`];
      if (!below || !matches(map[key] as Json, own(current, key), mine, below, !type.map?.fields.has(key))) return -1;
      if (mine) found++;
    }
    return found;
  }

  function items(list: JsonList, current: Json | undefined, owned: JsonMap, type: ListType): number {
    // Other managers' items may stand between these, and are left to the merge.
    if (!isList(current) || current.length !== list.length) return -1;
    const keys = new Set<string>();
    const fit = list.every((item, index) => {
      const [step, twin] = [itemStep(item, type), current[index] as Json];
      const key = step && isItem(twin, step) ? keyOf(step) : undefined;
      return key !== undefined && keys.add(key) && matches(item, twin, owned[key], type.item, true);
    });
    return fit && keys.size === list.length ? keys.size : -1;
  }

  return matches(sent, live, fieldsV1, rootType, false) ? (respelt ? 'respelt' : 'same') : 'other';
}
