/** Durations in nanoseconds and sizes in bytes, read and written as Go programs do. Bad text reads as undefined. */

type Units = ReadonlyMap<string, bigint>;

const MILLISECOND = 1_000_000n;
const SECOND = 1000n * MILLISECOND;
const MINUTE = 60n * SECOND;
const HOUR = 60n * MINUTE;
const DAY = 24n * HOUR;
const LIMIT = 2n ** 63n;

const PROMETHEUS_UNITS: Units = new Map(
  Object.entries({ y: 365n * DAY, w: 7n * DAY, d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: MILLISECOND }),
);
const SIZE_UNITS: Units = new Map(
  ['EiB', 'PiB', 'TiB', 'GiB', 'MiB', 'KiB', 'B'].map((unit, index) => [unit, 1024n ** BigInt(6 - index)]),
);

/** The sum of terms such as `1.5h30m`. */
function sum(text: string, units: Units): bigint | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0n;
  let total = 0n;
  let read = 0;
  for (const [term, whole = '', fraction = '', name = ''] of unsigned.matchAll(/(\d*)(?:\.(\d*))?([^\d.]+)/gy)) {
    const unit = units.get(name);
    if (!unit || !(whole + fraction)) return undefined;
    total += (BigInt(whole + fraction) * unit) / 10n ** BigInt(fraction.length);
    read += term.length;
  }
  if (!read || read < unsigned.length || total >= LIMIT) return undefined;
  return text.startsWith('-') ? -total : total;
}

/** Writes an amount as terms, largest unit first. A unit in `onlyExact` is used only if it leaves no remainder. */
function terms(amount: bigint, units: Units, onlyExact: readonly string[] = []): string {
  let text = amount < 0n ? '-' : '';
  let rest = amount < 0n ? -amount : amount;
  for (const [name, unit] of units) {
    if (rest < unit || (onlyExact.includes(name) && rest % unit)) continue;
    text += `${rest / unit}${name}`;
    rest %= unit;
  }
  return text;
}

function decimal(amount: bigint, unit: bigint): string {
  const fraction = String(unit + (amount % unit)).slice(1);
  return `${amount / unit}.${fraction}`.replace(/\.?0*$/, '');
}

export function formatGoDuration(duration: bigint): string {
  if (duration < 0n) return `-${formatGoDuration(-duration)}`;
  if (duration === 0n) return '0s';
  if (duration < 1000n) return `${duration}ns`;
  if (duration < MILLISECOND) return `${decimal(duration, 1000n)}µs`;
  if (duration < SECOND) return `${decimal(duration, MILLISECOND)}ms`;
  const hours = duration >= HOUR ? `${duration / HOUR}h` : '';
  const minutes = duration >= MINUTE ? `${(duration % HOUR) / MINUTE}m` : '';
  return `${hours}${minutes}${decimal(duration % MINUTE, SECOND)}s`;
}

export function parsePrometheusDuration(text: string): bigint | undefined {
  const ordered = /^(0|(\d+y)?(\d+w)?(\d+d)?(\d+h)?(\d+m)?(\d+s)?(\d+ms)?)$/;
  return ordered.test(text) ? sum(text, PROMETHEUS_UNITS) : undefined;
}

export function formatPrometheusDuration(duration: bigint): string {
  return terms(duration, PROMETHEUS_UNITS, ['y', 'w']) || '0s';
}

/** `1KB` means the same as `1KiB`. */
export function parseSize(text: string): bigint | undefined {
  return sum(text.replace(/([KMGTPE])B/g, '$1iB'), SIZE_UNITS);
}

export function formatSize(bytes: bigint): string {
  return terms(bytes, SIZE_UNITS) || '0B';
}
