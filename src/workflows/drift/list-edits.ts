// Many moves or insertions in one list, with the indexes that a JSON patch needs for them. The list is copied once.
import { MEMBER, indexOfItem } from '../../model/fields/path.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { type Json, type JsonList, type JsonMap, at, mapValues } from '../../model/object/value.ts';

interface Move {
  readonly from: number;
  readonly to: number;
}

/** Puts the items at these indexes in this order. Each in turn moves in front of those that are still to come. */
export function reordered(live: JsonList, order: readonly number[]): { list: JsonList; moves: Move[] } {
  if (!order.length) return { list: live, moves: [] };
  const [chosen, waiting] = [new Set(order), new Set(order)];
  const [list, moves]: [Json[], Move[]] = [[], []];
  const done = indexCounter(live.length);
  let next = 0;
  const keepOthers = (): void => {
    for (; next < live.length && !waiting.has(next); next++) if (!chosen.has(next)) list.push(live[next] as Json);
  };
  for (const index of chosen) {
    keepOthers();
    // Each item that has come from behind this one has pushed it back.
    const from = index + done.above(index);
    if (from !== list.length) moves.push({ from, to: list.length });
    list.push(live[index] as Json);
    waiting.delete(index);
    done.add(index);
  }
  keepOthers();
  return { list, moves };
}

/** Counts the added indexes above a given one, in logarithmic time. It is a Fenwick tree. */
function indexCounter(size: number): { add: (index: number) => void; above: (index: number) => number } {
  const sums = new Uint32Array(size + 1);
  return {
    add(index) {
      for (let node = index; node > 0; node -= node & -node) sums[node] = (sums[node] ?? 0) + 1;
    },
    above(index) {
      let count = 0;
      for (let node = index + 1; node <= size; node += node & -node) count += sums[node] ?? 0;
      return count;
    },
  };
}

export interface NewItem {
  readonly step: JsonMap;
  readonly value: Json;
}

interface Addition {
  readonly index: number;
  readonly value: Json;
}

/** Puts each missing item after the nearest item that comes before it in the wanted list. */
export function inserted(
  live: JsonList,
  missing: readonly NewItem[],
  wanted: JsonList,
): { list: JsonList; additions: Addition[] } {
  const keys = missing[0]?.step;
  if (!keys) return { list: live, additions: [] };
  let nearest = -1;
  const anchors = wanted.map((item) => {
    const index = indexOfItem(
      live,
      mapValues(keys, (_, key) => (key === MEMBER ? item : at(item, key))),
    );
    return index < 0 ? nearest : (nearest = index);
  });
  const placed = missing
    .map(({ step, value }) => ({ value, position: indexOfItem(wanted, step) }))
    .sort((one, other) => one.position - other.position);
  const followers = groupBy(placed, ({ position }) => anchors[position] ?? live.length - 1);
  const [list, additions]: [Json[], Addition[]] = [[], []];
  for (let index = -1; index < live.length; index++) {
    if (index >= 0) list.push(live[index] as Json);
    for (const { value } of followers.get(index) ?? []) {
      additions.push({ index: list.length, value });
      list.push(value);
    }
  }
  return { list, additions };
}
