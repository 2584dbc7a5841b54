import type { Step } from '../../fields/path.ts';
import { type Problem, unknownField, wrongType } from '../../merge/conform.ts';
import {
  type Draft,
  type Json,
  type JsonList,
  type JsonMap,
  isEmpty,
  isList,
  isMap,
  mapValues,
  put,
} from '../../object/value.ts';
import { type Field, type MapType, type Scalar, type Type, ANY } from '../../schema/type.ts';
import type { Dropped } from '../requests.ts';
import { CODECS, STRUCT_SCALARS } from './scalars.ts';

/** What the server does to a struct of one type after reading it, by the type's name. Its fields are done already. */
export type Defaulters = ReadonlyMap<string, (struct: JsonMap) => JsonMap>;

interface RoundTripOptions {
  readonly defaulters?: Defaulters;
  /** Storage uses protobuf, which cannot tell an empty list or map from none. */
  readonly stored?: boolean;
}

export interface Decoded {
  readonly object: JsonMap;
  /** Values that Go cannot read. They are left as they were. */
  readonly problems: readonly Problem[];
  /** Fields that the type does not have. They are left out. */
  readonly unknown: readonly (Problem & Dropped)[];
}

const CRD_SCHEMA = 'apiextensions.v1.JSONSchemaProps';
const [SCHEMA_OR_LIST, SCHEMA_OR_FLAG] = [`${CRD_SCHEMA}OrArray`, `${CRD_SCHEMA}OrBool`];

/**
 * An object after Go has read it into its structs and written it again: zero values vanish or appear, and quantities,
 * times and bytes take their canonical form. Whatever does not change is shared with the argument.
 */
export function roundTrip(root: JsonMap, rootType: Type, { defaulters, stored }: RoundTripOptions = {}): Decoded {
  const problems: Problem[] = [];
  const unknown: (Problem & Dropped)[] = [];
  const path: Step[] = [];
  let schemaType: Type | undefined;

  function recode(value: Json, type: Type): Json {
    if (schemaType && holdsSchemas(value, type)) return nestedSchemas(value, type, schemaType);
    if (type.name === CRD_SCHEMA) schemaType = type;
    if (type.scalar) return scalar(value, type.scalar);
    if (type.list && isList(value)) return items(value, type.list.item);
    if (type.map && isStruct(type) && (isMap(value) || value === null)) return struct(value ?? {}, type, type.map);
    if (type.map && isMap(value)) return entries(value, type.map.rest ?? ANY);
    if (value !== null) problems.push(wrongType([...path], value, type));
    return value;
  }

  /** Go says nothing of the unknown fields in these. */
  function nestedSchemas(value: Json, holder: Type, type: Type): Json {
    const known = unknown.length;
    const recoded = isList(value) && holder.name === SCHEMA_OR_LIST ? items(value, type) : recode(value, type);
    unknown.length = known;
    return recoded;
  }

  function below(step: Step, value: Json, type: Type): Json {
    path.push(step);
    const recoded = recode(value, type);
    path.pop();
    return recoded;
  }

  function scalar(value: Json, kind: Scalar): Json {
    const { zero, wanted, recode: recodeScalar } = CODECS[kind];
    const recoded = value === null ? zero : recodeScalar(value);
    if (recoded !== undefined) return recoded;
    problems.push({ code: 'WRONG_TYPE', path: [...path], message: `must be ${wanted}` });
    return value;
  }

  function items(list: JsonList, type: Type): JsonList {
    let changed: Json[] | undefined;
    for (let index = 0; index < list.length; index++) {
      const item = list[index] as Json;
      const recoded = isPlainText(item, type) ? item : below(index, item, type);
      if (recoded !== item) (changed ??= list.slice())[index] = recoded;
    }
    return changed ?? list;
  }

  function entries(map: JsonMap, type: Type): JsonMap {
    let changed: Draft | undefined;
    for (const key in map) {
      const sent = map[key] as Json;
      if (isPlainText(sent, type)) continue;
      const recoded = below(key, sent, type) ?? (stored && type.scalar === 'bytes' ? '' : null);
      if (recoded !== sent) put((changed ??= { ...map }), key, recoded);
    }
    return changed ?? map;
  }

  function struct(map: JsonMap, type: Type, shape: MapType): JsonMap {
    const known = shape.fields;
    let changed: Draft | undefined;
    // A set, and not `omit`: a struct may come with any number of unknown fields.
    let gone: Set<string> | undefined;
    for (const key in map) {
      const sent = map[key] as Json;
      const field = known.get(key);
      if (field ? isPlainText(sent, field.type) : shape.open) continue;
      if (!field) unknown.push({ ...unknownField(path, key, type), value: sent });
      const value = field && fieldValue(key, sent, field);
      if (value === undefined) (gone ??= new Set()).add(key);
      else if (value !== sent) (changed ??= { ...map })[key] = value;
    }
    for (const { key, field } of writtenWhenAbsent(shape)) {
      const value = Object.hasOwn(map, key) ? undefined : fieldValue(key, null, field);
      if (value !== undefined) (changed ??= { ...map })[key] = value;
    }
    const read = gone
      ? mapValues(changed ?? map, (value, key) => (gone.has(key) ? undefined : value))
      : (changed ?? map);
    return defaulters?.get(type.name ?? '')?.(read) ?? read;
  }

  function fieldValue(key: string, sent: Json, field: Field): Json | undefined {
    const { type, pointer, omitEmpty, omitZero } = field;
    const fallback = defaulters && declaredDefault(field);
    if (pointer) return sent === null ? (fallback ?? (omitEmpty ? undefined : null)) : below(key, sent, type);
    const value = below(key, sent, type);
    if (isHeldInStruct(type)) return omitZero && (value === null || isEmpty(value)) ? undefined : value;
    if (value && !isEmpty(value)) return value;
    return fallback || (omitEmpty ? undefined : stored && isEmpty(value) ? null : value);
  }

  return { object: recode(root, rootType) as JsonMap, problems, unknown };
}

/** OpenAPI calls a CRD's `items` and `additionalProperties` free-form, but Go reads schemas there. */
function holdsSchemas(value: Json, { name }: Type): boolean {
  return name === SCHEMA_OR_LIST ? typeof value === 'object' : name === SCHEMA_OR_FLAG && typeof value !== 'boolean';
}

/** Most values are strings that are not empty, and nothing happens to those. */
function isPlainText(value: Json, type: Type): boolean {
  return typeof value === 'string' && type.scalar === 'string' && value !== '';
}

function isStruct(type: Type): boolean {
  return type.name !== undefined && !type.scalar && type.name !== 'meta.v1.FieldsV1';
}

function isHeldInStruct(type: Type): boolean {
  return isStruct(type) || (type.scalar !== undefined && STRUCT_SCALARS.has(type.scalar));
}

/** A default that OpenAPI states. It gives `{}` for every struct that is always written, which says nothing. */
function declaredDefault(field: Field): Json | undefined {
  return typeof field.default === 'object' ? undefined : field.default;
}

type NamedField = { readonly key: string; readonly field: Field };
const whenAbsent = new WeakMap<MapType, readonly NamedField[]>();

/** The fields of a struct that may be written although they were not sent. */
function writtenWhenAbsent(shape: MapType): readonly NamedField[] {
  let found = whenAbsent.get(shape);
  if (!found) {
    found = Array.from(shape.fields, ([key, field]) => ({ key, field })).filter(({ field }) => {
      const { type, pointer, omitEmpty } = field;
      return !omitEmpty || declaredDefault(field) !== undefined || (isHeldInStruct(type) && !pointer);
    });
    whenAbsent.set(shape, found);
  }
  return found;
}
