import { type FileLine, FieldwiseError } from '../errors/errors.ts';
import { MAX_DEPTH, MAX_DOCUMENT_BYTES, tooDeep, tooLarge } from '../object/limits.ts';
import { type Json, isList } from '../object/value.ts';
import { fromFloat, fromInteger } from './scalars.ts';

/** The text of one document, and where it starts. */
export interface Piece {
  readonly text: string;
  readonly start: FileLine;
  /** For JSON, how many keys the text has, repeats included. */
  readonly keyCount?: number;
}

/** A number that JSON.parse might round, or the same characters in a string. */
const MAYBE_LARGE = /[:,[]\s*-?(?:\d{16}|[\d.]+[eE]\+?\d\d)[\d.eE+-]*\s*[,}\]]/;
const STRING_OR_NUMBER = /"|-?\d[\d.eE+-]*/g;
/** Marks a large number that passes through JSON.parse as a string. Valid text has no lone surrogate. */
const NUMBER_MARK = '\udfff';

/** Splits text into its consecutive JSON objects and arrays. Undefined if it holds anything else. */
export function splitJson(text: string, start: FileLine): Piece[] | undefined {
  const found = scanJson(text, start);
  return found?.isWhole ? found.pieces : undefined;
}

/** The offset of the last JSON document in a text, even if that is cut off. 0 if the text holds anything else. */
export function lastJsonStart(text: string, start: FileLine): number {
  return scanJson(text, start)?.last ?? 0;
}

/** Where the last JSON document starts, if it is cut off and follows a valid one. */
export function unendedJson(text: string, start: FileLine): FileLine | undefined {
  const found = scanJson(text, start);
  const before = found && !found.isWhole && found.pieces.at(-1);
  return before && parseJson(before) !== undefined ? { file: start.file, line: found.lastLine } : undefined;
}

function scanJson(
  text: string,
  { file, line: firstLine }: FileLine,
): { pieces: Piece[]; last: number; lastLine: number; isWhole: boolean } | undefined {
  const pieces: Piece[] = [];
  let [depth, line, from, fromLine, keyCount] = [0, firstLine, 0, firstLine, 0];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === ' ' || character === '\t' || character === '\r') continue;
    if (character === '\n') line++;
    else if (character === '{' || character === '[') {
      if (depth === 0) [from, fromLine, keyCount] = [index, line, 0];
      if (++depth > MAX_DEPTH) throw tooDeep({ file, line });
      if (index - from > MAX_DOCUMENT_BYTES) throw tooLarge({ file, line: fromLine });
    } else if (depth === 0) {
      // Concatenated files still have their byte order marks.
      if (character !== '\ufeff') return undefined;
    } else if (character === '"') index = closingQuote(text, index);
    else if (character === ':') keyCount++;
    else if ((character === '}' || character === ']') && --depth === 0)
      pieces.push({ text: text.slice(from, index + 1), start: { file, line: fromLine }, keyCount });
  }
  return { pieces, last: from, lastLine: fromLine, isWhole: depth === 0 };
}

function closingQuote(text: string, opening: number): number {
  for (let index = text.indexOf('"', opening + 1); index >= 0; index = text.indexOf('"', index + 1)) {
    let backslashes = 0;
    while (text[index - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return index;
  }
  return text.length;
}

/** The value of a piece of JSON, with 64-bit integers exact. Undefined if it is not JSON. */
export function parseJson({ text, start }: Piece): Json | undefined {
  try {
    const quoted = MAYBE_LARGE.test(text) ? quoteLargeNumbers(text) : text;
    if (quoted.length === text.length) return JSON.parse(text) as Json;
    return JSON.parse(quoted, (_, value: Json) =>
      typeof value === 'string' && value.startsWith(NUMBER_MARK) ? largeNumber(value.slice(1), start) : value,
    ) as Json;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** How many keys the maps of a value have in all. */
export function countKeys(value: Json): number {
  if (typeof value !== 'object' || value === null) return 0;
  const children = isList(value) ? value : Object.values(value);
  return children.reduce<number>((sum, child) => sum + countKeys(child), children === value ? 0 : children.length);
}

function quoteLargeNumbers(text: string): string {
  let [quoted, copied] = ['', 0];
  STRING_OR_NUMBER.lastIndex = 0;
  for (let match = STRING_OR_NUMBER.exec(text); match; match = STRING_OR_NUMBER.exec(text)) {
    if (match[0] === '"') STRING_OR_NUMBER.lastIndex = closingQuote(text, match.index) + 1;
    else if (Math.abs(Number(match[0])) > Number.MAX_SAFE_INTEGER) {
      quoted += `${text.slice(copied, match.index)}"${NUMBER_MARK}${match[0]}"`;
      copied = STRING_OR_NUMBER.lastIndex;
    }
  }
  return quoted + text.slice(copied);
}

function largeNumber(digits: string, source: FileLine): number | bigint {
  if (!Number.isFinite(Number(digits)))
    throw new FieldwiseError('INVALID_YAML', 'not valid JSON: a number is out of range', { source });
  return /^-?\d+$/.test(digits) ? fromInteger(BigInt(digits)) : fromFloat(Number(digits));
}
