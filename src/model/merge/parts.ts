import { fieldKey, keyOf } from '../fields/fields-v1.ts';
import { MEMBER } from '../fields/path.ts';
import { type Draft, type Json, type JsonMap, isList, isMap, own, put } from '../object/value.ts';
import { type ListType, type Type, ANY, typeUnder } from '../schema/type.ts';

/** A piece of a value that can have an owner of its own: an entry of a map, or an item of a list with keys. */
export interface Part {
  /** Its FieldsV1 key. */
  readonly key: string;
  readonly value: Json;
  readonly type: Type;
}

/** The step that identifies a list item; undefined if the item lacks its keys. A missing key takes its default. */
export function itemStep(item: Json, list: ListType): JsonMap | undefined {
  if (list.relation === 'set') return typeof item === 'object' ? undefined : { [MEMBER]: item };
  if (!isMap(item)) return undefined;
  const step: Draft = {};
  for (const key of list.keys) {
    const written = own(item, key);
    const value = written === undefined ? list.item.map?.fields.get(key)?.default : written;
    if (value !== undefined) put(step, key, value);
    else if (!list.optionalKeys) return undefined;
  }
  return Object.keys(step).length ? step : undefined;
}

/** Whether a value is a map or a list whose entries can have different owners. */
export function isGranular(value: Json | undefined, type: Type): boolean {
  if (isMap(value)) return type.map?.atomic === false;
  return isList(value) && type.list !== undefined && type.list.relation !== 'atomic';
}

/** The parts of a value, in order; none for an atomic value. Two list items may have the same key. */
export function partsOf(value: Json | undefined, type: Type): Part[] {
  if (!isGranular(value, type)) return [];
  if (isMap(value)) {
    return Object.keys(value).map((name) => ({
      key: fieldKey(name),
      value: value[name] as Json,
      type: typeUnder(type, name) ?? ANY,
    }));
  }
  const list = type.list as ListType;
  return (value as readonly Json[]).map((item) => ({
    key: keyOf(itemStep(item, list) ?? {}),
    value: item,
    type: list.item,
  }));
}

/** Parts by their key. A group of several holds duplicates, which the server treats as one leaf. */
export function groupParts(parts: readonly Part[]): ReadonlyMap<string, readonly [Part, ...Part[]]> {
  const groups = new Map<string, [Part, ...Part[]]>();
  for (const part of parts) if (!groups.get(part.key)?.push(part)) groups.set(part.key, [part]);
  return groups;
}

/** A map or a list, like `shape`, made of these parts. */
export function fromParts(parts: readonly Pick<Part, 'key' | 'value'>[], shape: Json): Json {
  if (isList(shape)) return parts.map((part) => part.value);
  const map: Draft = {};
  for (const { key, value } of parts) put(map, key.slice(2), value);
  return map;
}

/** The type at the end of one FieldsV1 key, if the schema has one. */
export function typeAtKey(type: Type | undefined, key: string): Type | undefined {
  return key.startsWith('f:') ? typeUnder(type, key.slice(2)) : type?.list?.item;
}

/** Whether a FieldsV1 key names a field that the schema declares, rather than a free key or a list item. */
export function isDeclared(type: Type | undefined, key: string): boolean {
  return key.startsWith('f:') && type?.map?.fields.has(key.slice(2)) === true;
}
