// IP addresses as Go's net/netip reads and writes them: no leading zeros, and here no zones.

export interface Address {
  readonly bits: 32 | 128;
  readonly value: bigint;
}

export interface Prefix {
  readonly address: Address;
  readonly length: number;
}

export function parseAddress(text: string): Address | undefined {
  return text.includes(':') ? parseIpv6(text) : parseIpv4(text);
}

function parseIpv4(text: string): Address | undefined {
  const parts = text.split('.');
  if (parts.length !== 4 || !parts.every((part) => /^(?:0|[1-9]\d{0,2})$/.test(part) && Number(part) < 256))
    return undefined;
  return { bits: 32, value: parts.reduce((value, part) => (value << 8n) + BigInt(part), 0n) };
}

function parseIpv6(text: string): Address | undefined {
  const lastColon = text.lastIndexOf(':') + 1;
  const dotted = parseIpv4(text.slice(lastColon))?.value;
  const plain = dotted === undefined ? text : `${text.slice(0, lastColon)}0:0`;
  const [head = [], tail, ...more] = plain.split('::').map((half) => (half ? half.split(':') : []));
  const missing = 8 - head.length - (tail?.length ?? 0);
  if (more.length || (tail ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...head, ...Array<string>(missing).fill('0'), ...(tail ?? [])];
  if (!groups.every((group) => /^[\da-f]{1,4}$/i.test(group))) return undefined;
  return { bits: 128, value: BigInt(`0x${groups.map((group) => group.padStart(4, '0')).join('')}`) + (dotted ?? 0n) };
}

/** A range such as `10.0.0.0/8`. Its address may have bits set beyond the prefix. */
export function parsePrefix(text: string): Prefix | undefined {
  const [, start = '', length] = /^([^/]*)\/(0|[1-9]\d*)$/.exec(text) ?? [];
  const address = parseAddress(start);
  return address && Number(length) <= address.bits ? { address, length: Number(length) } : undefined;
}

/** The canonical form of RFC 5952. */
export function formatAddress({ bits, value }: Address): string {
  const parts = (count: number, width: number): bigint[] =>
    Array.from({ length: count }, (_, index) => BigInt.asUintN(width, value >> BigInt(bits - width * (index + 1))));
  if (bits === 32) return parts(4, 8).join('.');
  const full = parts(8, 16)
    .map((group) => group.toString(16))
    .join(':');
  const [zeros] = [...full.matchAll(/\b0(?::0)+\b/g)].sort((left, right) => right[0].length - left[0].length);
  if (!zeros) return full;
  return `${full.slice(0, Math.max(0, zeros.index - 1))}::${full.slice(zeros.index + zeros[0].length + 1)}`;
}

/** The address with every bit beyond the prefix cleared. */
export function firstAddress({ address: { bits, value }, length }: Prefix): Address {
  const rest = BigInt(bits - length);
  return { bits, value: (value >> rest) << rest };
}

export function containsAddress(prefix: Prefix, address: Address): boolean {
  return (
    address.bits === prefix.address.bits &&
    firstAddress({ address, length: prefix.length }).value === firstAddress(prefix).value
  );
}

/** Older parsers of the server take leading zeros, and read the numbers as decimal. */
export function withoutLeadingZeros(text: string): string {
  return text.replace(/(?<![\da-f])0+(?=[\da-f])/gi, '');
}
