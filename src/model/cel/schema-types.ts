// What a schema tells the checker and the cost estimator about `self`.
import type { Definition } from '../schema/openapi.ts';
import type { Type } from '../schema/type.ts';
import type { Changes } from './changes.ts';
import type { SizeAt } from './estimate.ts';
import { RESERVED } from './syntax.ts';
import {
  BOOL,
  BYTES,
  type CelType,
  DOUBLE,
  DURATION,
  DYN,
  INT,
  STRING,
  TIMESTAMP,
  listType,
  mapType,
  objectType,
} from './types.ts';

const MAX_REQUEST_BYTES = 3 * 2 ** 20;
const ESCAPES: Readonly<Record<string, string>> = { __: 'underscores', '.': 'dot', '-': 'dash', '/': 'slash' };

/** The name under which expressions see a property; undefined if they cannot. */
export function escapeName(name: string): string | undefined {
  if (RESERVED.has(name)) return `__${name}__`;
  return /^(?!\d)[\w./-]+$/.test(name) ? name.replace(/__|[./-]/g, (found) => `__${ESCAPES[found]}__`) : undefined;
}

/** The property that a name in an expression stands for. */
export function unescapeName(name: string): string {
  if (!name.includes('__')) return name;
  return name.replace(/__([^_]+)__/g, (whole, word: string) =>
    whole === name && RESERVED.has(word) ? word : (Object.keys(ESCAPES).find((one) => ESCAPES[one] === word) ?? whole),
  );
}

export function propertyOf({ properties }: Definition, name: string): Definition | undefined {
  return properties && Object.hasOwn(properties, name) ? properties[name] : undefined;
}

/** The schema of a map's values. */
export const valuesOf = ({ additionalProperties }: Definition): Definition | undefined =>
  typeof additionalProperties === 'object' ? additionalProperties : undefined;

const TEXT: Definition = { type: 'string' };
const withMetadata = new WeakMap<Definition, Definition>();

/** A schema as expressions see it. Of a resource they also see the kind, the version, and the metadata's names. */
export function visible(schema: Definition): Definition {
  if (!schema['x-kubernetes-embedded-resource']) return schema;
  const { kind, apiVersion, metadata } = schema.properties ?? {};
  const declared = [kind, apiVersion, metadata?.properties?.['name'], metadata?.properties?.['generateName']];
  if (declared.every((one) => one?.type === 'string')) return schema;
  let result = withMetadata.get(schema);
  if (!result) {
    const names = { type: 'object', properties: { name: TEXT, generateName: TEXT } };
    result = { ...schema, properties: { ...schema.properties, kind: TEXT, apiVersion: TEXT, metadata: names } };
    withMetadata.set(schema, result);
  }
  return result;
}

const SCALARS: ReadonlyMap<unknown, CelType> = new Map([
  ['boolean', BOOL],
  ['integer', INT],
  ['number', DOUBLE],
]);
/** For each format that has a type of its own: the type, and the least and most bytes of its JSON. */
const FORMATS: ReadonlyMap<unknown, readonly [CelType, number, number?]> = new Map([
  ['byte', [BYTES, 2] as const],
  ['duration', [DURATION, 3, 32] as const],
  ['date', [TIMESTAMP, 12, 12] as const],
  ['date-time', [TIMESTAMP, 21, 32] as const],
]);

/**
 * The type of a schema's values; undefined for a schema without one, which expressions cannot reach. Objects are named
 * after their place, so two from different places cannot be compared. With `plainKeywords`, which the environment has,
 * `namespace` is taken for `__namespace__`.
 */
export function typeOfSchema(schema: Definition, plainKeywords: boolean, name = 'selfType'): CelType | undefined {
  if (schema['x-kubernetes-int-or-string']) return DYN;
  if (schema.type === 'string') return FORMATS.get(schema.format)?.[0] ?? STRING;
  if (schema.type === 'array') {
    const item = schema.items && typeOfSchema(schema.items, plainKeywords, `${name}.@idx`);
    return item && listType(item);
  }
  if (schema.type !== 'object') return SCALARS.get(schema.type);
  const values = valuesOf(schema);
  if (values) {
    const value = typeOfSchema(values, plainKeywords, `${name}.@elem`);
    return value && mapType(STRING, value);
  }
  return objectType(name, (written) => {
    const field = plainKeywords && RESERVED.has(written) ? `__${written}__` : written;
    const property = fieldOf(schema, field);
    return property && typeOfSchema(property, plainKeywords, `${name}.${field}`);
  });
}

function fieldOf(schema: Definition, escaped: string): Definition | undefined {
  const name = unescapeName(escaped);
  return escapeName(name) === escaped ? propertyOf(visible(schema), name) : undefined;
}

/** The fewest bytes that a value takes in JSON. */
function minBytes(schema: Definition): number {
  if (schema['x-kubernetes-int-or-string'] || schema.type === 'integer' || schema.type === 'number') return 1;
  if (schema.type === 'boolean') return 4;
  if (schema.type === 'string') return FORMATS.get(schema.format)?.[1] ?? 2;
  let bytes = 2;
  for (const name of new Set(schema.type === 'object' ? schema.required : [])) {
    const property = propertyOf(visible(schema), name);
    if (property && (property.default ?? null) === null && typeOfSchema(property, false))
      bytes += name.length + minBytes(property) + 4;
  }
  return bytes;
}

/** How many values of a schema fit in one request. */
export const maxOccurrences = (schema: Definition): number => Math.floor(MAX_REQUEST_BYTES / (minBytes(schema) + 1));

/** The most items, entries or bytes that a value may have: by its schema, or else by what fits in a request. */
function maxSize(schema: Definition, { boundsIntOrString }: Changes): number {
  const room = MAX_REQUEST_BYTES - 2;
  const { type, format, items, maxLength, maxItems, maxProperties } = schema;
  const values = valuesOf(schema);
  if (type === 'array' && items) return maxItems ?? Math.floor(room / (minBytes(items) + 1));
  if (values) return maxProperties ?? Math.floor(room / (minBytes(values) + 6));
  // A character takes up to four bytes.
  if (schema['x-kubernetes-int-or-string']) return maxLength === undefined || !boundsIntOrString ? room : maxLength * 4;
  if (type !== 'string') return 0;
  if (FORMATS.has(format)) return FORMATS.get(format)?.[2] ?? maxLength ?? room;
  if (maxLength !== undefined) return maxLength * 4;
  const lengths = schema.enum?.map((one) => (typeof one === 'string' ? new TextEncoder().encode(one).length : 0));
  return lengths?.length ? lengths.reduce((most, length) => Math.max(most, length)) : room;
}

/** The sizes below `self`. As on the server, every path is taken to start there, and a map's keys to be empty. */
export function sizesOf(root: Definition, changes: Changes): SizeAt {
  return (path) => {
    let schema: Definition | undefined = root;
    for (const step of path.slice(1)) {
      if (!schema) return undefined;
      if (step === '@keys') schema = valuesOf(schema) && { type: 'string', maxLength: 0 };
      else if (step === '@items' || step === '@values') schema = schema.items ?? valuesOf(schema);
      else schema = fieldOf(schema, step);
    }
    return schema && Math.max(0, maxSize(schema, changes));
  };
}

/** A built-in type as a schema without references, for `typeOfSchema` and `fromSchema`. */
export function schemaOfType({ definition, scalar, list, map }: Type): Definition {
  if (scalar === 'int-or-string' || scalar === 'quantity') return { 'x-kubernetes-int-or-string': true };
  if (scalar === 'time' || scalar === 'micro-time') return { type: 'string', format: 'date-time' };
  if (scalar === 'any' && (list || map)) return { 'x-kubernetes-preserve-unknown-fields': true };
  if (list) return { ...definition, items: schemaOfType(list.item) };
  if (!map) return definition;
  if (!map.fields.size && map.rest) return { ...definition, additionalProperties: schemaOfType(map.rest) };
  let properties: Definition['properties'];
  return {
    ...definition,
    // Types may refer to themselves.
    get properties() {
      return (properties ??= Object.fromEntries([...map.fields].map(([name, { type }]) => [name, schemaOfType(type)])));
    },
  };
}
