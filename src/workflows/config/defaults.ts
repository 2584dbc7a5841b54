import { type Json, type JsonMap, equal, isEmpty, isList, isMap, mapValues, own } from '../../model/object/value.ts';

/** A configuration without the values that equal their default. A list is compared and removed as a whole. */
export function removeDefaults(config: JsonMap, defaults: JsonMap): JsonMap {
  return mapValues(config, (value, key) => {
    const usual = own(defaults, key);
    if (!isMap(value) || !isMap(usual)) return equal(value, usual) ? undefined : value;
    const rest = removeDefaults(value, usual);
    return isEmpty(rest) ? undefined : rest;
  });
}

/** Rewrites each scalar that equals its default as `8080 (default)`, and removes nulls and empty maps. */
export function markDefaults(config: JsonMap, defaults: JsonMap): JsonMap {
  return mapValues(config, (value, key) => {
    const marked = mark(value, own(defaults, key));
    return marked === null || (isMap(marked) && isEmpty(marked)) ? undefined : marked;
  });
}

function mark(value: Json, usual: Json | undefined): Json {
  if (isMap(value)) return markDefaults(value, isMap(usual) ? usual : {});
  if (isList(value)) return value.map((item, index) => mark(item, isList(usual) ? usual[index] : undefined));
  if (value !== usual) return value;
  return `${typeof value === 'string' ? JSON.stringify(value) : String(value ?? '<nil>')} (default)`;
}

/** The outermost fields with no known default. The keys of a map that is empty by default are not reported. */
export function fieldsWithoutDefault(config: JsonMap, defaults: JsonMap): string[] {
  return Object.entries(config).flatMap(([key, value]) => {
    const usual = own(defaults, key);
    if (usual === undefined) return [key];
    if (!isMap(value) || !isMap(usual) || isEmpty(usual)) return [];
    return fieldsWithoutDefault(value, usual).map((field) => `${key}.${field}`);
  });
}
