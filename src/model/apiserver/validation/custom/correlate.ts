// How the server pairs the parts of an updated custom resource with those of the live one.
import type { Step } from '../../../fields/path.ts';
import { canonicalJson } from '../../../object/json-text.ts';
import { type Json, type JsonList, at, equal, isList, isMap, own } from '../../../object/value.ts';
import type { Definition } from '../../../schema/openapi.ts';

/** The schema of the value under a key; undefined for an undeclared one. */
export function schemaUnder({ properties, additionalProperties }: Definition, key: string): Definition | undefined {
  if (properties && Object.hasOwn(properties, key)) return properties[key];
  return typeof additionalProperties === 'object' ? additionalProperties : undefined;
}

const keysOf = (schema: Definition): readonly string[] =>
  schema['x-kubernetes-list-type'] === 'map' ? (schema['x-kubernetes-list-map-keys'] ?? []) : [];

/** The step to a list's item: by its keys in a map list, and else by its index. */
export function stepTo(item: Json, index: number, list: Definition): Step {
  const keys = keysOf(list).flatMap((key) => (at(item, key) === undefined ? [] : [[key, at(item, key)] as const]));
  return keys.length ? (Object.fromEntries(keys) as Step) : index;
}

/** The live counterpart of each item. Only the items of a map list have one. */
export function formerItems(items: JsonList, old: Json | undefined, list: Definition): (Json | undefined)[] {
  const keys = keysOf(list);
  if (!keys.length || !isList(old)) return [];
  const idOf = (item: Json): string => canonicalJson(keys.map((key) => at(item, key) ?? null));
  const hasKeys = (item: Json): boolean => keys.every((key) => (at(item, key) ?? null) !== null);
  const byId = new Map(
    old
      .filter(hasKeys)
      .map((item) => [idOf(item), item] as const)
      .reverse(),
  );
  return items.map((item) => byId.get(idOf(item)));
}

/**
 * Whether an update leaves a value as it was, so that its faults are excused. A map list may be reordered. A map with
 * an undeclared key never counts as unchanged, and so neither does a whole object, for its metadata.
 */
export function isUnchanged(value: Json, old: Json | undefined, schema: Definition | undefined): boolean {
  if (!schema || old === undefined) return false;
  if (isMap(value) && isMap(old)) {
    const keys = Object.keys(value);
    return (
      keys.length === Object.keys(old).length &&
      keys.every((key) => isUnchanged(value[key] as Json, own(old, key), schemaUnder(schema, key)))
    );
  }
  if (!isList(value) || !isList(old) || !keysOf(schema).length) return equal(value, old);
  const former = formerItems(value, old, schema);
  return value.length === old.length && value.every((item, index) => isUnchanged(item, former[index], schema.items));
}
