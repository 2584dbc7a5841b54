// Times and durations as Go reads them. Both are held in nanoseconds.

export const SECOND = 1_000_000_000n;

/** A point in time, and the offset from UTC in which it was written. */
export interface Moment {
  readonly nanos: bigint;
  readonly offsetMinutes: number;
}

const UNITS: Readonly<Record<string, bigint>> = {
  ns: 1n,
  us: 1000n,
  µs: 1000n,
  μs: 1000n,
  ms: 1_000_000n,
  s: SECOND,
  m: 60n * SECOND,
  h: 3600n * SECOND,
};

/** A duration such as `1h30m` or `-1.5s`; undefined if it is none, or does not fit in 64 bits. */
export function parseDuration(text: string): bigint | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0n;
  const part = /(?=\.?\d)(\d*)(?:\.(\d*))?(ns|[uµμm]s|[smh])/y;
  let total = 0n;
  do {
    const [, whole = '', fraction = '', name = ''] = part.exec(unsigned) ?? [];
    const unit = UNITS[name];
    if (!unit || Number(whole) > 2 ** 63) return undefined;
    const digits = fraction.slice(0, 18);
    total += BigInt(whole) * unit + BigInt(Math.trunc(Number(digits) * (Number(unit) / 10 ** digits.length)));
  } while (part.lastIndex < unsigned.length);
  const signed = text.startsWith('-') ? -total : total;
  return BigInt.asIntN(64, signed) === signed ? signed : undefined;
}

/** Midnight in UTC of a day such as `2024-02-29`. */
export function parseDate(text: string): Moment | undefined {
  const millis = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  // JavaScript reads 30 February as a day in March.
  if (Number.isNaN(millis) || !new Date(millis).toISOString().startsWith(text)) return undefined;
  return { nanos: BigInt(millis) * 1_000_000n, offsetMinutes: 0 };
}

const RFC_3339 = /^(.{10})T([01]?\d|2[0-3]):([0-5]\d):([0-5]\d)(?:[.,](\d+))?(?:Z|([+-])([01]\d|2[0-4]):([0-5]\d|60))$/;

/** A time in RFC 3339, or in one of the looser forms that Go accepts. */
export function parseTime(text: string): Moment | undefined {
  const [, date = '', hour, minute, second, fraction = '', sign, hours = 0, minutes = 0] = RFC_3339.exec(text) ?? [];
  const day = parseDate(date);
  if (!day) return undefined;
  const offsetMinutes = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  const seconds = (Number(hour) * 60 + Number(minute) - offsetMinutes) * 60 + Number(second);
  return { nanos: day.nanos + BigInt(seconds) * SECOND + BigInt(fraction.slice(0, 9).padEnd(9, '0')), offsetMinutes };
}

/** The whole seconds since 1970, rounded down. */
export const secondsOf = (nanos: bigint): bigint => (nanos < 0n ? nanos - SECOND + 1n : nanos) / SECOND;

/** RFC 3339, with as many decimals as the moment needs. */
export function formatTime({ nanos, offsetMinutes }: Moment): string {
  const seconds = secondsOf(nanos);
  const local = new Date((Number(seconds) + offsetMinutes * 60) * 1000).toISOString().slice(0, -5);
  const fraction = `.${String(nanos - seconds * SECOND).padStart(9, '0')}`.replace(/\.?0*$/, '');
  const away = Math.abs(offsetMinutes);
  const zone = [Math.floor(away / 60), away % 60].map((part) => String(part).padStart(2, '0')).join(':');
  return local + fraction + (offsetMinutes ? (offsetMinutes < 0 ? '-' : '+') + zone : 'Z');
}
