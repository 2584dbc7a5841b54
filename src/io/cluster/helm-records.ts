import { gunzipSync } from 'node:zlib';
import type { Unpack } from '../../appliers/helm/record.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { errorCode } from '../files/errors.ts';

const MAX_MIB = 256;
const PROOF_MIB = 32;
/** Far more than a chart has. Each takes some tens of bytes once it is parsed. */
const MAX_PARTS = 2_000_000;
/** The bytes that start another value of JSON, or another line of a manifest in it. */
const SEPARATORS = Buffer.from(',[{\\');
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b, 0x08]);

export const unpackRecord: Unpack = (encoded, layers) => {
  let bytes = fromBase64(encoded);
  for (let layer = 1; layer < layers; layer++) bytes = fromBase64(bytes.toString('latin1'));
  const plain = bytes.subarray(0, GZIP_MAGIC.length).equals(GZIP_MAGIC) ? inflate(bytes) : bytes;
  if (!hasTooManyParts(plain)) return plain.toString();
  throw new FieldwiseError('RECORD_TOO_LARGE', 'is too large: it holds millions of values or lines');
};

/** Node skips what is not base64. Helm skips only line breaks, and takes any other such record for absent. */
function fromBase64(text: string): Buffer {
  const bytes = Buffer.from(text, 'base64');
  const proper = bytes.toString('base64');
  if (proper === text || proper === text.replace(/[\r\n]/g, '')) return bytes;
  throw new FieldwiseError('CORRUPT_RECORD', 'is corrupt: it is not base64');
}

function inflate(bytes: Buffer): Buffer {
  try {
    const stated = bytes.readUInt32LE(bytes.length - 4);
    // The trailer states the size, and one buffer of that size saves joining many. If it lies, they are still few:
    // deflate packs about a thousand to one at best.
    const chunkSize = Math.min(Math.max(stated, bytes.length) + 64, 2 ** 22);
    // Data that is cut short states any size at all, so one past the limit is believed only once some of it is seen.
    const mebibytes = stated > MAX_MIB * 2 ** 20 ? PROOF_MIB : MAX_MIB;
    return gunzipSync(bytes, { maxOutputLength: mebibytes * 2 ** 20, chunkSize });
  } catch (error) {
    throw errorCode(error) === 'ERR_BUFFER_TOO_LARGE'
      ? new FieldwiseError('RECORD_TOO_LARGE', `is too large: it inflates past ${MAX_MIB} MiB`)
      : new FieldwiseError('CORRUPT_RECORD', 'is corrupt: its compressed data is damaged or cut short');
  }
}

function hasTooManyParts(bytes: Buffer): boolean {
  if (bytes.length <= MAX_PARTS) return false;
  let parts = 0;
  for (const separator of SEPARATORS) {
    for (let at = bytes.indexOf(separator); at >= 0; at = bytes.indexOf(separator, at + 1)) {
      if (++parts > MAX_PARTS) return true;
    }
  }
  return false;
}
