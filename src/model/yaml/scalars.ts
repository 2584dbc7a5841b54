// The value of an unquoted scalar in Kubernetes: YAML 1.1 with Go's number syntax, and no dates or base 60.
import { integer } from '../object/value.ts';

const WORDS = new Map<string, boolean | number | null>(
  (
    [
      [true, 'y Y yes Yes YES on On ON true True TRUE'],
      [false, 'n N no No NO off Off OFF false False FALSE'],
      [null, ' ~ null Null NULL'],
      [Infinity, '.inf .Inf .INF +.inf +.Inf +.INF'],
      [-Infinity, '-.inf -.Inf -.INF'],
      [NaN, '.nan .NaN .NAN'],
    ] as const
  ).flatMap(([value, spellings]) => spellings.split(' ').map((word) => [word, value] as const)),
);
const SMALL_INTEGER = /^(?:0|[1-9]\d{0,14})$/;
const NUMBER_LETTERS = /^[-+.\d_a-fox]+$/i;
const INTEGER = /^([-+]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
const STRAY_UNDERSCORE = /(?<!\d)_|_(?!\d)/;
const INT64_LIMIT = 2n ** 63n;

/** The value of an unquoted scalar, or undefined if it is a string. Unsigned 64-bit integers are still exact. */
export function resolvePlain(text: string): boolean | number | bigint | null | undefined {
  const word = text.length <= 5 ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  // Every number starts with one of + - . or a digit.
  const first = text.charCodeAt(0);
  if (first < 0x2b || first > 0x39) return undefined;
  if (SMALL_INTEGER.test(text)) return Number(text);
  if (!NUMBER_LETTERS.test(text)) return undefined;
  if (text[0] === '.' && STRAY_UNDERSCORE.test(text)) return undefined;
  const digits = text.replaceAll('_', '');
  const whole = parseInteger(digits);
  if (whole !== undefined) return integer(whole);
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? fromFloat(Number(digits)) : undefined;
}

/** An integer that fits in 64 bits, signed or not. */
function parseInteger(text: string): bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text.replace(/^0b([-+])/, '$10b')) ?? [];
  if (digits === undefined) return undefined;
  const size = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  if (sign === '-') return size <= INT64_LIMIT ? -size : undefined;
  return size < (sign ? INT64_LIMIT : 2n * INT64_LIMIT) ? size : undefined;
}

/** An integer as Kubernetes holds it: exact within a signed 64 bits, and a float beyond. */
export function fromInteger(value: bigint): number | bigint {
  return value >= -INT64_LIMIT && value < INT64_LIMIT ? integer(value) : Number(value);
}

/** A float as Kubernetes holds it. It is sent as JSON, so a float without a fraction comes back as an integer. */
export function fromFloat(value: number): number | bigint {
  const size = Math.abs(value);
  // Adding zero turns -0 into 0.
  return size > Number.MAX_SAFE_INTEGER && size < 1e19 ? fromInteger(BigInt(String(value))) : value + 0;
}

/** A float as Go prints it: the shortest digits, with an exponent from a million up and below 0.0001. */
export function formatFloat(value: number): string {
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < 1e6)) return String(value);
  return value.toExponential().replace(/(e[-+])(\d)$/, '$10$2');
}

/** The key that a number becomes. One that was written as a float keeps only 32 bits of precision. */
export function numberKey(value: number | bigint, written: string): string {
  if (parseInteger(written.replaceAll('_', '')) !== undefined) return String(value);
  const single = Math.fround(Number(value));
  if (!Number.isFinite(single)) return Number.isNaN(single) ? '.nan' : single > 0 ? '.inf' : '-.inf';
  let digits = 1;
  while (Math.fround(Number(single.toPrecision(digits))) !== single) digits++;
  return formatFloat(Number(single.toPrecision(digits)));
}
