/** A resource quantity such as `500m` or `1.5Gi`. */
export interface Quantity {
  /** The amount in billionths, the finest unit that Kubernetes keeps. */
  readonly nanos: bigint;
  readonly format: 'decimal' | 'binary' | 'exponent';
  /** The text as written, where the server would keep it as it is. */
  readonly kept?: string;
}

/** One whole unit, in billionths. */
export const ONE = 10n ** 9n;
const POWERS_OF_TEN = Array.from({ length: 28 }, (_, power) => 10n ** BigInt(power));
const LARGEST_BINARY = (2n ** 63n - 1n) * ONE;
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
// The limits on digits keep the arithmetic cheap, and are far beyond any real quantity.
const SYNTAX = /^([+-]?)0*(?!0)(\d{0,400})(?:\.(\d{0,400}))?(?:([KMGTPE]i)|([numkMGTPE]?)|[eE]([+-]?\d{1,3}))$/;

/** Up to three digits and a common suffix. None of these has a shorter form. */
const PLAIN = /^[1-9]\d{0,2}(?:[mkMG]|[KMG]i)?$/;

/** Whether a value is a quantity of the usual sort, which the server writes as it is and need not round. */
export function isPlainQuantity(value: unknown): boolean {
  return typeof value === 'string' && PLAIN.test(value);
}

const UNITS: ReadonlyMap<string, bigint> = new Map([
  ...DECIMAL_SUFFIXES.map((suffix, steps) => [suffix, 1000n ** BigInt(steps)] as const),
  ...BINARY_SUFFIXES.map((suffix, steps) => [suffix, ONE * 1024n ** BigInt(steps)] as const),
]);

function parsePlain(text: string): Quantity {
  const amount = Number.parseInt(text);
  const suffix = text.slice(String(amount).length);
  const format = suffix.length === 2 ? 'binary' : 'decimal';
  const kept = format === 'decimal' || amount % 8 !== 0 ? text : undefined;
  return { nanos: BigInt(amount) * (UNITS.get(suffix) as bigint), format, kept };
}

/** Reads a quantity as the API server does; undefined if it is not one. */
export function parseQuantity(written: string): Quantity | undefined {
  if (PLAIN.test(written)) return parsePlain(written);
  const text = written.trim();
  const match = text ? SYNTAX.exec(text) : null;
  if (!match) return undefined;
  const [, sign, whole, fraction = '', binary, decimal, exponent] = match;
  const digits = (whole || '0') + fraction;
  const power = exponent ? Number(exponent) : binary ? 0 : 3 * DECIMAL_SUFFIXES.indexOf(decimal ?? '') - 9;
  const scale = power - fraction.length;
  const kibis = binary ? BINARY_SUFFIXES.indexOf(binary) : 0;
  const exact = shiftUp(BigInt(digits) << BigInt(10 * kibis), scale + 9);
  const size = binary && exact > LARGEST_BINARY ? LARGEST_BINARY : exact;

  // The server keeps the text of a quantity that it takes to be canonical, so `1.500` and `+1` stay unchanged.
  const looksCanonical = binary
    ? !fraction && digits.length + 3 * kibis <= 14 && Number(digits) % 8 !== 0
    : digits.length <= 18 && scale >= -9 && scale % 3 === 0 && !digits.endsWith('000') && !digits.startsWith('0');
  return {
    nanos: sign === '-' ? -size : size,
    format: exponent ? 'exponent' : binary && (size === 0n || size >= ONE) ? 'binary' : 'decimal',
    kept: looksCanonical ? text : undefined,
  };
}

/** A quantity as the API server writes it. */
export function formatQuantity({ nanos, format, kept }: Quantity): string {
  if (kept !== undefined) return kept;
  if (nanos === 0n) return '0';
  if (format === 'binary' && nanos % ONE === 0n && (nanos >= 1024n * ONE || nanos <= -1024n * ONE)) {
    const [amount, steps] = divideOut(nanos / ONE, 1024n);
    return `${amount}${BINARY_SUFFIXES[steps] ?? ''}`;
  }
  const [amount, steps] = divideOut(nanos, 1000n);
  if (format === 'exponent') return steps === 3 ? `${amount}` : `${amount}e${3 * steps - 9}`;
  return `${amount}${DECIMAL_SUFFIXES[steps] ?? ''}`;
}

/** A quantity rounded away from zero to thousandths, as the server does in lists of resources. */
export function roundToMillis(quantity: Quantity): Quantity {
  const { nanos, format } = quantity;
  if (nanos % 1_000_000n === 0n) return quantity;
  const size = shiftUp(nanos < 0n ? -nanos : nanos, -6) * 1_000_000n;
  return { nanos: nanos < 0n ? -size : size, format };
}

/** `amount` times ten to the `power`, rounded up. */
function shiftUp(amount: bigint, power: number): bigint {
  const factor = POWERS_OF_TEN[Math.abs(power)] ?? 10n ** BigInt(Math.abs(power));
  return power >= 0 ? amount * factor : (amount + factor - 1n) / factor;
}

/** Divides an amount by `base` for as long as there is no remainder. Returns the result and the number of divisions. */
function divideOut(amount: bigint, base: bigint): readonly [bigint, number] {
  let [rest, steps] = [amount, 0];
  while (rest % base === 0n) [rest, steps] = [rest / base, steps + 1];
  return [rest, steps];
}
