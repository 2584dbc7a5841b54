import { gunzipSync } from 'node:zlib';
import type { Unpack } from '../helm/record.ts';
import { FieldwiseError } from '../manifest/errors.ts';
import { errorCode } from './file-errors.ts';

const MAX_MIB = 256;
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b, 0x08]);

export const unpackRecord: Unpack = (encoded, layers) => {
  let bytes = Buffer.from(encoded, 'base64');
  for (let layer = 1; layer < layers; layer++) bytes = Buffer.from(bytes.toString('latin1'), 'base64');
  if (!bytes.subarray(0, GZIP_MAGIC.length).equals(GZIP_MAGIC)) return bytes.toString();
  try {
    // The trailer states the size, and one buffer of that size saves joining many.
    const chunkSize = Math.min(bytes.readUInt32LE(bytes.length - 4) + 64, 2 ** 22);
    return gunzipSync(bytes, { maxOutputLength: MAX_MIB * 2 ** 20, chunkSize }).toString();
  } catch (error) {
    throw errorCode(error) === 'ERR_BUFFER_TOO_LARGE'
      ? new FieldwiseError('RECORD_TOO_LARGE', `is too large: it inflates past ${MAX_MIB} MiB`)
      : new FieldwiseError('CORRUPT_RECORD', 'is corrupt: its compressed data is damaged or cut short');
  }
};
