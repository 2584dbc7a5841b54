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
/** Finds the same in half the time, in a text that is all ASCII. */
const ASCII_LINES = /(?:[ -~]*\n)*/y;
/** The keys of managedFields include a dot. No key here is near YAML's limit of 1024 characters. */
const PLAIN_KEY = /^(?:[\w/$(].{0,900}|\.)$/;
/** The characters that a plain scalar cannot start with. */
const INDICATORS = Uint8Array.from(
  { length: 128 },
  (_, code) => +'?:,[]{}#&*!|>\'"%@`'.includes(String.fromCharCode(code)),
);
const MAX_DEPTH = 200;
const NEWLINE = 10;
const SPACE = 32;
const HASH = 35;
const DASH = 45;
const COLON = 58;

/** Where the reader is. Between values, that is the first character of the next line that has content. */
interface Cursor {
  readonly text: string;
  /** A byte for each character of `text`, which is quicker to read. Any that is not ASCII is a letter here. */
  readonly bytes: Uint8Array;
  at: number;
  /** The column of `at`; -1 at the end of the text. */
  column: number;
}

/** The value of one document, or undefined if it needs the full parser. */
export function quickParse(written: string): Json | undefined {
  const text = written.endsWith('\n') ? written : `${written}\n`;
  try {
    const cursor: Cursor = { text, bytes: bytesOf(text), at: 0, column: 0 };
    toContent(cursor, 0);
    const value = cursor.column < 0 ? undefined : node(cursor, -1, 0);
    return cursor.column < 0 ? value : undefined;
  } catch (error) {
    // A regular expression can run out of stack on a very long line.
    if (error === DECLINE || error instanceof RangeError) return undefined;
    throw error;
  }
}

const encoder = new TextEncoder();
/** Serves each document that fits, since to allocate an array takes as long as to read ten lines. */
const sharedBytes = new Uint8Array(64 * 1024);

function bytesOf(text: string): Uint8Array {
  ASCII_LINES.lastIndex = 0;
  const isAscii = ASCII_LINES.test(text) && ASCII_LINES.lastIndex === text.length;
  if (!isAscii && UNUSUAL.test(text)) throw DECLINE;
  const bytes = text.length > sharedBytes.length ? new Uint8Array(text.length) : sharedBytes;
  encoder.encodeInto(isAscii ? text : text.replace(/[^\n -~]/g, 'x'), bytes);
  return bytes;
}

/** Moves from the start of a line to the next content, past empty lines and comments. */
function toContent(cursor: Cursor, from: number): void {
  const { text, bytes } = cursor;
  for (let start = from; start < text.length;) {
    let at = start;
    let next = bytes[at];
    while (next === SPACE) next = bytes[++at];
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
  const { text, bytes } = cursor;
  let at = from;
  let next = bytes[at];
  while (next === SPACE) next = bytes[++at];
  if (next === NEWLINE) toContent(cursor, at + 1);
  else if (next === HASH && at > from) toContent(cursor, text.indexOf('\n', at) + 1);
  else throw DECLINE;
}

/** After a colon or a dash: moves to the value on this line, or returns true and moves to the next line's content. */
function isLineOver(cursor: Cursor): boolean {
  const { bytes } = cursor;
  let { at } = cursor;
  let next = bytes[at];
  while (next === SPACE) next = bytes[++at];
  if (next === NEWLINE) toContent(cursor, at + 1);
  else if (next === HASH) endLine(cursor, cursor.at);
  else cursor.at = at;
  return next === NEWLINE || next === HASH;
}

function isItem({ bytes, at }: Cursor): boolean {
  if (bytes[at] !== DASH) return false;
  const next = bytes[at + 1];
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

/** The end of a plain scalar on its line: before a comment, a colon that makes it a key, or spaces that end the line. */
function endOfWords(bytes: Uint8Array, from: number): number {
  const first = bytes[from] as number;
  if (INDICATORS[first] || (first === DASH && (bytes[from + 1] as number) <= SPACE)) return from;
  for (let end = from + 1; ; end++) {
    const next = bytes[end] as number;
    if (next > COLON) continue;
    if (next === NEWLINE || (next === COLON && (bytes[end + 1] as number) <= SPACE)) return end;
    if (next !== SPACE) continue;
    let word = end + 1;
    while (bytes[word] === SPACE) word++;
    if (bytes[word] === NEWLINE || bytes[word] === HASH || bytes[word] === COLON) return end;
    end = word;
  }
}

function pastSpaces(bytes: Uint8Array, from: number): number {
  let at = from;
  while (bytes[at++] === SPACE);
  return at - 1;
}

/** Reads a key and its colon, if there is one here. */
function key(cursor: Cursor): string | undefined {
  const { bytes, at: from } = cursor;
  const end = endOfWords(bytes, from);
  if (end === from) return quotedKey(cursor);
  const colon = pastSpaces(bytes, end);
  if (bytes[colon] !== COLON || (bytes[colon + 1] as number) > SPACE) return undefined;
  cursor.at = colon + 1;
  const length = end - from;
  const letters =
    (bytes[from] as number) * 131 + (bytes[end - 1] as number) * 37 + (bytes[from + (length >> 1)] as number);
  const slot = (letters * 29 + length) & 2047;
  const known = fieldNames[slot] as string;
  const name = cursor.text.slice(from, end);
  if (name === known) return known;
  if (!PLAIN_KEY.test(name) || resolvePlain(name) !== undefined) throw DECLINE;
  return (fieldNames[slot] = name);
}

function quotedKey(cursor: Cursor): string | undefined {
  const { text, at: from } = cursor;
  if (text[from] !== '"' && text[from] !== "'") return undefined;
  const { value, end } = quotedString(text, from, cursor.column - 1);
  if (text.charCodeAt(end) !== COLON) return undefined;
  if (end - from > 250 || !/^[^\n]*:[ \n]$/.test(text.slice(from, end + 2)) || value === '<<') throw DECLINE;
  cursor.at = end + 1;
  return value;
}

/** Field names by a hash of a few letters. V8 must look a new string up in its own table before it can be a key. */
const fieldNames = Array.from({ length: 2048 }, () => '');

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
  const stop = endOfWords(cursor.bytes, from);
  if (stop > from) {
    const words = text.slice(from, stop);
    endLine(cursor, stop);
    return cursor.column > indent ? lines(cursor, plainContinuation(text, words, stop, indent)) : plainValue(words);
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
