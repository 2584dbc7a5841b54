// How a function is declared: its signature, what it does, what a call costs, and the most that one can cost.
import { BOOL, BYTES, type CelType, DOUBLE, DURATION, INT, STRING, TIMESTAMP, UINT, paramOf } from '../types.ts';
import { CelError, CelList, NO_OVERLOAD, type Value, sizeOf, typeNameOf } from '../values.ts';

/** The bounds of a value's size. */
export interface Size {
  readonly min: number;
  readonly max: number;
}

export const UNBOUNDED: Size = { min: 0, max: 2 ** 64 };
export const exactly = (size: number): Size => ({ min: size, max: size });
export const upTo = (max: number): Size => ({ min: 0, max: Math.min(max, UNBOUNDED.max) });
export const union = (left: Size, right: Size): Size => ({
  min: Math.min(left.min, right.min),
  max: Math.max(left.max, right.max),
});

/** What the estimator knows about an argument. */
export interface Operand {
  readonly type: CelType;
  readonly size: Size;
  /** False where `size` is UNBOUNDED for want of knowledge. */
  readonly isSized: boolean;
  readonly literal: Value | undefined;
  readonly itemSize: () => Size;
}

/** A call costs 1 unless these say otherwise. */
export interface Price {
  /** The arguments may be failures. */
  readonly cost?: (args: readonly Value[]) => number;
  readonly resultCost?: (result: Value) => number;
  /** Set for a price of Kubernetes, which holds even where the checker could not tell which overload is meant. */
  readonly pricedByName?: boolean;
  readonly estimate?: (...args: Operand[]) => { readonly cost: number; readonly size?: Size };
}

export interface Overload extends Price {
  readonly name: string;
  /** A method's receiver is its first parameter. */
  readonly isMethod: boolean;
  readonly params: readonly CelType[];
  readonly result: CelType;
  /** The arguments fit the parameters, and none is a failure. */
  readonly run: (args: readonly Value[]) => Value;
}

type Declare = (
  name: string,
  params: readonly CelType[],
  result: CelType,
  implementation: (...args: never[]) => Value,
  price?: Price,
) => Overload;

function declaring(isMethod: boolean): Declare {
  return (name, params, result, implementation, price) => ({
    ...price,
    name,
    isMethod,
    params,
    result,
    run: (args) => implementation(...(args as never[])),
  });
}

export const func = declaring(false);
export const method = declaring(true);

export const withoutKubernetesPrice = (overload: Overload): Overload =>
  overload.pricedByName ? { ...overload, cost: () => 1, resultCost: () => 0 } : overload;

/** The cost of reading text of this length. */
export const reading = (size: number, times = 1): number => Math.ceil(size * times * 0.1);

/** The price of one of Kubernetes' functions that reads its first argument. */
export function readsText(times = 1, keepsSize = false): Price {
  return {
    pricedByName: true,
    cost: ([text]) => reading(sizeOf(text), times),
    estimate: ({ size }) => ({ cost: reading(size.max, times), size: keepsSize ? size : undefined }),
  };
}

/** The cost of matching text against a pattern. */
export const matching = (text: number, pattern: number): number => reading(text + 1) * Math.ceil(pattern * 0.25);

function fits(value: Value, type: CelType): boolean {
  if (type.kind === 'dyn' || type.kind === 'variable') return true;
  if (typeNameOf(value) !== type.name) return false;
  // As on the server, a list is judged by its first item.
  return !(value instanceof CelList) || !value.items.length || fits(value.items[0] as Value, paramOf(type));
}

export const NUMBERS = [INT, UINT, DOUBLE];
const COMPARABLE = [...NUMBERS, BOOL, STRING, BYTES, DURATION, TIMESTAMP].map(({ name }) => name);
const isOperator = (name: string): boolean => /^[_!@-]/.test(name);

/** Calls the overload that the arguments fit: one that the checker chose, or else another of the same function. */
export function dispatch(chosen: readonly Overload[], all: readonly Overload[]): (args: readonly Value[]) => Value {
  const [{ name, isMethod, params }] = chosen as [Overload];
  const others = (): Overload[] =>
    all.filter((one) => one.isMethod === isMethod && one.params.length === params.length);
  return (args) => {
    const takes = (one: Overload): boolean => one.params.every((type, index) => fits(args[index] as Value, type));
    const overload = chosen.find(takes) ?? (chosen.length > 1 || isOperator(name) ? others().find(takes) : undefined);
    if (overload) return overload.run(args);
    const types = args.map(typeNameOf);
    if (isOperator(name) && COMPARABLE.includes(types[0] ?? '')) return NO_OVERLOAD;
    return new CelError(`no such overload: ${name}${isOperator(name) ? '' : `(${types.join(', ')})`}`);
  };
}
