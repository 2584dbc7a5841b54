import { spend } from '../budget.ts';
import {
  A,
  BOOL,
  BYTES,
  type CelType,
  DOUBLE,
  DURATION,
  DYN,
  INT,
  ORDERED,
  STRING,
  UINT,
  listType,
  paramOf,
} from '../types.ts';
import {
  CelError,
  CelList,
  CelMap,
  Duration,
  NO_OVERLOAD,
  Uint,
  type Value,
  compare,
  equals,
  sizeOf,
  typeNameOf,
} from '../values.ts';
import { checkedInt, checkedUint } from './operators.ts';
import {
  type Operand,
  type Overload,
  type Price,
  type Size,
  UNBOUNDED,
  exactly,
  func,
  method,
  reading,
} from './overload.ts';
import { checkedDuration } from './time.ts';

const LIST = listType(A);
const isText = (type: CelType): boolean => type === STRING || type === BYTES;

function traversalCost(value: Value | undefined): number {
  spend(1);
  if (typeof value === 'string') return Math.floor(new TextEncoder().encode(value).length * 0.1);
  if (value instanceof Uint8Array) return Math.floor(value.length * 0.1);
  if (value instanceof CelList) return value.items.reduce<number>((sum, item) => sum + traversalCost(item), 0);
  if (!(value instanceof CelMap)) return 1;
  return value.keys().reduce<number>((sum, key) => sum + traversalCost(key) + traversalCost(value.get(key)), 0);
}

/** The price of going once through a list or a string. */
export const TRAVERSING: Price = {
  pricedByName: true,
  cost: ([receiver]) => traversalCost(receiver),
  estimate: ({ type, size, itemSize }) => ({
    cost: type.params.length
      ? size.max * (1 + (isText(paramOf(type)) ? reading(itemSize().max) : 0))
      : reading(size.max),
  }),
};

const isOrdered = (value: Value): boolean => ORDERED.some(({ name }) => name === typeNameOf(value));

function isSorted({ items }: CelList): Value {
  for (const [index, item] of items.entries()) {
    if (!isOrdered(item)) return NO_OVERLOAD;
    if (index && compare(items[index - 1] as Value, item) === 1) return false;
  }
  return true;
}

function extreme(name: string, replacedWhen: number): Overload[] {
  const run = ({ items }: CelList): Value => {
    if (!items.length) return new CelError(`${name} called on empty list`);
    if (!items.every(isOrdered)) return NO_OVERLOAD;
    return items.reduce((best, item) => (compare(best, item) === replacedWhen ? item : best));
  };
  return ORDERED.map((type) => method(name, [listType(type)], type, run, TRAVERSING));
}

function sum<T extends Value>(type: CelType, zero: T, add: (left: T, right: T) => Value): Overload {
  const step = (total: Value, item: Value): Value => {
    if (total instanceof CelError) return total;
    return typeNameOf(item) === type.name ? add(total as T, item as T) : NO_OVERLOAD;
  };
  return method('sum', [listType(type)], type, ({ items }: CelList) => items.reduce(step, zero), TRAVERSING);
}

function search(name: string, find: 'findIndex' | 'findLastIndex'): Overload {
  const run = ({ items }: CelList, wanted: Value): Value =>
    BigInt(items[find]((item) => equals(item, wanted) === true));
  return method(name, [LIST, A], INT, run, TRAVERSING);
}

export const KUBERNETES_LIST_FUNCTIONS: readonly Overload[] = [
  ...ORDERED.map((type) => method('isSorted', [listType(type)], BOOL, isSorted, TRAVERSING)),
  ...extreme('min', 1),
  ...extreme('max', -1),
  sum<bigint>(INT, 0n, (left, right) => checkedInt(left + right)),
  sum(UINT, new Uint(0n), (left, right) => checkedUint(left.value + right.value)),
  sum<number>(DOUBLE, 0, (left, right) => left + right),
  sum(DURATION, new Duration(0n), (left, right) => checkedDuration(left.nanos + right.nanos)),
  search('indexOf', 'findIndex'),
  search('lastIndexOf', 'findLastIndex'),
];

/** Whether a list has an item, or whether any other value equals it. */
export const INCLUDES_FUNCTIONS: readonly Overload[] = [
  method(
    'includes',
    [DYN, DYN],
    BOOL,
    (target: Value, wanted: Value) =>
      (target instanceof CelList ? target.items : [target]).some((item) => equals(item, wanted) === true),
    TRAVERSING,
  ),
];

function containsAll(list: CelList, { items }: CelList): Value {
  for (const item of items) {
    const found = list.contains(item);
    if (found !== true) return found;
  }
  return true;
}

function setFunction(name: string, passes: number, run: (left: CelList, right: CelList) => Value): Overload {
  return func(`sets.${name}`, [LIST, LIST], BOOL, run, {
    cost: ([left, right]) => 1 + sizeOf(left) * sizeOf(right) * passes,
    estimate: (left, right) => ({ cost: 1 + left.size.max * right.size.max * passes }),
  });
}

export const SET_FUNCTIONS: readonly Overload[] = [
  setFunction('contains', 1, containsAll),
  setFunction('intersects', 1, (left, right) => left.items.some((item) => right.contains(item) === true)),
  setFunction('equivalent', 2, (left, right) => {
    const contained = containsAll(left, right);
    return contained === true ? containsAll(right, left) : contained;
  }),
];

/** The cost of a call and of the list that it makes. */
const NEW_LIST = 11;
const making = (size: Size, perItem = 1): { cost: number; size: Size } => ({
  cost: NEW_LIST + Math.ceil(size.max * perItem),
  size,
});
const resultCost = (result: Value): number => NEW_LIST + sizeOf(result);
const literalOr = ({ literal }: Operand, otherwise: number): number =>
  typeof literal === 'bigint' ? Math.max(0, Number(literal)) : otherwise;

/** The price of comparing each item of one argument with each other. */
function pairwise(argument: number, type?: CelType): Price {
  return {
    cost: (args) => {
      const list = args[argument];
      const first = list instanceof CelList ? list.items[0] : undefined;
      return (
        NEW_LIST + Math.floor(sizeOf(list) ** 2 * (typeof first === 'string' || first instanceof Uint8Array ? 2.1 : 2))
      );
    },
    estimate: (...args) => {
      const { min, max } = args[argument]?.size ?? UNBOUNDED;
      return making({ min: min * min, max: max * max }, type && isText(type) ? 2.1 : 2);
    },
  };
}

function slice({ items }: CelList, start: bigint, end: bigint): Value {
  const refusal = (reason: string): CelError => new CelError(`cannot slice(${start}, ${end}), ${reason}`);
  if (start < 0n || end < 0n) return refusal('negative indexes not supported');
  if (start > end) return refusal('start index must be less than or equal to end index');
  return end > items.length
    ? refusal(`list is length ${items.length}`)
    : new CelList(items.slice(Number(start), Number(end)));
}

function flatten(list: CelList, depth = 1n): Value {
  const flat = ({ items }: CelList, left: bigint): Value[] => {
    spend(items.length);
    return items.flatMap((item) => (left && item instanceof CelList ? flat(item, left - 1n) : [item]));
  };
  return depth < 0n ? new CelError('level must be non-negative') : new CelList(flat(list, depth));
}

const FLATTENING: Price = {
  cost: ([list, depth]) => NEW_LIST + sizeOf(list) * (typeof depth === 'bigint' ? Math.max(0, Number(depth)) : 1),
  estimate: (list, depth?: Operand) => making(list.size, depth ? literalOr(depth, UNBOUNDED.max) : 1),
};

function sortBy({ items }: CelList, { items: keys }: CelList): Value {
  const [first = 0n] = keys;
  if (!isOrdered(first)) return new CelError('list elements must be comparable');
  if (keys.some((key) => typeNameOf(key) !== typeNameOf(first)))
    return new CelError('list elements must have the same type');
  spend(keys.length * 20);
  const order = [...keys.keys()].sort((left, right) => Number(compare(keys[left] as Value, keys[right] as Value)) || 0);
  return new CelList(order.map((index) => items[index] as Value));
}

function distinct({ items }: CelList): Value {
  const kept: Value[] = [];
  for (const item of items) if (!kept.some((other) => equals(item, other) === true)) kept.push(item);
  return new CelList(kept);
}

const range = (count: bigint): Value => new CelList(Array.from({ length: Number(count) }, (_, index) => BigInt(index)));

export const LIST_FUNCTIONS: readonly Overload[] = [
  method('slice', [LIST, INT, INT], LIST, slice, {
    resultCost,
    estimate: (list, start, end) => {
      const length = literalOr(end, list.size.max) - literalOr(start, 0);
      return making(exactly(length < 0 ? UNBOUNDED.max : length));
    },
  }),
  method('flatten', [listType(LIST)], LIST, flatten, FLATTENING),
  method('flatten', [listType(DYN), INT], listType(DYN), flatten, FLATTENING),
  method('reverse', [LIST], LIST, ({ items }: CelList) => new CelList(items.toReversed()), {
    resultCost,
    estimate: ({ size }) => making(size),
  }),
  method('distinct', [LIST], LIST, distinct, pairwise(0)),
  func('lists.range', [INT], listType(INT), range, {
    cost: ([count]) => NEW_LIST + (typeof count === 'bigint' ? Math.max(0, Number(count)) : 1),
    estimate: (count) => making(exactly(literalOr(count, UNBOUNDED.max))),
  }),
  ...ORDERED.flatMap((type) => [
    method('sort', [listType(type)], listType(type), (list: CelList) => sortBy(list, list), pairwise(0, type)),
    method('@sortByAssociatedKeys', [LIST, listType(type)], LIST, sortBy, pairwise(1, type)),
  ]),
];
