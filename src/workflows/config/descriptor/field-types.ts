import {
  type Json,
  type JsonMap,
  at,
  integer,
  isList,
  isMap,
  mapValues,
  stringAt,
} from '../../../model/object/value.ts';
import { parseDuration } from '../../../model/text/go-time.ts';
import { goBoolean } from '../../../model/yaml/go-text.ts';
import type { Facts } from '../profile.ts';
import type { Field } from './descriptor.ts';
import type { Written } from './settings.ts';
import { formatGoDuration, formatPrometheusDuration, formatSize, parsePrometheusDuration, parseSize } from './units.ts';

/** How one type of field is read. Values are in their printed form; undefined means that the program refuses one. */
export interface FieldType {
  /** Completes "must be …". */
  readonly expected: string;
  /** Undefined for a field that is not printed until it is set. */
  readonly zero: Json | undefined;
  readonly fromDescriptor: (value: Json) => Json | undefined;
  readonly fromFile: (written: Written, current: Json | undefined) => Json | undefined;
  readonly fromFlag: (text: string, current: Json | undefined) => Json | undefined;
  /** Set when nothing is known of the type, so that a value is only copied. */
  readonly opaque?: true;
}

type Parse = (text: string) => Json | undefined;

function scalar(expected: string, zero: Json, parse: Parse, rest: Partial<FieldType> = {}): FieldType {
  return {
    expected,
    zero,
    fromDescriptor: (value) => value ?? zero,
    fromFile: ({ text }) => (typeof text === 'string' ? parse(text) : undefined),
    fromFlag: parse,
    ...rest,
  };
}

function isInteger(value: Json | undefined): value is number | bigint {
  return typeof value === 'bigint' || Number.isInteger(value);
}

function parseInteger(text: string): Json | undefined {
  const [, sign, digits] = /^([+-]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i.exec(text.replace(/\B_\B/g, '')) ?? [];
  return digits && integer((sign === '-' ? -1n : 1n) * BigInt(digits.replace(/^0(?=\d)/, '0o')));
}

function parseNumber(text: string): Json | undefined {
  if (/^\+?inf(inity)?$/i.test(text)) return '.inf';
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) && Number.isFinite(+text) ? +text : undefined;
}

/** A number with a unit, which the descriptor gives as a count of the smallest unit. */
function measure(
  expected: string,
  read: (text: string) => bigint | undefined,
  write: (n: bigint) => string,
): FieldType {
  const parse: Parse = (text) => {
    const amount = read(text);
    return amount === undefined ? undefined : write(amount);
  };
  const fromDescriptor = (value: Json): Json => write(isInteger(value) ? BigInt(value) : 0n);
  return scalar(expected, write(0n), parse, { fromDescriptor });
}

const STRING = scalar('a string', '', (text) => text);
const BOOLEAN = scalar('true or false', false, goBoolean, {
  fromFile: ({ value }) => (typeof value === 'boolean' ? value : undefined),
});
const INTEGER = scalar('a whole number', 0, parseInteger, {
  fromFile: ({ value }) => (isInteger(value) ? value : typeof value === 'number' ? Math.trunc(value) : undefined),
});
const FLOAT = scalar('a number', 0, parseNumber, {
  fromFile: ({ value }) => (typeof value === 'number' || typeof value === 'bigint' ? value : undefined),
});
const GO_DURATION = measure('a duration such as 1h30m, with no unit above h', parseDuration, formatGoDuration);
const PROMETHEUS_DURATION = measure('a duration such as 1d12h', parsePrometheusDuration, formatPrometheusDuration);
const SIZE = measure('a size such as 1MiB', parseSize, formatSize);
const URL_TYPE = scalar('a URL', '', (text) => text, {
  fromDescriptor: (url) => {
    if (!isMap(url)) return url ?? '';
    const origin = stringAt(url, 'Scheme') && `${stringAt(url, 'Scheme')}://${stringAt(url, 'Host')}`;
    return origin + stringAt(url, 'Path');
  },
});

function all(items: readonly (Json | undefined)[]): Json | undefined {
  return items.every((item) => item !== undefined) ? items : undefined;
}

/** A list in the file replaces the default. */
function listOf(item: FieldType, expected: string, fromFlag: FieldType['fromFlag']): FieldType {
  return {
    expected,
    zero: [],
    fromDescriptor: (value) => (isList(value) ? all(value.map(item.fromDescriptor)) : []),
    fromFile: ({ text }) =>
      isList(text) ? all(text.map((each) => item.fromFile({ text: each ?? '', value: each }, undefined))) : undefined,
    fromFlag,
  };
}

const STRINGS = listOf(STRING, 'a list of strings', (text, current) => [...(isList(current) ? current : []), text]);
const DURATIONS = listOf(GO_DURATION, 'a list of durations', (text) =>
  all(text.split(',').map((each) => GO_DURATION.fromFlag(each, undefined))),
);

/** A map, in the file or in a flag, adds to what is already there. */
function mapOf(item: FieldType, parse: (text: string) => unknown): FieldType {
  const merge = ({ text, value }: Written, current: Json | undefined): Json | undefined => {
    if (!isMap(text)) return undefined;
    const added = mapValues(text, (each, key) => item.fromFile({ text: each, value: at(value, key) }, undefined));
    if (Object.keys(added).length < Object.keys(text).length) return undefined;
    return { ...(isMap(current) ? current : {}), ...added };
  };
  return {
    expected: `a map in which each value is ${item.expected}`,
    zero: {},
    fromDescriptor: (value) => (isMap(value) ? value : {}),
    fromFile: merge,
    fromFlag: (text, current) => {
      const map = parse(text);
      return isMap(map) ? merge({ text: map, value: map }, current) : undefined;
    },
  };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** `name:matcher;name:matcher` */
function parsePairs(text: string): unknown {
  if (!text.trim()) return {};
  const pairs = text.split(';').map((pair) => /^([^:]+):(.+)$/s.exec(pair)?.slice(1) ?? []);
  if (pairs.some((pair) => !pair.length)) return undefined;
  return Object.fromEntries(pairs.map((pair) => pair.map((part) => part.trim())));
}

const OPAQUE: FieldType = {
  expected: 'a value',
  zero: undefined,
  fromDescriptor: (value) => value ?? undefined,
  fromFile: ({ text, value }) => value ?? text,
  fromFlag: (text) => text,
  opaque: true,
};

/** A list of maps whose keys the descriptor does not list. All but their numbers and booleans are text. */
function recordsWith(defaults: JsonMap): FieldType {
  const fromFile = ({ text, value }: Written): Json | undefined => {
    if (!isList(text) || !isList(value) || !text.every(isMap)) return undefined;
    return text.map((record, index) => ({
      ...defaults,
      ...mapValues(record, (each, key) =>
        each === null ? undefined : typeof at(defaults, key) === 'string' ? each : at(value[index], key),
      ),
    }));
  };
  const { zero, fromDescriptor } = OPAQUE;
  return { expected: 'a list of maps', zero, fromDescriptor, fromFile, fromFlag: () => undefined };
}

const TYPES = new Map([
  ['string', STRING],
  ['boolean', BOOLEAN],
  ['int', INTEGER],
  ['float', FLOAT],
  ['duration', GO_DURATION],
  ['url', URL_TYPE],
  ['list of string', STRINGS],
  ['list of strings', STRINGS],
  ['list of duration', DURATIONS],
  ['list of durations', DURATIONS],
  ['map of string to float64', mapOf(FLOAT, parseJson)],
  ['map of string to int', mapOf(INTEGER, parseJson)],
  ['map of string to string', mapOf(STRING, parseJson)],
  ['map of tracker name (string) to matcher (string)', mapOf(STRING, parsePairs)],
]);

export function typeOf({ name, type }: Field, facts: Facts): FieldType {
  if (type === 'duration' && facts.prometheusDurations.test(name)) return PROMETHEUS_DURATION;
  if (type === 'int' && facts.sizes.test(name)) return SIZE;
  const itemDefaults = facts.itemDefaults.get(type);
  return itemDefaults ? recordsWith(itemDefaults) : (TYPES.get(type) ?? OPAQUE);
}
