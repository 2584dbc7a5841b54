import { type FieldSet, isNone, subset } from '../../model/fields/field-set.ts';
import { claimsOf } from '../../model/merge/claims.ts';
import { fromParts, groupParts, isGranular, partsOf } from '../../model/merge/parts.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type Json, type JsonMap, equal, isList, isMap, mapAt } from '../../model/object/value.ts';
import type { Type } from '../../model/schema/type.ts';
import { keyFieldsOf, withoutRoots } from './places.ts';

/** The part of a value that a set covers. A list item keeps its key fields, unless they have their defaults. */
function pick(value: Json, set: FieldSet, type: Type, key?: string): Json {
  if (!isGranular(value, type)) return value;
  const names = keyFieldsOf(key);
  const parts = partsOf(value, type);
  const groups = groupParts(parts);
  const kept = parts.flatMap((part) => {
    const below = subset(set, [part.key]);
    const isName = names.includes(part.key) && !equal(part.value, type.map?.fields.get(part.key.slice(2))?.default);
    if (isNone(below)) return isName ? [part] : [];
    if (groups.get(part.key)?.[1]) return [part];
    const picked = pick(part.value, below, part.type, part.key);
    const emptied = isList(picked) && !picked.length && isGranular(picked, part.type);
    return emptied ? [] : [{ key: part.key, value: picked }];
  });
  return fromParts(kept, value);
}

/** A manifest with an object's identity and these of its fields. */
export function manifestOf(object: JsonMap, fields: FieldSet, type: Type): JsonMap {
  const { apiVersion, kind, name, namespace } = identityOf(object);
  const picked = pick(object, fields, type);
  const metadata = { ...mapAt(picked, 'metadata'), ...(name && { name }), ...(namespace && { namespace }) };
  return { ...(isMap(picked) && picked), ...(apiVersion && { apiVersion }), ...(kind && { kind }), metadata };
}

/** A manifest from which these fields have been dropped. */
export function withoutFields(manifest: JsonMap, roots: FieldSet, type: Type): JsonMap {
  return manifestOf(manifest, withoutRoots(claimsOf(manifest, type), roots), type);
}
