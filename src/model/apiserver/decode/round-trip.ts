import type { Step } from '../../fields/path.ts';
import { type Problem, unknownField, wrongType } from '../../merge/conform.ts';
import {
  type Draft,
  type Json,
  type JsonList,
  type JsonMap,
  copyOf,
  isEmpty,
  isList,
  mapValues,
  put,
} from '../../object/value.ts';
import { type Type, ANY } from '../../schema/type.ts';
import type { Dropped } from '../requests.ts';
import { type Defaulters, type FieldReader, type Reader, linkFields, readerOf } from './readers.ts';
import type { Codec } from './scalars.ts';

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
  /** False if the object has no field that a feature gate could drop. */
  readonly mayHaveGated?: boolean;
}

/** The state of one round trip. */
interface Trip {
  readonly stored: boolean;
  mayHaveGated: boolean;
  readonly problems: Problem[];
  readonly unknown: (Problem & Dropped)[];
  readonly path: Step[];
  /** The reader of a CRD's schemas, once one has been met. */
  schemas: Reader | undefined;
}

/**
 * An object after Go has read it into its structs and written it again: zero values vanish or appear, and quantities,
 * times and bytes take their canonical form. Whatever does not change is shared with the argument.
 */
export function roundTrip(root: JsonMap, type: Type, { defaulters, stored = false }: RoundTripOptions = {}): Decoded {
  const trip: Trip = { stored, mayHaveGated: false, problems: [], unknown: [], path: [], schemas: undefined };
  const object = recode(root, readerOf(type, defaulters), trip) as JsonMap;
  return { object, problems: trip.problems, unknown: trip.unknown, mayHaveGated: trip.mayHaveGated };
}

function recode(value: Json, reader: Reader, trip: Trip): Json {
  const { holdsSchema, codec, type } = reader;
  if (holdsSchema !== undefined) {
    const isNested = holdsSchema === 'or-list' ? typeof value === 'object' : typeof value !== 'boolean';
    if (holdsSchema === 'itself') trip.schemas = reader;
    else if (trip.schemas && isNested) return nestedSchemas(value, reader, trip.schemas, trip);
  }
  if (codec !== undefined) return scalar(value, codec, trip);
  if (value === null) return reader.isStruct ? struct({}, reader, trip) : value;
  if (isList(value)) {
    if (type.list) return items(value, (reader.item ??= readerOf(type.list.item, reader.defaulters)), trip);
  } else if (typeof value === 'object' && type.map) {
    if (reader.isStruct) return struct(value, reader, trip);
    return entries(value, (reader.item ??= readerOf(type.map.rest ?? ANY, reader.defaulters)), trip);
  }
  trip.problems.push(wrongType([...trip.path], value, type));
  return value;
}

/** Go says nothing of the unknown fields in these. */
function nestedSchemas(value: Json, holder: Reader, schemas: Reader, trip: Trip): Json {
  const known = trip.unknown.length;
  const recoded =
    isList(value) && holder.holdsSchema === 'or-list' ? items(value, schemas, trip) : recode(value, schemas, trip);
  trip.unknown.length = known;
  return recoded;
}

function below(step: Step, value: Json, reader: Reader, trip: Trip): Json {
  trip.path.push(step);
  const recoded = recode(value, reader, trip);
  trip.path.pop();
  return recoded;
}

function scalar(value: Json, codec: Codec, trip: Trip): Json {
  const recoded = value === null ? codec.zero : codec.recode(value);
  if (recoded !== undefined) return recoded;
  trip.problems.push({ code: 'WRONG_TYPE', path: [...trip.path], message: `must be ${codec.wanted}` });
  return value;
}

function items(list: JsonList, reader: Reader, trip: Trip): JsonList {
  const takesText = reader.type.scalar === 'string';
  let changed: Json[] | undefined;
  for (let index = 0; index < list.length; index++) {
    const item = list[index] as Json;
    if (takesText && typeof item === 'string') continue;
    const recoded = below(index, item, reader, trip);
    if (recoded !== item) (changed ??= list.slice())[index] = recoded;
  }
  return changed ?? list;
}

function entries(map: JsonMap, reader: Reader, trip: Trip): JsonMap {
  const kind = reader.type.scalar;
  let changed: Draft | undefined;
  for (const key in map) {
    const sent = map[key] as Json;
    if (kind === 'string' && typeof sent === 'string') continue;
    const recoded = below(key, sent, reader, trip) ?? (trip.stored && kind === 'bytes' ? '' : null);
    if (recoded !== sent) put((changed ??= copyOf(map)), key, recoded);
  }
  return changed ?? map;
}

function struct(map: JsonMap, reader: Reader, trip: Trip): JsonMap {
  const fields = reader.fields ?? linkFields(reader);
  const { whenAbsent, defaulter } = reader;
  let absent = whenAbsent.length;
  let changed: Draft | undefined;
  // A set, and not `omit`: a struct may come with any number of unknown fields.
  let gone: Set<string> | undefined;
  for (const key in map) {
    const sent = map[key] as Json;
    const field = fields.get(key);
    if (field === undefined) {
      if (reader.type.map?.open) continue;
      trip.unknown.push({ ...unknownField(trip.path, key, reader.type), value: sent });
      (gone ??= new Set()).add(key);
      continue;
    }
    if (field.isWrittenWhenAbsent) absent--;
    if (field.hasGate) trip.mayHaveGated = true;
    if (sent && isKept(sent, field.keeps)) continue;
    const value = fieldValue(sent, field, reader, trip);
    if (value === undefined) (gone ??= new Set()).add(key);
    else if (value !== sent) (changed ??= copyOf(map))[key] = value;
  }
  for (let index = 0; absent > 0; index++) {
    const field = whenAbsent[index] as FieldReader;
    if (Object.hasOwn(map, field.key)) continue;
    absent--;
    const value = fieldValue(null, field, reader, trip);
    if (value !== undefined) (changed ??= copyOf(map))[field.key] = value;
  }
  const read = gone ? without(changed ?? map, gone) : (changed ?? map);
  return defaulter ? defaulter(read) : read;
}

/** A comparison of `typeof` with a variable would make the name of the type for each value. */
function isKept(sent: Json, keeps: FieldReader['keeps']): boolean {
  if (typeof sent === 'string') return keeps === 'string';
  return typeof sent === 'number' ? keeps === 'number' && (sent | 0) === sent : keeps === 'boolean' && sent === true;
}

function without(map: JsonMap, keys: ReadonlySet<string>): JsonMap {
  return mapValues(map, (value, key) => (keys.has(key) ? undefined : value));
}

function fieldValue(sent: Json, field: FieldReader, { defaulters }: Reader, trip: Trip): Json | undefined {
  const { pointer, omitEmpty, fallback } = field;
  if (pointer && sent === null) return fallback ?? (omitEmpty ? undefined : null);
  const value = below(field.key, sent, (field.reader ??= readerOf(field.type, defaulters)), trip);
  if (pointer) return value;
  if (field.isHeldInStruct) return field.omitZero && (value === null || isEmpty(value)) ? undefined : value;
  if (value && !isEmpty(value)) return value;
  return fallback || (omitEmpty ? undefined : trip.stored && isEmpty(value) ? null : value);
}
