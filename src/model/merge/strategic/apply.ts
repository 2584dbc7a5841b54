import {
  type Draft,
  type Json,
  type JsonList,
  type JsonMap,
  isList,
  isMap,
  listAt,
  mapValues,
  omit,
  own,
  put,
} from '../../object/value.ts';
import type { Type } from '../../schema/type.ts';
import {
  type Strategy,
  ACTION,
  DELETE_FROM,
  ORDER_OF,
  PatchError,
  RETAIN_KEYS,
  firstPlaces,
  identify,
  isDeletion,
  strategyFor,
} from './directives.ts';

/** `apply` executes a patch's directives. `combine` merges two patches, and keeps the directives in the result. */
type Mode = 'apply' | 'combine';

/** An object after a strategic merge patch. Throws a PatchError if the patch does not fit. */
export function applyStrategicPatch(object: JsonMap, patch: JsonMap, type: Type): JsonMap {
  return overlay(object, patch, type, 'apply');
}

/** One patch that does what these two do. */
export function combinePatches(first: JsonMap, second: JsonMap, type: Type): JsonMap {
  return overlay(first, second, type, 'combine');
}

function overlay(base: JsonMap, patch: JsonMap, type: Type | undefined, mode: Mode): JsonMap {
  if (Object.hasOwn(patch, ACTION)) return isDeletion(patch) ? {} : omit(patch, ACTION);
  const retained = mode === 'apply' ? own(patch, RETAIN_KEYS) : undefined;
  const result: Draft = {
    ...mapValues(base, (value, key) => (!isList(retained) || retained.includes(key) ? value : undefined)),
  };
  const set = (key: string, value: Json | undefined): void => {
    if (value === undefined) delete result[key];
    else put(result, key, value);
  };

  const keys = Object.keys(patch);
  const directives = keys.filter(
    (key) => key === RETAIN_KEYS || key.startsWith(ORDER_OF) || key.startsWith(DELETE_FROM),
  );
  const ordered = directives.filter((key) => key.startsWith(ORDER_OF)).map((key) => key.slice(ORDER_OF.length));
  for (const key of new Set([...keys.filter((one) => !directives.includes(one)), ...ordered])) {
    const [old, change, order] = [own(result, key), own(patch, key), own(patch, ORDER_OF + key)];
    const strategy = strategyFor(type, key);
    set(
      key,
      isList(order)
        ? overlayOrdered(old, change, order, strategy, mode)
        : overlayValue(old, change ?? null, strategy, mode),
    );
  }
  for (const key of directives) {
    const list = key.startsWith(DELETE_FROM) ? key.slice(DELETE_FROM.length) : undefined;
    if (mode === 'combine') set(key, patch[key]);
    else if (list !== undefined && isList(own(result, list))) {
      set(
        list,
        listAt(result, list).filter((item) => !listAt(patch, key).includes(item)),
      );
    }
  }
  return result;
}

function overlayValue(old: Json | undefined, change: Json, strategy: Strategy, mode: Mode): Json | undefined {
  if (change === null) return mode === 'apply' ? undefined : null;
  if (isMap(old) && isMap(change)) return strategy.replaces ? change : overlay(old, change, strategy.type, mode);
  if (!isList(old) || !isList(change)) return withoutActions(mode === 'apply' ? withoutNulls(change) : change);
  if (!strategy.merges) return change;
  const { remaining, merged } = overlayItems(old, change, strategy, mode);
  return arrange(
    merged,
    change.filter((item) => !isDeletion(item)),
    remaining,
    strategy,
  );
}

function overlayOrdered(
  old: Json | undefined,
  change: Json | undefined,
  order: JsonList,
  strategy: Strategy,
  mode: Mode,
): Json | undefined {
  if (old === undefined && change === undefined) return undefined;
  if (![old, change].every((list) => list === undefined || isList(list))) {
    throw new PatchError(`${strategy.name} is a list in the manifest, and not in the live object`);
  }
  const [base, items] = [listAt(old), listAt(change)];
  checkOrder(items, order, strategy);
  if (old === undefined) return arrange(listAt(withoutActions(items)), order, [], strategy);
  const { merged } = overlayItems(base, items, strategy, mode);
  // The server deletes and appends in place, so a new item in a deleted item's slot is ordered like an existing one.
  return arrange(merged, order, merged.slice(0, base.length), strategy);
}

/** A deletion removes every item with its merge key. Any other item merges into the first with its key, or is appended. */
function overlayItems(
  old: JsonList,
  change: JsonList,
  strategy: Strategy,
  mode: Mode,
): { readonly remaining: JsonList; readonly merged: JsonList } {
  const deleted = new Set(change.filter(isDeletion).map((item) => identify(item, strategy)));
  const remaining = old.filter((item) => !deleted.has(identify(item, strategy)));
  if (strategy.mergeKey === undefined) return { remaining, merged: [...new Set([...old, ...change])] };
  const merged = [...remaining];
  const places = new Map(firstPlaces(remaining, strategy));
  for (const item of change.filter((one) => !isDeletion(one))) {
    const place = places.get(identify(item, strategy));
    if (place === undefined) places.set(identify(item, strategy), merged.push(item) - 1);
    else merged[place] = overlay(merged[place] as JsonMap, item as JsonMap, strategy.type, mode);
  }
  return { remaining, merged };
}

/** Sorts the items that `order` lists into that order. Each other item stays ahead of those it preceded in `former`. */
function arrange(items: JsonList, order: JsonList, former: JsonList, strategy: Strategy): JsonList {
  const [wanted, was] = [firstPlaces(order, strategy), firstPlaces(former, strategy)];
  const rank = (places: typeof was, item: Json): number => places.get(identify(item, strategy)) ?? NaN;
  const sorted = (named: boolean, places: typeof was): Json[] =>
    items
      .filter((item) => !isDeletion(item) && wanted.has(identify(item, strategy)) === named)
      .sort((left, right) => rank(places, left) - rank(places, right));
  const others = sorted(false, was).reverse();
  const arranged: Json[] = [];
  for (const item of sorted(true, wanted)) {
    while (others.length && rank(was, others.at(-1) ?? null) < rank(was, item)) arranged.push(others.pop() ?? null);
    arranged.push(item);
  }
  return [...arranged, ...others.reverse(), ...items.filter(isDeletion)];
}

function checkOrder(items: JsonList, order: JsonList, strategy: Strategy): void {
  const ids = order.map((item) => identify(item, strategy));
  let next = 0;
  for (const item of ids.length ? items.filter((one) => !isDeletion(one)) : []) {
    next = ids.indexOf(identify(item, strategy), next) + 1;
    if (!next)
      throw new PatchError(
        `${strategy.name} has items with the same ${strategy.mergeKey ?? 'value'} that are not next to each other`,
      );
  }
}

/** A value without the entries of its maps that are null. */
export function withoutNulls(value: Json): Json {
  if (isList(value)) return value.map(withoutNulls);
  return isMap(value) ? mapValues(value, (child) => (child === null ? undefined : withoutNulls(child))) : value;
}

/** A value without the maps that hold a `$patch` directive, which mean nothing in a new value. */
function withoutActions(value: Json): Json | undefined {
  if (isList(value)) return value.map(withoutActions).filter((item) => item !== undefined);
  if (!isMap(value)) return value;
  return Object.hasOwn(value, ACTION) ? undefined : mapValues(value, withoutActions);
}
