import {
  type Address,
  type Prefix,
  containsAddress,
  firstAddress,
  formatAddress,
  parseAddress,
  parsePrefix,
} from '../../text/go-ip.ts';
import type { Changes } from '../changes.ts';
import { BOOL, INT, STRING, opaqueType } from '../types.ts';
import { CelError, type Failure, NO_OVERLOAD, Opaque, type Value, sizeOf } from '../values.ts';
import { type Overload, type Price, func, method, reading, readsText } from './overload.ts';

export const IP = opaqueType('net.IP');
export const CIDR = opaqueType('net.CIDR');

const isSame = (left: Address, right: Address): boolean => left.bits === right.bits && left.value === right.value;

class IpValue extends Opaque {
  readonly type = IP;
  readonly address: Address;

  constructor(address: Address) {
    super();
    this.address = address;
  }

  override get size(): number {
    return this.address.bits / 8;
  }

  equals(other: Value): boolean | Failure {
    return other instanceof IpValue ? isSame(this.address, other.address) : NO_OVERLOAD;
  }
}

class CidrValue extends Opaque implements Prefix {
  readonly type = CIDR;
  readonly address: Address;
  readonly length: number;

  constructor({ address, length }: Prefix) {
    super();
    this.address = address;
    this.length = length;
  }

  override get size(): number {
    return Math.ceil(this.length / 8);
  }

  equals(other: Value): boolean | Failure {
    return other instanceof CidrValue
      ? this.length === other.length && isSame(this.address, other.address)
      : NO_OVERLOAD;
  }
}

const MAPPED = new CelError('IPv4-mapped IPv6 address is not allowed');
const isMapped = ({ bits, value }: Address): boolean => bits === 128 && value >> 32n === 0xffffn;

function toIp(text: string): IpValue | CelError {
  const address = parseAddress(text);
  if (!address) return new CelError('IP Address parse error during conversion from string');
  return isMapped(address) ? MAPPED : new IpValue(address);
}

function toCidr(text: string): CidrValue | CelError {
  const prefix = parsePrefix(text);
  if (!prefix) return new CelError('network address parse error during conversion from string');
  return isMapped(prefix.address) ? MAPPED : new CidrValue(prefix);
}

function within(...ranges: readonly string[]): (ip: IpValue) => boolean {
  const prefixes = ranges.map((range) => parsePrefix(range) as Prefix);
  return ({ address }) => prefixes.some((prefix) => containsAddress(prefix, address));
}

const isUnspecified = ({ address }: IpValue): boolean => address.value === 0n;
const isLoopback = within('127.0.0.0/8', '::1/128');
const isLinkLocalUnicast = within('169.254.0.0/16', 'fe80::/10');
const isMulticastOrBroadcast = within('224.0.0.0/4', '255.255.255.255/32', 'ff00::/8');
const isLinkLocalMulticast = ({ address: { bits, value } }: IpValue): boolean =>
  bits === 32 ? value >> 8n === 0xe00000n : ((value >> 112n) & 0xff0fn) === 0xff02n;
const isGlobalUnicast = (ip: IpValue): boolean =>
  ![isUnspecified, isLoopback, isLinkLocalUnicast, isMulticastOrBroadcast].some((test) => test(ip));

function containsIp(range: CidrValue, ip: IpValue | CelError): Value {
  return ip instanceof CelError ? NO_OVERLOAD : containsAddress(range, ip.address);
}

function containsCidr(range: CidrValue, other: CidrValue | CelError, { containsInnerRanges }: Changes): Value {
  if (other instanceof CelError) return other;
  if (range.length > other.length) return false;
  return containsInnerRanges ? containsAddress(range, other.address) : isSame(firstAddress(range), other.address);
}

/** Comparing ranges also masks one, and an argument that is text must be read first. */
function containing(masks: boolean, parses: boolean): Price {
  const total = (bytes: number, text: number): number =>
    reading(2 * bytes) + (masks ? reading(bytes) + 1 : 0) + (parses ? reading(text) : 0);
  return {
    pricedByName: true,
    cost: ([range, other]) => total(sizeOf(range), sizeOf(other)),
    estimate: (_range, other) => ({ cost: total(16, other.size.max) }),
  };
}

function isCanonical(text: string): Value {
  const ip = toIp(text);
  return ip instanceof CelError ? ip : formatAddress(ip.address) === text;
}

export const networkFunctions = (changes: Changes): readonly Overload[] => [
  func('ip', [STRING], IP, toIp, readsText()),
  func('isIP', [STRING], BOOL, (text: string) => toIp(text) instanceof IpValue, readsText()),
  func('ip.isCanonical', [STRING], BOOL, isCanonical, readsText(2)),
  func('string', [IP], STRING, ({ address }: IpValue) => formatAddress(address)),
  method('family', [IP], INT, ({ address }: IpValue) => (address.bits === 32 ? 4n : 6n)),
  ...Object.entries({ isUnspecified, isLoopback, isLinkLocalUnicast, isLinkLocalMulticast, isGlobalUnicast }).map(
    ([name, test]) => method(name, [IP], BOOL, test),
  ),

  func('cidr', [STRING], CIDR, toCidr, readsText()),
  func('isCIDR', [STRING], BOOL, (text: string) => toCidr(text) instanceof CidrValue, readsText()),
  func('string', [CIDR], STRING, ({ address, length }: CidrValue) => `${formatAddress(address)}/${length}`),
  method('ip', [CIDR], IP, ({ address }: CidrValue) => new IpValue(address)),
  method('prefixLength', [CIDR], INT, ({ length }: CidrValue) => BigInt(length)),
  method(
    'masked',
    [CIDR],
    CIDR,
    (range: CidrValue) => new CidrValue({ address: firstAddress(range), length: range.length }),
  ),
  method('containsIP', [CIDR, IP], BOOL, containsIp, containing(false, false)),
  method(
    'containsIP',
    [CIDR, STRING],
    BOOL,
    (range: CidrValue, text: string) => containsIp(range, toIp(text)),
    containing(false, true),
  ),
  method(
    'containsCIDR',
    [CIDR, CIDR],
    BOOL,
    (range: CidrValue, other: CidrValue) => containsCidr(range, other, changes),
    containing(true, false),
  ),
  method(
    'containsCIDR',
    [CIDR, STRING],
    BOOL,
    (range: CidrValue, text: string) => containsCidr(range, toCidr(text), changes),
    containing(true, true),
  ),
];
