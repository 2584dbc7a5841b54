// Scalars for the quick reader. Each function takes text that ends in a line break, and throws DECLINE for any syntax
// that it does not handle.
import { type Draft, type Json } from '../object/value.ts';
import { fromInteger, resolvePlain } from './scalars.ts';

/** One shared error, since creating a stack trace takes longer than parsing most documents. */
export const DECLINE = new Error('this needs the full parser');

export interface Scanned<T> {
  readonly value: T;
  /** The offset after it. */
  readonly end: number;
}

const BLOCK_HEADER = /(?:\|([1-9])|[|>])([-+]?)(?: +#[^\n]*| *)\n/y;
const BLANK_LINES = /(?: *\n)*/y;
const CONTINUED_WORDS = /^(?!#)(?!.*(?::(?: |$)| #))/;
const FLOW_WORD = /(?:[\w/.]|-(?=[\w-]))[\w/.=+-]*(?=[ ,\]}]|: )/y;
const SIMPLE_STRING = /"[^"\\\n]*"|'[^'\n]*'(?!')/y;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };

export function plainValue(words: string): Json {
  const value = resolvePlain(words);
  if (value === undefined) return words;
  if (typeof value === 'number' && !Number.isFinite(value)) throw DECLINE;
  return typeof value === 'bigint' ? fromInteger(value) : value;
}

/** A single line break reads as a space. Of several in a row, the first is dropped. */
function fold(lines: readonly string[]): string {
  return lines.join('\n').replace(/\n+/g, (breaks) => breaks.slice(1) || ' ');
}

function indentOf(text: string, from = 0): number {
  let at = from;
  while (at < text.length && text.charCodeAt(at) === 32) at++;
  return at - from;
}

const trimmed = (line: string): string => line.slice(indentOf(line)).replace(/(?<! ) +$/, '');

/** The lines from an offset, less this indent, up to the first that is not blank and lacks it. */
function linesFrom(text: string, from: number, indent: number): Scanned<string[]> {
  const margin = ' '.repeat(indent);
  const lines: string[] = [];
  let end = from;
  while (end < text.length) {
    const stop = text.indexOf('\n', end);
    const line = text.slice(end + indent, stop);
    if (!text.startsWith(margin, end) && end + indentOf(text, end) < stop) break;
    lines.push(line);
    end = stop + 1;
  }
  return { value: lines, end };
}

/** A plain scalar of several lines. `first` is its first line, which ends at `from`. */
export function plainContinuation(text: string, first: string, from: number, indent: number): Scanned<string> {
  const { value, end } = linesFrom(text, from + 1, indent + 1);
  const lines = value.map(trimmed);
  while (lines.at(-1) === '') lines.pop();
  if (text[from] !== '\n' || !lines.length || !lines.every((line) => CONTINUED_WORDS.test(line))) throw DECLINE;
  return { value: fold([first, ...lines]), end };
}

/** A quoted string. Its continuation lines must be indented by more than `indent`. */
export function quotedString(text: string, from: number, indent: number): Scanned<string> {
  SIMPLE_STRING.lastIndex = from;
  if (SIMPLE_STRING.test(text))
    return { value: text.slice(from + 1, SIMPLE_STRING.lastIndex - 1), end: SIMPLE_STRING.lastIndex };
  const end = closingQuote(text, from) + 1;
  let raw = text.slice(from + 1, end - 1);
  if (raw.includes('\n')) {
    const [first = '', ...rest] = raw.split('\n');
    const last = rest.at(-1) ?? '';
    const tooShallow = (line: string): boolean => indentOf(line) <= Math.max(0, indent) && trimmed(line) !== '';
    // An escaped space at the end of a line is no white space to fold.
    if (rest.some(tooShallow) || !trimmed(last) || /\\ +\n/.test(raw)) throw DECLINE;
    raw = fold([first.replace(/(?<! ) +$/, ''), ...rest.slice(0, -1).map(trimmed), last.slice(indentOf(last))]);
  }
  if (text[from] === "'") return { value: raw.replaceAll("''", "'"), end };
  return {
    value: raw.includes('\\') ? raw.replace(/\\(.)/g, (_, letter: string) => ESCAPES[letter] ?? letter) : raw,
    end,
  };
}

function closingQuote(text: string, from: number): number {
  const quote = text[from];
  for (let at = from + 1; at < text.length; at++) {
    const character = text[at];
    if (character === quote && (quote === '"' || text[++at] !== "'")) return quote === '"' ? at : at - 1;
    if (character === '\\' && quote === '"' && !'"\\nrt '.includes(text[++at] ?? '?')) break;
  }
  throw DECLINE;
}

/** A `|` or `>` scalar inside a collection at `indent`. */
export function blockScalar(text: string, from: number, indent: number): Scanned<string> {
  BLOCK_HEADER.lastIndex = from;
  const [header, stated, chomping] = BLOCK_HEADER.exec(text) ?? [];
  if (!header) throw DECLINE;
  const start = BLOCK_HEADER.lastIndex;
  BLANK_LINES.lastIndex = start;
  const blanks = BLANK_LINES.exec(text)?.[0] ?? '';
  const first = indentOf(text, start + blanks.length);
  const margin = stated ? indent + Number(stated) : first;
  if (first < margin) throw DECLINE;
  if (margin <= indent && chomping !== '+') return { value: '', end: start + blanks.length };
  if (margin <= indent || (blanks && text[from] === '>') || blanks.includes(' '.repeat(margin + 1))) throw DECLINE;

  const { value: lines, end } = linesFrom(text, start, margin);
  const length = lines.findLastIndex((line) => line !== '') + 1;
  const body = lines.slice(0, length);
  if (text[from] === '>' && body.some((line) => line.startsWith(' '))) throw DECLINE;
  const tail = chomping === '-' ? '' : '\n'.repeat(chomping === '+' ? lines.length - length + 1 : 1);
  return { value: (text[from] === '>' ? fold(body) : body.join('\n')) + tail, end };
}

/** Adds an entry. A repeated key is left to the full parser, which reports its line, and so is `__proto__`. */
export function putNew(map: Draft, key: string, value: Json): void {
  if (Object.hasOwn(map, key) || key === '__proto__') throw DECLINE;
  map[key] = value;
}

/** A value in flow style on one line, such as `[get, "list"]` or `{app: web}`. */
export function flowValue(text: string, from: number, depth: number): Scanned<Json> {
  const first = text[from];
  if (text.startsWith('{}', from)) return { value: {}, end: from + 2 };
  if (first === '[' || first === '{') {
    if (depth > 20) throw DECLINE;
    return flowCollection(text, from, depth);
  }
  if (first === '"' || first === "'") return quotedString(text, from, Infinity);
  FLOW_WORD.lastIndex = from;
  if (!depth || !FLOW_WORD.test(text)) throw DECLINE;
  return { value: plainValue(text.slice(from, FLOW_WORD.lastIndex)), end: FLOW_WORD.lastIndex };
}

function flowCollection(text: string, from: number, depth: number): Scanned<Json> {
  const closer = text[from] === '[' ? ']' : '}';
  const items: Json[] = [];
  const map: Draft = {};
  let at = from + 1;
  const skipSpaces = (): void => {
    while (text[at] === ' ') at++;
  };
  const next = (): Json => {
    skipSpaces();
    const { value, end } = flowValue(text, at, depth + 1);
    at = end;
    return value;
  };
  for (skipSpaces(); text[at] !== closer; skipSpaces()) {
    const value = next();
    if (closer === ']') items.push(value);
    else if (typeof value === 'string' && value !== '<<' && value.length < 250 && text.startsWith(': ', at++))
      putNew(map, value, next());
    else throw DECLINE;
    skipSpaces();
    if (text[at] === ',') at++;
    else if (text[at] !== closer) throw DECLINE;
  }
  return { value: closer === ']' ? items : map, end: at + 1 };
}
