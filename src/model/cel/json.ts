// Between JSON and CEL's values where no schema is involved, as for a policy's `object` and for its mutations.
import { type Draft, type Json, type JsonMap, integer, isList, own, put } from '../object/value.ts';
import { formatTime } from '../text/go-time.ts';
import { spend } from './budget.ts';
import { formatDuration } from './library/time.ts';
import {
  CelError,
  CelList,
  CelMap,
  Duration,
  Failure,
  Struct,
  Timestamp,
  Uint,
  type Value,
  typeNameOf,
} from './values.ts';

/** A JSON map whose values are converted when they are first read. */
export class JsonObject extends CelMap {
  readonly json: JsonMap;
  readonly #converted = new Map<string, Value>();
  #names: readonly string[] | undefined;

  constructor(json: JsonMap) {
    super();
    this.json = json;
  }

  protected get names(): readonly string[] {
    return (this.#names ??= Object.keys(this.json));
  }

  get size(): number {
    return this.names.length;
  }

  keys(): readonly Value[] {
    return this.names;
  }

  get(key: Value): Value | undefined {
    if (typeof key !== 'string') return undefined;
    let value = this.#converted.get(key);
    if (value === undefined && (value = this.read(key)) !== undefined) this.#converted.set(key, value);
    return value;
  }

  protected read(key: string): Value | undefined {
    const json = own(this.json, key);
    return json === undefined ? undefined : fromJson(json);
  }
}

/** JSON as a `dyn` value. A whole number is an int. */
export function fromJson(json: Json): Value {
  if (typeof json === 'number') return Number.isSafeInteger(json) ? BigInt(json) : json;
  if (typeof json !== 'object' || json === null) return json;
  return isList(json) ? new CelList(json.map(fromJson)) : new JsonObject(json);
}

/** A value as JSON, or the error or unknown that is in it. Bytes become base64, and times strings. */
export function toJson(value: Value): Json | Failure {
  spend(1);
  if (typeof value === 'bigint') return integer(value);
  if (typeof value === 'number' && !Number.isFinite(value))
    return new CelError('a double that is not finite has no JSON form');
  if (typeof value !== 'object' || value === null || value instanceof Failure) return value;
  if (value instanceof JsonObject) return value.json;
  if (value instanceof Uint) return integer(value.value);
  if (value instanceof Uint8Array) return btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join(''));
  if (value instanceof Timestamp) return formatTime(value);
  if (value instanceof Duration) return formatDuration(value);
  if (value instanceof CelList) {
    const items = value.items.map(toJson);
    return items.find((item) => item instanceof Failure) ?? (items as Json[]);
  }
  if (!(value instanceof CelMap)) return new CelError(`a value of type ${typeNameOf(value)} has no JSON form`);
  const map: Draft = {};
  for (const key of value.keys()) {
    if (typeof key !== 'string') return new CelError(`a map key of type ${typeNameOf(key)} has no JSON form`);
    const item = toJson(value.get(key) ?? null);
    if (item instanceof Failure) return item;
    put(map, key, item);
  }
  return map;
}

/** The server's complaints about literals in an apply configuration that are not named after the place they stand in. */
export function misnamedObjects(value: Value, place = 'Object'): string[] {
  if (value instanceof CelList) return value.items.flatMap((item) => misnamedObjects(item, place));
  if (!(value instanceof CelMap) || value instanceof JsonObject) return [];
  const isStruct = value instanceof Struct;
  const below = value
    .keys()
    .flatMap((key) => misnamedObjects(value.get(key) ?? null, isStruct ? `${place}.${key as string}` : place));
  if (!isStruct || value.typeName === place) return below;
  const wanted = `expected "${place}", which matches field name path from root Object type`;
  return [`unexpected type name "${value.typeName}", ${wanted}`, ...below];
}
