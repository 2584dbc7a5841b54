import { createReadStream } from 'node:fs';
import type { Manifest } from '../manifest/identity.ts';
import { parseManifests } from '../manifest/read.ts';
import { fileError } from './file-errors.ts';
import { decodeDocuments, isStdin, nameOf, reading, sourceFiles, takeStdin } from './sources.ts';

const SEPARATOR = '\n---';
const BATCH_BYTES = 256 * 1024;

/** The same objects as `readSources` gives, in batches, so that a long stream of documents never has to fit in memory. */
export async function* streamSources(sources: readonly string[]): AsyncGenerator<Manifest[]> {
  for (const path of sourceFiles(sources)) {
    let line = 1;
    for await (const bytes of wholeDocuments(path)) {
      const text = reading(path, () => decodeDocuments(bytes, { file: nameOf(path), line }));
      yield parseManifests(text, nameOf(path), undefined, line);
      for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) line++;
    }
  }
}

/** A file's bytes, cut only before separators. UTF-16 has no such bytes in a row, and so comes in one piece. */
async function* wholeDocuments(path: string): AsyncGenerator<Buffer> {
  let pending: Buffer[] = [];
  let size = 0;
  try {
    const stream = isStdin(path) ? takeStdin() : createReadStream(path, { highWaterMark: BATCH_BYTES });
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      const cut = size ? chunk.lastIndexOf(SEPARATOR) + 1 : 0;
      if (cut) {
        yield Buffer.concat([...pending, chunk.subarray(0, cut)]);
        [pending, size] = [[], 0];
      }
      pending.push(chunk.subarray(cut));
      size += chunk.length - cut;
    }
  } catch (error) {
    throw fileError('read', isStdin(path) ? 'standard input' : path, error);
  }
  yield Buffer.concat(pending);
}
