import { type Json, type JsonList, isList, isMap } from '../../../model/object/value.ts';

/** An index in the old list and one in the new list. An item without a counterpart has only its own. */
type IndexPair = readonly [old: number | undefined, now: number | undefined];

/** Every old item is compared with every new one. Past this many comparisons, items pair up by position. */
const MAX_COMPARISONS = 40_000;
/** Unrelated items still pair up where nothing better is to be had. */
const LEAST_SCORE = 1e-6;

/** The pairs that are most alike in sum, among those that keep the order of both lists. */
export function likeliestPairs(old: JsonList, now: JsonList): IndexPair[] {
  const comparisons = old.length * now.length;
  if (comparisons < 2 || comparisons > MAX_COMPARISONS) {
    const within = (list: JsonList, index: number): number | undefined => (index < list.length ? index : undefined);
    return Array.from({ length: Math.max(old.length, now.length) }, (_, at) => [within(old, at), within(now, at)]);
  }
  const [oldTraits, nowTraits] = [old.map(traitsOf), now.map(traitsOf)];
  // Squared, so that two poor pairs do not outweigh a good one.
  const scores = oldTraits.map((left) => nowTraits.map((right) => likeness(left, right) ** 2 + LEAST_SCORE));
  const width = now.length + 1;
  const sums = new Float64Array((old.length + 1) * width);
  /** The best sum for the old items from `left` on and the new ones from `right` on. */
  const best = (left: number, right: number): number => sums[left * width + right] ?? 0;
  const ifPaired = (left: number, right: number): number =>
    (scores[left]?.[right] ?? -Infinity) + best(left + 1, right + 1);
  for (let left = old.length - 1; left >= 0; left--)
    for (let right = now.length - 1; right >= 0; right--)
      sums[left * width + right] = Math.max(ifPaired(left, right), best(left + 1, right), best(left, right + 1));

  const pairs: IndexPair[] = [];
  for (let [left, right] = [0, 0]; left < old.length || right < now.length;) {
    if (ifPaired(left, right) === best(left, right)) pairs.push([left++, right++]);
    else if (left < old.length && best(left + 1, right) === best(left, right)) pairs.push([left++, undefined]);
    else pairs.push([undefined, right++]);
  }
  return pairs;
}

/** The scalars of an item, each with the keys that lead to it, and its own keys. For a string, its words. */
function traitsOf(item: Json): ReadonlySet<string> {
  const traits = new Set(typeof item === 'string' ? item.split(/\W+/) : isMap(item) ? Object.keys(item) : []);
  const visit = (value: Json, keys: string): void => {
    if (isList(value)) for (const child of value) visit(child, keys);
    else if (isMap(value)) for (const [key, child] of Object.entries(value)) visit(child, `${keys}.${key}`);
    else traits.add(`${keys}=${String(value)}`);
  };
  visit(item, '');
  return traits;
}

/** From 0 for nothing in common, to 1. */
function likeness(left: ReadonlySet<string>, right: ReadonlySet<string>): number {
  let common = 0;
  for (const trait of left) if (right.has(trait)) common++;
  return common && (2 * common) / (left.size + right.size);
}
