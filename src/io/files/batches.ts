import type { FileLine } from '../../model/errors/errors.ts';
import { MAX_DOCUMENT_BYTES } from '../../model/object/limits.ts';
import { lastJsonStart } from '../../model/yaml/json.ts';
import { checkSizes } from '../../model/yaml/read.ts';
import { asUtf8, withoutMark } from './encoding.ts';

/** Whole documents in UTF-8, and where the first starts. */
export interface Batch {
  readonly bytes: Buffer;
  readonly start: FileLine;
}

const SEPARATOR = '\n---';
/** Leaves room for a separator and for comments around a document that just fits. */
const PAST_LIMIT = MAX_DOCUMENT_BYTES + 2 ** 20;

/**
 * A stream of YAML or JSON documents in batches of about `wanted` bytes. A document that is too large is refused soon
 * after the limit, however long it goes on, and before its text is on the heap.
 */
export async function* batchesOf(
  chunks: AsyncIterable<Buffer>,
  file: string,
  wanted = PAST_LIMIT,
): AsyncGenerator<Batch> {
  let pending: Buffer[] = [];
  let [size, due, line] = [0, wanted, 1];
  for await (const chunk of asUtf8(chunks)) {
    pending.push(chunk);
    size += chunk.length;
    if (size < wanted || (size < due && !chunk.includes(SEPARATOR))) continue;
    const [bytes, start] = [withoutMark(Buffer.concat(pending)), { file, line }];
    const cut = bytes.lastIndexOf(SEPARATOR) + 1 || lastJsonStart(bytes.toString('latin1'), start);
    const batch = checked(bytes.subarray(0, cut || bytes.length), start);
    if (cut) {
      yield batch;
      line += countLines(batch.bytes);
    }
    [pending, size] = [[bytes.subarray(cut)], bytes.length - cut];
    due = cut ? wanted : nextSearch(size);
  }
  yield checked(withoutMark(Buffer.concat(pending)), { file, line });
}

/** JSON has no separators to watch for, so a batch without an end is searched again at a few sizes on the way. */
function nextSearch(size: number): number {
  if (size * 8 < MAX_DOCUMENT_BYTES) return size * 4;
  // Only comments and blank lines get past the limit.
  return size < PAST_LIMIT ? PAST_LIMIT : size * 2;
}

function checked(bytes: Buffer, start: FileLine): Batch {
  if (bytes.length > MAX_DOCUMENT_BYTES) checkSizes(bytes.toString('latin1'), start);
  return { bytes, start };
}

function countLines(bytes: Buffer): number {
  // Searching a string is several times as fast as searching bytes.
  const text = bytes.toString('latin1');
  let count = 0;
  for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) count++;
  return count;
}
