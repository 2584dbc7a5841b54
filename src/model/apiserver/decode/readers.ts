// What the round trip needs to know about a Go type, worked out once for each type and not for each value.
import type { Json, JsonMap } from '../../object/value.ts';
import { FEATURE_GATES } from '../../schema/feature-gates.ts';
import type { Field, Type } from '../../schema/type.ts';
import { type Codec, CODECS, STRUCT_SCALARS } from './scalars.ts';

/** What the server does to a struct of one type after reading it, by the type's name. Its fields are done already. */
export type Defaulters = ReadonlyMap<string, (struct: JsonMap) => JsonMap>;

export interface Reader {
  readonly type: Type;
  readonly defaulters: Defaulters | undefined;
  readonly codec: Codec | undefined;
  readonly isStruct: boolean;
  /** OpenAPI calls a CRD's `items` and `additionalProperties` free-form, but Go reads schemas there. */
  readonly holdsSchema: 'itself' | 'or-list' | 'or-flag' | undefined;
  readonly defaulter: ((struct: JsonMap) => JsonMap) | undefined;
  /** These are filled in on first use, since types have cycles. `item` is for a list's items or a map's values. */
  item: Reader | undefined;
  fields: ReadonlyMap<string, FieldReader> | undefined;
  /** The fields that may be written although they were not sent. */
  whenAbsent: readonly FieldReader[];
}

export interface FieldReader extends Pick<Field, 'type' | 'pointer' | 'omitEmpty' | 'omitZero'> {
  readonly key: string;
  /** Most values are of this JavaScript type. Nothing happens to one, unless it is zero or no small whole number. */
  readonly keeps: string | undefined;
  /** Go keeps it in a struct, which `omitempty` never leaves out. */
  readonly isHeldInStruct: boolean;
  /** The default that OpenAPI states. */
  readonly fallback: Json | undefined;
  readonly isWrittenWhenAbsent: boolean;
  readonly hasGate: boolean;
  reader: Reader | undefined;
}

const CRD_SCHEMA = 'apiextensions.v1.JSONSchemaProps';
const SCHEMA_HOLDERS = new Map<string | undefined, Reader['holdsSchema']>([
  [CRD_SCHEMA, 'itself'],
  [`${CRD_SCHEMA}OrArray`, 'or-list'],
  [`${CRD_SCHEMA}OrBool`, 'or-flag'],
]);
const KEPT_TYPES = new Map<Type['scalar'], string>([
  ['string', 'string'],
  ['boolean', 'boolean'],
  ['int32', 'number'],
  ['int64', 'number'],
]);
const GATED_FIELDS = new Set(FEATURE_GATES.flatMap(([, { fields = [] }]) => fields));
const NO_DEFAULTERS: Defaulters = new Map();
const readers = new WeakMap<Defaulters, WeakMap<Type, Reader>>();

const isStruct = ({ name, scalar }: Type): boolean => name !== undefined && !scalar && name !== 'meta.v1.FieldsV1';

/** Without `defaulters`, no default is filled in. */
export function readerOf(type: Type, defaulters: Defaulters | undefined): Reader {
  let known = readers.get(defaulters ?? NO_DEFAULTERS);
  if (!known) readers.set(defaulters ?? NO_DEFAULTERS, (known = new WeakMap()));
  let reader = known.get(type);
  if (!reader) {
    reader = {
      type,
      defaulters,
      codec: type.scalar && CODECS[type.scalar],
      isStruct: !!type.map && isStruct(type),
      holdsSchema: SCHEMA_HOLDERS.get(type.name),
      defaulter: defaulters?.get(type.name ?? ''),
      item: undefined,
      fields: undefined,
      whenAbsent: [],
    };
    known.set(type, reader);
  }
  return reader;
}

/** Fills in a struct's `fields` and `whenAbsent`. */
export function linkFields(reader: Reader): ReadonlyMap<string, FieldReader> {
  const fields = new Map<string, FieldReader>();
  reader.type.map?.fields.forEach(({ type, pointer, omitEmpty, omitZero, default: stated }, key) => {
    const isHeldInStruct = isStruct(type) || (type.scalar !== undefined && STRUCT_SCALARS.has(type.scalar));
    // OpenAPI gives `{}` for every struct that is always written, which says nothing.
    const declared = typeof stated === 'object' ? undefined : stated;
    fields.set(key, {
      key,
      type,
      pointer,
      omitEmpty,
      omitZero,
      keeps: KEPT_TYPES.get(type.scalar),
      isHeldInStruct,
      fallback: reader.defaulters && declared,
      isWrittenWhenAbsent: !omitEmpty || declared !== undefined || (isHeldInStruct && !pointer),
      hasGate: GATED_FIELDS.has(`${reader.type.name}.${key}`),
      reader: undefined,
    });
  });
  reader.whenAbsent = [...fields.values()].filter((field) => field.isWrittenWhenAbsent);
  return (reader.fields = fields);
}
