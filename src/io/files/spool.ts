import { randomUUID } from 'node:crypto';
import { closeSync, createReadStream, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileError } from './errors.ts';

const MEMORY_LIMIT = 16 * 2 ** 20;

/** Output that is held back until it is known to be whole, so that the next program in a pipe never gets half of it. */
interface Spool {
  readonly add: (text: string) => void;
  readonly contents: () => Iterable<Buffer> | AsyncIterable<Buffer>;
}

/** What does not fit in memory goes to a file that has no name, since it may hold secrets. */
export function createSpool(): Spool {
  let held: Buffer[] = [];
  let size = 0;
  let file: number | undefined;
  return {
    add(text) {
      held.push(Buffer.from(text));
      size += text.length;
      if (size <= MEMORY_LIMIT) return;
      try {
        file ??= openNameless();
        for (const bytes of held) writeFileSync(file, bytes);
      } catch (error) {
        if (file !== undefined) closeSync(file);
        throw fileError('write', `a temporary file in ${tmpdir()}`, error);
      }
      held = [];
    },
    contents: () => (file === undefined ? held : createReadStream('', { fd: file, start: 0 })),
  };
}

function openNameless(): number {
  const path = join(tmpdir(), `fieldwise-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}
