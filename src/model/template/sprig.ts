// The functions of the Sprig library that ApplicationSets use. None depends on the clock, on chance or on the machine.
import type { RE2JS } from 're2js';
import { compileRegex } from '../cel/regex.ts';
import { canonicalJson, goJson } from '../object/json-text.ts';
import {
  type Json,
  type JsonList,
  type JsonMap,
  at,
  equal,
  integer,
  isList,
  isMap,
  mapValues,
  omit,
  own,
  put,
  typeName,
} from '../object/value.ts';
import { decodeBase64, encodeBase64 } from '../text/base64.ts';
import { parseRange, parseVersion } from '../text/semver.ts';
import { goText } from '../yaml/go-text.ts';
import { parseYaml } from '../yaml/read.ts';
import { STEP, checkSize } from './budget.ts';
import { type TemplateFunction, eager, isTrue } from './functions.ts';
import { templateError } from './tokens.ts';

type Entry = [string, TemplateFunction];
const KINDS = { null: 'invalid', boolean: 'bool', string: 'string', list: 'slice', map: 'map', number: 'float64' };

function wrongType(wanted: string, value: Json): never {
  throw templateError(
    `a function needs a ${wanted}, and was given ${value === null ? 'no value' : `a ${typeName(value)}`}`,
  );
}

export const text = (value: Json): string => (typeof value === 'string' ? value : wrongType('string', value));
const list = (value: Json): JsonList => (isList(value) ? value : wrongType('list', value));
const map = (value: Json): JsonMap => (isMap(value) ? value : value === null ? {} : wrongType('map', value));
const count = (value: Json): number => (Number.isInteger(value) ? Number(value) : wrongType('whole number', value));
const present = (values: JsonList): string[] => values.filter((one) => one !== null).map(goText);
const strings = (value: Json): string[] => present(isList(value) ? value : [value]);

/** Sprig's arithmetic takes anything, and makes 0 of what is no number. */
function toInteger(value: Json): bigint {
  if (typeof value === 'string') return /^[-+]?\d{1,18}$/.test(value) ? BigInt(value) : 0n;
  if (typeof value === 'number') return BigInt(Math.trunc(value));
  return typeof value === 'object' ? 0n : BigInt(value);
}

/** A function with as many arguments as `run` has. */
export function fixed(name: string, run: (...args: Json[]) => Json): Entry {
  return eager(name, run.length, run.length, run);
}

/** The same, where all are strings. */
export function onText(name: string, run: (...args: string[]) => Json): Entry {
  return eager(name, run.length, run.length, (...args) => run(...args.map(text)));
}

function arithmetic(name: string, most: number, step: (left: bigint, right: bigint) => bigint): Entry {
  return eager(name, most === 2 ? 2 : 1, most, (...values) =>
    integer(values.map(toInteger).reduce((left, right) => BigInt.asIntN(64, step(left, right)))),
  );
}

function divisor(value: bigint): bigint {
  if (!value) throw templateError('a number is divided by zero');
  return value;
}

function repeat(times: number, part: string): string {
  if (times < 0) throw templateError('a count is negative');
  checkSize(times * part.length);
  return part.repeat(times);
}

function join(parts: readonly string[], separator: string): string {
  checkSize(parts.length * separator.length);
  return parts.join(separator);
}

function split(separator: string, whole: string): string[] {
  return separator ? whole.split(separator) : Array.from(whole);
}

function indent(width: Json, lines: Json): string {
  const pad = repeat(count(width), ' ');
  return pad + join(text(lines).split('\n'), `\n${pad}`);
}

function trimAll(characters: string, whole: string): string {
  const [cut, all] = [new Set(characters), Array.from(whole)];
  const stays = (one: string): boolean => !cut.has(one);
  return all.slice(Math.max(0, all.findIndex(stays)), all.findLastIndex(stays) + 1).join('');
}

function regex(pattern: string, subject: string): RE2JS {
  // A search takes the time of the pattern's length times the text's.
  checkSize(pattern.length * (subject.length + 1000));
  const compiled = compileRegex(pattern);
  if (typeof compiled === 'string') throw templateError('a regular expression is not valid');
  return compiled;
}

/** The text between the matches, and what `replace` makes of each. Go skips an empty match right after another. */
function cutAtMatches(
  pattern: string,
  subject: string,
  replace: (group: (name: string) => string) => string,
): { gaps: string[]; matches: string[] } {
  const compiled = regex(pattern, subject);
  const matcher = compiled.matcher(subject);
  const group = (name: string): string => {
    const index = /^\d+$/.test(name) ? Number(name) : at(compiled.namedGroups() as JsonMap, name);
    return typeof index === 'number' && index <= compiled.groupCount() ? (matcher.group(index) ?? '') : '';
  };
  const [gaps, matches]: [string[], string[]] = [[], []];
  let [end, size] = [0, 0];
  while (matcher.find()) {
    if (matches.length && matcher.end() === end) continue;
    const match = replace(group);
    checkSize((size += match.length + subject.length));
    gaps.push(subject.slice(end, matcher.start()));
    matches.push(match);
    end = matcher.end();
  }
  return { gaps: [...gaps, subject.slice(end)], matches };
}

function replaceMatches(pattern: string, subject: string, replacement: string, expands: boolean): string {
  checkSize(subject.length * replacement.length);
  const { gaps, matches } = cutAtMatches(pattern, subject, (group) =>
    expands
      ? replacement.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, (all, bare?: string, braced?: string) =>
          all === '$$' ? '$' : group(bare ?? braced ?? ''),
        )
      : replacement,
  );
  return gaps.map((gap, index) => gap + (matches[index] ?? '')).join('');
}

function findAll(pattern: string, subject: string): string[] {
  return cutAtMatches(pattern, subject, (group) => group('0')).matches;
}

/** It changes `target`, as Sprig does. */
function mergeInto(target: JsonMap, source: JsonMap, overwrites: boolean): JsonMap {
  for (const [key, value] of Object.entries(source)) {
    const old = own(target, key) ?? null;
    if (isMap(old) && isMap(value)) mergeInto(old, value, overwrites);
    else if (overwrites || !isTrue(old)) put(target, key, structuredClone(value));
  }
  return target;
}

function dig(...args: Json[]): Json {
  const [fallback = null, from = null] = args.slice(-2);
  const found = at(map(from), ...args.slice(0, -2).map(text));
  return found === undefined ? fallback : found;
}

function cleanPath(path: string): string {
  const isRooted = path.startsWith('/');
  const parts: string[] = [];
  for (const part of path.split('/').filter((one) => one && one !== '.')) {
    if (part === '..' && parts.length && parts.at(-1) !== '..') parts.pop();
    else if (part !== '..' || !isRooted) parts.push(part);
  }
  return (isRooted ? '/' : '') + parts.join('/') || '.';
}

function semverCompare(constraint: string, version: string): boolean {
  const [range, parsed] = [parseRange(constraint), parseVersion(version)];
  if (!range || !parsed) throw templateError(`semverCompare cannot read its ${range ? 'version' : 'range'}`);
  return range(parsed);
}

function fromJson(json: string): Json {
  try {
    JSON.parse(json);
  } catch {
    return null;
  }
  return parseYaml(json, 'the argument of fromJson');
}

function wordsOf(name: string, separator: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[-_ ]/g, separator).toLowerCase();
}

const TEXT: Entry[] = [
  onText('lower', (one) => one.toLowerCase()),
  onText('upper', (one) => one.toUpperCase()),
  onText('title', (one) => one.replace(/(?<![\p{L}\d_])\p{L}/gu, (letter) => letter.toUpperCase())),
  onText('kebabcase', (one) => wordsOf(one, '-')),
  onText('snakecase', (one) => wordsOf(one, '_')),
  onText('trim', (one) => one.trim()),
  onText('trimAll', trimAll),
  onText('trimPrefix', (prefix, one) => (one.startsWith(prefix) ? one.slice(prefix.length) : one)),
  onText('trimSuffix', (suffix, one) => (one.endsWith(suffix) ? one.slice(0, one.length - suffix.length) : one)),
  onText('nospace', (one) => one.replace(/\s/g, '')),
  onText('contains', (part, one) => one.includes(part)),
  onText('hasPrefix', (prefix, one) => one.startsWith(prefix)),
  onText('hasSuffix', (suffix, one) => one.endsWith(suffix)),
  onText('replace', (old, next, one) => join(old ? one.split(old) : ['', ...Array.from(one), ''], next)),
  onText('splitList', split),
  onText('split', (separator, one) =>
    Object.fromEntries(split(separator, one).map((part, index) => [`_${index}`, part])),
  ),
  onText('b64enc', encodeBase64),
  onText('b64dec', (one) => decodeBase64(one) ?? wrongType('base64 text', one)),
  onText('base', (path) => path.split('/').findLast(Boolean) ?? (path ? '/' : '.')),
  onText('dir', (path) => cleanPath(path.slice(0, path.lastIndexOf('/') + 1))),
  onText('clean', cleanPath),
  onText('ext', (path) => /\.[^./]*$/.exec(path)?.[0] ?? ''),
  onText('semverCompare', semverCompare),
  onText('regexMatch', (pattern, one) => regex(pattern, one).matcher(one).find()),
  onText('regexFind', (pattern, one) => findAll(pattern, one)[0] ?? ''),
  onText('regexReplaceAll', (pattern, one, next) => replaceMatches(pattern, one, next, true)),
  onText('regexReplaceAllLiteral', (pattern, one, next) => replaceMatches(pattern, one, next, false)),
  fixed('regexFindAll', (pattern, one, most) =>
    findAll(text(pattern), text(one)).slice(0, count(most) < 0 ? undefined : count(most)),
  ),
  fixed('trunc', (size, one) => (count(size) < 0 ? text(one).slice(count(size)) : text(one).slice(0, count(size)))),
  fixed('substr', (from, to, one) => text(one).slice(Math.max(0, count(from)), count(to) < 0 ? undefined : count(to))),
  fixed('repeat', (times, one) => repeat(count(times), text(one))),
  fixed('indent', indent),
  fixed('nindent', (width, lines) => `\n${indent(width, lines)}`),
  fixed('join', (separator, items) => join(strings(items), text(separator))),
  eager('cat', 0, Infinity, (...values) => present(values).join(' ')),
  eager('quote', 0, Infinity, (...values) =>
    present(values)
      .map((one) => JSON.stringify(one))
      .join(' '),
  ),
  eager('squote', 0, Infinity, (...values) =>
    present(values)
      .map((one) => `'${one}'`)
      .join(' '),
  ),
];

const VALUES: Entry[] = [
  eager('default', 1, 2, (fallback, value = null) => (isTrue(value) ? value : fallback)),
  eager('coalesce', 0, Infinity, (...values) => values.find(isTrue) ?? null),
  eager('all', 0, Infinity, (...values) => values.every(isTrue)),
  eager('any', 0, Infinity, (...values) => values.some(isTrue)),
  fixed('empty', (value) => !isTrue(value)),
  fixed('ternary', (yes, no, test) => ((typeof test === 'boolean' ? test : wrongType('boolean', test)) ? yes : no)),
  fixed('fail', (_message) => {
    throw templateError('fail is called');
  }),
  fixed('toString', goText),
  fixed('toStrings', strings),
  fixed('toJson', (value) => goJson(value)),
  fixed('toPrettyJson', (value) => goJson(value, 2)),
  fixed('toRawJson', canonicalJson),
  onText('fromJson', fromJson),
  fixed('kindOf', (value) => KINDS[typeName(value)]),
  fixed('kindIs', (kind, value) => KINDS[typeName(value)] === kind),
  fixed('deepCopy', (value) => structuredClone(value)),
  fixed('deepEqual', equal),
  ...['int', 'int64', 'atoi'].map((name) => fixed(name, (value) => integer(toInteger(value)))),
  fixed('add1', (value) => integer(toInteger(value) + 1n)),
  arithmetic('add', Infinity, (left, right) => left + right),
  arithmetic('mul', Infinity, (left, right) => left * right),
  arithmetic('max', Infinity, (left, right) => (left > right ? left : right)),
  arithmetic('min', Infinity, (left, right) => (left < right ? left : right)),
  arithmetic('sub', 2, (left, right) => left - right),
  arithmetic('div', 2, (left, right) => left / divisor(right)),
  arithmetic('mod', 2, (left, right) => left % divisor(right)),
];

const COLLECTIONS: Entry[] = [
  eager('list', 0, Infinity, (...items) => items),
  eager('concat', 0, Infinity, (...lists) => lists.flatMap(list)),
  eager('without', 1, Infinity, (items, ...values) => {
    const gone = new Set(values.map(canonicalJson));
    return list(items).filter((item) => !gone.has(canonicalJson(item)));
  }),
  fixed('first', (items) => list(items)[0] ?? null),
  fixed('last', (items) => list(items).at(-1) ?? null),
  fixed('rest', (items) => list(items).slice(1)),
  fixed('initial', (items) => list(items).slice(0, -1)),
  fixed('reverse', (items) => list(items).toReversed()),
  fixed('compact', (items) => list(items).filter(isTrue)),
  fixed('uniq', (items) => [...new Map(list(items).map((item) => [canonicalJson(item), item])).values()]),
  fixed('sortAlpha', (items) => strings(items).sort()),
  fixed('append', (items, item) => [...list(items), item]),
  fixed('prepend', (items, item) => [item, ...list(items)]),
  fixed('has', (item, items) => list(items ?? []).some((one) => equal(one, item))),
  fixed('until', (end) => {
    checkSize(Math.abs(count(end)) * STEP);
    return Array.from({ length: Math.abs(count(end)) }, (_, index) => (count(end) < 0 ? 0 - index : index));
  }),
  eager('dict', 0, Infinity, (...pairs) =>
    Object.fromEntries(
      pairs.flatMap((key, index) =>
        index % 2 ? [] : [[goText(key), index + 1 < pairs.length ? (pairs[index + 1] as Json) : '']],
      ),
    ),
  ),
  fixed('get', (from, key) => (Object.hasOwn(map(from), text(key)) ? (map(from)[text(key)] as Json) : '')),
  fixed('hasKey', (from, key) => Object.hasOwn(map(from), text(key))),
  fixed('set', (target, key, value) => {
    put(map(target), text(key), value);
    return target;
  }),
  fixed('unset', (target, key) => {
    Reflect.deleteProperty(map(target), text(key));
    return target;
  }),
  eager('dig', 3, Infinity, dig),
  eager('keys', 0, Infinity, (...maps) => maps.flatMap((one) => Object.keys(map(one)).sort())),
  eager('pluck', 1, Infinity, (key, ...maps) =>
    maps.map((one) => own(map(one), text(key))).filter((one) => one !== undefined),
  ),
  eager('pick', 1, Infinity, (from, ...keys) =>
    mapValues(map(from), (value, key) => (keys.includes(key) ? value : undefined)),
  ),
  eager('omit', 1, Infinity, (from, ...keys) => ({ ...omit(map(from), ...keys.map(text)) })),
  ...[false, true].map((overwrites) =>
    eager(overwrites ? 'mergeOverwrite' : 'merge', 1, Infinity, (...maps) =>
      maps.map(map).reduce((target, source) => mergeInto(target, source, overwrites)),
    ),
  ),
];

/** Sprig has these under a second name too, such as `mustToJson`. */
const WITH_MUST =
  /^(?:regex|merge|to\w*Json$|(?:deepCopy|first|last|rest|initial|reverse|compact|uniq|append|prepend|has|without)$)/;

export const SPRIG: readonly Entry[] = [...TEXT, ...VALUES, ...COLLECTIONS].flatMap(([name, run]): Entry[] => [
  [name, run],
  ...(WITH_MUST.test(name) ? [[`must${name.charAt(0).toUpperCase()}${name.slice(1)}`, run] satisfies Entry] : []),
]);
