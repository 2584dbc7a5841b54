import { type JsonMap, at, isEmpty, isMap, mapValues, stringAt, withAt } from './value.ts';

/** Adds labels or annotations as a Go client does, which reads a null among them as an empty string. */
export function withMetadata(object: JsonMap, key: 'labels' | 'annotations', added: JsonMap): JsonMap {
  const present = at(object, 'metadata', key) ?? {};
  // A value that is not a map is left for validation to refuse.
  if (!isMap(present) || isEmpty(added)) return object;
  return withAt(object, ['metadata', key], { ...mapValues(present, (value) => value ?? ''), ...added });
}

/** The distinct items of a comma-separated annotation. */
export function annotationWords(object: JsonMap | undefined, key: string): string[] {
  const words = stringAt(object, 'metadata', 'annotations', key).split(',');
  return [...new Set(words.map((word) => word.trim()).filter(Boolean))];
}

/** The keys of `metadata` that the server sets. A write neither changes nor owns them. */
export const SERVER_SET = ['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'selfLink'];

/** The keys of `metadata` that only a deletion sets. */
export const DELETION = ['deletionTimestamp', 'deletionGracePeriodSeconds'];
