import { type JsonMap, at, isEmpty, isMap, mapValues, stringAt, withAt } from './value.ts';

/** Adds labels or annotations as a Go client does, which reads a null among them as an empty string. */
export function withMetadata(object: JsonMap, key: 'labels' | 'annotations', added: JsonMap): JsonMap {
  const present = at(object, 'metadata', key) ?? {};
  // Anything but a map stays, to be refused.
  if (!isMap(present) || isEmpty(added)) return object;
  return withAt(object, ['metadata', key], { ...mapValues(present, (value) => value ?? ''), ...added });
}

/** The words of an annotation that is a list with commas. */
export function annotationWords(object: JsonMap | undefined, key: string): string[] {
  const words = stringAt(object, 'metadata', 'annotations', key).split(',');
  return [...new Set(words.map((word) => word.trim()).filter(Boolean))];
}
