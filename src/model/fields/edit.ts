import { groupBy } from '../object/group-by.ts';
import { type Draft, type Json, type JsonList, isList, isMap, mapValues, own, put, withAt } from '../object/value.ts';
import { type Path, type Step, indexOfItem } from './path.ts';

/** A value to set at a path. Undefined removes the value that is there, unless that is the root. */
export interface Placed {
  readonly path: Path;
  readonly value: Json | undefined;
}

/** A copy with a value set at a path, or removed if it is undefined. Missing maps are created; list items are not. */
export function withValueAt(root: Json, path: Path, value: Json | undefined): Json {
  return withValuesAt(root, [{ path, value }]);
}

/** Sets many values in one pass. All indexes refer to `root`. A path that lies inside another has no effect. */
export function withValuesAt(root: Json, values: readonly Placed[]): Json {
  const result = edited(root, values, 0);
  return result === undefined ? root : result;
}

function edited(node: Json | undefined, values: readonly Placed[], depth: number): Json | undefined {
  const here = values.findLast(({ path }) => path.length === depth);
  if (here) return here.value;
  const [first] = values;
  // A rule file makes thousands of single edits, which need no grouping.
  if (first && values.length === 1) return withChild(node, placeIn(node, first.path[depth]), values, depth);
  const children = groupBy(values, ({ path }) => placeIn(node, path[depth]));
  children.delete(undefined);
  if (!children.size) return node;
  if (isList(node))
    return node
      .map((item, index) => (children.has(index) ? edited(item, children.get(index) ?? [], depth + 1) : item))
      .filter((item) => item !== undefined);
  const map = isMap(node) ? node : {};
  let copy: Draft | undefined;
  for (const [place, below] of children) {
    const key = String(place);
    const child = edited(own(map, key), below, depth + 1);
    if (child === own(map, key)) continue;
    copy ??= { ...map };
    if (child === undefined) delete copy[key];
    else put(copy, key, child);
  }
  return copy ?? node;
}

function withChild(
  node: Json | undefined,
  place: string | number | undefined,
  values: readonly Placed[],
  depth: number,
): Json | undefined {
  if (place === undefined) return node;
  if (typeof place === 'number') {
    const list = node as JsonList;
    const item = edited(list[place], values, depth + 1);
    return item === undefined ? list.toSpliced(place, 1) : list.with(place, item);
  }
  const map = isMap(node) ? node : {};
  const child = edited(own(map, place), values, depth + 1);
  return child === own(map, place) ? node : withAt(map, [place], child);
}

/** The key or index that a step names, if a value can be put there. */
function placeIn(node: Json | undefined, step: Step | undefined): string | number | undefined {
  if (typeof step === 'string') return node === undefined || isMap(node) ? step : undefined;
  if (step === undefined || !isList(node)) return undefined;
  const index = typeof step === 'number' ? step : indexOfItem(node, step);
  return index >= 0 && index < node.length ? index : undefined;
}

/** A copy with each scalar changed. `path` is the path of `value` itself. */
export function mapScalars(value: Json, change: (scalar: Json, path: Path) => Json, path: Path = []): Json {
  if (isMap(value)) return mapValues(value, (child, key) => mapScalars(child, change, [...path, key]));
  if (isList(value)) return value.map((item, index) => mapScalars(item, change, [...path, index]));
  return change(value, path);
}
