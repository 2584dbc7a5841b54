// `'%s'.format([…])` and `strings.quote`, in version 2 of CEL's string extension, which Kubernetes keeps to.
import { formatTime } from '../../text/go-time.ts';
import { spend } from '../budget.ts';
import type { Changes } from '../changes.ts';
import type { Checked, Typed } from '../checked.ts';
import { type Node, CompileError, childrenOf } from '../syntax.ts';
import { DYN, ORDERED, STRING, listType } from '../types.ts';
import {
  type Value,
  CelError,
  CelList,
  CelMap,
  Duration,
  Timestamp,
  TypeValue,
  Uint,
  compareText,
  sizeOf,
  typeNameOf,
} from '../values.ts';
import { decodeUtf8, formatDouble } from './conversions.ts';
import { type Overload, func, method, reading } from './overload.ts';
import { formatDuration } from './time.ts';

class FormatError extends Error {}

interface Clause {
  /** The names of the types that it takes, and its complaint about any other. */
  readonly takes: readonly string[];
  readonly complaint: string;
  readonly write: (value: Value, precision: number, changes: Changes) => string;
}

const ESCAPED = '\u0007\b\t\n\v\f\r"\\';
const escapeOf = (letter: string): string | undefined =>
  ESCAPED.includes(letter) ? `\\${'abtnvfr"\\'.charAt(ESCAPED.indexOf(letter))}` : undefined;
const hex = (code: number, width: number): string => code.toString(16).padStart(width, '0');

/** Go's `%q`. */
function goQuoted(text: string): string {
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (letter) => {
    const code = letter.codePointAt(0) ?? 0;
    return (
      escapeOf(letter) ??
      (code < 0x80 ? `\\x${hex(code, 2)}` : code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`)
    );
  });
  return `"${escaped}"`;
}

function plain(value: Value): string {
  if (value instanceof CelList) return `[${value.items.map(nested).join(', ')}]`;
  if (value instanceof CelMap) {
    const isKey = (key: Value): boolean => ['string', 'bool', 'int', 'uint'].includes(typeNameOf(key));
    if (!value.keys().every(isKey)) throw new FormatError('no formatting function for a map key');
    const entries = value.keys().map((key) => [nested(key), nested(value.get(key) ?? null)] as const);
    return `{${entries
      .sort(([left], [right]) => compareText(left, right))
      .map((entry) => entry.join(':'))
      .join(', ')}}`;
  }
  if (typeof value === 'number') return formatDouble(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (value instanceof Uint) return String(value.value);
  if (value instanceof Timestamp) return formatTime(value);
  if (value instanceof Duration) return formatDuration(value);
  if (value instanceof TypeValue) return value.typeName;
  const text = value instanceof Uint8Array && decodeUtf8(value);
  if (typeof text !== 'string') throw new FormatError(`no formatting function for ${typeNameOf(value)}`);
  return text;
}

/** A value inside a list or a map, which is written much as its literal. */
function nested(value: Value): string {
  const text = plain(value);
  spend(text.length + 1);
  if (typeof value === 'number') return Number.isFinite(value) ? fixed(value, 6, false) : goQuoted(text);
  if (typeof value === 'string') return goQuoted(text);
  if (value instanceof Uint8Array) return `b${goQuoted(text)}`;
  if (value instanceof Timestamp) return `timestamp("${text}")`;
  return value instanceof Duration ? `duration("${text}")` : text;
}

const MAX_DECIMALS = 100;

function fixed(value: number, precision: number, useGrouping: boolean): string {
  // With all its digits written out, a double is rounded by its exact value, and not by its shortest text.
  const exact = Math.abs(value) < 1e21 ? Math.abs(value).toFixed(MAX_DECIMALS) : `${BigInt(Math.abs(value))}.`;
  const [whole = '', fraction = ''] = exact.split('.');
  const places = Math.min(precision, MAX_DECIMALS);
  const kept = BigInt(whole + fraction.padEnd(places, '0').slice(0, places));
  const rest = fraction.slice(places).replace(/0+$/, '');
  const digits = String(rest > '5' || (rest === '5' && kept % 2n) ? kept + 1n : kept).padStart(places + 1, '0');
  const before = digits.slice(0, digits.length - places);
  const grouped = useGrouping ? before.replace(/\B(?=(?:\d{3})+$)/g, ',') : before;
  return `${value < 0 || (Object.is(value, -0) && !useGrouping) ? '-' : ''}${grouped}${places ? `.${digits.slice(-places)}` : ''}`;
}

/** As an American would print it, which is what the server asks of Go: `1.500000×10⁰³`. */
function scientific(value: number, width: number, { compactsExponents }: Changes): string {
  const [digits = '', exponent = ''] = value.toExponential(6).split('e');
  const raised = exponent
    .slice(1)
    .padStart(2, '0')
    .replace(/\d/g, (digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'.charAt(Number(digit)));
  const times = compactsExponents ? '×' : '\u202f×\u202f';
  return `${digits}${times}10${exponent.startsWith('-') ? '⁻' : ''}${raised}`.padStart(Math.min(width, 1000));
}

function fractional(name: string, write: (value: number, precision: number, changes: Changes) => string): Clause {
  const complaint = `${name} clause can only be used on doubles`;
  return {
    takes: ['double', 'string'],
    complaint,
    write(value, precision, changes) {
      if (typeof value === 'string' && !/^(?:NaN|-?Infinity)$/.test(value))
        throw new FormatError(`${complaint}, was given string`);
      const number = Number(value);
      return Number.isFinite(number) ? write(number, precision, changes) : String(number).replace('Infinity', '∞');
    },
  };
}

function inBase(base: number): (value: Value) => string {
  return (value) => {
    const bytes = typeof value === 'string' ? new TextEncoder().encode(value) : value;
    if (bytes instanceof Uint8Array) return Array.from(bytes, (byte) => hex(byte, 2)).join('');
    return BigInt(value instanceof Uint ? value.value : (value as bigint | boolean)).toString(base);
  };
}

const HEX: Clause = {
  takes: ['int', 'uint', 'string', 'bytes'],
  complaint: 'only integers, byte buffers, and strings can be formatted as hex',
  write: inBase(16),
};
const CLAUSES: Readonly<Record<string, Clause>> = {
  s: {
    takes: [...ORDERED.map(({ name }) => name), 'list', 'map', 'type', 'null_type'],
    complaint:
      'string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, durations, and timestamps',
    write: plain,
  },
  d: { takes: ['int', 'uint'], complaint: 'decimal clause can only be used on integers', write: inBase(10) },
  o: { takes: ['int', 'uint'], complaint: 'octal clause can only be used on integers', write: inBase(8) },
  b: {
    takes: ['int', 'uint', 'bool'],
    complaint: 'only integers and bools can be formatted as binary',
    write: inBase(2),
  },
  x: HEX,
  X: { ...HEX, write: (value) => inBase(16)(value).toUpperCase() },
  f: fractional('fixed-point', (value, precision) => fixed(value, precision, true)),
  e: fractional('scientific', scientific),
};

/** A template with each clause replaced by what `fill` makes of it and of its argument. Throws a FormatError. */
function interpolate<T>(
  template: string,
  args: readonly T[],
  fill: (clause: Clause, arg: T, precision: number) => string,
): string {
  let index = 0;
  return template.replace(/%%|%(\.\d*)?([^]?)/g, (whole, precision: string | undefined, letter: string) => {
    if (whole === '%%') return '%';
    if (index >= args.length) throw new FormatError(`index ${index} out of range`);
    if (whole === '%') throw new FormatError('unexpected end of string');
    const clause = precision === '.' ? undefined : CLAUSES[letter];
    if (!clause) throw new FormatError(`could not parse formatting clause: unrecognized formatting clause "${letter}"`);
    try {
      return fill(clause, args[index++] as T, precision ? Number(precision.slice(1)) : 6);
    } catch (error) {
      throw error instanceof FormatError ? new FormatError(`error during formatting: ${error.message}`) : error;
    }
  });
}

function demand({ takes, complaint }: Clause, typeName: string): void {
  if (!takes.includes(typeName)) throw new FormatError(`${complaint}, was given ${typeName}`);
}

function format(template: string, { items }: CelList, changes: Changes): Value {
  try {
    return interpolate(template, items, (clause, value, precision) => {
      demand(clause, typeNameOf(value));
      const text = clause.write(value, precision, changes);
      spend(text.length);
      return text;
    });
  } catch (error) {
    if (error instanceof FormatError) return new CelError(error.message);
    throw error;
  }
}

/** What the server finds wrong, when it compiles, with a call whose template and list of arguments are literals. */
export function whyBadFormatCall({ args: [template, list], offset }: Node<'call', Typed>): CompileError[] {
  if (template?.kind !== 'literal' || list?.kind !== 'list') return [];
  let used = 0;
  const verify = (clause: Clause, node: Checked): void => {
    if (node.type !== DYN) demand(clause, node.type.name);
    if (node.kind === 'list' || node.kind === 'map') for (const child of childrenOf(node)) verify(clause, child);
  };
  try {
    interpolate(template.value as string, childrenOf(list), (clause, node) => {
      verify(clause, node);
      return String(used++);
    });
  } catch (error) {
    if (error instanceof FormatError) return [new CompileError(error.message, offset)];
    throw error;
  }
  const message = `too many arguments supplied to string.format (expected ${used}, got ${list.items.length})`;
  return used < list.items.length ? [new CompileError(message, offset)] : [];
}

const quote = (text: string): string => `"${Array.from(text, (letter) => escapeOf(letter) ?? letter).join('')}"`;
const cost = ([text]: readonly Value[]): number => reading(sizeOf(text));

export const formatFunctions = (changes: Changes): readonly Overload[] => [
  method(
    'format',
    [STRING, listType(DYN)],
    STRING,
    (template: string, args: CelList) => format(template, args, changes),
    {
      cost,
      estimate: ({ size }) => ({ cost: reading(size.max) }),
    },
  ),
  func('strings.quote', [STRING], STRING, quote, {
    cost,
    estimate: ({ size }) => ({ cost: reading(size.max), size: { min: size.min + 2, max: size.max * 2 + 2 } }),
  }),
];
