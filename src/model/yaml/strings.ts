// kubectl writes a string plain if it can, and otherwise quoted or as a block. It folds long lines.
import { resolvePlain } from './scalars.ts';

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
export function formatString(text: string, column: number, indent: string): string {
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
