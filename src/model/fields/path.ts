import { canonicalJson } from '../object/json-text.ts';
import { type Json, type JsonList, type JsonMap, equal, isList, isMap, own } from '../object/value.ts';

/**
 * The steps into a value. Each is a map's key, a list's index, a list item by its key fields (`{ name: 'web' }`),
 * or a member of a set by its value (`{ '=': 'example.com/finalizer' }`).
 */
export type Path = readonly (string | number | JsonMap)[];
export type Step = Path[number];

/** The key under which a step holds the member of a set. */
export const MEMBER = '=';

/** A path as the API server spells it in a conflict: `.spec.containers[name="web"].image`. */
export function formatPath(path: Path): string {
  return path.map(formatStep).join('');
}

export function formatStep(step: Step): string {
  if (typeof step === 'string') return `.${step}`;
  if (typeof step === 'number') return `[${step}]`;
  const parts = Object.keys(step)
    .sort()
    .map((key) => `${key === MEMBER ? '' : key}=${canonicalJson(step[key] as Json)}`);
  return `[${parts.join(',')}]`;
}

/** Whether a list item is the one that a step names. */
export function isItem(item: Json, step: JsonMap): boolean {
  if (Object.hasOwn(step, MEMBER)) return equal(item, step[MEMBER]);
  return isMap(item) && Object.keys(step).every((key) => equal(own(item, key), step[key]));
}

/** Up to this length, a search costs less than an index. */
const SHORT_LIST = 32;
/** For each long list and each choice of key fields, the index of each item. Lists are immutable, so it stays valid. */
const indexes = new WeakMap<JsonList, Map<string, ReadonlyMap<string, number>>>();

/** The index of the first item that a step names, or -1. Looking up every item of a list takes linear time in all. */
export function indexOfItem(list: JsonList, step: JsonMap): number {
  if (list.length <= SHORT_LIST) return list.findIndex((item) => isItem(item, step));
  const keys = Object.keys(step).sort();
  const nameOf = (item: Json): string =>
    isMap(item) ? canonicalJson(keys.map((key) => (Object.hasOwn(item, key) ? [item[key] as Json] : []))) : '';
  const isMember = Object.hasOwn(step, MEMBER);
  const byKeys = indexes.get(list) ?? new Map<string, ReadonlyMap<string, number>>();
  const choice = canonicalJson(keys);
  const index =
    byKeys.get(choice) ??
    new Map(list.map((item, at) => [isMember ? canonicalJson(item) : nameOf(item), at] as const).reverse());
  indexes.set(list, byKeys.set(choice, index));
  return index.get(isMember ? canonicalJson(step[MEMBER] as Json) : nameOf(step)) ?? -1;
}

/** The value at a path, or undefined. */
export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce<Json | undefined>((value, step) => {
    if (typeof step === 'string') return isMap(value) ? own(value, step) : undefined;
    if (!isList(value)) return undefined;
    return value[typeof step === 'number' ? step : indexOfItem(value, step)];
  }, root);
}

/** Whether a path is `prefix` itself or lies below it. */
export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((step, index) => equal(step, path[index]));
}
