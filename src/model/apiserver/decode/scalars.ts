import { formatQuantity, isPlainQuantity, parseQuantity } from '../../object/quantity.ts';
import { type Json, type JsonList, isList, stringAt } from '../../object/value.ts';
import type { Scalar } from '../../schema/type.ts';

export interface Codec {
  /** What Go writes for a field that was never set. */
  readonly zero: Json;
  /** What it must be, for an error message. */
  readonly wanted: string;
  /** The value after Go has read and written it; undefined if Go cannot read it. */
  readonly recode: (value: Json) => Json | undefined;
}

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T([01]\d|2[0-3]):[0-5]\d:[0-5]\d([.,]\d+)?(Z|[+-]\d\d:\d\d)$/;
/** As the server writes a time, on a day that its month has in every year. */
const CANONICAL_TIME =
  /^2\d{3}-(?!02-(?:29|30))(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|30)|(?:0[13578]|1[02])-31)T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\dZ$/;
const BASE_64 = /^[A-Za-z0-9+/]*={0,2}$/;

function wholeNumber(bits: number): Codec['recode'] {
  return (value) => {
    if (typeof value === 'number' && (value | 0) === value) return value;
    if (typeof value !== 'bigint' && !Number.isInteger(value)) return undefined;
    const amount = BigInt(value as number | bigint);
    return BigInt.asIntN(bits, amount) === amount ? value : undefined;
  };
}

function time(micros: boolean): Codec['recode'] {
  return (value) => {
    if (!micros && typeof value === 'string' && CANONICAL_TIME.test(value)) return value;
    const [, day, , fraction = '', zone] = (typeof value === 'string' && RFC_3339.exec(value)) || [];
    if (!day || (micros && fraction.length !== 7)) return undefined;
    const date = new Date(`${(value as string).slice(0, 19)}${zone}`);
    if (Number.isNaN(date.getTime()) || !new Date(day).toISOString().startsWith(day)) return undefined;
    const seconds = date.toISOString().slice(0, 19);
    return seconds === '0001-01-01T00:00:00' ? null : `${seconds}${micros ? fraction : ''}Z`;
  };
}

/** Go also reads bytes from a list of numbers, in which a null is zero. */
function listedBytes(list: JsonList): Json | undefined {
  const codes = list.map((item) => item ?? 0);
  if (!codes.every((code): code is number => typeof code === 'number' && (code & 0xff) === code)) return undefined;
  return btoa(codes.map((code) => String.fromCharCode(code)).join(''));
}

function bytes(value: Json): Json | undefined {
  if (isList(value)) return listedBytes(value);
  const letters = typeof value === 'string' ? value.replace(/[\r\n]/g, '') : '=';
  if (letters.length % 4 !== 0 || !BASE_64.test(letters)) return undefined;
  // Only the last group can hold stray bits, which Go drops.
  return letters.slice(0, -4) + btoa(atob(letters.slice(-4)));
}

function quantity(value: Json): Json | undefined {
  if (isPlainQuantity(value)) return value;
  const parsed = typeof value === 'object' || typeof value === 'boolean' ? undefined : parseQuantity(String(value));
  return parsed && formatQuantity(parsed);
}

/** A quantity in billionths; undefined for anything else. */
export const amountOf = (value: Json | undefined): bigint | undefined => parseQuantity(stringAt(value))?.nanos;

const int32 = wholeNumber(32);
const text: Codec['recode'] = (value) => (typeof value === 'string' ? value : undefined);
const flag: Codec['recode'] = (value) => (typeof value === 'boolean' ? value : undefined);
const float: Codec['recode'] = (value) =>
  typeof value === 'bigint' || typeof value === 'number' ? Number(value) : undefined;

/** How Go reads and writes each kind of scalar. */
export const CODECS: Readonly<Record<Scalar, Codec>> = {
  string: { zero: '', wanted: 'a string', recode: text },
  boolean: { zero: false, wanted: 'true or false', recode: flag },
  int32: { zero: 0, wanted: 'a whole number that fits 32 bits', recode: int32 },
  int64: { zero: 0, wanted: 'a whole number that fits 64 bits', recode: wholeNumber(64) },
  float: { zero: 0, wanted: 'a number', recode: float },
  bytes: { zero: null, wanted: 'base64 text', recode: bytes },
  time: { zero: null, wanted: 'a time such as 2024-01-31T12:00:00Z', recode: time(false) },
  'micro-time': { zero: null, wanted: 'a time such as 2024-01-31T12:00:00.000000Z', recode: time(true) },
  quantity: { zero: '0', wanted: 'a quantity such as 500m or 2Gi', recode: quantity },
  'int-or-string': { zero: 0, wanted: 'a whole number or a string', recode: (v) => int32(v) ?? text(v) },
  any: { zero: null, wanted: 'a value', recode: (value) => value },
};

/** Go keeps these in structs, which `omitempty` never leaves out. */
export const STRUCT_SCALARS: ReadonlySet<Scalar> = new Set(['time', 'micro-time', 'quantity', 'int-or-string', 'any']);
