// Warnings for IP addresses and CIDR ranges that the server accepts, but that are not in their canonical spelling.
import type { Gates } from '../../schema/feature-gates.ts';
import {
  type Prefix,
  firstAddress,
  formatAddress,
  parseAddress,
  parsePrefix,
  withoutLeadingZeros,
} from '../../text/go-ip.ts';

const CANONICAL_IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}$/;
const FUTURE = 'invalid in a future Kubernetes release';
const CANONICAL = 'RFC 5952 canonical format';
const quote = (text: string): string => JSON.stringify(text);
const isMapped = ({ address }: Prefix): boolean => address.bits === 128 && address.value >> 32n === 0xffffn;
const formatPrefix = ({ address, length }: Prefix): string => `${formatAddress(address)}/${length}`;

/** An IPv4-mapped IPv6 range as the IPv4 range that it stands for. */
function unmapped(prefix: Prefix): Prefix {
  if (!isMapped(prefix) || prefix.length < 96) return prefix;
  return { address: { bits: 32, value: BigInt.asUintN(32, prefix.address.value) }, length: prefix.length - 96 };
}

/** Go's reason for not reading an address. */
function parseError(text: string): string {
  const stray = text.includes(':') ? -1 : text.search(/[^\d.]/);
  const reason = parseAddress(withoutLeadingZeros(text))
    ? 'IPv4 field has octet with leading zero'
    : stray >= 0 && text.includes('.')
      ? `unexpected character (at ${quote(text.slice(stray))})`
      : 'unable to parse IP';
  return `ParseAddr(${quote(text)}): ${reason}`;
}

export function ipWarnings(field: string, text: string, gates: Gates): string[] {
  if (!text || CANONICAL_IPV4.test(text)) return [];
  const exact = parseAddress(text);
  const isOld = !gates.WarningAddressWording;
  if (isOld && !exact) return [`${field}: IP address was accepted, but will be ${FUTURE}: ${parseError(text)}`];
  const address = exact ?? parseAddress(withoutLeadingZeros(text));
  if (!address) return [];
  const single = { address, length: address.bits };
  const canonical = formatAddress(unmapped(single).address);
  if (isOld) {
    const spelt = isMapped(single) ? `::ffff:${canonical}` : canonical;
    const problem = `is not in ${CANONICAL} (${quote(spelt)}), which may cause controller apply-loops`;
    return spelt === text ? [] : [`${field}: IPv6 address ${quote(text)} ${problem}`];
  }
  if (!exact || isMapped(single))
    return [`${field}: non-standard IP address ${quote(text)} will be considered ${FUTURE}: use ${quote(canonical)}`];
  return canonical === text
    ? []
    : [`${field}: IPv6 address ${quote(text)} should be in ${CANONICAL} (${quote(canonical)})`];
}

export function cidrWarnings(field: string, text: string, gates: Gates): string[] {
  if (!gates.WarningAddressWording) return olderCidrWarnings(field, text, gates);
  const read = parsePrefix(withoutLeadingZeros(text));
  if (!read) return [];
  const prefix = unmapped(read);
  const { address } = prefix;
  const network = formatPrefix({ ...prefix, address: firstAddress(prefix) });
  const warnings: string[] = [];
  if (firstAddress(prefix).value !== address.value) {
    const choices = `${quote(network)} or ${quote(formatPrefix({ address, length: address.bits }))}`;
    warnings.push(`${field}: CIDR value ${quote(text)} is ambiguous in this context (should be ${choices}?)`);
  }
  if (!parsePrefix(text) || isMapped(read))
    warnings.push(
      `${field}: non-standard CIDR value ${quote(text)} will be considered ${FUTURE}: use ${quote(network)}`,
    );
  if (!warnings.length && network !== text)
    warnings.push(`${field}: IPv6 CIDR value ${quote(text)} should be in ${CANONICAL} (${quote(network)})`);
  return warnings;
}

function olderCidrWarnings(field: string, text: string, gates: Gates): string[] {
  const [start = '', length = ''] = text.split('/');
  const rejected = (reason: string): string[] => [
    `${field}: IP prefix was accepted, but will be ${FUTURE}: netip.ParsePrefix(${quote(text)}): ${reason}`,
  ];
  if (!parseAddress(start)) return rejected(parseError(start));
  const prefix = parsePrefix(text);
  if (!prefix) return gates.WarningCIDRLengthSpelling ? rejected(`bad bits after slash: ${quote(length)}`) : [];
  const canonical = isMapped(prefix)
    ? `::ffff:${formatAddress(unmapped({ ...prefix, length: 128 }).address)}/${length}`
    : formatPrefix(prefix);
  const problem = `is not in ${CANONICAL} (${quote(canonical)}), which may cause controller apply-loops`;
  return canonical === text ? [] : [`${field}: IPv6 prefix ${quote(text)} ${problem}`];
}
