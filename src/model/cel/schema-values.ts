// Values that are typed by their schema, as `self` and `oldSelf` are.
import { canonicalJson } from '../object/json-text.ts';
import { type Json, type JsonMap, equal, isList, isMap, own } from '../object/value.ts';
import type { Definition } from '../schema/openapi.ts';
import { parseLooseDuration } from '../schema/string-formats.ts';
import { decodeBytes } from '../text/base64.ts';
import { parseDate, parseTime } from '../text/go-time.ts';
import { spend } from './budget.ts';
import { JsonObject, fromJson, toJson } from './json.ts';
import { escapeName, propertyOf, unescapeName, valuesOf, visible } from './schema-types.ts';
import { opaqueType } from './types.ts';
import {
  CelError,
  CelList,
  CelMap,
  Duration,
  Failure,
  NO_OVERLOAD,
  Opaque,
  Timestamp,
  type Value,
  equals,
  typeNameOf,
} from './values.ts';

const invalid = (wanted: string): CelError => new CelError(`invalid data, expected ${wanted}`);

/** JSON as a value of the type that `typeOfSchema` gives. What does not fit its schema is an error once it is read. */
export function fromSchema(json: Json, schema: Definition): Value {
  if (json === null)
    return schema.nullable ? null : new CelError('invalid data, got null for schema with nullable=false');
  const whole = typeof json === 'bigint' ? json : Number.isInteger(json) ? BigInt(json as number) : undefined;
  if (schema['x-kubernetes-int-or-string'])
    return typeof json === 'string' ? json : (whole ?? invalid('XIntOrString value to be either a string or integer'));
  switch (schema.type) {
    case 'object':
      return isMap(json)
        ? new SchemaObject(json, visible(schema))
        : invalid('a map for the provided schema with type=object');
    case 'array':
      if (!isList(json)) return invalid('an array for the provided schema with type=array');
      return new SchemaList(
        json.map((item) => fromSchema(item, schema.items ?? {})),
        schema,
      );
    case 'string':
      return typeof json === 'string' ? fromString(json, schema.format) : invalid('string');
    case 'number':
      return typeof json === 'number' || typeof json === 'bigint' ? Number(json) : invalid('float');
    case 'integer':
      return whole ?? invalid('int');
    case 'boolean':
      return typeof json === 'boolean' ? json : invalid('bool');
    default:
      return new FreeForm(json);
  }
}

function fromString(text: string, format: string | undefined): Value {
  if (format === 'duration') {
    const nanos = parseLooseDuration(text);
    return nanos === undefined ? new CelError('Invalid duration') : new Duration(nanos);
  }
  if (format === 'date' || format === 'date-time') {
    const moment = format === 'date' ? parseDate(text) : (parseTime(text) ?? parseTime(`${text}Z`));
    return moment ? new Timestamp(moment) : new CelError(`Invalid ${format} formatted string`);
  }
  if (format !== 'byte') return text;
  // The schema's check wants standard base64, but the server reads the URL form here.
  const bytes = /[+/]/.test(text) ? undefined : decodeBytes(text.replaceAll('-', '+').replaceAll('_', '/'));
  if (bytes === undefined) return new CelError('Invalid byte formatted string');
  return Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));
}

/** A value whose schema has no type. It can only be compared. */
class FreeForm extends Opaque {
  readonly type = opaqueType('unknown');
  readonly json: Json;

  constructor(json: Json) {
    super();
    this.json = json;
  }

  equals(other: Value): boolean {
    return other instanceof FreeForm && equal(this.json, other.json);
  }
}

class SchemaObject extends JsonObject {
  readonly #schema: Definition;
  /** Whether it has properties, whose names are escaped and whose nulls count as absent, or is a map. */
  readonly #isStruct: boolean;

  constructor(json: JsonMap, schema: Definition) {
    super(json);
    this.#schema = schema;
    this.#isStruct = !valuesOf(schema);
  }

  #schemaOf(name: string): Definition | undefined {
    return valuesOf(this.#schema) ?? propertyOf(this.#schema, name);
  }

  override keys(): readonly Value[] {
    if (!this.#isStruct) return this.names;
    return this.names.filter((name) => this.#schemaOf(name)).map((name) => escapeName(name) ?? name);
  }

  override get(key: Value): Value | undefined {
    return typeof key === 'string' ? super.get(key) : NO_OVERLOAD;
  }

  protected override read(key: string): Value | undefined {
    const name = this.#isStruct ? unescapeName(key) : key;
    const [json, schema] = [own(this.json, name), this.#schemaOf(name)];
    return json === undefined || !schema || (json === null && this.#isStruct) ? undefined : fromSchema(json, schema);
  }

  override equals(other: Value): boolean | Failure {
    if (!(other instanceof CelMap)) return NO_OVERLOAD;
    if (other.size !== this.size) return false;
    for (const name of this.names) {
      const same = this.#schemaOf(name) ? this.#sameField(name, other) : this.#sameUndeclared(name, other);
      if (same !== true) return same;
    }
    return true;
  }

  #sameField(name: string, other: CelMap): boolean | Failure {
    const [ours, theirs] = [this.get(name), other.get(name)];
    return ours === undefined || theirs === undefined ? ours === theirs : equals(ours, theirs);
  }

  /** The server compares an undeclared field only if both sides have it. */
  #sameUndeclared(name: string, other: CelMap): boolean | Failure {
    if (!(other instanceof SchemaObject)) return NO_OVERLOAD;
    return !Object.hasOwn(other.json, name) || equal(this.json[name], other.json[name]);
  }

  override untyped(): CelMap {
    return new JsonObject(this.json);
  }
}

/** A list that compares and joins by its `x-kubernetes-list-type`. */
class SchemaList extends CelList {
  readonly #schema: Definition;
  readonly #relation: string;

  constructor(items: readonly Value[], schema: Definition) {
    super(items);
    this.#schema = schema;
    this.#relation = schema['x-kubernetes-list-type'] ?? 'atomic';
  }

  /** What identifies an item of a set or a map list. */
  #keyOf(item: Value): string {
    spend(1);
    const json = toJson(item);
    if (json instanceof Failure) return '';
    if (this.#relation === 'set') return typeNameOf(item) + canonicalJson(json);
    // The server looks a key up under its escaped name, so one such as `namespace` never tells items apart.
    const keys = (this.#schema['x-kubernetes-list-map-keys'] ?? []).map((key) => escapeName(key) ?? key);
    return canonicalJson(keys.map((key) => (isMap(json) ? (own(json, key) ?? null) : null)));
  }

  override equals(other: Value): boolean | Failure {
    if (!(other instanceof CelList)) return NO_OVERLOAD;
    if (other.items.length !== this.items.length) return false;
    const byKey =
      this.#relation === 'atomic' ? undefined : new Map(this.items.map((item) => [this.#keyOf(item), item]));
    for (const [index, theirs] of other.items.entries()) {
      const ours = byKey ? byKey.get(this.#keyOf(theirs)) : this.items[index];
      const same = ours !== undefined && (this.#relation === 'set' || equals(ours, theirs));
      if (same !== true) return same;
    }
    return true;
  }

  override contains(value: Value): boolean | Failure {
    let failure: Failure | undefined;
    for (const item of this.items) {
      const same = equals(item, value);
      if (same === true) return true;
      if (same !== false) failure ??= same;
    }
    return failure ?? false;
  }

  override concat(other: CelList): CelList {
    if (this.#relation === 'atomic') return new SchemaList(super.concat(other).items, this.#schema);
    const items = [...this.items];
    const places = new Map(items.map((item, index) => [this.#keyOf(item), index]));
    for (const item of other.items) {
      const key = this.#keyOf(item);
      if (this.#relation === 'set' && !places.has(key)) places.set(key, items.length);
      items[places.get(key) ?? items.length] = item;
    }
    return new SchemaList(items, this.#schema);
  }

  override untyped(): CelList {
    const plain = (item: Value): Value => {
      if (item instanceof CelList || item instanceof CelMap) return item.untyped();
      return typeof item === 'number' ? fromJson(item) : item;
    };
    spend(this.items.length);
    return new CelList(this.items.map(plain));
  }
}
