import { withValueAt } from '../../model/fields/edit.ts';
import { valueAt } from '../../model/fields/path.ts';
import { pointerTokens } from '../../model/fields/pointer.ts';
import { type Json, type JsonMap, isList } from '../../model/object/value.ts';
import type { Location } from '../../model/yaml/read.ts';

/**
 * The location of a JSON pointer in an object, whether or not a value is there. Unlike in a FIELD, `*` is a plain key.
 * Argo CD and Flux ignore any text before the first slash, so a pointer without a slash matches nothing.
 */
export function locate(root: JsonMap, pointer: string): Location | undefined {
  const tokens = pointerTokens(pointer);
  if (!tokens.length) return undefined;
  return tokens.reduce<Location>((location, token) => {
    const isIndex = /^\d+$/.test(token) && isList(valueAt(root, location));
    return [...location, isIndex ? Number(token) : token];
  }, []);
}

export function valueAtPointer(root: JsonMap, pointer: string): Json | undefined {
  const place = locate(root, pointer);
  return place && valueAt(root, place);
}

/** An object with a value set at a pointer, or removed if it is undefined. */
export function withPointer(root: JsonMap, pointer: string, value: Json | undefined): JsonMap {
  const place = locate(root, pointer);
  return place ? (withValueAt(root, place, value) as JsonMap) : root;
}

/** Removes the value at each pointer, in order. */
export function withoutPointers(root: JsonMap, pointers: readonly string[]): JsonMap {
  return pointers.reduce((rest, pointer) => withPointer(rest, pointer, undefined), root);
}
