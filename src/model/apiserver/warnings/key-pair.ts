// The warning for a TLS Secret whose certificate and key the server cannot load as a pair.
import type { Notice } from '../../errors/errors.ts';
import { type JsonMap, stringAt } from '../../object/value.ts';
import { decodeBytes } from '../../text/base64.ts';

/** All bytes here are strings with one character for each. */
interface Block {
  readonly type: string;
  readonly bytes: string;
}

function pemBlocks(base64: string): Block[] {
  const text = decodeBytes(base64) ?? '';
  return [
    ...text.matchAll(/^-----BEGIN ([A-Z\d ]+)-----[ \t\r]*\n(?:[\w-]+:.*\r?\n)*([^-]*)^-----END \1-----/gm),
  ].flatMap(([, type = '', body = '']) => {
    const bytes = decodeBytes(body);
    return bytes === undefined ? [] : { type, bytes };
  });
}

/** The contents of each DER element in a row; none if the row is malformed. */
function elements(bytes = ''): string[] {
  const found: string[] = [];
  for (let start = 0; start < bytes.length;) {
    const first = bytes.charCodeAt(start + 1);
    const content = start + 2 + (first > 127 ? first - 128 : 0);
    let length = first > 127 ? 0 : first;
    for (let index = start + 2; index < content; index++) length = length * 256 + bytes.charCodeAt(index);
    start = content + length;
    if (!(start <= bytes.length)) return [];
    found.push(bytes.slice(content, start));
  }
  return found;
}

/** The fields of the DER sequence that the bytes start with. */
const sequence = (bytes = ''): string[] => (bytes.startsWith('0') ? elements(elements(bytes)[0]) : []);

const RSA = '\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01';
const EC = '\x2a\x86\x48\xce\x3d\x02\x01';

/** A key's algorithm, and its modulus or point. A private key may leave its point out. */
interface Key {
  readonly algorithm: string | undefined;
  readonly number: string | undefined;
}

function publicKeyOf(certificate: string): Key | undefined {
  const fields = elements(sequence(certificate)[0]);
  // The version comes first, except in a certificate of version 1.
  const [identifier, bits] = elements(fields[fields.length > 6 ? 6 : 5]);
  if (!bits) return undefined;
  const [algorithm] = elements(identifier);
  return { algorithm, number: algorithm === RSA ? sequence(bits.slice(1))[0] : bits };
}

/** Reads PKCS #1, SEC 1, and PKCS #8, which wraps either of them or another kind of key. */
function privateKeyOf(bytes: string | undefined): Key | undefined {
  const fields = sequence(bytes);
  if (fields.length >= 9) return { algorithm: RSA, number: fields[1] };
  if (fields[0] === '\x01' && (fields[1]?.length ?? 0) >= 28)
    return { algorithm: EC, number: elements(fields.at(-1)).find((one) => one.startsWith('\0\x04')) };
  const [algorithm] = fields.length >= 3 ? elements(fields[1]) : [];
  return algorithm === undefined ? undefined : { algorithm, number: privateKeyOf(fields[2])?.number };
}

export function keyPairWarning(secret: JsonMap): string | undefined {
  const [chain = [], keys = []] = ['tls.crt', 'tls.key'].map((key) => pemBlocks(stringAt(secret, 'data', key)));
  const isKey = ({ type }: Block): boolean => /(?:^| )PRIVATE KEY$/.test(type);
  const skipped = (blocks: readonly Block[]): string =>
    `after skipping PEM blocks of the following types: [${blocks.map(({ type }) => type).join(' ')}]`;

  const [certificate, key] = [chain.find(({ type }) => type === 'CERTIFICATE'), keys.find(isKey)];
  if (!chain.length) return 'tls: failed to find any PEM data in certificate input';
  if (!certificate) {
    return chain.length === 1 && chain.some(isKey)
      ? 'tls: failed to find certificate PEM data in certificate input, but did find a private key; PEM inputs may have been switched'
      : `tls: failed to find "CERTIFICATE" PEM block in certificate input ${skipped(chain)}`;
  }
  if (!keys.length) return 'tls: failed to find any PEM data in key input';
  if (!key) {
    return keys.length === 1 && keys[0]?.type === 'CERTIFICATE'
      ? 'tls: found a certificate rather than a key in the PEM for the private key'
      : `tls: failed to find PEM block with type ending in "PRIVATE KEY" in key input ${skipped(keys)}`;
  }
  const [publicKey, privateKey] = [publicKeyOf(certificate.bytes), privateKeyOf(key.bytes)];
  if (!publicKey) return 'x509: malformed certificate';
  if (!privateKey) return 'tls: failed to parse private key';
  if (publicKey.algorithm !== privateKey.algorithm) return 'tls: private key type does not match public key type';
  return privateKey.number && privateKey.number !== publicKey.number
    ? 'tls: private key does not match public key'
    : undefined;
}

/** Whether a warning is the one above. A real server's has nothing but its text to tell by. */
export const isKeyPairWarning = ({ message }: Notice): boolean => /\b(?:tls|x509): /.test(message);
