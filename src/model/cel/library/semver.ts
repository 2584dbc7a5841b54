import { type Version as Parts, compareVersions } from '../../text/semver.ts';
import { BOOL, INT, STRING, objectType } from '../types.ts';
import { CelError, type Failure, NO_OVERLOAD, Opaque, type Value } from '../values.ts';
import { type Overload, func, method, readsText } from './overload.ts';

const SEMVER = objectType('kubernetes.Semver');

class Version extends Opaque {
  readonly type = SEMVER;
  readonly numbers: Parts['numbers'];
  readonly prerelease: Parts['prerelease'];

  constructor(numbers: Parts['numbers'], prerelease: Parts['prerelease']) {
    super();
    this.numbers = numbers;
    this.prerelease = prerelease;
  }

  equals(other: Value): boolean | Failure {
    return other instanceof Version ? compareVersions(this, other) === 0 : NO_OVERLOAD;
  }
}

/** Without a `v` or leading zeros, and with a minor and a patch number. */
function normalized(text: string): string {
  const [major = '', minor, ...rest] = text.replace(/^v/, '').split('.');
  const parts = [major, ...(minor === undefined ? [] : [minor]), ...(rest.length ? [rest.join('.')] : [])];
  const trimmed = parts.map((part) => (part.length > 1 ? part.replace(/^0*/, '').replace(/^(?!\d)/, '0') : part));
  return [...trimmed, '0', '0'].slice(0, 3).join('.');
}

function toVersion(written: string, normalize = false): Version | CelError {
  const match = /^(\d+\.\d+\.\d+)(?:-([\da-z.-]+))?(?:\+([\da-z.-]+))?$/i.exec(
    normalize ? normalized(written) : written,
  );
  const [numbers = [], prerelease = [], build = []] = match?.slice(1).map((part) => part?.split('.') ?? []) ?? [];
  const isNumber = (part: string): boolean => /^\d+$/.test(part);
  const isBad = (part: string): boolean => !part || (isNumber(part) && (/^0./.test(part) || Number(part) >= 2 ** 64));
  if (!match || [...numbers, ...prerelease].some(isBad) || build.includes(''))
    return new CelError('invalid semantic version');
  return new Version(
    numbers.map(BigInt),
    prerelease.map((part) => (isNumber(part) ? BigInt(part) : part)),
  );
}

export const SEMVER_FUNCTIONS: readonly Overload[] = [
  ...[[STRING], [STRING, BOOL]].flatMap((params) => [
    func('semver', params, SEMVER, toVersion, readsText()),
    func(
      'isSemver',
      params,
      BOOL,
      (text: string, normalize?: boolean) => toVersion(text, normalize) instanceof Version,
      readsText(),
    ),
  ]),
  method('isGreaterThan', [SEMVER, SEMVER], BOOL, (left: Version, right: Version) => compareVersions(left, right) > 0),
  method('isLessThan', [SEMVER, SEMVER], BOOL, (left: Version, right: Version) => compareVersions(left, right) < 0),
  method('compareTo', [SEMVER, SEMVER], INT, (left: Version, right: Version) => BigInt(compareVersions(left, right))),
  ...['major', 'minor', 'patch'].map((name, index) =>
    method(name, [SEMVER], INT, ({ numbers }: Version) => BigInt.asIntN(64, numbers[index] ?? 0n)),
  ),
];
