import { goJson } from '../object/json-text.ts';
import { type JsonMap, at, isEmpty, isMap, mapAt, stringAt, withAt } from '../object/value.ts';
import { type FieldSet, type Keys, setOf } from './field-set.ts';
import { keysOf } from './fields-v1.ts';

/** Where client-side apply keeps the manifest that it last applied. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
export const LAST_APPLIED_PATH = ['metadata', 'annotations', LAST_APPLIED] as const;
export const LAST_APPLIED_KEYS: Keys = keysOf(LAST_APPLIED_PATH);
export const LAST_APPLIED_SET: FieldSet = setOf([LAST_APPLIED_KEYS]);

/** The annotation's text; empty if the object has none. */
export function lastAppliedText(object: JsonMap | undefined): string {
  return stringAt(object, ...LAST_APPLIED_PATH);
}

/** The manifest in an object's annotation; undefined if there is none, or if it is not a JSON object. */
export function lastApplied(object: JsonMap | undefined): JsonMap | undefined {
  const text = lastAppliedText(object);
  try {
    const manifest: unknown = text ? JSON.parse(text) : undefined;
    return isMap(manifest) ? manifest : undefined;
  } catch {
    return undefined;
  }
}

/** The annotation's text for a manifest. */
export function formatLastApplied(manifest: JsonMap): string {
  return `${goJson(withAt(manifest, LAST_APPLIED_PATH, undefined))}\n`;
}

/** Before 1.33, kubectl and the server ignore all the annotations of an object if one of them is null. */
export function hasNullAnnotation(object: JsonMap): boolean {
  return Object.values(mapAt(object, 'metadata', 'annotations')).includes(null);
}

export function withoutLastApplied(object: JsonMap): JsonMap {
  const rest = withAt(object, LAST_APPLIED_PATH, undefined);
  return isEmpty(at(rest, 'metadata', 'annotations')) ? withAt(rest, ['metadata', 'annotations'], undefined) : rest;
}
