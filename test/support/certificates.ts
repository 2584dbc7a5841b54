// Node can read certificates but not make them, and the tests may not count on openssl.
import { type KeyObject, generateKeyPairSync, randomBytes, sign } from 'node:crypto';

export interface Certificate {
  /** Both in PEM. */
  readonly cert: string;
  readonly key: string;
  readonly name: string;
  readonly privateKey: KeyObject;
}

const DAY_MS = 86_400_000;
const hex = (digits: string) => Buffer.from(digits, 'hex');

function der(tag: number, ...parts: Buffer[]) {
  const body = Buffer.concat(parts);
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
const commonName = (name: string) => sequence(der(0x31, sequence(hex('0603550403'), der(0x0c, Buffer.from(name)))));
const time = (at: number) => der(0x17, Buffer.from(new Date(at).toISOString().replace(/^\d\d|[-T:]|\.\d+/g, '')));
const ECDSA_WITH_SHA256 = sequence(hex('06082a8648ce3d040302'));
const IS_AUTHORITY = sequence(hex('0603551d13'), der(0x04, sequence(hex('0101ff'))));
const NAMES = [
  der(0x87, hex('7f000001')),
  der(0x87, hex('1'.padStart(32, '0'))),
  der(0x82, Buffer.from('server.invalid')),
];
const FOR_LOOPBACK = sequence(hex('0603551d11'), der(0x04, sequence(...NAMES)));

/** A certificate for the user `name` or for 127.0.0.1, ::1 and server.invalid. Without an issuer it signs itself, and can issue others. */
export function makeCertificate(name: string, issuer?: Certificate, { expired = false } = {}): Certificate {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const claims = sequence(
    der(0xa0, hex('020102')),
    der(0x02, hex('01'), randomBytes(8)),
    ECDSA_WITH_SHA256,
    commonName(issuer?.name ?? name),
    sequence(time(Date.now() - 2 * DAY_MS), time(Date.now() + (expired ? -DAY_MS : DAY_MS))),
    commonName(name),
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(FOR_LOOPBACK, ...(issuer ? [] : [IS_AUTHORITY]))),
  );
  const signature = der(0x03, hex('00'), sign('sha256', claims, issuer?.privateKey ?? privateKey));
  const lines = sequence(claims, ECDSA_WITH_SHA256, signature)
    .toString('base64')
    .replace(/.{1,64}/g, '$&\n');
  return {
    cert: `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`,
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
    name,
    privateKey,
  };
}
