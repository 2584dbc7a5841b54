import { type JsonMap, mapAt, stringAt } from '../../manifest/value.ts';
import type { Problem } from '../../merge/conform.ts';
import type { Context } from '../context.ts';

const ANNOTATION_BYTES = 256 * 1024;

/** Whether annotations are within the size that the server allows for all of them together. */
export function annotationsFit(annotations: JsonMap): boolean {
  const text = Object.entries(annotations).reduce((all, [key]) => all + key + stringAt(annotations, key), '');
  return text.length * 3 <= ANNOTATION_BYTES || new TextEncoder().encode(text).length <= ANNOTATION_BYTES;
}

/** What is wrong with the metadata of an object of any kind. */
export function checkMetadata(object: JsonMap, _context: Context): Problem[] {
  if (annotationsFit(mapAt(object, 'metadata', 'annotations'))) return [];
  return [{ code: 'TOO_LONG', path: ['metadata', 'annotations'], message: 'must hold at most 256 KiB in all' }];
}
