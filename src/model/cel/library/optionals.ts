import { SECOND } from '../../text/go-time.ts';
import { spend } from '../budget.ts';
import { A, BOOL, listType, optionalType } from '../types.ts';
import {
  CelError,
  CelList,
  CelMap,
  Duration,
  NONE,
  NO_OVERLOAD,
  Optional,
  Timestamp,
  Uint,
  type Value,
  sizeOf,
} from '../values.ts';
import { type Overload, func, method } from './overload.ts';

const OPTIONAL = optionalType(A);
const YEAR_ONE = -62_135_596_800n * SECOND;

function isZero(value: Value): boolean {
  // A value with a schema is never zero to the server, even an empty list.
  if (value instanceof CelList || value instanceof CelMap) return sizeOf(value) === 0 && value.untyped() === value;
  if (value instanceof Uint8Array) return !value.length;
  if (value instanceof Uint) return !value.value;
  if (value instanceof Duration) return !value.nanos;
  return value instanceof Timestamp ? value.nanos === YEAR_ONE : !value && !Number.isNaN(value);
}

export const OPTIONAL_FUNCTIONS: readonly Overload[] = [
  func('optional.of', [A], OPTIONAL, (value: Value) => new Optional(value)),
  func('optional.ofNonZeroValue', [A], OPTIONAL, (value: Value) => (isZero(value) ? NONE : new Optional(value))),
  func('optional.none', [], OPTIONAL, () => NONE),
  method('hasValue', [OPTIONAL], BOOL, ({ held }: Optional) => held !== undefined),
  method('value', [OPTIONAL], A, ({ held }: Optional) =>
    held === undefined ? new CelError('optional.none() dereference') : held,
  ),
  // These two evaluate their argument only when they need it, so their closures do the work.
  method('or', [OPTIONAL, OPTIONAL], OPTIONAL, () => NO_OVERLOAD),
  method('orValue', [OPTIONAL, A], A, () => NO_OVERLOAD),
];

function unwrap({ items }: CelList): Value {
  spend(items.length);
  if (!items.every((item) => item instanceof Optional)) return new CelError('value is not optional');
  return new CelList(items.map(({ held }) => held).filter((held) => held !== undefined));
}

export const OPTIONAL_LIST_FUNCTIONS: readonly Overload[] = [
  method('first', [listType(A)], OPTIONAL, ({ items }: CelList) => new Optional(items[0])),
  method('last', [listType(A)], OPTIONAL, ({ items }: CelList) => new Optional(items.at(-1))),
  func('optional.unwrap', [listType(OPTIONAL)], listType(A), unwrap),
  method('unwrapOpt', [listType(OPTIONAL)], listType(A), unwrap),
];
