// A reader for the plain block style that nearly all manifests have, several times as fast as the full parser. It gives
// up on any other syntax and on every error, and the full parser then reads the document. A differential fuzzer checks
// that the two agree.
import { type Draft, type Json } from '../object/value.ts';
import { type Line, type LineCache, lineOf } from './quick-lines.ts';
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
const NEXT_TOP_KEY = /\n(?![ \n#-])/g;
const MAX_DEPTH = 200;
const [NEWLINE, SPACE, HASH, DASH, COLON] = [10, 32, 35, 45, 58];

/** What the quick reader has read, by its text. */
export interface QuickCache {
  readonly lines: LineCache;
  /** The values under top-level keys. Documents that have one in common then share it, and so does work on it. */
  readonly blocks?: Map<string, Json>;
}

/** The value of one document, or undefined if it needs the full parser. */
export function quickParse(text: string, cache: QuickCache = { lines: new Map() }): Json | undefined {
  if (UNUSUAL.test(text)) return undefined;
  try {
    return new Reader(text.endsWith('\n') ? text : `${text}\n`, cache).document();
  } catch (error) {
    // A regular expression can run out of stack on a very long line.
    if (error === DECLINE || error instanceof RangeError) return undefined;
    throw error;
  }
}

class Reader {
  readonly #text: string;
  readonly #cache: QuickCache;
  /** The current offset. Between values, it is at the first character of the next line that has content. */
  #at = 0;
  /** The column of that offset; -1 at the end of the text. */
  #column = 0;
  /** The current line, and the offset of the next one. */
  #line: Line | undefined;
  #next = 0;

  constructor(text: string, cache: QuickCache) {
    this.#text = text;
    this.#cache = cache;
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
      const line = lineOf(text.slice(start, end), this.#cache.lines);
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
    if (value === undefined && keyColumn === 0 && this.#cache.blocks) {
      putNew(map, key, this.#block(this.#cache.blocks));
      return true;
    }
    this.#toContent(this.#next);
    if (value !== undefined && this.#column > keyColumn) {
      this.#at = from;
      this.#column = keyColumn;
      return false;
    }
    putNew(map, key, value === undefined ? this.#below(keyColumn, true, depth) : value);
    return true;
  }

  /** The value below a top-level key. */
  #block(blocks: Map<string, Json>): Json {
    const start = this.#next;
    NEXT_TOP_KEY.lastIndex = start - 1;
    NEXT_TOP_KEY.test(this.#text);
    const end = NEXT_TOP_KEY.lastIndex;
    const text = this.#text.slice(start, end);
    const known = blocks.get(text);
    this.#toContent(known === undefined ? start : end);
    if (known !== undefined) return known;
    const value = this.#below(0, true, 0);
    if (this.#column < 0 ? end === this.#text.length : this.#at === end) blocks.set(text, value);
    return value;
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
