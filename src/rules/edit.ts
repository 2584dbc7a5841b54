import { groupBy } from '../manifest/group-by.ts';
import { type Draft, type Json, isList, isMap, mapValues, own, put } from '../manifest/value.ts';
import type { Location } from '../manifest/yaml/read.ts';

/** The new value for a place whose parent exists. Undefined removes it. */
export interface Edit {
  readonly location: Location;
  readonly value: Json | undefined;
}

/** A copy with all the edits made at once. Unlike `withValuesAt` it can remove the root, and is tuned for one place. */
export function applyEdits(root: Json, edits: readonly Edit[], depth = 0): Json | undefined {
  const [first] = edits;
  if (!first) return root;
  const step = first.location[depth];
  if (step === undefined) return first.value;
  if (edits.every(({ location }) => location[depth] === step))
    return withChild(root, step, (child) => applyEdits(child, edits, depth + 1));
  // One pass, however many children change. They all exist, since only a wildcard names several.
  const byStep = groupBy(edits, ({ location }) => location[depth]);
  const change = (child: Json, key: string | number): Json | undefined =>
    applyEdits(child, byStep.get(key) ?? [], depth + 1);
  if (isList(root)) return root.map(change).filter((item) => item !== undefined);
  return isMap(root) ? mapValues(root, change) : root;
}

function withChild(parent: Json, step: string | number, change: (child: Json) => Json | undefined): Json {
  if (isList(parent) && typeof step === 'number') {
    const item = change(parent[step] ?? null);
    return item === undefined ? parent.toSpliced(step, 1) : parent.with(step, item);
  }
  if (!isMap(parent) || typeof step !== 'string') return parent;
  const child = change(own(parent, step) ?? null);
  // A spread followed by a `delete` takes several times as long, here and for each later rule.
  const copy: Draft = {};
  for (const key of Object.keys(parent)) if (key !== step) put(copy, key, parent[key] as Json);
  if (child !== undefined) put(copy, step, child);
  return copy;
}
