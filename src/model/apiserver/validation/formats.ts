import { firstAddress, parseAddress, parsePrefix, withoutLeadingZeros } from '../../text/go-ip.ts';

/** A form that a string must have. */
export interface Format {
  readonly test: (text: string) => boolean;
  /** Completes the words "must be". */
  readonly wanted: string;
  /** Whether a later version may take a text that fails the test. */
  readonly mayGain?: (text: string) => boolean;
}

export function format(pattern: RegExp, maxLength: number, wanted: string): Format {
  return { test: (text) => text.length <= maxLength && pattern.test(text), wanted };
}

/** A list of names, to which a later version may add others of the same form, but none in another case. */
export function growing(names: RegExp, wanted: string, form?: Format): Format {
  const inAnyCase = new RegExp(names, 'i');
  const fits = (text: string): boolean => form?.test(text) ?? true;
  return {
    test: (text) => fits(text) && names.test(text),
    wanted,
    mayGain: (text) => fits(text) && !inAnyCase.test(text),
  };
}

const WORD = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const NAME_PART = /^[A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?$/;
const ENDS = 'starting and ending with a letter or digit';

export const DNS_LABEL = format(new RegExp(`^${WORD}$`), 63, `at most 63 lower-case letters, digits and '-', ${ENDS}`);
export const SERVICE_NAME = format(
  new RegExp(`^(?=[a-z])${WORD}$`),
  63,
  "at most 63 lower-case letters, digits and '-', starting with a letter and not ending in '-'",
);
export const KIND: Format = {
  test: (kind) => SERVICE_NAME.test(kind.toLowerCase()),
  wanted: `in any case, ${SERVICE_NAME.wanted}`,
};
export const API_VERSION = format(/^(?:[^/]*\/)?[^/]+$/, Infinity, 'a version, perhaps after a group, such as apps/v1');
export const DNS_NAME = format(
  new RegExp(`^${WORD}(?:\\.${WORD})*$`),
  253,
  `at most 253 lower-case letters, digits, '-' and '.', ${ENDS}`,
);
export const SEARCH_DOMAIN: Format = { ...DNS_NAME, test: (text) => DNS_NAME.test(text.replace(/\.$/, '')) };
const SEARCH_WORD = '_?[a-z0-9](?:[-_a-z0-9]*[a-z0-9])?';
export const RELAXED_SEARCH_DOMAIN = format(
  new RegExp(`^(?:\\.|${SEARCH_WORD}(?:\\.${SEARCH_WORD})*\\.?)$`),
  254,
  "a lower-case domain name, which may hold '_', or '.' alone",
);
export const HOST: Format = {
  test: (text) => DNS_NAME.test(text.replace(/^\*\./, '')),
  wanted: "a lower-case host name, perhaps starting with '*.'",
};
export const DRIVER_NAME: Format = {
  test: (text) => text.length <= 63 && DNS_NAME.test(text.toLowerCase()),
  wanted: 'a domain name of at most 63 characters',
};
export const PATH_SEGMENT = format(/^(?!\.\.?$)[^/%]*$/, Infinity, "without '/' and '%', and neither '.' nor '..'");
export const LABEL_VALUE = format(NAME_PART, 63, `at most 63 letters, digits, '-', '_' and '.', ${ENDS}`);
export const QUALIFIED_NAME = format(
  new RegExp(`^(?:(?=[^/]{1,253}/)${WORD}(?:\\.${WORD})*/)?[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?$`),
  253 + 1 + 63,
  `${LABEL_VALUE.wanted}, perhaps after a domain and '/'`,
);
export const ANNOTATION_KEY: Format = {
  ...QUALIFIED_NAME,
  test: (text) => QUALIFIED_NAME.test(text.toLowerCase()),
};
export const DOMAIN_PATH = format(
  new RegExp(`^${WORD}(?:\\.${WORD})*/[-\\w/.~%!$&'()*+,;=:]+$`),
  Infinity,
  'a domain and a path, such as example.com/name',
);
export const DATA_KEY = format(/^(?!\.$|\.\.)[-\w.]+$/, 253, "at most 253 letters, digits, '-', '_' and '.'");
export const ENV_NAME = format(/^[ -<>-~]+$/, Infinity, "printable ASCII without '='");
export const STRICT_ENV_NAME = format(
  /^(?!\.$|\.\.)[-._a-zA-Z][-\w.]*$/,
  Infinity,
  "letters, digits, '-', '_' and '.', and not start with a digit",
);
export const PORT_NAME = format(
  /^(?=.*[a-z])(?!-|.*--|.*-$)[-a-z0-9]+$/,
  15,
  "at most 15 lower-case letters, digits and single inner '-', with at least one letter",
);
export const HEADER_NAME = format(/^[-A-Za-z0-9]+$/, Infinity, "letters, digits and '-'");
export const PERCENT = format(/^\d+%$/, Infinity, 'a whole number, or a percentage such as 25%');
export const TRIMMED = format(/^\S(?:.*\S)?$/s, Infinity, 'without white space at either end');
export const ABSOLUTE_PATH = format(/^\//, Infinity, "a path that starts with '/'");
export const NO_BACKSTEPS = format(/^(?!(?:.*\/)?\.\.(?:\/|$))/s, Infinity, "a path without '..'");
export const INNER_PATH = format(/^(?!\/|(?:.*\/)?\.\.(?:\/|$))/s, Infinity, "a relative path without '..'");

export const isIpv4 = (text: string): boolean =>
  /^\d+(?:\.\d+){3}$/.test(text) && text.split('.').every((part) => Number(part) < 256);
export const isIpv6 = (text: string): boolean => text.includes(':') && !!parseAddress(withoutLeadingZeros(text));

export const IP: Format = { test: (text) => isIpv4(text) || isIpv6(text), wanted: 'an IP address' };
export const CIDR: Format = {
  test: (text) => {
    const [, address = '', bits] = /^(.*)\/(\d+)$/.exec(text) ?? [];
    return IP.test(address) && Number(bits) <= (isIpv4(address) ? 32 : 128);
  },
  wanted: 'a range of addresses such as 10.0.0.0/8',
};
export const PADDED_CIDR: Format = { ...CIDR, test: (text) => CIDR.test(text.trim()) };

/** Why programs may read an `IP` or a `CIDR` in different ways; undefined if they agree, or if it is neither. */
export function whyAmbiguous(text: string): string | undefined {
  const isRange = PADDED_CIDR.test(text);
  if (!isRange && !IP.test(text)) return undefined;
  const prefix = isRange ? parsePrefix(text.trim()) : undefined;
  const address = isRange ? prefix?.address : parseAddress(text);
  if (!address) return 'must be well formed, with no leading zeros';
  if (address.bits === 128 && address.value >> 32n === 0xff_ffn) return 'cannot be an IPv4 address written as IPv6';
  if (prefix && firstAddress(prefix).value !== address.value)
    return 'cannot have bits set beyond its prefix length; write the first address of the range';
  return undefined;
}
