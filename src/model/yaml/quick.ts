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
const PLAIN_KEY = /[\w/$(][^\n:#]{0,250}:(?=[ \n])/y;
/** A plain scalar, up to a comment, a colon that would make it a key, or the end of the line. */
const PLAIN_WORDS = /(?:[^-?:,[\]{}#&*!|>'"%@`\n ]|-(?=[^ \n]))(?:[^\n :]+|:(?=[^ \n])| +(?=[^ \n#:]))*/y;
const MAX_DEPTH = 200;
const [NEWLINE, SPACE, HASH, DASH, COLON] = [10, 32, 35, 45, 58];

/** The value of one document, or undefined if it needs the full parser. */
export function quickParse(text: string): Json | undefined {
  if (UNUSUAL.test(text)) return undefined;
  try {
    return new Reader(text.endsWith('\n') ? text : `${text}\n`).document();
  } catch (error) {
    // A regular expression can run out of stack on a very long line.
    if (error === DECLINE || error instanceof RangeError) return undefined;
    throw error;
  }
}

class Reader {
  readonly #text: string;
  /** The current offset. Between values, it is at the first character of the next line that has content. */
  #at = 0;
  /** The column of that offset; -1 at the end of the text. */
  #column = 0;
  /** The current line, and the offset of the next one. */
  #line: Line | undefined;
  #next = 0;

  constructor(text: string) {
    this.#text = text;
  }

  document(): Json {
    this.#toContent(0);
    if (this.#column < 0) throw DECLINE;
    const value = this.#node(-1, 0);
    if (this.#column >= 0) throw DECLINE;
    return value;
  }

  /** Moves from the start of a line to the next content, past empty lines and comments. */
  #toContent(from: number): void {
    const text = this.#text;
    for (let start = from; start < text.length;) {
      const end = text.indexOf('\n', start);
      const line = readLine(text.slice(start, end));
      if (line.column >= 0) {
        this.#at = start + line.column;
        this.#column = line.column;
        this.#line = line;
        this.#next = end + 1;
        return;
      }
      start = end + 1;
    }
    this.#column = -1;
  }

  #afterSpaces(from: number): number {
    let at = from;
    while (this.#text.charCodeAt(at) === SPACE) at++;
    return at;
  }

  /** Moves past the rest of a line, which may hold only a comment. */
  #endLine(from: number): void {
    const at = this.#afterSpaces(from);
    const next = this.#text.charCodeAt(at);
    if (next === NEWLINE) this.#toContent(at + 1);
    else if (next === HASH && at > from) this.#toContent(this.#text.indexOf('\n', at) + 1);
    else throw DECLINE;
  }

  #isItem(): boolean {
    const next = this.#text.charCodeAt(this.#at + 1);
    return this.#text.charCodeAt(this.#at) === DASH && (next === SPACE || next === NEWLINE);
  }

  /** The value that starts here, inside a collection at `indent`. */
  #node(indent: number, depth: number): Json {
    if (depth > MAX_DEPTH) throw DECLINE;
    if (this.#line?.keyColumn === this.#column) return this.#map(depth);
    if (this.#isItem()) return this.#list(depth);
    const from = this.#at;
    const isMap = this.#key() !== undefined;
    this.#at = from;
    if (isMap) return this.#map(depth);
    if (indent < 0) throw DECLINE;
    return this.#inline(indent);
  }

  /** Reads a key and its colon, if there is one at the current offset. */
  #key(): string | undefined {
    const text = this.#text;
    const from = this.#at;
    PLAIN_KEY.lastIndex = from;
    if (PLAIN_KEY.test(text)) {
      this.#at = PLAIN_KEY.lastIndex;
      let end = this.#at - 1;
      while (text.charCodeAt(end - 1) === SPACE) end--;
      const key = text.slice(from, end);
      if (resolvePlain(key) !== undefined) throw DECLINE;
      return key;
    }
    if (text[from] !== '"' && text[from] !== "'") return undefined;
    const { value, end } = quotedString(text, from, this.#column - 1);
    if (text.charCodeAt(end) !== COLON) return undefined;
    if (end - from > 250 || !/^[^\n]*:[ \n]$/.test(text.slice(from, end + 2)) || value === '<<') throw DECLINE;
    this.#at = end + 1;
    return value;
  }

  #map(depth: number): Json {
    const indent = this.#column;
    const map: Draft = {};
    do {
      const line = this.#line;
      if (line?.keyColumn === indent && this.#plainEntry(map, line, depth)) continue;
      const key = this.#key();
      if (key === undefined) throw DECLINE;
      putNew(map, key, this.#isLineOver() ? this.#below(indent, true, depth) : this.#inline(indent));
    } while (this.#column === indent);
    if (this.#column > indent) throw DECLINE;
    return map;
  }

  /** Adds the current line's `key: value` to the map. Returns false, and does not move, if the scalar has more lines. */
  #plainEntry(map: Draft, { keyColumn, key, value }: Line, depth: number): boolean {
    const from = this.#at;
    this.#toContent(this.#next);
    if (value !== undefined && this.#column > keyColumn) {
      this.#at = from;
      this.#column = keyColumn;
      return false;
    }
    putNew(map, key, value === undefined ? this.#below(keyColumn, true, depth) : value);
    return true;
  }

  #list(depth: number): Json {
    const indent = this.#column;
    const items: Json[] = [];
    while (this.#column === indent && this.#isItem()) {
      const dash = this.#at++;
      const below = this.#isLineOver();
      if (!below) this.#column = indent + this.#at - dash;
      items.push(below ? this.#below(indent, false, depth) : this.#node(indent, depth + 1));
    }
    if (this.#column > indent) throw DECLINE;
    return items;
  }

  /** After a colon or a dash: moves to the value on this line, or returns true and moves to the next line's content. */
  #isLineOver(): boolean {
    const at = this.#afterSpaces(this.#at);
    const next = this.#text.charCodeAt(at);
    if (next === NEWLINE || next === HASH) this.#endLine(this.#at);
    else this.#at = at;
    return next === NEWLINE || next === HASH;
  }

  /** The value that starts on a later line. A list in a map may be indented no further than the map's keys. */
  #below(indent: number, inMap: boolean, depth: number): Json {
    const isNested = this.#column > indent || (inMap && this.#column === indent && this.#isItem());
    return isNested ? this.#node(indent, depth + 1) : null;
  }

  #inline(indent: number): Json {
    const text = this.#text;
    const from = this.#at;
    PLAIN_WORDS.lastIndex = from;
    if (PLAIN_WORDS.test(text)) return this.#plain(from, PLAIN_WORDS.lastIndex, indent);
    const first = text[from];
    if (first === '|' || first === '>') return this.#lines(blockScalar(text, from, indent));
    const { value, end } = first === '"' || first === "'" ? quotedString(text, from, indent) : flowValue(text, from, 0);
    this.#endLine(end);
    return value;
  }

  #plain(from: number, end: number, indent: number): Json {
    const words = this.#text.slice(from, end);
    this.#endLine(end);
    return this.#column > indent ? this.#lines(plainContinuation(this.#text, words, end, indent)) : plainValue(words);
  }

  /** Moves past a scalar of several lines, and returns its value. */
  #lines({ value, end }: Scanned<string>): string {
    this.#toContent(end);
    return value;
  }
}

// What the quick reader can tell from one line alone.

interface Line {
  /** The column of its first character; -1 if it is blank or a comment. */
  readonly column: number;
  /** The column of `key`, after the dash if the line starts a list item; -1 if the line is no simple `key: value`. */
  readonly keyColumn: number;
  readonly key: string;
  /** The scalar after the colon, which may continue on later lines; undefined if the line ends at the colon. */
  readonly value: Json | undefined;
}

/** The indent; then nothing or a comment, or else a dash, a key, and a quoted or plain scalar of the simplest kind. */
const LINE_START =
  /^( *)(?:(#|$)|(- )?([\w/$][\w./-]{0,250}):(?: (?:"([^"\\]*)"|([\w/$][\w./@=+-]*(?::[\w./@=+-]+)*)))?$|)/;

function readLine(text: string): Line {
  const parts = LINE_START.exec(text) as RegExpExecArray;
  const column = parts[2] === undefined ? (parts[1] as string).length : -1;
  const key = parts[4];
  if (key === undefined || resolvePlain(key) !== undefined) return { column, keyColumn: -1, key: '', value: undefined };
  const words = parts[6];
  return { column, keyColumn: parts[3] ? column + 2 : column, key, value: words ? plainValue(words) : parts[5] };
}
