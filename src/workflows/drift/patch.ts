// The JSON patch that gives drifted fields their wanted values.
import { type Placed, withValuesAt } from '../../model/fields/edit.ts';
import { type Path, type Step, MEMBER, indexOfItem, valueAt } from '../../model/fields/path.ts';
import { pointerOf } from '../../model/fields/pointer.ts';
import { applyJsonPatch } from '../../model/merge/json-patch.ts';
import { formatJson } from '../../model/object/json-text.ts';
import {
  type Json,
  type JsonList,
  type JsonMap,
  at,
  isEmpty,
  isList,
  isMap,
  mapValues,
} from '../../model/object/value.ts';
import type { Difference } from './differences.ts';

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

/**
 * The patch, and the object that it leaves. Each operation follows tests of the list items that it names by index, and
 * of the value that it overwrites, unless `mayShow` forbids that value.
 */
export function patchFor(
  differences: readonly Difference[],
  live: JsonMap,
  wantedObject: JsonMap,
  mayShow: (value: Json, path: Path) => boolean,
): { readonly patch: JsonMap[]; readonly patched: JsonMap } {
  const patch = versionTests(
    live,
    differences.some(({ path }) => path[0] === 'metadata'),
  );
  let object = live;
  const tested = new Set<string>();
  // New values of scalar fields move nothing, so they are set together. One by one, each would copy its whole map or list.
  const replaced: Placed[] = [];
  const catchUp = (): void => {
    if (replaced.length) object = withValuesAt(object, replaced.splice(0)) as JsonMap;
  };
  const send = (operation: JsonMap): void => {
    const result = applyJsonPatch(object, [operation]);
    if ('error' in result) throw new Error(`the revert patch ${result.error}`);
    patch.push(operation);
    object = result.value as JsonMap;
  };
  const guard = (path: Path, value: Json | undefined): void => {
    if (value === undefined || formatJson(value).length > MAX_TESTED || !mayShow(value, path)) return;
    const operation = test(locate(object, path), value);
    if (tested.size < tested.add(formatJson(operation)).size) patch.push(operation);
  };
  const guardItems = (path: Path): void =>
    path.forEach((step, depth) => {
      const item = path.slice(0, depth + 1);
      for (const key of isMap(step) ? Object.keys(step) : []) {
        const place = key === MEMBER ? item : [...item, key];
        guard(place, valueAt(object, place));
      }
    });
  const pointer = (path: Path): string => pointerOf(locate(object, path));

  function reorder({ path, wanted }: Difference): void {
    const list = (): JsonList => valueAt(object, path) as JsonList;
    const steps = (wanted as JsonMap[]).filter((step) => indexOfItem(list(), step) >= 0);
    for (const step of steps) guardItems([...path, step]);
    steps.forEach((step, done) => {
      const first = Math.min(...steps.slice(done).map((one) => indexOfItem(list(), one)));
      if (indexOfItem(list(), step) !== first)
        send({ op: 'move', from: pointer([...path, step]), path: pointer([...path, first]) });
    });
  }

  function remove(path: Path): void {
    send({ op: 'remove', path: pointer(path) });
    const parent = path.slice(0, -1);
    // An empty `securityContext` differs from none.
    if (isEmpty(valueAt(object, parent)) && valueAt(wantedObject, parent) === undefined) remove(parent);
  }

  function add(path: Path, value: Json): void {
    const [parent, step] = [path.slice(0, -1), path.at(-1) as Step];
    const around = valueAt(object, parent);
    if (!isMap(around) && !isList(around)) return add(parent, typeof step === 'string' ? { [step]: value } : [value]);
    const place = isMap(step) ? placeAmong(around as JsonList, valueAt(wantedObject, parent) as JsonList, step) : step;
    send({ op: 'add', path: pointer([...parent, place]), value });
  }

  // Items are put in order first, so that a missing one finds its place.
  for (const difference of differences) if (difference.reordered) reorder(difference);
  for (const { path, wanted, reordered } of differences) {
    if (reordered) continue;
    const isScalarField = typeof path.at(-1) === 'string' && isScalar(valueAt(object, path)) && isScalar(wanted);
    if (!isScalarField) catchUp();
    const found = valueAt(object, path);
    guardItems(path);
    guard(path, found);
    if (wanted === undefined) remove(path);
    else if (found === undefined) add(path, wanted);
    else if (isScalarField) {
      patch.push({ op: 'replace', path: pointer(path), value: wanted });
      replaced.push({ path: locate(object, path), value: wanted });
    } else send({ op: 'replace', path: pointer(path), value: wanted });
  }
  catchUp();
  return { patch, patched: object };
}

const isScalar = (value: Json | undefined): boolean => value !== undefined && typeof value !== 'object';

/** A path with each list item by its index. */
function locate(object: JsonMap, path: Path): Location {
  return path.reduce<Location>(
    (location, step) => [...location, isMap(step) ? indexOfItem(valueAt(object, location) as JsonList, step) : step],
    [],
  );
}

/** The index for a missing item: after the nearest item that comes before it in the wanted list. */
function placeAmong(live: JsonList, wanted: JsonList, step: JsonMap): number {
  const stepTo = (item: Json): JsonMap => mapValues(step, (_, key) => (key === MEMBER ? item : at(item, key)));
  const earlier = wanted.slice(0, indexOfItem(wanted, step)).map((item) => indexOfItem(live, stepTo(item)));
  return (earlier.findLast((index) => index >= 0) ?? -1) + 1;
}
