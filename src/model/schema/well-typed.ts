import { type Json, type JsonMap, isList, isMap, mapValues } from '../object/value.ts';

const TEXT = /^(?:type|format|pattern|x-kubernetes-(?:list-type|map-type|patch-strategy|patch-merge-key))$/;
const NUMBER = /^(?:minimum|maximum|multipleOf|(?:min|max)(?:Length|Items|Properties))$/;

/** A CRD's schema without the keywords of a wrong type. The server refuses such a CRD, which is said where it is judged. */
export function wellTyped(schema: Json): JsonMap {
  if (!isMap(schema)) return {};
  return mapValues(schema, (value, key) => {
    if (TEXT.test(key)) return typeof value === 'string' ? value : undefined;
    if (NUMBER.test(key)) return typeof value === 'number' || typeof value === 'bigint' ? value : undefined;
    if (key === 'required' || key === 'x-kubernetes-list-map-keys')
      return isList(value) ? value.filter((name) => typeof name === 'string') : undefined;
    if (key === 'x-kubernetes-validations') return isList(value) ? value.filter(isMap).map(wellTypedRule) : undefined;
    if (key === 'enum') return isList(value) ? value : undefined;
    if (key === 'allOf' || key === 'anyOf' || key === 'oneOf') return isList(value) ? value.map(wellTyped) : undefined;
    if (key === 'properties') return isMap(value) ? mapValues(value, wellTyped) : undefined;
    if (key === 'additionalProperties' && typeof value === 'boolean') return value;
    if (key === 'items' || key === 'not' || key === 'additionalProperties')
      return isMap(value) ? wellTyped(value) : undefined;
    // These two mean something only in a bundle.
    return key === 'go' || key === '$ref' ? undefined : value;
  });
}

function wellTypedRule(rule: JsonMap): JsonMap {
  return mapValues(rule, (value, key) =>
    typeof value === (key === 'optionalOldSelf' ? 'boolean' : 'string') ? value : undefined,
  );
}
