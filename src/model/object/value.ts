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

export const isList: (value: unknown) => value is JsonList = Array.isArray;

/** The value under a key, never one that the map inherits, such as `constructor`. */
export function own(map: JsonMap, key: string): Json | undefined {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Sets a key of a map under construction, even one named `__proto__`. */
export function put(draft: Draft, key: string, value: Json): void {
  if (key !== '__proto__') draft[key] = value;
  else Object.defineProperty(draft, key, { value, enumerable: true, writable: true, configurable: true });
}

/** A map to add keys to. In Node 20, each key that is added to a spread copy takes several microseconds. */
export function copyOf(map: JsonMap): Draft {
  const copy: Draft = {};
  for (const key in map) {
    if (key === '__proto__') put(copy, key, map[key] as Json);
    else copy[key] = map[key] as Json;
  }
  return copy;
}

/** The value below a chain of keys, or undefined if a key is missing. */
export function at(value: Json | undefined, ...keys: readonly string[]): Json | undefined {
  return below(value, keys);
}

// These helpers run very often, mostly before V8 has optimised them, when an index is much faster than an iterator.
function below(value: Json | undefined, keys: readonly string[]): Json | undefined {
  let found = value;
  for (let depth = 0; depth < keys.length; depth++) {
    if (typeof found !== 'object' || found === null || Array.isArray(found)) return undefined;
    const key = keys[depth] as string;
    const child: unknown = (found as JsonMap)[key];
    // All that a map inherits is a function, but for its prototype.
    if (typeof child === 'function' || (key === '__proto__' && !Object.hasOwn(found, key))) return undefined;
    found = child as Json | undefined;
  }
  return found;
}

/** The map below a chain of keys; an empty one if there is none. */
export function mapAt(value: Json | undefined, ...keys: readonly string[]): JsonMap {
  const found = below(value, keys);
  return isMap(found) ? found : {};
}

/** The list below a chain of keys; an empty one if there is none. */
export function listAt(value: Json | undefined, ...keys: readonly string[]): JsonList {
  const found = below(value, keys);
  return isList(found) ? found : [];
}

/** The string below a chain of keys; an empty one if there is none. */
export function stringAt(value: Json | undefined, ...keys: readonly string[]): string {
  return textOf(below(value, keys));
}

/** The value if it is a string, and otherwise an empty string. */
export function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : '';
}

/** A copy with a value set below a chain of keys, making maps on the way. `undefined` removes the last key instead. */
export function withAt(map: JsonMap, keys: readonly string[], value: Json | undefined): JsonMap {
  return !keys.length || below(map, keys) === value ? map : replaced(map, keys, 0, value);
}

function replaced(map: JsonMap, keys: readonly string[], depth: number, value: Json | undefined): JsonMap {
  const key = keys[depth] as string;
  const child = depth < keys.length - 1 ? replaced(mapAt(map, key), keys, depth + 1, value) : value;
  if (child === undefined) return omit(map, key);
  const copy = copyOf(map);
  put(copy, key, child);
  return copy;
}

/** A copy without these keys, or the map itself if it has none of them. */
export function omit(map: JsonMap, ...keys: readonly string[]): JsonMap {
  // V8 makes every read of an object slow once a key has been deleted from it, so the copy is built key by key.
  for (let index = 0; index < keys.length; index++) {
    if (!Object.hasOwn(map, keys[index] as string)) continue;
    const copy: Draft = {};
    for (const key in map) if (!keys.includes(key)) put(copy, key, map[key] as Json);
    return copy;
  }
  return map;
}

/** A copy with each value changed. A key is left out when `change` returns undefined for it. */
export function mapValues(map: JsonMap, change: (value: Json, key: string) => Json | undefined): JsonMap {
  const copy: Draft = {};
  for (const key in map) {
    const value = change(map[key] as Json, key);
    if (value !== undefined) put(copy, key, value);
  }
  return copy;
}

/** Whether a value is a map or a list with nothing in it. */
export function isEmpty(value: Json | undefined): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (isList(value)) return value.length === 0;
  for (const _key in value) return false;
  return true;
}

/** Deep equality. The order of a map's keys does not count; the order of a list does. */
export function equal(left: Json | undefined, right: Json | undefined): boolean {
  if (left === right) return true;
  if (typeof left !== 'object' || typeof right !== 'object' || !left || !right) return false;
  if (isList(left) || isList(right)) return isList(left) && isList(right) && equalLists(left, right);
  let size = 0;
  for (const key in left) {
    // Inherited members are functions, which equal no JSON value. Only `__proto__` could pass for an empty map.
    const one = left[key];
    const other = key === '__proto__' ? own(right, key) : right[key];
    if (one !== other && (typeof one !== 'object' || !equal(one, other))) return false;
    size++;
  }
  for (const _key in right) size--;
  return size === 0;
}

function equalLists(left: JsonList, right: JsonList): boolean {
  if (left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) if (!equal(left[index], right[index])) return false;
  return true;
}

/** An integer as `Json` holds it: a number if that is exact, and otherwise a bigint. */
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

/** Every string in a value, at any depth. */
export function textsIn(value: Json | undefined): string[] {
  if (typeof value === 'string') return [value];
  return isMap(value) || isList(value) ? Object.values(value).flatMap(textsIn) : [];
}
