import { type FieldSet, NONE, SELF, isNone, mapChildren, withSelf } from '../fields/field-set.ts';
import { type Json, isEmpty, isMap } from '../object/value.ts';
import type { Type } from '../schema/type.ts';
import { isDeclared, isGranular, partsOf, typeAtKey } from './parts.ts';

/** The paths that an applier claims by sending this value. */
export function claimsOf(value: Json, type: Type): FieldSet {
  if (value === null) return SELF;
  if (!isGranular(value, type)) return SELF;
  // An empty map is claimed, so that it stays. An empty list claims nothing.
  if (isEmpty(value)) return isMap(value) ? SELF : NONE;
  const children = new Map<string, FieldSet>();
  for (const part of partsOf(value, type)) {
    // Items that share a key are one leaf.
    const below = children.has(part.key) ? SELF : claimsOf(part.value, part.type);
    const claimed = isDeclared(type, part.key) ? below : withSelf(below);
    if (!isNone(claimed)) children.set(part.key, claimed);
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
  let changed = false;
  const fitted = mapChildren(set, set.member, (child, key) => {
    const below = fitToSchema(child, typeAtKey(type, key));
    changed ||= below !== child;
    return below;
  });
  return changed ? fitted : set;
}
