import { withValueAt } from '../../model/fields/edit.ts';
import { valueAt } from '../../model/fields/path.ts';
import { pointerTokens } from '../../model/fields/pointer.ts';
import { type Json, type JsonMap, isList } from '../../model/object/value.ts';
import type { Location } from '../../model/yaml/read.ts';

/**
 * Where a JSON pointer leads in an object, whether or not a value is there. Unlike in a FIELD, `*` is a plain key.
 * The controllers' library passes over all that precedes the first slash, so a text without one leads nowhere.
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

/** An object with a value set where a pointer leads, or taken out if it is undefined. */
export function withPointer(root: JsonMap, pointer: string, value: Json | undefined): JsonMap {
  const place = locate(root, pointer);
  return place ? (withValueAt(root, place, value) as JsonMap) : root;
}

/** An object without what each pointer names, one after the other. */
export function withoutPointers(root: JsonMap, pointers: readonly string[]): JsonMap {
  return pointers.reduce((rest, pointer) => withPointer(rest, pointer, undefined), root);
}
