import { SECOND, formatTime, parseDuration, parseTime, secondsOf } from '../../text/go-time.ts';
import { remembering } from '../../text/remembering.ts';
import { spend } from '../budget.ts';
import { DURATION, INT, STRING, TIMESTAMP } from '../types.ts';
import { CelError, Duration, Timestamp, type Value } from '../values.ts';
import { unconvertible } from './conversions.ts';
import { checkedInt } from './operators.ts';
import { type Overload, func, method } from './overload.ts';

/** The years 1 to 9999. */
const [FIRST_SECOND, LAST_SECOND] = [-62_135_596_800n, 253_402_300_799n];
const DAY_MILLIS = 86_400_000;

function timestamp(nanos: bigint, offsetMinutes = 0): Value {
  const seconds = secondsOf(nanos);
  const isInRange = seconds >= FIRST_SECOND && seconds <= LAST_SECOND;
  return isInRange ? new Timestamp({ nanos, offsetMinutes }) : new CelError('timestamp overflow');
}

export function checkedDuration(nanos: bigint): Value {
  const checked = checkedInt(nanos);
  return typeof checked === 'bigint' ? new Duration(checked) : checked;
}

/** Seconds with a fraction, such as `90s` or `0.001s`. */
export function formatDuration({ nanos }: Duration): string {
  const seconds = Number(nanos / SECOND) + Number(nanos % SECOND) / 1e9;
  return `${seconds && Math.abs(seconds) < 1e-6 ? seconds.toFixed(9).replace(/0+$/, '') : seconds}s`;
}

const zoneFormat = remembering((timeZone): Intl.DateTimeFormat | null => {
  // Go reads a file of that name, so case matters, whereas JavaScript takes any.
  if (!/^[A-Z]/.test(timeZone)) return null;
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' });
  } catch {
    return null;
  }
});

/** The seconds that a zone is ahead of UTC at a moment. It is named, or an offset such as `-08:00`. */
function offsetIn(zone: string, millis: number): number | undefined {
  if (zone === '' || zone === 'UTC' || zone === 'Local') return 0;
  spend(100);
  const written = zone.includes(':')
    ? zone
    : zoneFormat(zone)
        ?.format(millis)
        .replace(/^.*GMT/, '')
        .replace('−', '-');
  if (written === '') return 0;
  const [, sign, hours, minutes, seconds = 0] = /^([+-]?)(\d+):(\d+)(?::(\d+))?$/.exec(written ?? '') ?? [];
  return hours ? (sign === '-' ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds)) : undefined;
}

/** Each reads a date whose UTC fields are the local ones. */
const PARTS: Readonly<Record<string, (date: Date) => number>> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDayOfYear: (date) => Math.round((date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY_MILLIS),
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDate: (date) => date.getUTCDate(),
  getDayOfWeek: (date) => date.getUTCDay(),
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};

function partOverloads([name, read]: readonly [string, (date: Date) => number]): Overload[] {
  const run = ({ nanos }: Timestamp, zone = ''): Value => {
    const millis = Number(secondsOf(nanos * 1000n));
    const offset = offsetIn(zone, millis);
    return offset === undefined
      ? new CelError('unknown time zone')
      : BigInt(read(new Date(millis + offset * 1000)) || 0);
  };
  return [method(name, [TIMESTAMP], INT, run), method(name, [TIMESTAMP, STRING], INT, run)];
}

const UNITS = { getHours: 3600n * SECOND, getMinutes: 60n * SECOND, getSeconds: SECOND, getMilliseconds: 1_000_000n };
const later = (time: Timestamp, { nanos }: Duration): Value => timestamp(time.nanos + nanos, time.offsetMinutes);
const between = (left: Duration, right: Duration): Value => checkedDuration(left.nanos - right.nanos);

/** Go's CEL declares this, and cannot do it. */
export const DURATION_OF_INT = func(
  'duration',
  [INT],
  DURATION,
  () => new CelError(`type conversion error from 'int' to '${DURATION.name}'`),
);

export const TIME_FUNCTIONS: readonly Overload[] = [
  func('duration', [STRING], DURATION, (text: string) => {
    const nanos = parseDuration(text);
    return nanos === undefined ? unconvertible(DURATION) : new Duration(nanos);
  }),
  func('timestamp', [STRING], TIMESTAMP, (text: string) => {
    const moment = parseTime(text);
    return moment ? timestamp(moment.nanos, moment.offsetMinutes) : unconvertible(TIMESTAMP);
  }),
  func('timestamp', [INT], TIMESTAMP, (seconds: bigint) => timestamp(seconds * SECOND)),
  func('int', [DURATION], INT, ({ nanos }: Duration) => nanos),
  func('int', [TIMESTAMP], INT, ({ nanos }: Timestamp) => secondsOf(nanos)),
  func('string', [DURATION], STRING, formatDuration),
  func('string', [TIMESTAMP], STRING, formatTime),

  func('_+_', [DURATION, DURATION], DURATION, (left: Duration, right: Duration) =>
    checkedDuration(left.nanos + right.nanos),
  ),
  func('_+_', [DURATION, TIMESTAMP], TIMESTAMP, (duration: Duration, time: Timestamp) => later(time, duration)),
  func('_+_', [TIMESTAMP, DURATION], TIMESTAMP, later),
  func('_-_', [DURATION, DURATION], DURATION, between),
  func('_-_', [TIMESTAMP, DURATION], TIMESTAMP, (time: Timestamp, { nanos }: Duration) =>
    later(time, new Duration(-nanos)),
  ),
  func('_-_', [TIMESTAMP, TIMESTAMP], DURATION, between),

  ...Object.entries(PARTS).flatMap(partOverloads),
  ...Object.entries(UNITS).map(([name, unit]) => method(name, [DURATION], INT, ({ nanos }: Duration) => nanos / unit)),
];
