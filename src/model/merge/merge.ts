import { type Draft, type Json, type JsonMap, equal, isList, isMap, own, put } from '../object/value.ts';
import { type Type, ANY, typeUnder } from '../schema/type.ts';
import { type Part, groupParts, isGranular, partsOf } from './parts.ts';

/** Merges an applied value into the live one. It removes nothing, not even for a null. */
export function merge(live: Json | undefined, applied: Json, type: Type): Json {
  if (live === undefined || !isGranular(live, type)) return applied;
  if (equal(live, applied)) return live;
  if (applied === null) return partsOf(live, type).length ? live : null;
  if (isMap(live) && isMap(applied)) return mergeMaps(live, applied, type);
  if (isList(live) && isList(applied)) return mergeItems(partsOf(live, type), partsOf(applied, type));
  return applied;
}

function mergeMaps(live: JsonMap, applied: JsonMap, type: Type): JsonMap {
  const merged: Draft = { ...live };
  for (const key of Object.keys(applied)) {
    put(merged, key, merge(own(live, key), applied[key] as Json, typeUnder(type, key) ?? ANY));
  }
  return merged;
}

/**
 * Applied items come out in the applier's order. A live item that the applier does not list keeps its place among
 * the shared items as far as that order allows, and goes before any new item that falls in the same gap.
 */
function mergeItems(live: readonly Part[], applied: readonly Part[]): Json[] {
  const liveByKey = groupParts(live);
  const appliedKeys = new Set(applied.map((part) => part.key));
  const shared = applied.filter((part) => liveByKey.has(part.key));
  const merged: Json[] = [];
  let [cursor, sharedDone] = [0, 0];

  const passLiveUntil = (stop: (key: string) => boolean): void => {
    for (let part = live[cursor]; part && !stop(part.key); part = live[++cursor]) {
      if (!appliedKeys.has(part.key)) merged.push(part.value);
    }
  };

  for (const { key, value, type } of applied) {
    const anchor = shared[sharedDone]?.key;
    passLiveUntil((liveKey) => (anchor === undefined ? appliedKeys.has(liveKey) : liveKey === anchor));
    // Once all shared items are done, the loop above stops only at a duplicate of one, and that is skipped.
    if (anchor === undefined || anchor === key) cursor++;
    if (anchor === key) sharedDone++;
    const [liveItem, duplicate] = liveByKey.get(key) ?? [];
    merged.push(merge(duplicate ? undefined : liveItem?.value, value, type));
  }
  passLiveUntil(() => false);
  return merged;
}
