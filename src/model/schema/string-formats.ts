// The values of `format` that the server checks in a custom resource. It ignores all others.
import { parseAddress, parsePrefix, withoutLeadingZeros } from '../text/go-ip.ts';
import { SECOND, parseDate, parseDuration } from '../text/go-time.ts';
import { isRequestUri } from '../text/go-url.ts';
import type { Gates } from './feature-gates.ts';

type Test = (text: string) => boolean;

const LONG_UNITS: readonly (readonly [RegExp, bigint])[] = [
  [/^(?:ns$|nano)/, 1n],
  [/^(?:[uµ]s$|micro)/, 1000n],
  [/^(?:ms$|milli)/, 1_000_000n],
  [/^(?:s$|sec)/, SECOND],
  [/^(?:m$|min)/, 60n * SECOND],
  [/^(?:hr?$|hour)/, 3600n * SECOND],
  [/^(?:d$|day)/, 86_400n * SECOND],
  [/^(?:wk?$|week)/, 604_800n * SECOND],
];

/** The nanoseconds of a `duration`: Go's form, or any text with amounts such as `1d` or `3 weeks` in it. */
export function parseLooseDuration(text: string): bigint | undefined {
  let total = parseDuration(text);
  if (total !== undefined) return total;
  for (const [, amount = '', name = ''] of text.matchAll(/(?<!\d)(\d+)[ \t\n\f\r]*([A-Za-zµ]+)/g)) {
    if (Number(amount) >= 2 ** 63) return undefined;
    const unit = LONG_UNITS.find(([names]) => names.test(name.toLowerCase()))?.[1];
    if (unit) total = BigInt.asIntN(64, (total ?? 0n) + BigInt(amount) * unit);
  }
  return total;
}

function isDateTime(text: string): boolean {
  const [date = '', time = ''] = text.toLowerCase().split('t');
  return !!parseDate(date) && /^(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:.\d+)?(?:z|[+-]\d\d:\d\d)$/.test(time);
}

function isHostname(text: string): boolean {
  const bytes = (part: string): number => new TextEncoder().encode(part).length;
  const labels = text.split('.');
  if (bytes(text) > 255 || labels.some((label) => bytes(label) > 63)) return false;
  // Without a dot, a dash may only come second.
  if (labels.length === 1) return /^[\d\p{S}\p{L}]-?[\d\p{S}\p{L}]*$/u.test(text);
  return /^\p{L}{2,}$/u.test(labels.pop() ?? '') && labels.every((one) => /^(?!-)[-\d\p{S}\p{L}]+(?<!-)$/u.test(one));
}

const ATOM = String.raw`[\w!#$%&'*+/=?^\x60{|}~\u0080-\uffff-]+`;
const DOTTED = String.raw`${ATOM}(?:\.${ATOM})*`;
const MAILBOX = String.raw`(?:${DOTTED}|"(?:[^"\\]|\\.)+")@ *(?:${DOTTED}|\[[\da-fA-F:.]+\])`;
const EMAIL = new RegExp(
  String.raw`^[ \t]*(?![ \t])(?:${MAILBOX}|(?:"[^"]*"|[^"<>@,;:])*<${MAILBOX}>)[ \t]*(?:\(.*\)[ \t]*)?$`,
);

const digitsOf = (text: string): number[] => Array.from(text, (digit) => (digit === 'X' ? 10 : Number(digit)));
const weighted = (text: string, weigh: (digit: number, index: number) => number): number =>
  digitsOf(text).reduce((sum, digit, index) => sum + weigh(digit, index), 0);

function isIsbn10(text: string): boolean {
  const bare = text.replace(/[\s-]/g, '');
  return /^\d{9}[\dX]$/.test(bare) && weighted(bare, (digit, index) => digit * (index + 1)) % 11 === 0;
}

function isIsbn13(text: string): boolean {
  const bare = text.replace(/[\s-]/g, '');
  return /^\d{13}$/.test(bare) && weighted(bare, (digit, index) => digit * (index % 2 ? 3 : 1)) % 10 === 0;
}

function isCreditCard(text: string): boolean {
  const bare = text.replace(/\D/g, '');
  const issued =
    /^(?:4\d{12}(?:\d{3})?|5[1-5]\d{14}|6(?:011|5\d\d)\d{12}|3[47]\d{13}|3(?:0[0-5]|[68]\d)\d{11}|(?:2131|1800|35\d{3})\d{11})$/;
  const luhn = (digit: number, index: number): number =>
    (bare.length - index) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return issued.test(bare) && weighted(bare, luhn) % 10 === 0;
}

function isMac(text: string): boolean {
  const isGrouped = /^(?:(?:[\da-f]{2}:)+|(?:[\da-f]{2}-)+)[\da-f]{2}$|^(?:[\da-f]{4}\.)+[\da-f]{4}$/i.test(text);
  return isGrouped && [12, 16, 40].includes(text.replace(/\W/g, '').length);
}

function isRgbColor(text: string): boolean {
  const parts = /^rgb\((.*)\)$/s.exec(text)?.[1]?.split(',') ?? [];
  return parts.length === 3 && parts.every((part) => /^(?:0|[1-9]\d*)$/.test(part.trim()) && Number(part) < 256);
}

function matching(pattern: RegExp, maxLength = Infinity): Test {
  return (text) => text.length <= maxLength && pattern.test(text);
}

const uuid = (version: string, variant: string): Test =>
  matching(new RegExp(`^h{8}-?h{4}-?${version}h{3}-?${variant}h{3}-?h{12}$`.replaceAll('h', '[0-9a-f]'), 'i'));

const FORMATS: ReadonlyMap<string, Test> = new Map<string, Test>([
  ['bsonobjectid', matching(/^[\da-f]{24}$/i)],
  ['byte', (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text)],
  ['cidr', (text) => !!parsePrefix(withoutLeadingZeros(text))],
  ['creditcard', isCreditCard],
  ['date', (text) => !!parseDate(text)],
  ['datetime', isDateTime],
  ['duration', (text) => parseLooseDuration(text) !== undefined],
  ['email', matching(EMAIL)],
  ['hexcolor', matching(/^#?(?:[\da-f]{3}){1,2}$/i)],
  ['hostname', isHostname],
  ['ipv4', (text) => text.includes('.') && !!parseAddress(withoutLeadingZeros(text))],
  ['ipv6', (text) => text.includes(':') && !!parseAddress(text)],
  ['isbn', (text) => isIsbn10(text) || isIsbn13(text)],
  ['isbn10', isIsbn10],
  ['isbn13', isIsbn13],
  ['k8slongname', matching(/^(?!.*(?:\.[.-]|-\.))[a-z\d](?:[-.a-z\d]*[a-z\d])?$/, 253)],
  ['k8sshortname', matching(/^[a-z\d](?:[-a-z\d]*[a-z\d])?$/, 63)],
  ['mac', isMac],
  ['rgbcolor', isRgbColor],
  ['ssn', matching(/^\d{3}[- ]\d\d[- ]\d{4}$/)],
  ['uri', isRequestUri],
  ['uuid', uuid('h', 'h')],
  ['uuid3', uuid('3', 'h')],
  ['uuid4', uuid('4', '[89ab]')],
  ['uuid5', uuid('5', '[89ab]')],
]);

/** Whether a server checks this format of strings in a custom resource. */
export function isKnownFormat(format: string, gates: Gates): boolean {
  const name = format.replaceAll('-', '');
  return name === 'password' || (FORMATS.has(name) && (gates.CRDKubernetesStringFormats || !name.startsWith('k8s')));
}

/** Whether a string has a format. Any string has a format that the server ignores. */
export function hasFormat(text: string, format: string): boolean {
  return FORMATS.get(format.replaceAll('-', ''))?.(text) ?? true;
}
