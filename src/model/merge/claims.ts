import { type FieldSet, NONE, SELF, mapChildren, node, withSelf } from '../fields/field-set.ts';
import { type Json, isEmpty, isMap } from '../object/value.ts';
import type { Type } from '../schema/type.ts';
import { groupParts, isDeclared, isGranular, partsOf, typeAtKey } from './parts.ts';

/** The paths that an applier claims by sending this value. */
export function claimsOf(value: Json, type: Type): FieldSet {
  if (value === null) return SELF;
  if (!isGranular(value, type)) return SELF;
  // An empty map is claimed, so that it stays. An empty list claims nothing.
  if (isEmpty(value)) return isMap(value) ? SELF : NONE;
  const children: [string, FieldSet][] = [];
  for (const [key, [part, duplicate]] of groupParts(partsOf(value, type))) {
    const below = duplicate ? SELF : claimsOf(part.value, part.type);
    children.push([key, isDeclared(type, key) ? below : withSelf(below)]);
  }
  return node(false, children);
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
