import { normalize } from '../../model/apiserver/normalize.ts';
import { withValuesAt } from '../../model/fields/edit.ts';
import { type Path, valueAt } from '../../model/fields/path.ts';
import { type Json, type JsonMap, equal, isList, isMap } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { type Type, typeUnder } from '../../model/schema/type.ts';
import { withDropped } from '../diff/sides.ts';

const IDENTITY = new Set(['apiVersion', 'kind', 'metadata', 'metadata/name', 'metadata/namespace']);
/** These are kept even when empty, since a reader would miss their meaning. */
const KEPT_WHEN_EMPTY = new Set(['emptyDir', 'podSelector']);

/**
 * A manifest without the fields that have their default values. A field is removed if the model stores the same object
 * without it. All occurrences of a field are tried at once, which keeps the number of trials small.
 */
export function stripDefaults(manifest: JsonMap, type: Type, catalog: Catalog): JsonMap {
  const normalized = withDropped(normalize(manifest, catalog));
  const storesTheSame = (trial: JsonMap): boolean => {
    const stored = normalize(trial, catalog);
    return !stored.errors.length && equal(withDropped(stored), normalized);
  };
  return placesByField(manifest, type).reduce((current, places) => {
    const present = places.filter((path) => valueAt(current, path) !== undefined);
    if (!present.length) return current;
    const trial = withDropped(normalize(without(current, present), catalog));
    const restored = present.filter((path) => equal(valueAt(trial, path), valueAt(normalized, path)));
    if (!restored.length) return current;
    const stripped = without(current, restored);
    if (storesTheSame(stripped)) return stripped;
    return restored.reduce(
      (rest, path) => (storesTheSame(without(rest, [path])) ? without(rest, [path]) : rest),
      current,
    );
  }, manifest);
}

/** The paths of each declared field, outer fields first. A deprecated alias sorts first, and so is stripped first. */
function placesByField(root: JsonMap, rootType: Type): Path[][] {
  const places = new Map<unknown, Path[]>();
  /** Answers whether the value holds a field that must stay. */
  const visit = (value: Json, type: Type | undefined, path: Path): boolean => {
    if (isList(value))
      return value.map((item, index) => visit(item, type?.list?.item, [...path, index])).includes(true);
    if (!isMap(value) || !type) return false;
    const staying = Object.keys(value)
      .sort()
      .map((key) => {
        const here = [...path, key];
        const field = type.map?.fields.get(key);
        if (field && !places.has(field)) places.set(field, []);
        const stays = visit(value[key] as Json, typeUnder(type, key), here) || KEPT_WHEN_EMPTY.has(key);
        if (!stays && !(here.length <= 2 && IDENTITY.has((here as string[]).join('/')))) places.get(field)?.push(here);
        return stays;
      });
    return staying.includes(true);
  };
  visit(root, rootType, []);
  return [...places.values()];
}

function without(object: JsonMap, paths: readonly Path[]): JsonMap {
  const removals = paths.map((path) => ({ path, value: undefined }));
  return withValuesAt(object, removals) as JsonMap;
}
