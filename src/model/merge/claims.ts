import { type FieldSet, NONE, SELF, isNone, mapChildren, withSelf } from '../fields/field-set.ts';
import { fieldKey } from '../fields/fields-v1.ts';
import { type Json, isEmpty, isMap } from '../object/value.ts';
import { type Type, ANY } from '../schema/type.ts';
import { isDeclared, isGranular, partsOf, typeAtKey } from './parts.ts';

/** The paths that an applier claims by sending this value. `encloses` adds those of `withEnclosingFields`. */
export function claimsOf(value: Json, type: Type, encloses = false): FieldSet {
  if (typeof value !== 'object' || !isGranular(value, type)) return SELF;
  // An empty map is claimed, so that it stays. An empty list claims nothing.
  if (isEmpty(value)) return isMap(value) ? SELF : NONE;
  const children = new Map<string, FieldSet>();
  if (isMap(value)) {
    for (const name in value) {
      const field = type.map?.fields.get(name);
      const below = claimsOf(value[name] as Json, field?.type ?? type.map?.rest ?? ANY, encloses);
      if (!field || !isNone(below)) children.set(fieldKey(name), field && !encloses ? below : withSelf(below));
    }
  } else {
    // Items that share a key are one leaf.
    for (const part of partsOf(value, type))
      children.set(part.key, children.has(part.key) ? SELF : withSelf(claimsOf(part.value, part.type, encloses)));
  }
  return children.size ? { member: false, children } : NONE;
}

/** Adds the declared fields that are parents of a set's paths. Pruning keeps or removes such a field with its content. */
export function withEnclosingFields(set: FieldSet, type: Type | undefined): FieldSet {
  if (!set.children.size) return set;
  return mapChildren(set, set.member, (child, key) => {
    const below = withEnclosingFields(child, typeAtKey(type, key));
    return isDeclared(type, key) ? withSelf(below) : below;
  });
}

/** Replaces the claims inside an atomic value, which date from an earlier schema, by one claim on the whole value. */
export function fitToSchema(set: FieldSet, type: Type | undefined): FieldSet {
  if (!type || !set.children.size) return set;
  if (type.map ? type.map.atomic : type.list?.relation === 'atomic') return SELF;
  return mapChildren(set, set.member, (child, key) => fitToSchema(child, typeAtKey(type, key)));
}
