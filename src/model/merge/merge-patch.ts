import {
  type Draft,
  type Json,
  type JsonMap,
  equal,
  isEmpty,
  isList,
  isMap,
  mapValues,
  own,
  put,
} from '../object/value.ts';

/** A value after a JSON merge patch (RFC 7386): maps merge, null deletes, and anything else replaces. */
export function applyMergePatch(target: Json | undefined, patch: Json): Json {
  // The server goes beyond the RFC: it also takes the nulls out of the maps in a list, unless that replaces a map.
  if (isList(patch) && !isMap(target)) return patch.map((item) => applyMergePatch(undefined, item));
  if (!isMap(patch)) return patch;
  const patched: Draft = isMap(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete patched[key];
    else put(patched, key, applyMergePatch(own(patched, key), value));
  }
  return patched;
}

/** The JSON merge patch that turns one map into another. */
export function createMergePatch(from: JsonMap, to: JsonMap): JsonMap {
  const writes = mapValues(to, (value, key) => {
    const old = own(from, key);
    if (equal(old, value)) return undefined;
    return isMap(old) && isMap(value) ? createMergePatch(old, value) : value;
  });
  return { ...mapValues(from, (_value, key) => (Object.hasOwn(to, key) ? undefined : null)), ...writes };
}

/**
 * The patch of a client-side apply to a custom resource: it deletes what the previous manifest had and this one lacks,
 * and writes whatever this one has that differs from the live object. Lists are replaced whole.
 */
export function threeWayMergePatch(previous: JsonMap, manifest: JsonMap, live: JsonMap): JsonMap {
  const deletions = only('deletions', createMergePatch(previous, manifest));
  return applyMergePatch(deletions, only('writes', createMergePatch(live, manifest))) as JsonMap;
}

function only(half: 'deletions' | 'writes', patch: JsonMap): JsonMap {
  return mapValues(patch, (value) => {
    if (!isMap(value) || isEmpty(value)) return (value === null) === (half === 'deletions') ? value : undefined;
    const rest = only(half, value);
    return isEmpty(rest) ? undefined : rest;
  });
}
