// The JSON patch that gives drifted fields their wanted values.
import { type Path, type Step, MEMBER, formatStep, indexOfItem, valueAt } from '../../model/fields/path.ts';
import { pointerOf } from '../../model/fields/pointer.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { formatJson } from '../../model/object/json-text.ts';
import {
  type Draft,
  type Json,
  type JsonList,
  type JsonMap,
  at,
  isEmpty,
  isList,
  isMap,
  put,
} from '../../model/object/value.ts';
import type { Difference } from './differences.ts';
import { type NewItem, inserted, reordered } from './list-edits.ts';

type Location = readonly (string | number)[];

/** A longer value makes a command hard to read, and the test of the object's version covers it. */
const MAX_TESTED = 200;
/** These have no generation, and their status changes every few seconds. */
const BUSY_KINDS: readonly unknown[] = ['HorizontalPodAutoscaler', 'ResourceQuota', 'Node'];

function test(location: Location, value: Json): JsonMap {
  return { op: 'test', path: pointerOf(location), value };
}

/** Tests that fail once the object has been replaced or changed. Where they can, they let its status move on. */
export function versionTests(live: JsonMap, coversMetadata: boolean): JsonMap[] {
  const tested = (...keys: string[]): JsonMap[] => {
    const value = at(live, ...keys);
    return value === undefined ? [] : [test(keys, value)];
  };
  const isBusy = BUSY_KINDS.includes(live['kind']);
  const generation = coversMetadata ? [] : tested('metadata', 'generation');
  const version = isBusy ? tested('spec') : generation;
  return [...tested('metadata', 'uid'), ...(version.length ? version : tested('metadata', 'resourceVersion'))];
}

/** A value's place in the object. `location` names each list item by its index at that point of the patch. */
interface Place {
  readonly path: Path;
  readonly location: Location;
}

interface Patcher {
  readonly send: (operation: JsonMap) => void;
  /** Tests a value, if it may be shown. */
  readonly guard: (place: Place, value: Json | undefined) => void;
}

const SILENT: Patcher = { send: () => {}, guard: () => {} };

/**
 * The patch, and the object that it leaves. Each operation follows tests of the list items that it names by index, and
 * of the value that it overwrites, unless `mayShow` forbids that value.
 */
export function patchFor(
  differences: readonly Difference[],
  live: JsonMap,
  wanted: JsonMap,
  mayShow: (value: Json, path: Path) => boolean,
): { readonly patch: JsonMap[]; readonly patched: JsonMap } {
  const patch = versionTests(
    live,
    differences.some(({ path }) => path[0] === 'metadata'),
  );
  const tested = new Set<string>();
  const patcher: Patcher = {
    send: (operation) => void patch.push(operation),
    guard({ path, location }, value) {
      if (value === undefined || formatJson(value).length > MAX_TESTED || !mayShow(value, path)) return;
      const operation = test(location, value);
      if (tested.size < tested.add(formatJson(operation)).size) patch.push(operation);
    },
  };
  return { patch, patched: patchMap(live, wanted, differences, { path: [], location: [] }, patcher) };
}

function below({ path, location }: Place, step: Step, position: string | number): Place {
  return { path: [...path, step], location: [...location, position] };
}

/** The differences below a place, by their next step. */
function byStep(differences: readonly Difference[], { path: { length } }: Place): [Step, Difference[]][] {
  const deeper = differences.filter(({ path }) => path.length > length);
  const groups = groupBy(deeper, ({ path }) => formatStep(path[length] as Step));
  return [...groups.values()].map((some) => [some[0]?.path[length] as Step, some]);
}

/** What a value becomes, or undefined if it goes. Adding and removing the value itself is left to its parent. */
function patchValue(
  live: Json | undefined,
  wanted: Json | undefined,
  differences: readonly Difference[],
  place: Place,
  patcher: Patcher,
): Json | undefined {
  const depth = place.path.length;
  const whole = differences.find((one) => one.path.length === depth && !one.reordered);
  if (!whole && (isMap(live) || isList(live))) {
    const value = isList(live)
      ? patchList(live, wanted, differences, place, patcher)
      : patchMap(live, wanted, differences, place, patcher);
    // An empty `securityContext` differs from none.
    return isEmpty(value) && wanted === undefined ? undefined : value;
  }
  const value = whole
    ? whole.wanted
    : patchValue(typeof differences[0]?.path[depth] === 'string' ? {} : [], wanted, differences, place, SILENT);
  patcher.guard(place, live);
  if (live !== undefined && value !== undefined)
    patcher.send({ op: 'replace', path: pointerOf(place.location), value });
  return value;
}

function patchMap(
  live: JsonMap,
  wanted: Json | undefined,
  differences: readonly Difference[],
  place: Place,
  patcher: Patcher,
): JsonMap {
  const patched: Draft = { ...live };
  for (const [step, some] of byStep(differences, place)) {
    if (typeof step !== 'string') continue;
    const [found, inner] = [at(live, step), below(place, step, step)];
    const value = patchValue(found, at(wanted, step), some, inner, patcher);
    const path = pointerOf(inner.location);
    if (value === undefined) {
      if (found !== undefined) patcher.send({ op: 'remove', path });
      delete patched[step];
    } else {
      if (found === undefined) patcher.send({ op: 'add', path, value });
      put(patched, step, value);
    }
  }
  return patched;
}

/** Items are put in order, then changed, then removed from the end, so that no index moves before it is used. */
function patchList(
  live: JsonList,
  wanted: Json | undefined,
  differences: readonly Difference[],
  place: Place,
  patcher: Patcher,
): JsonList {
  const pointer = (index: number): string => pointerOf([...place.location, index]);
  const order = differences.find(({ path }) => path.length === place.path.length)?.wanted;
  const steps = ((order ?? []) as JsonMap[]).filter((step) => indexOfItem(live, step) >= 0);
  for (const step of steps) guardItem(live, step, place, patcher);
  const { list, moves } = reordered(
    live,
    steps.map((step) => indexOfItem(live, step)),
  );
  for (const { from, to } of moves) patcher.send({ op: 'move', from: pointer(from), path: pointer(to) });

  const items: (Json | undefined)[] = [...list];
  const missing: NewItem[] = [];
  for (const [step, some] of byStep(differences, place)) {
    if (!isMap(step)) continue;
    const index = indexOfItem(list, step);
    if (index >= 0) guardItem(list, step, place, patcher);
    const value = patchValue(list[index], valueAt(wanted, [step]), some, below(place, step, index), patcher);
    if (index >= 0) items[index] = value;
    else if (value !== undefined) missing.push({ step, value });
  }
  for (let index = items.length - 1; index >= 0; index--)
    if (items[index] === undefined) patcher.send({ op: 'remove', path: pointer(index) });
  const kept = items.filter((item) => item !== undefined);
  const result = inserted(kept, missing, isList(wanted) ? wanted : []);
  for (const { index, value } of result.additions) patcher.send({ op: 'add', path: pointer(index), value });
  return result.list;
}

/** Tests that the item which a step names is still at its index. */
function guardItem(list: JsonList, step: JsonMap, place: Place, { guard }: Patcher): void {
  const index = indexOfItem(list, step);
  const item = below(place, step, index);
  for (const key of Object.keys(step)) {
    if (key === MEMBER) guard(item, list[index]);
    else guard(below(item, key, key), at(list[index], key));
  }
}
