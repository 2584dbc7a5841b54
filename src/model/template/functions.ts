// The functions that Go builds into its templates. A field that is missing reaches them as null.
import { type Json, type JsonMap, isEmpty, isList, isMap, own, typeName } from '../object/value.ts';
import { goText } from '../yaml/go-text.ts';
import { templateError } from './tokens.ts';

/** Arguments are worked out on demand, so that `and` and `or` can stop early. */
type Argument = () => Json;
export type TemplateFunction = (args: readonly Argument[]) => Json;

const VERB = /%([-0]*)(\d{0,3})(?:\.(\d{1,2}))?([a-zA-Z%])/g;

const stringMaps = new WeakSet<JsonMap>();

/** Marks a map as Go's `map[string]string`, in which `index` finds an empty string for a missing key. */
export function asStringMap(map: JsonMap): JsonMap {
  stringMaps.add(map);
  return map;
}

export function isStringMap(map: JsonMap): boolean {
  return stringMaps.has(map);
}

/** False, zero, null and whatever is empty are not true. */
export function isTrue(value: Json): boolean {
  return Boolean(value) && !isEmpty(value);
}

export function eager(
  name: string,
  least: number,
  most: number,
  run: (...args: Json[]) => Json,
): [string, TemplateFunction] {
  return [
    name,
    (args) => {
      if (args.length < least || args.length > most) throw templateError(`${name} has the wrong number of arguments`);
      return run(...args.map((argument) => argument()));
    },
  ];
}

/** The first argument whose truth is `wanted`, or else the last. */
function firstThatIs(wanted: boolean): TemplateFunction {
  return (args) => {
    let value: Json = null;
    for (const argument of args) if (isTrue((value = argument())) === wanted) break;
    return value;
  };
}

function compare(left: Json, right: Json): number {
  if (typeof left === 'object' || typeof right === 'object' || typeName(left) !== typeName(right))
    throw templateError(`a ${typeName(left)} cannot be compared with a ${typeName(right)}`);
  return left < right ? -1 : left > right ? 1 : 0;
}

function same(left: Json, right: Json): boolean {
  return left === null || right === null ? left === right : compare(left, right) === 0;
}

function index(value: Json, key: Json): Json {
  if (isMap(value) && typeof key === 'string') return own(value, key) ?? (isStringMap(value) ? '' : null);
  const item = isList(value) && typeof key === 'number' ? value[key] : undefined;
  if (item !== undefined) return item;
  if (value !== null) throw templateError(`index cannot find that in a ${typeName(value)}`);
  throw templateError('index was given a field that is missing', 'Guard it: {{if .metadata.labels}}...{{end}}');
}

function bytesOf(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

function length(value: Json): number {
  if (typeof value === 'string') return bytesOf(value).length;
  if (isList(value) || isMap(value)) return Object.keys(value).length;
  throw templateError(`a ${typeName(value)} has no len`);
}

/** As `len` does, this counts a string's bytes. */
function slice(value: Json, from: Json = 0, to?: Json): Json {
  if (typeof value !== 'string' && !isList(value)) throw templateError(`a ${typeName(value)} cannot be sliced`);
  const end = to ?? length(value);
  if (typeof from !== 'number' || typeof end !== 'number' || from < 0 || from > end || end > length(value))
    throw templateError('slice is out of range');
  return isList(value) ? value.slice(from, end) : new TextDecoder().decode(bytesOf(value).subarray(from, end));
}

/** Go puts a space between two values when neither is a string. */
function print(...values: Json[]): string {
  const spaced = (at: number): boolean =>
    at > 0 && typeof values[at] !== 'string' && typeof values[at - 1] !== 'string';
  return values.map((value, at) => (spaced(at) ? ' ' : '') + goText(value)).join('');
}

function printf(format: Json, ...values: Json[]): string {
  const rest = [...values];
  const text = goText(format).replace(
    VERB,
    (_, flags: string, width: string, precision: string | undefined, verb: string) => {
      if (verb === '%') return '%';
      const value = rest.shift();
      if (value === undefined) throw templateError('printf has too few arguments');
      const part = formatVerb(verb, value, precision === undefined ? undefined : Number(precision));
      if (flags.includes('-')) return part.padEnd(Number(width));
      return part.padStart(Number(width), flags.includes('0') ? '0' : ' ');
    },
  );
  if (rest.length) throw templateError('printf has too many arguments');
  return text;
}

function formatVerb(verb: string, value: Json, precision: number | undefined): string {
  if (typeof value === 'string' && 'svq'.includes(verb)) {
    const text = Array.from(value).slice(0, precision).join('');
    return verb === 'q' ? JSON.stringify(text) : text;
  }
  const isInteger = typeof value === 'bigint' || Number.isInteger(value);
  if (verb === 'v' || (verb === 'd' && isInteger) || (verb === 't' && typeof value === 'boolean')) return goText(value);
  if (verb === 'f' && typeof value === 'number') return value.toFixed(precision ?? 6);
  if (value === null) return `%!${verb}(<nil>)`;
  throw templateError(`printf cannot print a ${typeName(value)} with %${verb}`, '%v prints any value.');
}

function urlquery(...values: Json[]): string {
  const escape = (byte: number): string => {
    const character = String.fromCharCode(byte);
    if (/[\w.~-]/.test(character)) return character;
    return character === ' ' ? '+' : `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
  };
  return Array.from(bytesOf(print(...values)), escape).join('');
}

export const FUNCTIONS: ReadonlyMap<string, TemplateFunction> = new Map([
  ['and', firstThatIs(false)],
  ['or', firstThatIs(true)],
  eager('not', 1, 1, (value) => !isTrue(value)),
  eager('eq', 2, Infinity, (left, ...others) => others.some((right) => same(left, right))),
  eager('ne', 2, 2, (left, right) => !same(left, right)),
  eager('lt', 2, 2, (left, right) => compare(left, right) < 0),
  eager('le', 2, 2, (left, right) => compare(left, right) <= 0),
  eager('gt', 2, 2, (left, right) => compare(left, right) > 0),
  eager('ge', 2, 2, (left, right) => compare(left, right) >= 0),
  eager('index', 1, Infinity, (value, ...keys) => keys.reduce(index, value)),
  eager('len', 1, 1, length),
  eager('slice', 1, 3, slice),
  eager('print', 0, Infinity, print),
  eager('println', 0, Infinity, (...values) => `${values.map(goText).join(' ')}\n`),
  eager('printf', 1, Infinity, printf),
  eager('urlquery', 0, Infinity, urlquery),
]);
