import { type FileLine, FieldwiseError } from '../errors/errors.ts';
import { type Json, isList } from './value.ts';

/** How deep maps and lists may nest. */
export const MAX_DEPTH = 1000;
/** How many times its own size a document may grow through aliases. */
export const MAX_EXPANSION = 100;
const MAX_DOCUMENT_MIB = 64;
export const MAX_DOCUMENT_BYTES = MAX_DOCUMENT_MIB * 2 ** 20;

export function tooDeep(source: FileLine): FieldwiseError {
  return new FieldwiseError('TOO_DEEP', `the document is nested more than ${MAX_DEPTH} levels deep`, { source });
}

/** Whether a value is nested deeper than the limit. For values that did not come through our own parsers. */
export function isTooDeep(value: Json | undefined, depthLeft = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (depthLeft === 0) return true;
  // Every response from a cluster is checked here, and `Object.values` would be several times slower.
  if (isList(value)) return value.some((item) => isTooDeep(item, depthLeft - 1));
  for (const key in value) {
    const child = value[key];
    if (typeof child === 'object' && isTooDeep(child, depthLeft - 1)) return true;
  }
  return false;
}

export function tooLarge(source: FileLine): FieldwiseError {
  return new FieldwiseError('TOO_LARGE', `the document is larger than ${MAX_DOCUMENT_MIB} MiB`, {
    source,
    hint: 'Split it into several documents or files.',
  });
}

/** Refuses a document that is too large, before any work is spent on it. */
export function checkSize(text: string, source: FileLine): void {
  // A character takes one to three bytes, so the bytes need counting only near the limit.
  if (text.length * 3 <= MAX_DOCUMENT_BYTES) return;
  if (text.length > MAX_DOCUMENT_BYTES || new TextEncoder().encode(text).length > MAX_DOCUMENT_BYTES)
    throw tooLarge(source);
}
