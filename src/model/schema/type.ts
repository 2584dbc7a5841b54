import type { Json } from '../object/value.ts';
import type { Definition } from './openapi.ts';

/** What a scalar is to the server. Merging only asks for a string, a number or a boolean; decoding asks for the rest. */
export type Scalar =
  | 'string'
  | 'boolean'
  | 'int32'
  | 'int64'
  | 'float'
  | 'bytes'
  | 'time'
  | 'micro-time'
  | 'quantity'
  | 'int-or-string'
  | 'any';

/** The shapes that a value may have. Most types allow one; a free-form one allows all three. */
export interface Type {
  /** A built-in type's Go name, such as `core.v1.Container`. */
  readonly name?: string;
  readonly scalar?: Scalar;
  readonly list?: ListType;
  readonly map?: MapType;
  /** The OpenAPI that it was made from, which has the constraints on values. */
  readonly definition: Definition;
}

export interface ListType {
  readonly item: Type;
  /** An atomic list has one owner. The items of a map list are owned by their keys, those of a set by their values. */
  readonly relation: 'atomic' | 'map' | 'set';
  readonly keys: readonly string[];
  /** Whether an item may lack some of its keys. */
  readonly optionalKeys?: boolean;
}

export interface MapType {
  readonly fields: ReadonlyMap<string, Field>;
  /** The type under any other key; absent when there may be no other key. */
  readonly rest?: Type | undefined;
  readonly atomic: boolean;
  /** Whether this is a built-in struct that may have gained fields since its schema was made. */
  readonly open?: boolean;
}

export interface Field {
  readonly type: Type;
  readonly default: Json | undefined;
  /** A Go pointer tells an absent value from a zero one. */
  readonly pointer: boolean;
  readonly omitEmpty: boolean;
  readonly omitZero: boolean;
  /** How a strategic merge patch treats it: any of `merge`, `retainKeys` and `replace`. */
  readonly patchStrategies: readonly string[];
  /** A strategic merge patch matches items by this one key, which can be less than the list's keys. */
  readonly patchMergeKey: string | undefined;
}

const NO_FIELDS: ReadonlyMap<string, Field> = new Map();

/** Every walk reads these properties of every type, which is several times as fast when all types have them all. */
export function typeOf({ name, scalar, list, map, definition }: Type): Type {
  return { name, scalar, list, map, definition };
}

/** A map type that links its fields when they are first asked for, which also ends cycles. */
export class LazyMapType implements MapType {
  readonly #link: () => ReadonlyMap<string, Field>;
  #fields: ReadonlyMap<string, Field> | undefined;
  readonly rest: Type | undefined;
  readonly atomic: boolean;
  readonly open: boolean;

  constructor(link: () => ReadonlyMap<string, Field>, { rest, atomic, open = false }: Omit<MapType, 'fields'>) {
    this.#link = link;
    this.rest = rest;
    this.atomic = atomic;
    this.open = open;
  }

  get fields(): ReadonlyMap<string, Field> {
    return (this.#fields ??= this.#link());
  }
}

function freeForm(atomic: boolean): Type {
  const type = typeOf({ scalar: 'any', definition: {} });
  const list: ListType = { item: type, relation: 'atomic', keys: [], optionalKeys: false };
  Object.assign(type, { list, map: new LazyMapType(() => NO_FIELDS, { rest: type, atomic }) });
  return type;
}

/** Any value. Its maps are owned key by key, and its lists whole. */
export const ANY = freeForm(false);
/** Any value, owned whole. */
export const OPAQUE = freeForm(true);

/** The type under a key of a map, or undefined if the type has no such key. */
export function typeUnder(type: Type | undefined, key: string): Type | undefined {
  return type?.map?.fields.get(key)?.type ?? type?.map?.rest;
}
