import { identityOf } from './identity.ts';
import type { Json, JsonMap } from './value.ts';

/** The objects for which `valuesOf` gives `value`. */
export interface Holding<T = JsonMap> {
  /** Names `valuesOf`. An index is kept under this name. */
  readonly by: string;
  readonly valuesOf: (object: T) => readonly Json[];
  readonly value: Json;
}

interface Index {
  readonly byValue: Map<Json, object[]>;
  /** How many of the list's objects it has. */
  length: number;
}

const indexes = new WeakMap<readonly object[], Map<string, Index>>();

/** The objects of a list that hold a value. Each is read once, so the list may change only by growing. */
export function holdersIn<T extends object>(objects: readonly T[], { by, valuesOf, value }: Holding<T>): readonly T[] {
  if (!objects.length) return objects;
  const ofList = indexes.get(objects) ?? new Map<string, Index>();
  const index = ofList.get(by) ?? { byValue: new Map<Json, object[]>(), length: 0 };
  indexes.set(objects, ofList.set(by, index));
  for (const object of objects.slice(index.length))
    for (const one of new Set(valuesOf(object)))
      if (!index.byValue.get(one)?.push(object)) index.byValue.set(one, [object]);
  index.length = objects.length;
  return (index.byValue.get(value) ?? []) as T[];
}

export function withName(name: string): Holding {
  return { by: 'name', valuesOf: (object) => [identityOf(object).name], value: name };
}
