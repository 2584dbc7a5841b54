import {
  A,
  B,
  BOOL,
  BYTES,
  type CelType,
  DOUBLE,
  INT,
  ORDERED,
  STRING,
  UINT,
  listType,
  mapType,
  sameType,
} from '../types.ts';
import {
  CelError,
  type CelList,
  type CelMap,
  Failure,
  Opaque,
  Optional,
  Uint,
  type Value,
  compare,
  equals,
  sizeOf,
} from '../values.ts';
import { spend } from '../budget.ts';
import type { Changes } from '../changes.ts';
import { type Operand, type Overload, type Price, type Size, NUMBERS, func, method, reading } from './overload.ts';

export const OVERFLOW = new CelError('integer overflow');
const UNSIGNED_OVERFLOW = new CelError('unsigned integer overflow');

export const checkedInt = (value: bigint): bigint | CelError => (BigInt.asIntN(64, value) === value ? value : OVERFLOW);
export const checkedUint = (value: bigint): Uint | CelError =>
  BigInt.asUintN(64, value) === value ? new Uint(value) : UNSIGNED_OVERFLOW;

/** An operator on ints and on uints. `byZero` is its error where the right side may not be zero. */
function whole(name: string, operate: (left: bigint, right: bigint) => bigint, byZero?: string): Overload[] {
  const refusal = byZero === undefined ? undefined : new CelError(byZero);
  return [
    func(name, [INT, INT], INT, (left: bigint, right: bigint) => {
      if (refusal && right === 0n) return refusal;
      return refusal && right === -1n && left === -(2n ** 63n) ? OVERFLOW : checkedInt(operate(left, right));
    }),
    func(name, [UINT, UINT], UINT, (left: Uint, right: Uint) =>
      refusal && right.value === 0n ? refusal : checkedUint(operate(left.value, right.value)),
    ),
  ];
}

const fractional = (name: string, operate: (left: number, right: number) => number): Overload =>
  func(name, [DOUBLE, DOUBLE], DOUBLE, operate);

const together = (left: Operand, right: Operand): Size => ({
  min: left.size.min + right.size.min,
  max: left.size.max + right.size.max,
});

const JOINING: Price = {
  cost: ([left, right]) => reading(sizeOf(left) + sizeOf(right)),
  estimate: (left, right) => ({ cost: reading(together(left, right).max), size: together(left, right) }),
};

const comparingCost = ([left, right]: readonly Value[]): number => reading(Math.min(sizeOf(left), sizeOf(right)));
const comparingEstimate = (left: Operand, right: Operand): number => reading(Math.min(left.size.max, right.size.max));
const COMPARING: Price = { cost: comparingCost, estimate: (left, right) => ({ cost: comparingEstimate(left, right) }) };

/** Kubernetes prices `==` on its own types, but not `!=`. */
function equalityEstimate(left: Operand, right: Operand): number {
  const { name } = left.type;
  if (!sameType(left.type, right.type) || !/^(?:net|kubernetes)\./.test(name)) return comparingEstimate(left, right);
  if (name === 'kubernetes.NamedFormat') return reading(64);
  return name === 'kubernetes.URL' && right.isSized ? reading(right.size.max) : 1;
}

const ORDERED_PAIRS: readonly (readonly [CelType, CelType])[] = ORDERED.flatMap((left) =>
  (NUMBERS.includes(left) ? NUMBERS : [left]).map((right) => [left, right] as const),
);

function ordering(name: string, holds: (order: number) => boolean): Overload[] {
  const run = (left: Value, right: Value): Value => {
    const order = compare(left, right);
    return typeof order === 'number' ? holds(order) : order;
  };
  return ORDERED_PAIRS.map((pair) =>
    func(name, pair, BOOL, run, pair[0] === STRING || pair[0] === BYTES ? COMPARING : {}),
  );
}

function differs(left: Value, right: Value): Value {
  const same = equals(left, right);
  // The server takes values that it cannot compare to differ.
  return same instanceof Failure && same.isUnknown ? same : same !== true;
}

export function equalityOperators({ pricesEquality, followsSizes }: Changes): Overload[] {
  const cost = (args: readonly Value[]): number =>
    comparingCost(followsSizes ? args : args.map((arg) => (arg instanceof Optional ? null : arg)));
  const plain: Price = { ...COMPARING, cost };
  const own: Price = {
    cost: (args) => (args[0] instanceof Opaque ? 1 : cost(args)),
    estimate: (left, right) => ({ cost: equalityEstimate(left, right) }),
  };
  return [func('_==_', [A, A], BOOL, equals, pricesEquality ? own : plain), func('_!=_', [A, A], BOOL, differs, plain)];
}

function hasKey(key: Value, map: CelMap): Value {
  const found = map.get(key);
  return found instanceof Failure ? found : found !== undefined;
}

function joinText(left: string, right: string): string {
  spend((left.length + right.length) / 10);
  return left + right;
}

function joinBytes(left: Uint8Array, right: Uint8Array): Uint8Array {
  spend((left.length + right.length) / 10);
  const joined = new Uint8Array(left.length + right.length);
  joined.set(left);
  joined.set(right, left.length);
  return joined;
}

export const OPERATORS: readonly Overload[] = [
  func('_?_:_', [BOOL, A, A], A, (condition: boolean, then: Value, otherwise: Value) => (condition ? then : otherwise)),
  func('!_', [BOOL], BOOL, (value: boolean) => !value),
  func('-_', [DOUBLE], DOUBLE, (value: number) => -value),
  func('-_', [INT], INT, (value: bigint) => checkedInt(-value)),
  ...ordering('_<_', (order) => order < 0),
  ...ordering('_<=_', (order) => order <= 0),
  ...ordering('_>_', (order) => order > 0),
  ...ordering('_>=_', (order) => order >= 0),

  func('_+_', [BYTES, BYTES], BYTES, joinBytes, JOINING),
  fractional('_+_', (left, right) => left + right),
  ...whole('_+_', (left, right) => left + right),
  func('_+_', [listType(A), listType(A)], listType(A), (left: CelList, right: CelList) => left.concat(right), {
    estimate: (left, right) => ({ cost: 1, size: together(left, right) }),
  }),
  func('_+_', [STRING, STRING], STRING, joinText, JOINING),
  fractional('_-_', (left, right) => left - right),
  ...whole('_-_', (left, right) => left - right),
  fractional('_*_', (left, right) => left * right),
  ...whole('_*_', (left, right) => left * right),
  fractional('_/_', (left, right) => left / right),
  ...whole('_/_', (left, right) => left / right, 'division by zero'),
  ...whole('_%_', (left, right) => left % right, 'modulus by zero'),

  func('@in', [A, listType(A)], BOOL, (item: Value, list: CelList) => list.contains(item), {
    cost: ([, list]) => sizeOf(list),
    estimate: (_item, list) => ({ cost: list.size.max }),
  }),
  func('@in', [A, mapType(A, B)], BOOL, hasKey),
  ...[BYTES, listType(A), mapType(A, B), STRING].flatMap((type) =>
    [func, method].map((declare) => declare('size', [type], INT, (value: Value) => BigInt(sizeOf(value)))),
  ),
];
