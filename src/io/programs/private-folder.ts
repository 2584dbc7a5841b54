import { mkdtempSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { errorCode } from '../files/errors.ts';
import { deferStopSignals } from './signals.ts';

/** Stores a text where only this user can read it, and gives its path. */
export type Keep = (text: string) => Promise<string>;

/** Gives the path of a folder that only this user can enter. The first call makes it. */
type Folder = () => Promise<string>;

/** Runs a task that may store secret files. They are gone when it ends, even by a signal, which aborts it first. */
export function withPrivateFolder<T>(task: (folder: Folder, signal: AbortSignal) => Promise<T>): Promise<T> {
  return deferStopSignals(async (signal) => {
    let path: string | undefined;
    try {
      // An asynchronous call would hold the first program back until all work that needs no program is done.
      return await task(async () => (path ??= mkdtempSync(resolve(tmpdir(), 'fieldwise-'))), signal);
    } finally {
      if (path) await rm(path, { recursive: true, force: true });
    }
  });
}

/** Throws the error for a failed write to the private folder. */
export function cannotStore(cause: unknown): never {
  const code = errorCode(cause);
  throw new FieldwiseError('CANNOT_WRITE', `cannot write a temporary file in ${tmpdir()}${code ? ` (${code})` : ''}`, {
    hint: 'Set TMPDIR to a folder that you can write to.',
    cause,
  });
}

/** Like `withPrivateFolder`, for a task that has only texts to store. */
export function withPrivateFiles<T>(task: (keep: Keep, signal: AbortSignal) => Promise<T>): Promise<T> {
  return withPrivateFolder((folder, signal) => {
    let files = 0;
    const keep: Keep = async (text) => {
      try {
        const path = join(await folder(), String(++files));
        await writeFile(path, text, { mode: 0o600 });
        return path;
      } catch (cause) {
        return cannotStore(cause);
      }
    };
    return task(keep, signal);
  });
}
