import { A, B, type CelType, INT, listType, mapType, optionalType } from '../types.ts';
import { CelError, CelList, CelMap, Uint, type Value, typeNameOf } from '../values.ts';
import { type Overload, func } from './overload.ts';

/** What a map or a list has under a key or an index; undefined if nothing, as for any other value. */
export function lookUp(container: Value, key: Value): Value | undefined {
  if (container instanceof CelMap) return container.get(key);
  if (!(container instanceof CelList)) return undefined;
  const index = key instanceof Uint ? key.value : key;
  if (typeof index === 'bigint' || Number.isInteger(index)) return container.items[Number(index)];
  return new CelError(`unsupported index type '${typeNameOf(key)}' in list`);
}

/** The error for a key or an index under which there is nothing. */
export function missing(container: Value, key: Value): CelError {
  const shown = key instanceof Uint ? key.value : typeof key === 'object' ? typeNameOf(key) : key;
  return new CelError(`${container instanceof CelList ? 'index out of bounds' : 'no such key'}: ${shown}`);
}

// Only the checker reads these: an index is evaluated as one step of a chain of selections.
const index = (name: string, container: CelType, key: CelType, result: CelType): Overload =>
  func(name, [container, key], result, missing);

const [LIST, MAP] = [listType(A), mapType(B, A)];

export const INDEXING: readonly Overload[] = [
  index('_[_]', LIST, INT, A),
  index('_[_]', MAP, B, A),
  index('_[?_]', LIST, INT, optionalType(A)),
  index('_[?_]', MAP, B, optionalType(A)),
  ...['_[_]', '_[?_]'].flatMap((name) => [
    index(name, optionalType(LIST), INT, optionalType(A)),
    index(name, optionalType(MAP), B, optionalType(A)),
  ]),
];
