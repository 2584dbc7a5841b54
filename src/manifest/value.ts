/** A value as the API server holds it. Integers past 2^53 are `bigint`; all other numbers are `number`. */
export type Json = null | boolean | number | bigint | string | JsonList | JsonMap;
export type JsonList = readonly Json[];
export interface JsonMap {
  readonly [key: string]: Json;
}

/** A map under construction. Write a key that comes from the input with `put`. */
export type Draft = Record<string, Json>;

export function isMap(value: unknown): value is JsonMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is JsonList {
  return Array.isArray(value);
}

/** The value under a key, never one that the map inherits, such as `constructor`. */
export function own(map: JsonMap, key: string): Json | undefined {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Sets a key of a map under construction, even one named `__proto__`. */
export function put(draft: Draft, key: string, value: Json): void {
  if (key !== '__proto__') draft[key] = value;
  else Object.defineProperty(draft, key, { value, enumerable: true, writable: true, configurable: true });
}

/** The value below a chain of keys, or undefined where the chain breaks. */
export function at(value: Json | undefined, ...keys: readonly string[]): Json | undefined {
  let found = value;
  for (const key of keys) found = isMap(found) ? own(found, key) : undefined;
  return found;
}

/** The map below a chain of keys; an empty one if there is none. */
export function mapAt(value: Json | undefined, ...keys: readonly string[]): JsonMap {
  const found = at(value, ...keys);
  return isMap(found) ? found : {};
}

/** The list below a chain of keys; an empty one if there is none. */
export function listAt(value: Json | undefined, ...keys: readonly string[]): JsonList {
  const found = at(value, ...keys);
  return isList(found) ? found : [];
}

/** The string below a chain of keys; an empty one if there is none. */
export function stringAt(value: Json | undefined, ...keys: readonly string[]): string {
  const found = at(value, ...keys);
  return typeof found === 'string' ? found : '';
}

/** A copy with a value set below a chain of keys, making maps on the way. `undefined` removes the last key instead. */
export function withAt(map: JsonMap, keys: readonly string[], value: Json | undefined): JsonMap {
  const [key, ...rest] = keys;
  if (key === undefined || at(map, ...keys) === value) return map;
  const child = rest.length ? withAt(mapAt(map, key), rest, value) : value;
  const copy: Draft = { ...map };
  if (child === undefined) delete copy[key];
  else put(copy, key, child);
  return copy;
}

/** A copy without these keys. */
export function omit(map: JsonMap, ...keys: readonly string[]): JsonMap {
  return keys.reduce((rest, key) => withAt(rest, [key], undefined), map);
}

/** A copy with each value changed. A key goes when `change` returns undefined for it. */
export function mapValues(map: JsonMap, change: (value: Json, key: string) => Json | undefined): JsonMap {
  const copy: Draft = {};
  for (const key of Object.keys(map)) {
    const value = change(map[key] as Json, key);
    if (value !== undefined) put(copy, key, value);
  }
  return copy;
}

/** Whether a value is a map or a list with nothing in it. */
export function isEmpty(value: Json | undefined): boolean {
  return isList(value) ? value.length === 0 : isMap(value) && Object.keys(value).length === 0;
}

/** Deep equality. The order of a map's keys does not count; the order of a list does. */
export function equal(left: Json | undefined, right: Json | undefined): boolean {
  if (left === right) return true;
  if (isList(left)) return isList(right) && left.length === right.length && left.every((v, i) => equal(v, right[i]));
  if (!isMap(left) || !isMap(right)) return false;
  const keys = Object.keys(left);
  return keys.length === Object.keys(right).length && keys.every((key) => equal(left[key], own(right, key)));
}

/** An integer in the form that `Json` keeps it in. */
export function integer(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** The word for a value's type, for messages that must not quote the value. */
export function typeName(value: Json): 'null' | 'boolean' | 'number' | 'string' | 'list' | 'map' {
  if (value === null) return 'null';
  if (typeof value === 'object') return isList(value) ? 'list' : 'map';
  if (typeof value === 'boolean') return 'boolean';
  return typeof value === 'string' ? 'string' : 'number';
}
