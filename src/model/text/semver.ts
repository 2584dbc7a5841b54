// Versions and ranges as Helm, Flux and Argo CD read them. npm's rules differ, most of all for prereleases.

type Identifier = bigint | string;

export interface Version {
  /** Major, minor and patch. */
  readonly numbers: readonly bigint[];
  readonly prerelease: readonly Identifier[];
}

/** Tells whether a version is in the range. */
export type Range = (version: Version) => boolean;

const IDENTIFIERS = String.raw`[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*`;
const SUFFIX = String.raw`(?:-(${IDENTIFIERS}))?(?:\+${IDENTIFIERS})?`;
const VERSION = new RegExp(String.raw`^v?(\d+(?:\.\d+){0,2})${SUFFIX}$`);
const NUMBER_OR_ANY = String.raw`(?:\d+|[xX*])`;
const COMPARISON = new RegExp(
  String.raw`(?:^\s*|\s*,\s*|\s+)(!=|>=|=>|<=|=<|~>|[=<>~^]|)\s*v?(${NUMBER_OR_ANY}(?:\.${NUMBER_OR_ANY}){0,2})${SUFFIX}`,
  'gy',
);
const MAX_LENGTH = 512;

/** It may start with `v`, have leading zeros, and lack its last numbers. */
export function parseVersion(text: string): Version | undefined {
  const [, numbers, prerelease] = (text.length <= MAX_LENGTH && VERSION.exec(text)) || [];
  return numbers === undefined ? undefined : versionOf(numbers.split('.'), prerelease);
}

function versionOf(numbers: readonly string[], prerelease: string | undefined): Version | undefined {
  const identifiers = prerelease?.split('.') ?? [];
  if (identifiers.some((one) => /^0\d+$/.test(one))) return undefined;
  return {
    numbers: [...numbers, '0', '0', '0'].slice(0, 3).map(BigInt),
    prerelease: identifiers.map((one) => (/^\d+$/.test(one) ? BigInt(one) : one)),
  };
}

function compareIdentifiers(left: readonly Identifier[], right: readonly Identifier[]): number {
  const at = left.findIndex((one, index) => one !== right[index]);
  const [ours, theirs] = [left[at], right[at]];
  if (ours === undefined || theirs === undefined) return Math.sign(left.length - right.length);
  return (typeof ours === typeof theirs ? ours < theirs : typeof ours === 'bigint') ? -1 : 1;
}

export function compareVersions(left: Version, right: Version): number {
  const isRelease = ({ prerelease }: Version): number => Number(!prerelease.length);
  return (
    compareIdentifiers(left.numbers, right.numbers) ||
    isRelease(left) - isRelease(right) ||
    compareIdentifiers(left.prerelease, right.prerelease)
  );
}

/** A range such as `>=1.2, <2 || 3.x`. */
export function parseRange(text: string): Range | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const alternatives = text.split('||').map(parseAlternative);
  if (alternatives.includes(undefined)) return undefined;
  return (version) => alternatives.some((range) => range?.(version));
}

/** Comparisons that must all hold. If one of them names a prerelease, any prerelease may match. */
function parseAlternative(written: string): Range | undefined {
  const text = written.replace(/(?<=^|,)\s*([^\s,]+)\s+-\s+(?=[v\dxX*])/g, '>=$1 <=').trimEnd();
  const matches = [...text.matchAll(COMPARISON)];
  if (!text || matches.map(([whole]) => whole).join('') !== text || /^\s*,/.test(text)) return undefined;
  const comparisons = matches.map(([, operator = '', numbers = '', prerelease]) => {
    const stated = numbers.replace(/[xX*].*/, '').match(/\d+/g) ?? [];
    const bound = versionOf(stated, prerelease);
    return bound && comparison(operator, bound, stated.length);
  });
  if (comparisons.includes(undefined)) return undefined;
  const takesPrereleases = matches.some(([, , , prerelease]) => prerelease);
  return (version) => (takesPrereleases || !version.prerelease.length) && comparisons.every((one) => one?.(version));
}

/** `stated` counts the bound's numbers before its first wildcard. The others are 0. */
function comparison(operator: string, bound: Version, stated: number): Range {
  const isPartial = stated === 1 || stated === 2;
  const firstNonZero = bound.numbers.findIndex(Boolean);
  return (version) => {
    const order = compareVersions(version, bound);
    const orderOfFirst = (count: number): number =>
      compareIdentifiers(version.numbers.slice(0, count), bound.numbers.slice(0, count));
    const isFromBoundWithin = (count: number): boolean => order >= 0 && !orderOfFirst(count);
    switch (operator) {
      case '<':
        return order < 0;
      case '>=':
      case '=>':
        return order >= 0;
      case '>':
        return (isPartial ? orderOfFirst(stated) : order) > 0;
      case '<=':
      case '=<':
        return (stated === 3 ? order : orderOfFirst(stated || 2)) <= 0;
      case '!=':
        if (!isPartial) return order !== 0;
        return !!(orderOfFirst(stated) || (stated === 2 && compareIdentifiers(version.prerelease, bound.prerelease)));
      case '^':
        return isFromBoundWithin(firstNonZero + 1 || stated || 3);
      case '~':
      case '~>':
        return isFromBoundWithin(isPartial ? stated : firstNonZero < 0 ? 0 : 2);
      default:
        return stated === 3 ? order === 0 : isFromBoundWithin(stated);
    }
  };
}

/** The text with the highest version in a range. Texts that are no version are passed over. */
export function highestIn(range: Range, texts: readonly string[]): string | undefined {
  const found = texts.flatMap((text) => {
    const version = parseVersion(text);
    return version && range(version) ? [{ text, version }] : [];
  });
  return found.sort((left, right) => compareVersions(right.version, left.version))[0]?.text;
}
