import { ONE, parseQuantity } from '../../object/quantity.ts';
import type { Changes } from '../changes.ts';
import { BOOL, DOUBLE, INT, STRING, objectType } from '../types.ts';
import { CelError, type Failure, NO_OVERLOAD, Opaque, type Value } from '../values.ts';
import { type Overload, func, method, readsText } from './overload.ts';

export const QUANTITY = objectType('kubernetes.Quantity');
const fitsInt = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

interface Amount {
  readonly nanos: bigint;
  /**
   * The server holds a short quantity as an int times ten to this power, and a long one as a decimal, for which this is
   * undefined. Only an int with a power that is not negative is an integer to it: `1000m` and `1.5Gi` are not.
   */
  readonly power: number | undefined;
}

const unitsOf = (nanos: bigint, power: number): bigint => nanos / 10n ** BigInt(power + 9);

class QuantityValue extends Opaque implements Amount {
  readonly type = QUANTITY;
  readonly nanos: bigint;
  readonly power: number | undefined;
  /** The server has another Go type for the result of `add` or `sub`, which cannot stand on the right of `==`. */
  readonly isSum: boolean;

  constructor({ nanos, power }: Amount, isSum: boolean) {
    super();
    this.nanos = nanos;
    this.power = power;
    this.isSum = isSum;
  }

  equals(other: Value): boolean | Failure {
    return other instanceof QuantityValue && !other.isSum ? this.nanos === other.nanos : NO_OVERLOAD;
  }
}

function powerOf(text: string): number | undefined {
  const [, whole = '', fraction = '', suffix = ''] = /^[+-]?0*(\d*)\.?(\d*)(.*)$/.exec(text) ?? [];
  const digits = (whole.length || 1) + fraction.length;
  if (suffix.endsWith('i'))
    return !fraction && digits + 3 * ('KMGTPE'.indexOf(suffix.charAt(0)) + 1) <= 14 ? 0 : undefined;
  const exponent = suffix.length > 1 ? Number(suffix.slice(1)) : 3 * 'num kMGTPE'.indexOf(suffix || ' ') - 9;
  return digits <= 18 && exponent - fraction.length >= -9 ? exponent - fraction.length : undefined;
}

function toQuantity(text: string): QuantityValue | CelError {
  const parsed = text === text.trim() ? parseQuantity(text) : undefined;
  if (parsed) return new QuantityValue({ nanos: parsed.nanos, power: powerOf(text) }, false);
  if (/^[+-]?\d*\.?\d*[eEinumkKMGTP]+[-+]?\d*$/.test(text)) return new CelError("unable to parse quantity's suffix");
  return new CelError("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'");
}

function sum(left: Amount, right: Amount, sign: bigint): QuantityValue {
  const nanos = left.nanos + sign * right.nanos;
  if (left.power === undefined || right.power === undefined)
    return new QuantityValue({ nanos, power: undefined }, true);
  const power = !right.nanos ? left.power : !left.nanos ? right.power : Math.min(left.power, right.power);
  return new QuantityValue({ nanos, power: fitsInt(unitsOf(nanos, power)) ? power : undefined }, true);
}

const isQuantity = (text: string): boolean => toQuantity(text) instanceof QuantityValue;
const isInteger = ({ nanos, power = -1 }: Amount): boolean => power >= 0 && fitsInt(nanos / ONE);
const signOf = (value: bigint): bigint => (value < 0n ? -1n : BigInt(value > 0n));

export const quantityFunctions = ({ pricesQuantities }: Changes): readonly Overload[] => [
  func('quantity', [STRING], QUANTITY, toQuantity, pricesQuantities ? readsText() : {}),
  func('isQuantity', [STRING], BOOL, isQuantity, pricesQuantities ? readsText() : {}),
  func('sign', [QUANTITY], INT, ({ nanos }: Amount) => signOf(nanos)),
  method('isGreaterThan', [QUANTITY, QUANTITY], BOOL, (left: Amount, right: Amount) => left.nanos > right.nanos),
  method('isLessThan', [QUANTITY, QUANTITY], BOOL, (left: Amount, right: Amount) => left.nanos < right.nanos),
  method('compareTo', [QUANTITY, QUANTITY], INT, (left: Amount, right: Amount) => signOf(left.nanos - right.nanos)),
  method('isInteger', [QUANTITY], BOOL, isInteger),
  method('asInteger', [QUANTITY], INT, (amount: Amount) =>
    isInteger(amount) ? amount.nanos / ONE : new CelError('cannot convert value to integer'),
  ),
  method(
    'asApproximateFloat',
    [QUANTITY],
    DOUBLE,
    ({ nanos, power = -9 }: Amount) => Number(unitsOf(nanos, power)) * Number(`1e${power}`),
  ),
  ...Object.entries({ add: 1n, sub: -1n }).flatMap(([name, sign]) => [
    method(name, [QUANTITY, QUANTITY], QUANTITY, (left: Amount, right: Amount) => sum(left, right, sign)),
    method(name, [QUANTITY, INT], QUANTITY, (left: Amount, right: bigint) =>
      // The least int is its own negative.
      sum(
        left,
        { nanos: right * ONE, power: 0 },
        fitsInt(-right) || left.power === undefined || left.nanos < 0n ? sign : 1n,
      ),
    ),
  ]),
];
