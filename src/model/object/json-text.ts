import { type Json, isList } from './value.ts';

/** JSON text for plain data, with `bigint`s written as exact numbers. */
export function formatJson(value: unknown, indent = 0): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    return write(value as Json, { step: ' '.repeat(indent), sorted: false }, indent ? '\n' : '');
  }
}

/** Compact JSON with sorted keys: the same text for equal values. */
export function canonicalJson(value: Json): string {
  return write(value, { step: '', sorted: true }, '');
}

/** JSON as Go's `encoding/json` writes a map: sorted keys, and characters that matter in HTML escaped. */
export function goJson(value: Json, indent = 0): string {
  return write(value, { step: ' '.repeat(indent), sorted: true }, indent ? '\n' : '').replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function write(value: Json, style: { readonly step: string; readonly sorted: boolean }, newline: string): string {
  if (typeof value !== 'object' || value === null)
    return typeof value === 'bigint' ? String(value) : JSON.stringify(value);
  const inner = newline + style.step;
  const wrap = (open: string, parts: readonly string[], close: string): string =>
    parts.length ? `${open}${inner}${parts.join(`,${inner}`)}${newline}${close}` : open + close;
  if (isList(value)) {
    const items = value.map((item) => write(item, style, inner));
    return wrap('[', items, ']');
  }
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const colon = style.step ? ': ' : ':';
  const entries = (style.sorted ? keys.sort() : keys).map(
    (key) => JSON.stringify(key) + colon + write(value[key] as Json, style, inner),
  );
  return wrap('{', entries, '}');
}
