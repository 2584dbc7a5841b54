import { type Json, type JsonList, type JsonMap, isList, isMap } from '../object/value.ts';
import { formatFloat, resolvePlain } from './scalars.ts';

const LINE_BREAK = /[\n\r\x85\u2028\u2029]/;
const MAX_KEY_BYTES = 128;

/** One document as kubectl writes it, ending in a line break. */
export function formatYaml(value: Json): string {
  return `${formatNode(value, 0, typeof value === 'string' ? '  ' : '')}\n`;
}

/** Like `formatYaml`, but it does not sort the keys. */
export function formatYamlInOrder(value: JsonMap): string {
  return `${formatNode(value, 0, '', false)}\n`;
}

/** Several documents, with `---` between them. */
export function formatYamlStream(values: readonly Json[]): string {
  return values.map((value) => formatYaml(value)).join('---\n');
}

/** A value that starts at `column`, with any further lines indented by `indent`. */
function formatNode(value: Json, column: number, indent: string, sorted = true): string {
  if (typeof value === 'string') return formatString(value, column, indent);
  if (typeof value === 'number')
    return Number.isInteger(value) && value > -(2 ** 63) && value < 2 ** 64 ? String(value) : formatFloat(value);
  if (isList(value)) return formatItems(value, indent, sorted) || '[]';
  return isMap(value) ? formatEntries(value, indent, sorted) || '{}' : String(value);
}

function formatItems(list: JsonList, indent: string, sorted: boolean): string {
  const inner = `${indent}  `;
  let text = '';
  for (const item of list) text += `${text && `\n${indent}`}- ${formatNode(item, inner.length, inner, sorted)}`;
  return text;
}

function formatEntries(map: JsonMap, indent: string, sorted: boolean): string {
  const inner = `${indent}  `;
  let text = '';
  for (const key of sorted ? Object.keys(map).sort(compareKeys) : Object.keys(map)) {
    const value = map[key];
    if (value === undefined) continue;
    if (text) text += `\n${indent}`;
    text += formatEntry(key, value, indent, inner, sorted);
  }
  return text;
}

/** `inner` is `indent` and one level more. */
function formatEntry(key: string, value: Json, indent: string, inner: string, sorted: boolean): string {
  if (needsOwnLine(key))
    return `? ${formatString(key, inner.length, inner)}\n${indent}: ${formatNode(value, inner.length, inner, sorted)}`;
  // kubectl leaves `<<` unquoted, which reads back as a merge.
  const name = key === '<<' ? '"<<"' : formatString(key, -Infinity, inner);
  if (isList(value)) return value.length ? `${name}:\n${indent}${formatItems(value, indent, sorted)}` : `${name}: []`;
  if (!isMap(value)) return `${name}: ${formatNode(value, indent.length + name.length + 2, inner)}`;
  const entries = formatEntries(value, inner, sorted);
  return entries ? `${name}:\n${inner}${entries}` : `${name}: {}`;
}

function needsOwnLine(key: string): boolean {
  const mayBeLong = key.length * 3 > MAX_KEY_BYTES;
  return LINE_BREAK.test(key) || (mayBeLong && new TextEncoder().encode(key).length > MAX_KEY_BYTES);
}

/** The lines of `formatYaml`, without their line breaks. */
export function yamlLines(value: Json): string[] {
  return formatYaml(value).slice(0, -1).split('\n');
}

/** The lines of a map that has only this entry. */
export function entryLines(key: string, value: Json): string[] {
  const text = formatEntry(key, value, '', '  ', true);
  return text.includes('\n') ? text.split('\n') : [text];
}

// kubectl writes a string plain if it can, and otherwise quoted or as a block. It folds long lines.

const WIDTH = 80;
const ORDINARY = /^[a-zA-Z/_][\w./-]*$/;
/** kubectl leaves U+2028 and U+2029 raw, where parsers disagree about them. Here they are escaped. */
const UNPRINTABLE = /[^\n\x20-\x7e\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const TO_ESCAPE = new RegExp(`${UNPRINTABLE.source}|["\\\\\\n]`, 'gu');
const SYNTAX = /^(?:[ #,[\]{}&*!|>'"%@`]|[-?](?: |$)|---|\.\.\.)|:(?: |$)| #| $/;
const BASE_60 = /^[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$/;
const CLOCK = String.raw`(?:[01]?\d|2[0-3]):[0-5]?\d:[0-5]?\d(?:[.,]\d+)?`;
const ZONE = String.raw`(?:Z|[-+](?:[01]\d|2[0-4]):(?:[0-5]\d|60))`;
const TIMESTAMP = new RegExp(String.raw`^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]${CLOCK}${ZONE}| +${CLOCK})?$`);
const ESCAPES: Readonly<Record<string, string>> = {
  '\0': '0',
  '\x07': 'a',
  '\b': 'b',
  '\t': 't',
  '\n': 'n',
  '\v': 'v',
  '\f': 'f',
  '\r': 'r',
  '\x1b': 'e',
  '"': '"',
  '\\': '\\',
  '\x85': 'N',
  '\u2028': 'L',
  '\u2029': 'P',
};

/**
 * A string as YAML. It starts at `column`, and any further lines are indented by `indent`.
 * A block ends without its last line break. A column of -Infinity never folds.
 */
function formatString(text: string, column: number, indent: string): string {
  if (ORDINARY.test(text)) return resolvePlain(text) === undefined ? text : `"${text}"`;
  if (!UNPRINTABLE.test(text)) {
    if (text.includes('\n')) {
      if (!text.includes(' \n') && !text.endsWith(' ')) return block(text, indent);
    } else if (!readsAsAnotherType(text))
      return SYNTAX.test(text)
        ? `'${fold(text.replaceAll("'", "''"), column + 1, indent, false)}'`
        : fold(text, column, indent, false);
  }
  return `"${fold(text.replace(TO_ESCAPE, escape), column + 1, indent, true)}"`;
}

function readsAsAnotherType(text: string): boolean {
  if (resolvePlain(text) !== undefined || BASE_60.test(text)) return true;
  const [, year, month, day] = TIMESTAMP.exec(text) ?? [];
  if (year === undefined) return false;
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  return date.getUTCMonth() === Number(month) - 1;
}

function escape(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  if (code >= 0xd800 && code <= 0xdfff) return '\ufffd';
  const [letter, width] = code <= 0xff ? ['x', 2] : code <= 0xffff ? ['u', 4] : ['U', 8];
  return `\\${ESCAPES[character] ?? letter + code.toString(16).toUpperCase().padStart(width, '0')}`;
}

function block(text: string, indent: string): string {
  const indentation = text[0] === ' ' || text[0] === '\n' ? '2' : '';
  const chomping = !text.endsWith('\n') ? '-' : text === '\n' || text.endsWith('\n\n') ? '+' : '';
  const lines = `\n${chomping === '-' ? text : text.slice(0, -1)}`;
  return `|${indentation}${chomping}${lines.replace(/\n(?=[^\n])/g, `\n${indent}`)}`;
}

/** Breaks the line at the first space past the width. Only in double quotes can the next line start with a space. */
function fold(text: string, column: number, indent: string, doubleQuoted: boolean): string {
  let [folded, from, start] = ['', 0, column];
  const next = (after: number): number => text.indexOf(' ', Math.max(after + 1, from + WIDTH + 1 - start));
  if (column + text.length <= WIDTH) return text;
  for (let space = next(0); space > 0 && space < text.length - 1; space = next(space)) {
    const beforeSpace = text[space + 1] === ' ';
    if (text[space - 1] === ' ' || (beforeSpace && !doubleQuoted)) continue;
    folded += `${text.slice(from, space)}\n${indent}${beforeSpace ? '\\' : ''}`;
    [from, start] = [space + 1, indent.length + (beforeSpace ? 1 : 0)];
  }
  return folded + text.slice(from);
}

const LETTER = /\p{L}/uy;
const DIGITS = /\d*/y;

/** The order in which kubectl writes keys: other characters before letters, and runs of digits by their value. */
export function compareKeys(left: string, right: string): number {
  const shared = Math.min(left.length, right.length);
  let at = 0;
  while (at < shared && left.charCodeAt(at) === right.charCodeAt(at)) at++;
  if (at === shared) return left.length - right.length;
  const byCharacter = (left.codePointAt(at) ?? 0) - (right.codePointAt(at) ?? 0);
  const [leftIsLetter, rightIsLetter] = [isLetter(left, at), isLetter(right, at)];
  if (leftIsLetter || rightIsLetter) return leftIsLetter === rightIsLetter ? byCharacter : leftIsLetter ? 1 : -1;
  // In the middle of a number, a zero is not a leading zero.
  const lead = (left[at] === '0' || right[at] === '0') && /[1-9]0*$/.test(left.slice(0, at)) ? '1' : '0';
  const [leftRun, rightRun] = [digitsAt(left, at), digitsAt(right, at)];
  const byValue = BigInt.asIntN(64, BigInt(lead + leftRun)) - BigInt.asIntN(64, BigInt(lead + rightRun));
  return Number(byValue) || leftRun.length - rightRun.length || byCharacter;
}

function isLetter(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  if (code < 0x80) return (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;
  LETTER.lastIndex = at;
  return LETTER.test(text);
}

function digitsAt(text: string, at: number): string {
  DIGITS.lastIndex = at;
  return DIGITS.exec(text)?.[0] ?? '';
}
