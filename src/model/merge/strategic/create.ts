import { groupBy } from '../../object/group-by.ts';
import {
  type Draft,
  type Json,
  type JsonList,
  type JsonMap,
  equal,
  isEmpty,
  isList,
  isMap,
  own,
  put,
} from '../../object/value.ts';
import type { Type } from '../../schema/type.ts';
import { combinePatches } from './apply.ts';
import { type Strategy, ACTION, DELETE_FROM, ORDER_OF, RETAIN_KEYS, identify, strategyFor } from './directives.ts';

/** Which half of a difference to put in a patch. */
type Half = 'deletions' | 'writes';

/**
 * The patch of a client-side apply: it deletes what the previous manifest had and this one lacks, and writes whatever
 * this one has that differs from the live object. Throws a PatchError where kubectl would fail.
 */
export function threeWayStrategicPatch(previous: JsonMap, manifest: JsonMap, live: JsonMap, type: Type): JsonMap {
  const writes = mapPatch(live, manifest, type, 'writes', false);
  return combinePatches(mapPatch(previous, manifest, type, 'deletions', false), writes, type);
}

function mapPatch(from: JsonMap, to: JsonMap, type: Type | undefined, half: Half, retainsKeys: boolean): JsonMap {
  const patch: Draft = {};
  for (const [key, value] of Object.entries(to)) {
    for (const [name, part] of Object.entries(keyPatch(own(from, key), value, strategyFor(type, key), half)))
      put(patch, name, part);
  }
  const gone = Object.keys(from).filter((key) => !Object.hasOwn(to, key));
  if (half === 'deletions') for (const key of gone) put(patch, key, null);

  // In a union, such as a volume's source, whatever the manifest does not name is cleared, whoever set it.
  const named = retainsKeys ? Object.keys(to).filter((key) => to[key] !== null) : [];
  if (named.length && (!isEmpty(patch) || gone.some((key) => from[key] !== null))) patch[RETAIN_KEYS] = named.sort();
  return patch;
}

/** The entries of a patch that concern one key. */
function keyPatch(old: Json | undefined, value: Json, strategy: Strategy, half: Half): JsonMap {
  const { name, merges, replaces, mergeKey } = strategy;
  if (isMap(old) && isMap(value) && !replaces) {
    const below = mapPatch(old, value, strategy.type, half, strategy.retainsKeys);
    return isEmpty(below) ? {} : { [name]: below };
  }
  if (isList(old) && isList(value) && merges && old.length) {
    const parts =
      mergeKey === undefined
        ? valuesPatch(old, value, strategy, half)
        : itemsPatch(old, value, strategy, mergeKey, half);
    return Object.fromEntries(Object.entries(parts).filter(([, part]) => part.length));
  }
  return half === 'writes' && (replaces || !equal(old, value)) ? { [name]: value } : {};
}

function valuesPatch(old: JsonList, now: JsonList, strategy: Strategy, half: Half): Record<string, JsonList> {
  const { name } = strategy;
  const missing = (from: JsonList, other: JsonList): JsonList => {
    const known = new Set(other.map((item) => identify(item, strategy)));
    return from.filter((item) => !known.has(item));
  };
  if (half === 'deletions') {
    const gone = [...new Set(missing(old, now))];
    return { [DELETE_FROM + name]: gone, [ORDER_OF + name]: gone.length ? now : [] };
  }
  // kubectl sorts the old list before it looks for a change of order, and so misses a change into sorted order.
  const sorted = (old as readonly string[]).toSorted();
  return { [name]: missing(now, old), [ORDER_OF + name]: equal(sorted, now) ? [] : now };
}

function itemsPatch(
  old: JsonList,
  now: JsonList,
  strategy: Strategy,
  mergeKey: string,
  half: Half,
): Record<string, JsonList> {
  const idOf = (item: Json): Json => identify(item, strategy);
  const [before, after] = [old, now].map((items) => groupBy(items, (item) => String(idOf(item) as string))) as [
    Map<string, Json[]>,
    Map<string, Json[]>,
  ];
  // Items with the same merge key are paired from the end of the list.
  const changes = [...after].flatMap(([id, items]) =>
    items.toReversed().flatMap((item, index): Json[] => {
      const partner = before.get(id)?.at(-1 - index);
      if (partner === undefined) return half === 'writes' ? [item] : [];
      const patch = mapPatch(partner as JsonMap, item as JsonMap, strategy.type, half, strategy.retainsKeys);
      return isEmpty(patch) ? [] : [{ ...patch, [mergeKey]: idOf(item) }];
    }),
  );
  const surplus =
    half === 'deletions' ? [...before].flatMap(([id, items]) => items.slice(after.get(id)?.length ?? 0)) : [];
  const items = [...changes, ...surplus.map((item) => ({ [mergeKey]: idOf(item), [ACTION]: 'delete' }))];
  const reordered = half === 'writes' && !equal(old.map(idOf), now.map(idOf));
  const order = items.length || reordered ? now.map((item) => ({ [mergeKey]: idOf(item) })) : [];
  return { [strategy.name]: items, [ORDER_OF + strategy.name]: order };
}
