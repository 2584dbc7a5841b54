import {
  A,
  BOOL,
  BYTES,
  type CelType,
  DOUBLE,
  DYN,
  INT,
  ORDERED,
  STRING,
  UINT,
  formatType,
  typeType,
} from '../types.ts';
import { CelError, TypeValue, type Uint, type Value, sizeOf, typeNameOf } from '../values.ts';
import { OVERFLOW, checkedInt, checkedUint } from './operators.ts';
import { type Overload, type Price, type Size, func, reading } from './overload.ts';

/** The error for a string that is not the text of a value of this type. */
export const unconvertible = ({ name }: CelType): CelError =>
  new CelError(`type conversion error from 'string' to '${name}'`);

/** A double as Go's `%g` writes it. */
export function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : value > 0 ? '+Inf' : '-Inf';
  if (Object.is(value, -0)) return '-0';
  const size = Math.abs(value);
  return size === 0 || (size >= 1e-4 && size < 1e6)
    ? String(value)
    : value.toExponential().replace(/(?<=[+-])(?=\d$)/, '0');
}

export function decodeUtf8(bytes: Uint8Array): string | CelError {
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return new CelError('invalid UTF-8 in bytes, cannot convert to string');
  }
}

function parseWhole(text: string, type: CelType): Value {
  const isWhole = (type === INT ? /^[+-]?\d+$/ : /^\d+$/).test(text) && Math.abs(Number(text)) <= 2 ** 64;
  const value = isWhole && (type === INT ? checkedInt : checkedUint)(BigInt(text));
  return value === false || value instanceof CelError ? unconvertible(type) : value;
}

function parseDouble(text: string): Value {
  if (/^nan$/i.test(text)) return NaN;
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  const isNumber = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(text) && Number.isFinite(Number(text));
  return isNumber ? Number(text) : unconvertible(DOUBLE);
}

function parseBool(text: string): Value {
  if (['1', 't', 'T', 'true', 'TRUE', 'True'].includes(text)) return true;
  return ['0', 'f', 'F', 'false', 'FALSE', 'False'].includes(text) ? false : unconvertible(BOOL);
}

const recoding = (resize: (size: Size) => Size): Price => ({
  cost: ([value]) => reading(sizeOf(value)),
  estimate: ({ size }) => ({ cost: reading(size.max), size: resize(size) }),
});

export const CONVERSIONS: readonly Overload[] = [
  func('dyn', [A], DYN, (value: Value) => value),
  func('type', [A], typeType(A), (value: Value) => new TypeValue(typeNameOf(value))),
  ...ORDERED.map((type) => func(formatType(type), [type], type, (value: Value) => value)),

  func('int', [DOUBLE], INT, (value: number) => (Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : OVERFLOW)),
  func('int', [UINT], INT, ({ value }: Uint) => checkedInt(value)),
  func('int', [STRING], INT, (text: string) => parseWhole(text, INT)),
  func('uint', [DOUBLE], UINT, (value: number) =>
    checkedUint(value >= 0 && value < Infinity ? BigInt(Math.trunc(value)) : -1n),
  ),
  func('uint', [INT], UINT, checkedUint),
  func('uint', [STRING], UINT, (text: string) => parseWhole(text, UINT)),
  func('double', [INT], DOUBLE, (value: bigint) => Number(value)),
  func('double', [UINT], DOUBLE, ({ value }: Uint) => Number(value)),
  func('double', [STRING], DOUBLE, parseDouble),
  func('bool', [STRING], BOOL, parseBool),
  func('string', [BOOL], STRING, String),
  func('string', [INT], STRING, String),
  func('string', [UINT], STRING, ({ value }: Uint) => String(value)),
  func('string', [DOUBLE], STRING, formatDouble),
  func(
    'string',
    [BYTES],
    STRING,
    decodeUtf8,
    recoding(({ min, max }) => ({ min: Math.floor(min / 4), max })),
  ),
  func(
    'bytes',
    [STRING],
    BYTES,
    (text: string) => new TextEncoder().encode(text),
    recoding(({ min, max }) => ({ min, max: max * 4 })),
  ),
];
