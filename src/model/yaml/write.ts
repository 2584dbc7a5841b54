import { type Json, type JsonList, type JsonMap, isList, isMap } from '../object/value.ts';
import { compareKeys } from './key-order.ts';
import { formatFloat } from './scalars.ts';
import { formatString } from './strings.ts';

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
    if (needsOwnLine(key)) {
      text += `? ${formatString(key, inner.length, inner)}\n${indent}: ${formatNode(value, inner.length, inner, sorted)}`;
      continue;
    }
    // kubectl leaves `<<` unquoted, which reads back as a merge.
    const name = key === '<<' ? '"<<"' : formatString(key, -Infinity, inner);
    if (isList(value))
      text += value.length ? `${name}:\n${indent}${formatItems(value, indent, sorted)}` : `${name}: []`;
    else if (isMap(value)) {
      const entries = formatEntries(value, inner, sorted);
      text += entries ? `${name}:\n${inner}${entries}` : `${name}: {}`;
    } else text += `${name}: ${formatNode(value, indent.length + name.length + 2, inner)}`;
  }
  return text;
}

function needsOwnLine(key: string): boolean {
  const mayBeLong = key.length * 3 > MAX_KEY_BYTES;
  return LINE_BREAK.test(key) || (mayBeLong && new TextEncoder().encode(key).length > MAX_KEY_BYTES);
}

/** The lines of `formatYaml`, without their line breaks. */
export function yamlLines(value: Json): string[] {
  return formatYaml(value).slice(0, -1).split('\n');
}
