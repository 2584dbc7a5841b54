// A reader for the plain block style that nearly all manifests have, several times as fast as the full parser. It gives
// up on any other syntax and on every error, and the full parser then reads the document. A differential fuzzer checks
// that the two agree.
import type { Draft, Json } from '../object/value.ts';
import {
  type Scanned,
  DECLINE,
  blockScalar,
  flowValue,
  plainContinuation,
  plainValue,
  putNew,
  quotedString,
} from './quick-scalars.ts';
import { resolvePlain } from './scalars.ts';

/** Tabs, carriage returns, control characters, other line breaks and surrogates are left to the full parser. */
const UNUSUAL = /[^\n -~\u00a0-\u2027\u202a-\ud7ff\ue000-\ufdcf]/;
/** The keys of managedFields have colons inside, or are a dot. No key here is near YAML's limit of 1024 characters. */
const PLAIN_KEY = /(?:[\w/$(][^\n:#]{0,250}(?::(?![ \n])[^\n:#]{0,100}){0,6}|\.):(?=[ \n])/y;
/** A plain scalar, up to a comment, a colon that would make it a key, or the end of the line. */
const PLAIN_WORDS = /(?:[^-?:,[\]{}#&*!|>'"%@`\n ]|-(?=[^ \n]))(?:[^\n :]+|:(?=[^ \n])| +(?=[^ \n#:]))*/y;
const MAX_DEPTH = 200;
const NEWLINE = 10;
const SPACE = 32;
const HASH = 35;
const DASH = 45;
const COLON = 58;

/** Where the reader is. Between values, that is the first character of the next line that has content. */
interface Cursor {
  readonly text: string;
  at: number;
  /** The column of `at`; -1 at the end of the text. */
  column: number;
}

/** The value of one document, or undefined if it needs the full parser. */
export function quickParse(text: string): Json | undefined {
  if (UNUSUAL.test(text)) return undefined;
  const cursor: Cursor = { text: text.endsWith('\n') ? text : `${text}\n`, at: 0, column: 0 };
  try {
    toContent(cursor, 0);
    const value = cursor.column < 0 ? undefined : node(cursor, -1, 0);
    return cursor.column < 0 ? value : undefined;
  } catch (error) {
    // A regular expression can run out of stack on a very long line.
    if (error === DECLINE || error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Moves from the start of a line to the next content, past empty lines and comments. */
function toContent(cursor: Cursor, from: number): void {
  const { text } = cursor;
  for (let start = from; start < text.length;) {
    let at = start;
    let next = text.charCodeAt(at);
    while (next === SPACE) next = text.charCodeAt(++at);
    if (next !== NEWLINE && next !== HASH) {
      cursor.at = at;
      cursor.column = at - start;
      return;
    }
    start = text.indexOf('\n', at) + 1;
  }
  cursor.column = -1;
}

/** Moves past the rest of a line, which may hold only a comment. */
function endLine(cursor: Cursor, from: number): void {
  const { text } = cursor;
  let at = from;
  let next = text.charCodeAt(at);
  while (next === SPACE) next = text.charCodeAt(++at);
  if (next === NEWLINE) toContent(cursor, at + 1);
  else if (next === HASH && at > from) toContent(cursor, text.indexOf('\n', at) + 1);
  else throw DECLINE;
}

/** After a colon or a dash: moves to the value on this line, or returns true and moves to the next line's content. */
function isLineOver(cursor: Cursor): boolean {
  const { text } = cursor;
  let { at } = cursor;
  let next = text.charCodeAt(at);
  while (next === SPACE) next = text.charCodeAt(++at);
  if (next === NEWLINE) toContent(cursor, at + 1);
  else if (next === HASH) endLine(cursor, cursor.at);
  else cursor.at = at;
  return next === NEWLINE || next === HASH;
}

function isItem({ text, at }: Cursor): boolean {
  if (text.charCodeAt(at) !== DASH) return false;
  const next = text.charCodeAt(at + 1);
  return next === SPACE || next === NEWLINE;
}

/** The value that starts here, inside a collection at `indent`. */
function node(cursor: Cursor, indent: number, depth: number): Json {
  if (depth > MAX_DEPTH) throw DECLINE;
  if (isItem(cursor)) return list(cursor, depth);
  const first = key(cursor);
  if (first !== undefined) return map(cursor, first, depth);
  if (indent < 0) throw DECLINE;
  return inline(cursor, indent);
}

/** Reads a key and its colon, if there is one here. */
function key(cursor: Cursor): string | undefined {
  const { text, at: from } = cursor;
  PLAIN_KEY.lastIndex = from;
  if (PLAIN_KEY.test(text)) {
    cursor.at = PLAIN_KEY.lastIndex;
    let end = cursor.at - 1;
    while (text.charCodeAt(end - 1) === SPACE) end--;
    return plainKey(text, from, end);
  }
  if (text[from] !== '"' && text[from] !== "'") return undefined;
  const { value, end } = quotedString(text, from, cursor.column - 1);
  if (text.charCodeAt(end) !== COLON) return undefined;
  if (end - from > 250 || !/^[^\n]*:[ \n]$/.test(text.slice(from, end + 2)) || value === '<<') throw DECLINE;
  cursor.at = end + 1;
  return value;
}

/** Field names by a hash of a few letters. V8 must look a new string up in its own table before it can be a key. */
const fieldNames = Array.from({ length: 2048 }, () => '');

function plainKey(text: string, from: number, end: number): string {
  const length = end - from;
  const letters = text.charCodeAt(from) * 131 + text.charCodeAt(end - 1) * 37 + text.charCodeAt(from + (length >> 1));
  const slot = (letters * 29 + length) & 2047;
  const known = fieldNames[slot] as string;
  const name = text.slice(from, end);
  if (name === known) return known;
  if (resolvePlain(name) !== undefined) throw DECLINE;
  return (fieldNames[slot] = name);
}

function map(cursor: Cursor, firstKey: string, depth: number): Json {
  const indent = cursor.column;
  const entries: Draft = {};
  for (let name: string | undefined = firstKey; name !== undefined; name = key(cursor)) {
    putNew(entries, name, isLineOver(cursor) ? below(cursor, indent, true, depth) : inline(cursor, indent));
    if (cursor.column < indent) return entries;
    if (cursor.column > indent) break;
  }
  throw DECLINE;
}

function list(cursor: Cursor, depth: number): Json {
  const indent = cursor.column;
  const items: Json[] = [];
  while (cursor.column === indent && isItem(cursor)) {
    const dash = cursor.at++;
    const isBelow = isLineOver(cursor);
    if (!isBelow) cursor.column = indent + cursor.at - dash;
    items.push(isBelow ? below(cursor, indent, false, depth) : node(cursor, indent, depth + 1));
  }
  if (cursor.column > indent) throw DECLINE;
  // A list that has grown by `push` has room for 16 more items.
  return items.slice();
}

/** The value that starts on a later line. A list in a map may be indented no further than the map's keys. */
function below(cursor: Cursor, indent: number, inMap: boolean, depth: number): Json {
  const isNested = cursor.column > indent || (inMap && cursor.column === indent && isItem(cursor));
  return isNested ? node(cursor, indent, depth + 1) : null;
}

function inline(cursor: Cursor, indent: number): Json {
  const { text, at: from } = cursor;
  PLAIN_WORDS.lastIndex = from;
  if (PLAIN_WORDS.test(text)) {
    const end = PLAIN_WORDS.lastIndex;
    const words = text.slice(from, end);
    endLine(cursor, end);
    return cursor.column > indent ? lines(cursor, plainContinuation(text, words, end, indent)) : plainValue(words);
  }
  const first = text[from];
  if (first === '|' || first === '>') return lines(cursor, blockScalar(text, from, indent));
  const { value, end } = first === '"' || first === "'" ? quotedString(text, from, indent) : flowValue(text, from, 0);
  endLine(cursor, end);
  return value;
}

/** Moves past a scalar of several lines, and returns its value. */
function lines(cursor: Cursor, { value, end }: Scanned<string>): string {
  toContent(cursor, end);
  return value;
}
