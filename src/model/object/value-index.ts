import type { Json, JsonMap } from './value.ts';

/** An index is kept for each `valuesOf`, so it must be the same function every time. */
export interface Holding {
  readonly valuesOf: (object: JsonMap) => readonly Json[];
  readonly value: Json;
}

interface Index {
  readonly byValue: Map<Json, JsonMap[]>;
  /** How many of the list's objects it has. */
  length: number;
}

const indexes = new WeakMap<readonly JsonMap[], Map<Holding['valuesOf'], Index>>();

/** The objects of a list that hold a value. Each is read once, so the list may change only by growing. */
export function holdersIn(objects: readonly JsonMap[], { valuesOf, value }: Holding): readonly JsonMap[] {
  const ofList = indexes.get(objects) ?? new Map<Holding['valuesOf'], Index>();
  const index = ofList.get(valuesOf) ?? { byValue: new Map<Json, JsonMap[]>(), length: 0 };
  indexes.set(objects, ofList.set(valuesOf, index));
  for (const object of objects.slice(index.length))
    for (const one of new Set(valuesOf(object)))
      if (!index.byValue.get(one)?.push(object)) index.byValue.set(one, [object]);
  index.length = objects.length;
  return index.byValue.get(value) ?? [];
}
