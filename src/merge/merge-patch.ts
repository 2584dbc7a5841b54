import { type Draft, type Json, isMap, own, put } from '../manifest/value.ts';

/** A value after a JSON merge patch (RFC 7386): maps merge, null deletes, and anything else replaces. */
export function applyMergePatch(target: Json | undefined, patch: Json): Json {
  if (!isMap(patch)) return patch;
  const patched: Draft = isMap(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete patched[key];
    else put(patched, key, applyMergePatch(own(patched, key), value));
  }
  return patched;
}
