// Positions and lengths are in code points.
import type { RE2JS } from 're2js';
import { spend } from '../budget.ts';
import type { Changes } from '../changes.ts';
import { compileRegex } from '../regex.ts';
import { BOOL, type CelType, INT, STRING, listType } from '../types.ts';
import { CelError, CelList, type Value, lengthOf, sizeOf } from '../values.ts';
import { TRAVERSING } from './lists.ts';
import {
  type Operand,
  type Overload,
  type Price,
  UNBOUNDED,
  func,
  matching,
  method,
  reading,
  readsText,
  upTo,
} from './overload.ts';

const STRINGS = listType(STRING);
const outOfRange = (index: bigint): CelError => new CelError(`index out of range: ${index}`);

/** A part of a text, by code points. */
function sliceOf(text: string, start: number, end?: number): string {
  return lengthOf(text) === text.length ? text.slice(start, end) : Array.from(text).slice(start, end).join('');
}

function charAt(text: string, index: bigint): Value {
  return index < 0n || index > lengthOf(text) ? outOfRange(index) : sliceOf(text, Number(index), Number(index) + 1);
}

function substring(text: string, start: bigint, end?: bigint): Value {
  if (end !== undefined && start > end) return new CelError(`invalid substring range. start: ${start}, end: ${end}`);
  const outside = [start, end ?? start].find((index) => index < 0n || index > lengthOf(text));
  return outside === undefined
    ? sliceOf(text, Number(start), end === undefined ? undefined : Number(end))
    : outOfRange(outside);
}

function searching(
  direction: 'indexOf' | 'lastIndexOf',
  { searchesPastEnd, searchesEmptyText, checksEmptySearch }: Changes,
): (text: string, part: string, from?: bigint) => Value {
  return (text, part, given) => {
    const length = BigInt(lengthOf(text));
    if (!text && part && given === undefined && searchesEmptyText) return -1n;
    const from = given ?? (direction === 'indexOf' ? 0n : part ? length - 1n : length);
    if (!part && !checksEmptySearch) return from;
    if (from < 0n) return outOfRange(from);
    if (from >= length) return !part ? length : searchesPastEnd ? -1n : outOfRange(from);
    const found = text[direction](part, sliceOf(text, 0, Number(from)).length);
    return BigInt(found < 0 ? -1 : lengthOf(text.slice(0, found)));
  };
}

/** At most `count` parts, of which the last is the rest; all of them if `count` is negative. */
function splitInto(parts: readonly string[], separator: string, count: bigint): readonly string[] {
  if (count < 0n || count >= parts.length) return parts;
  return count ? [...parts.slice(0, Number(count) - 1), parts.slice(Number(count) - 1).join(separator)] : [];
}

function split(text: string, separator: string, count = -1n): Value {
  return new CelList(splitInto(separator ? text.split(separator) : Array.from(text), separator, count));
}

function replace(text: string, old: string, replacement: string, count = -1n): Value {
  const parts = splitInto(old ? text.split(old) : ['', ...Array.from(text), ''], old, count < 0n ? count : count + 1n);
  spend(parts.length * replacement.length);
  return parts.join(replacement);
}

function join({ items }: CelList, separator = ''): Value {
  if (!items.every((item) => typeof item === 'string')) return new CelError('join: invalid input');
  spend(items.reduce((sum, item) => sum + item.length + separator.length + 1, 0));
  return items.join(separator);
}

/** Go's white space, which has U+0085 and lacks U+FEFF. */
function trim(text: string): string {
  let [start, end] = [0, text.length];
  const isSpace = (index: number): boolean => /\p{White_Space}/u.test(text.charAt(index));
  while (start < end && isSpace(start)) start++;
  while (end > start && isSpace(end - 1)) end--;
  return text.slice(start, end);
}

function withRegex(
  prefix: string,
  use: (regex: RE2JS, text: string, count?: bigint) => Value,
): (...args: never[]) => Value {
  return (text: string, pattern: string, count?: bigint) => {
    spend(text.length / 10);
    const regex = compileRegex(pattern);
    // The reason ends in a quotation from the pattern, which here comes from the object.
    return typeof regex === 'string' ? new CelError(prefix + regex.replace(/: `.*/s, '')) : use(regex, text, count);
  };
}

function findAll(regex: RE2JS, text: string, count = -1n): string[] {
  const found: string[] = [];
  const matcher = regex.matcher(text);
  let lastEnd = -1;
  while (found.length !== Number(count) && matcher.find()) {
    // Go passes over an empty match that touches the one before.
    if (matcher.end() !== lastEnd) found.push(matcher.group() ?? '');
    lastEnd = matcher.end();
  }
  return found;
}

const MATCHING: Price = {
  cost: ([text, pattern]) => matching(sizeOf(text), sizeOf(pattern)),
  estimate: (text, pattern) => ({ cost: matching(text.size.max, pattern.size.max) }),
};
const FINDING: Price = {
  ...MATCHING,
  pricedByName: true,
  estimate: (text, pattern) => ({ cost: matching(text.size.max, pattern.size.max), size: upTo(text.size.max) }),
};
const AFFIX: Price = {
  cost: ([text]) => reading(sizeOf(text)),
  estimate: (_text, affix) => ({ cost: reading(affix.size.max) }),
};
const SPLITTING: Price = {
  ...readsText(2),
  estimate: ({ size }, _separator, count?: Operand) => {
    const most = typeof count?.literal === 'bigint' ? Number(count.literal) : size.max;
    return { cost: reading(size.max, 2), size: most < 0 ? UNBOUNDED : upTo(most) };
  },
};
const REPLACING: Price = {
  ...readsText(2),
  estimate: ({ size: { max } }, { size: old }, { size: replacement }) => {
    const grown = old.min ? Math.ceil(max / old.min) * replacement.max : (max + 1) * replacement.max + max;
    return { cost: reading(max, 2), size: upTo(old.min && replacement.max <= old.min ? max : grown) };
  },
};
const JOINING: Price = {
  pricedByName: true,
  resultCost: (text) => reading(sizeOf(text), 2),
  estimate: ({ type, size, itemSize }, separator?: Operand) => {
    const items = type.params.length ? size.max * itemSize().max : 0;
    const total = upTo(items + Math.max(0, size.max - 1) * (separator?.size.max ?? 0));
    return { cost: reading(total.max), size: total };
  },
};

/** A method with and without its last parameter. */
function withOptionalLast(
  name: string,
  params: readonly CelType[],
  result: CelType,
  run: (...args: never[]) => Value,
  price: Price,
): Overload[] {
  return [params.slice(0, -1), params].map((some) => method(name, some, result, run, price));
}

const matches = withRegex('', (regex, text) => regex.test(text));
const ILLEGAL = 'Illegal regex: ';

export const STRING_FUNCTIONS: readonly Overload[] = [
  method('contains', [STRING, STRING], BOOL, (text: string, part: string) => text.includes(part), {
    cost: ([text, part]) => reading(sizeOf(text)) * reading(sizeOf(part)),
    estimate: (text, part) => ({ cost: reading(text.size.max) * reading(part.size.max) }),
  }),
  method('startsWith', [STRING, STRING], BOOL, (text: string, part: string) => text.startsWith(part), AFFIX),
  method('endsWith', [STRING, STRING], BOOL, (text: string, part: string) => text.endsWith(part), AFFIX),
  method('matches', [STRING, STRING], BOOL, matches, MATCHING),
  func('matches', [STRING, STRING], BOOL, matches),
  method(
    'find',
    [STRING, STRING],
    STRING,
    withRegex(ILLEGAL, (regex, text) => findAll(regex, text, 1n)[0] ?? ''),
    FINDING,
  ),
  ...withOptionalLast(
    'findAll',
    [STRING, STRING, INT],
    STRINGS,
    withRegex(ILLEGAL, (...args) => new CelList(findAll(...args))),
    FINDING,
  ),

  method('charAt', [STRING, INT], STRING, charAt),
  ...withOptionalLast('substring', [STRING, INT, INT], STRING, substring, readsText(1, true)),
  ...withOptionalLast('split', [STRING, STRING, INT], STRINGS, split, SPLITTING),
  ...withOptionalLast('replace', [STRING, STRING, STRING, INT], STRING, replace, REPLACING),
  ...withOptionalLast('join', [STRINGS, STRING], STRING, join, JOINING),
  method('trim', [STRING], STRING, trim, readsText(1, true)),
  method(
    'lowerAscii',
    [STRING],
    STRING,
    (text: string) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()),
    readsText(1, true),
  ),
  method(
    'upperAscii',
    [STRING],
    STRING,
    (text: string) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()),
    readsText(1, true),
  ),
];

export const searchFunctions = (changes: Changes): readonly Overload[] =>
  (['indexOf', 'lastIndexOf'] as const).flatMap((name) =>
    withOptionalLast(name, [STRING, STRING, INT], INT, searching(name, changes), TRAVERSING),
  );

export const JSON_PATCH_FUNCTIONS: readonly Overload[] = [
  func(
    'jsonpatch.escapeKey',
    [STRING],
    STRING,
    (key: string) => key.replaceAll('~', '~0').replaceAll('/', '~1'),
    readsText(1, true),
  ),
];
