import type { Moment } from '../text/go-time.ts';
import { spend } from './budget.ts';
import { BOOL, BYTES, type CelType, DOUBLE, DURATION, INT, NULL, STRING, TIMESTAMP, UINT } from './types.ts';

/** What an expression evaluates to. A `bigint` is CEL's int, and a `number` its double. */
export type Value =
  | null
  | boolean
  | bigint
  | number
  | string
  | Uint8Array
  | Uint
  | Duration
  | Timestamp
  | CelList
  | CelMap
  | Optional
  | TypeValue
  | Opaque
  | Failure;

/** What stands in for a value that could not be had. It passes through every operator but `&&`, `||` and `?:`. */
export abstract class Failure {
  abstract readonly isUnknown: boolean;
}

/** An evaluation error. Apart from the key in `no such key` and an index, its message quotes no value. */
export class CelError extends Failure {
  readonly isUnknown = false;
  readonly message: string;

  constructor(message: string) {
    super();
    this.message = message;
  }
}

/** A value that the server would have and the model does not, and so any result that depends on one. */
export class Unknown extends Failure {
  readonly isUnknown = true;
  /** What is missing, such as `authorizer`. */
  readonly names: readonly string[];

  constructor(...names: readonly string[]) {
    super();
    this.names = names;
  }
}

export const NO_OVERLOAD = new CelError('no such overload');

/** Of two failures in `&&` or `||`, the one that counts. An unknown might still decide the result, so it wins. */
export function mergeFailures(first: Failure | undefined, second: Failure): Failure {
  if (!(second instanceof Unknown)) return first ?? second;
  return first instanceof Unknown ? new Unknown(...new Set([...first.names, ...second.names])) : second;
}

export class Uint {
  readonly value: bigint;

  constructor(value: bigint) {
    this.value = value;
  }
}

export class Duration {
  readonly nanos: bigint;

  constructor(nanos: bigint) {
    this.nanos = nanos;
  }
}

export class Timestamp implements Moment {
  readonly nanos: bigint;
  readonly offsetMinutes: number;

  constructor({ nanos, offsetMinutes }: Moment) {
    this.nanos = nanos;
    this.offsetMinutes = offsetMinutes;
  }
}

export class TypeValue {
  readonly typeName: string;

  constructor(typeName: string) {
    this.typeName = typeName;
  }
}

export class Optional {
  /** Undefined for `optional.none()`. */
  readonly held: Value | undefined;

  constructor(held?: Value) {
    this.held = held;
  }
}

export const NONE = new Optional();

/** A value of one of Kubernetes' own types, such as a quantity or an IP address. */
export abstract class Opaque {
  abstract readonly type: CelType;
  abstract equals(other: Value): boolean | Failure;

  /** What the server's cost tracker takes for its size. */
  get size(): number {
    return 1;
  }
}

/** Whether all of some comparisons hold. An error in one is passed over, as the server does in plain lists and maps. */
function allEqual<T>(items: Iterable<T>, compare: (item: T) => boolean | Failure): boolean | Failure {
  let unknown: Failure | undefined;
  for (const item of items) {
    const same = compare(item);
    if (same === false) return false;
    if (same instanceof Unknown) unknown = mergeFailures(unknown, same);
  }
  return unknown ?? true;
}

export class CelList {
  readonly items: readonly Value[];

  constructor(items: readonly Value[]) {
    this.items = items;
  }

  equals(other: Value): boolean | Failure {
    if (!(other instanceof CelList) || other.items.length !== this.items.length) return false;
    return allEqual(this.items.keys(), (index) => equals(this.items[index] as Value, other.items[index] as Value));
  }

  contains(value: Value): boolean | Failure {
    return this.items.some((item) => equals(value, item) === true);
  }

  concat(other: CelList): CelList {
    spend(this.items.length + other.items.length);
    return new CelList(this.items.concat(other.items));
  }

  /** The same value without what a schema says about it. */
  untyped(): CelList {
    return this;
  }
}

/** A map, or an object with fields. */
export abstract class CelMap {
  abstract readonly size: number;
  abstract keys(): readonly Value[];
  /** Undefined if there is no such key. */
  abstract get(key: Value): Value | undefined;

  get typeName(): string {
    return 'map';
  }

  equals(other: Value): boolean | Failure {
    if (!(other instanceof CelMap) || other.size !== this.size || other.typeName !== this.typeName) return false;
    return allEqual(this.keys(), (key) => {
      const theirs = other.get(key);
      return theirs !== undefined && equals(this.get(key) ?? null, theirs);
    });
  }

  /** The same value without what a schema says about it. */
  untyped(): CelMap {
    return this;
  }
}

/** A map that an expression builds. Numbers of different types are the same key if they are equal. */
export class BuiltMap extends CelMap {
  readonly #entries = new Map<unknown, readonly [Value, Value]>();

  constructor(entries: Iterable<readonly [Value, Value]> = []) {
    super();
    for (const [key, value] of entries) this.set(key, value);
  }

  /** Only for the code that builds it. `undefined` takes the key out. */
  set(key: Value, value: Value | undefined): void {
    if (value === undefined) this.#entries.delete(lookupKey(key));
    else this.#entries.set(lookupKey(key), [key, value]);
  }

  get size(): number {
    return this.#entries.size;
  }

  keys(): readonly Value[] {
    return Array.from(this.#entries.values(), ([key]) => key);
  }

  get(key: Value): Value | undefined {
    return this.#entries.get(lookupKey(key))?.[1];
  }
}

function lookupKey(key: Value): unknown {
  if (key instanceof Uint) return key.value;
  return typeof key === 'number' && Number.isInteger(key) ? BigInt(key) : key;
}

/** The value of a literal such as `Object.spec{replicas: 1}` or `JSONPatch{op: 'add'}`. */
export class Struct extends BuiltMap {
  readonly #typeName: string;

  constructor(typeName: string) {
    super();
    this.#typeName = typeName;
  }

  override get typeName(): string {
    return this.#typeName;
  }
}

/** An object whose fields are worked out when they are first read, such as a policy's `variables`. */
export class LazyObject extends CelMap {
  readonly #fields: ReadonlyMap<string, () => Value>;
  readonly #known = new Map<Value, Value>();

  constructor(fields: Iterable<readonly [string, () => Value]>) {
    super();
    this.#fields = new Map(fields);
  }

  get size(): number {
    return this.#fields.size;
  }

  keys(): readonly Value[] {
    return [...this.#fields.keys()];
  }

  get(key: Value): Value | undefined {
    const compute = typeof key === 'string' && !this.#known.has(key) && this.#fields.get(key);
    if (compute) {
      this.#known.set(key, new CelError(`${key} depends on itself`));
      this.#known.set(key, compute());
    }
    return this.#known.get(key);
  }
}

/** The name of a value's type at run time. */
export function typeNameOf(value: Value): string {
  if (typeof value === 'string') return STRING.name;
  if (typeof value === 'bigint') return INT.name;
  if (typeof value === 'boolean') return BOOL.name;
  if (typeof value === 'number') return DOUBLE.name;
  if (value === null) return NULL.name;
  if (value instanceof CelList) return 'list';
  if (value instanceof CelMap) return value.typeName;
  if (value instanceof Optional) return 'optional_type';
  if (value instanceof Opaque) return value.type.name;
  if (value instanceof Uint) return UINT.name;
  if (value instanceof Uint8Array) return BYTES.name;
  if (value instanceof Duration) return DURATION.name;
  if (value instanceof Timestamp) return TIMESTAMP.name;
  return value instanceof TypeValue ? 'type' : 'error';
}

/** CEL's `==`. The left side decides how: a schema's set equals a reordered list, but not the other way round. */
export function equals(left: Value, right: Value): boolean | Failure {
  spend(left instanceof CelList || left instanceof CelMap ? 20 : 1);
  if (left instanceof Failure) return left;
  if (right instanceof Failure) return right;
  if (left === null || right === null || typeof left === 'string' || typeof left === 'boolean') return left === right;
  if (left instanceof CelList || left instanceof CelMap || left instanceof Opaque) return left.equals(right);
  if (left instanceof TypeValue) return right instanceof TypeValue && left.typeName === right.typeName;
  if (!(left instanceof Optional)) return compare(left, right) === 0;
  if (!(right instanceof Optional)) return false;
  return left.held === undefined || right.held === undefined ? left.held === right.held : equals(left.held, right.held);
}

const order = <T extends number | bigint | boolean>(left: T, right: T): number => (left < right ? -1 : +(left > right));

function numberIn(value: Value): number | bigint | undefined {
  if (typeof value === 'number' || typeof value === 'bigint') return value;
  return value instanceof Uint ? value.value : undefined;
}

/** -1, 0 or 1; an error for values that have no order between them. */
export function compare(left: Value, right: Value): number | CelError {
  const [one, other] = [numberIn(left), numberIn(right)];
  if (one !== undefined && other !== undefined) {
    if (Number.isNaN(one) || Number.isNaN(other)) return new CelError('NaN values cannot be ordered');
    return typeof one === typeof other ? order(one, other) : order(Number(one), Number(other));
  }
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right);
  if (typeof left === 'boolean' && typeof right === 'boolean') return order(left, right);
  if (left instanceof Duration && right instanceof Duration) return order(left.nanos, right.nanos);
  if (left instanceof Timestamp && right instanceof Timestamp) return order(left.nanos, right.nanos);
  if (!(left instanceof Uint8Array && right instanceof Uint8Array)) return NO_OVERLOAD;
  const at = left.findIndex((byte, index) => byte !== right[index]);
  return at < 0 ? order(left.length, right.length) : order(left[at] ?? -1, right[at] ?? -1);
}

/** Go orders text by code point, and JavaScript by UTF-16 unit. */
export function compareText(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left.charCodeAt(at) === right.charCodeAt(at)) at++;
  return order(left.codePointAt(at) ?? -1, right.codePointAt(at) ?? -1);
}

/** The number of code points in a text. */
export function lengthOf(text: string): number {
  if (!/[\ud800-\udbff]/.test(text)) return text.length;
  spend(text.length / 10);
  return text.replace(/[\ud800-\udbff][\udc00-\udfff]/g, '.').length;
}

/** What `size()` gives, and 1 for a value that has no size. Costs are counted from it. */
export function sizeOf(value: Value | undefined): number {
  if (typeof value === 'string') return lengthOf(value);
  if (value instanceof CelList) return value.items.length;
  if (value instanceof CelMap || value instanceof Opaque) return value.size;
  if (value instanceof Optional) return sizeOf(value.held);
  return value instanceof Uint8Array ? value.length : 1;
}
