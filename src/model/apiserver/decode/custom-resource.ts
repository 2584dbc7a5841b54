import type { Path } from '../../fields/path.ts';
import { type Problem, unknownField, wrongType } from '../../merge/conform.ts';
import { type Draft, type Json, type JsonMap, isList, isMap, mapValues, omit, put } from '../../object/value.ts';
import { OBJECT_META } from '../../schema/link.ts';
import type { Definition } from '../../schema/openapi.ts';
import type { Field, Type } from '../../schema/type.ts';
import type { Dropped } from '../requests.ts';
import { type Decoded, roundTrip } from './round-trip.ts';

/** The type that a CRD's schema itself gives for a key. Unlike a merge, it knows nothing of free-form keys. */
function declaredUnder(type: Type, key: string): Type | undefined {
  return type.map?.fields.get(key)?.type ?? (type.definition.additionalProperties ? type.map?.rest : undefined);
}

/** A custom resource as its schema lets it be stored: no unknown fields, no bare nulls, and metadata as Go has it. */
export function coerce(root: JsonMap, rootType: Type): Decoded {
  const problems: Problem[] = [];
  const unknown: (Problem & Dropped)[] = [];

  function visit(value: Json, type: Type, path: Path, inOpenList: boolean): Json {
    const open = inOpenList || type.definition['x-kubernetes-preserve-unknown-fields'] === true;
    if (isList(value) && type.list && (type.definition.items || !open)) {
      const { item } = type.list;
      return value.map((one, index) => visit(one, item, [...path, index], open));
    }
    if (type.name === OBJECT_META && !isMap(value)) problems.push(wrongType(path, value, type));
    if (!isMap(value)) return value;
    if (type.name === OBJECT_META) return metadata(value, type, path);
    return mapValues(value, (child, key) => {
      const below = declaredUnder(type, key);
      if (!below && !open) unknown.push({ ...unknownField(path, key, type), value: child });
      if (!below) return open ? child : undefined;
      if (below.name === OBJECT_META && child === null) return {};
      if (path.length && isUnreadableKind(child, key, type)) problems.push(wrongType([...path, key], child, below));
      if (child !== null) return visit(child, below, [...path, key], false);
      return keepsNull(below.definition) || type.definition.additionalProperties === true ? null : undefined;
    });
  }

  function metadata(value: JsonMap, type: Type, path: Path): JsonMap {
    const read = roundTrip(value, type);
    problems.push(...read.problems.map((problem) => ({ ...problem, path: [...path, ...problem.path] })));
    unknown.push(...read.unknown.map((field) => ({ ...field, path: [...path, ...field.path] })));
    // Go wrote a missing time as null until 1.34, but the server has never let that into an embedded object.
    return read.object['creationTimestamp'] === null ? omit(read.object, 'creationTimestamp') : read.object;
  }

  return { object: visit(root, rootType, [], false) as JsonMap, problems, unknown };
}

/** An embedded object's kind and version are read with the request. Only a null that the schema prunes gets past. */
function isUnreadableKind(value: Json, key: string, { definition }: Type): boolean {
  if (!definition['x-kubernetes-embedded-resource'] || (key !== 'kind' && key !== 'apiVersion')) return false;
  const declared = definition.properties?.[key];
  return typeof value !== 'string' && (value !== null || !declared || keepsNull(declared));
}

/** Pruning leaves a null that is allowed, or that a default will replace. */
function keepsNull({ nullable, default: fallback }: Definition): boolean {
  return nullable === true || fallback !== undefined;
}

/** A value with the defaults of a CRD's schema filled in, also inside lists and inside other defaults. */
export function withSchemaDefaults(value: Json, type: Type): Json {
  const { nullable, default: fallback, items } = type.definition;
  const present = value === null && !nullable ? (fallback ?? null) : value;
  if (isList(present) && type.list && items) {
    const { item } = type.list;
    const filled = present.map((one) => withSchemaDefaults(one, item));
    return filled.every((one, index) => one === present[index]) ? present : filled;
  }
  if (!isMap(present) || type.name === OBJECT_META) return present;
  let filled: Draft | undefined;
  for (const key of Object.keys(present)) {
    const child = present[key] as Json;
    const below = typeof child === 'object' && declaredUnder(type, key);
    const next = below ? withSchemaDefaults(child, below) : child;
    if (next !== child) put((filled ??= { ...present }), key, next);
  }
  for (const [key, field] of defaultedFields(type)) {
    if (!Object.hasOwn(present, key))
      put((filled ??= { ...present }), key, withSchemaDefaults(field.default ?? null, field.type));
  }
  return filled ?? present;
}

const defaulted = new WeakMap<Type, readonly (readonly [string, Field])[]>();

function defaultedFields(type: Type): readonly (readonly [string, Field])[] {
  let fields = defaulted.get(type);
  if (!fields) {
    fields = [...(type.map?.fields ?? [])].filter(([, field]) => (field.default ?? null) !== null);
    defaulted.set(type, fields);
  }
  return fields;
}
