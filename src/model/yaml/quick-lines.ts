// What the quick reader can tell from one line alone.
import type { Json } from '../object/value.ts';
import { plainValue } from './quick-scalars.ts';
import { resolvePlain } from './scalars.ts';

export interface Line {
  /** The column of its first character; -1 if it is blank or a comment. */
  readonly column: number;
  /** The column of `key`, after the dash if the line starts a list item; -1 if the line is no simple `key: value`. */
  readonly keyColumn: number;
  readonly key: string;
  /** The scalar after the colon, which may continue on later lines; undefined if the line ends at the colon. */
  readonly value: Json | undefined;
}

export type LineCache = Map<string, Line>;

/** The indent; then nothing or a comment, or else a dash, a key, and a quoted or plain scalar of the simplest kind. */
const START = /^( *)(?:(#|$)|(- )?([\w/$][\w./-]{0,250}):(?: (?:"([^"\\]*)"|([\w/$][\w./@=+-]*(?::[\w./@=+-]+)*)))?$|)/;
const MAX_LINES = 10_000;
const MAX_LENGTH = 400;

export function lineOf(text: string, cache: LineCache): Line {
  let line = cache.get(text);
  if (!line) {
    line = readLine(text);
    if (cache.size >= MAX_LINES) cache.clear();
    if (text.length <= MAX_LENGTH) cache.set(text, line);
  }
  return line;
}

function readLine(text: string): Line {
  const parts = START.exec(text) as RegExpExecArray;
  const column = parts[2] === undefined ? (parts[1] as string).length : -1;
  const key = parts[4];
  if (key === undefined || resolvePlain(key) !== undefined) return { column, keyColumn: -1, key: '', value: undefined };
  const words = parts[6];
  return { column, keyColumn: parts[3] ? column + 2 : column, key, value: words ? plainValue(words) : parts[5] };
}
