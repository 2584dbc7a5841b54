import { fieldKey, keyOf } from '../fields/fields-v1.ts';
import { isItem } from '../fields/path.ts';
import {
  type Draft,
  type Json,
  type JsonList,
  type JsonMap,
  equal,
  isEmpty,
  isList,
  isMap,
  own,
  put,
} from '../object/value.ts';
import { type ListType, type Type, typeUnder } from '../schema/type.ts';
import { nonconformities } from './conform.ts';
import { merge } from './merge.ts';
import { isGranular, itemStep } from './parts.ts';

/**
 * Whether an apply changes nothing. With `same` and `respelt`, it claims exactly the fields of the applier's entry,
 * with the live values in the live order. With `respelt`, some value equals the live one only after decoding.
 */
type NoOpVerdict = 'same' | 'respelt' | 'other';

/** Whether the merged struct equals the live one once the server has decoded it. */
export type ReadsAs = (merged: JsonMap, live: JsonMap, type: Type) => boolean;

const OTHER = Symbol('other');
type Merged = Json | undefined | typeof OTHER;

/**
 * Compares a manifest with the live object and the applier's `fieldsV1` in one walk, where `claimsOf` and `merge` take
 * several. When in doubt it returns `other`. `sent` must be without the paths that nobody owns.
 */
export function compareWithOwned(
  sent: JsonMap,
  live: JsonMap,
  fieldsV1: JsonMap,
  rootType: Type,
  readsAs: ReadsAs,
): NoOpVerdict {
  let respelt = false;

  /** `marked` is true where `fieldsV1` must have a `.`: for a list item, and for a key that the schema does not declare. */
  function visit(value: Json, current: Json | undefined, owned: Json | undefined, type: Type, marked: boolean): Merged {
    const isWhole = !isGranular(value, type);
    // An empty list claims nothing, so `fieldsV1` does not have it.
    if (!isWhole && isList(value) && !value.length)
      return owned === undefined && current === undefined && !marked ? undefined : OTHER;
    if (!isMap(owned)) return OTHER;
    if (isWhole || isEmpty(value)) return isEmpty(owned) ? leaf(value, current, type) : OTHER;
    if (Object.hasOwn(owned, '.') !== marked) return OTHER;
    const parts = Object.keys(owned).length - Number(marked);
    if (isList(value))
      return isList(current) && parts === value.length ? items(value, current, owned, type.list as ListType) : OTHER;
    return isMap(current) && parts ? entries(value as JsonMap, current, owned, parts, type) : OTHER;
  }

  function leaf(value: Json, current: Json | undefined, type: Type): Merged {
    if (equal(value, current)) return current;
    respelt = true;
    return nonconformities(value, type, 'refuse').length ? OTHER : merge(current, value, type);
  }

  function entries(map: JsonMap, current: JsonMap, owned: JsonMap, parts: number, type: Type): Merged {
    let changed: Draft | undefined;
    let found = 0;
    for (const key in map) {
      const value = map[key] as Json;
      const mine = owned[fieldKey(key)];
      if (mine) found++;
      // Most values are scalars that are live and owned already, and the server has checked their type.
      if (typeof value !== 'object' && value === current[key] && isEmpty(mine)) continue;
      const below = typeUnder(type, key);
      const old = own(current, key);
      const merged = below ? visit(value, old, mine, below, !type.map?.fields.has(key)) : OTHER;
      if (merged === OTHER) return OTHER;
      if (merged !== old) put((changed ??= { ...current }), key, merged as Json);
    }
    if (found !== parts) return OTHER;
    // The server decodes from the inside out, so if this struct decodes to the live one, its parents are unaffected.
    if (changed && type.name) return readsAs(changed, current, type) ? current : OTHER;
    return changed ?? current;
  }

  function items(list: JsonList, current: JsonList, owned: JsonMap, type: ListType): Merged {
    // A longer live list has other managers' items too, and needs the full merge.
    if (current.length !== list.length) return OTHER;
    const keys = new Set<string>();
    const fit = list.every((item, index) => {
      const step = itemStep(item, type);
      const liveItem = current[index] as Json;
      const key = step && isItem(liveItem, step) ? keyOf(step) : undefined;
      return key !== undefined && keys.add(key) && visit(item, liveItem, owned[key], type.item, true) === liveItem;
    });
    return fit && keys.size === list.length ? current : OTHER;
  }

  return visit(sent, live, fieldsV1, rootType, false) !== live ? 'other' : respelt ? 'respelt' : 'same';
}
