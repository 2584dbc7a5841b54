import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { FieldwiseError } from '../model/errors/errors.ts';
import { STOP_SIGNALS } from './signals.ts';

/** Stores a text where only this user can read it, and gives its path. */
export type Keep = (text: string) => Promise<string>;

/** Gives the path of a folder that only this user can enter. The first call makes it. */
type Folder = () => Promise<string>;

/** Runs a task that may store secret files. They are gone when it ends, even by a signal, which aborts it first. */
export async function withPrivateFolder<T>(task: (folder: Folder, signal: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const onSignal = (name: NodeJS.Signals): void => stop.abort(name);
  let made: string | undefined;
  const folder: Folder = async () => (made ??= await mkdtemp(resolve(tmpdir(), 'fieldwise-')));
  for (const name of STOP_SIGNALS) process.on(name, onSignal);
  try {
    return await task(folder, stop.signal);
  } finally {
    if (made) await rm(made, { recursive: true, force: true });
    for (const name of STOP_SIGNALS) process.off(name, onSignal);
    if (stop.signal.aborted) process.kill(process.pid, stop.signal.reason as NodeJS.Signals);
  }
}

/** The same for a task that has only texts to store. */
export function withPrivateFiles<T>(task: (keep: Keep, signal: AbortSignal) => Promise<T>): Promise<T> {
  return withPrivateFolder((folder, signal) => {
    let files = 0;
    const keep: Keep = async (text) => {
      try {
        const path = join(await folder(), String(++files));
        await writeFile(path, text, { mode: 0o600 });
        return path;
      } catch (cause) {
        const hint = 'Set TMPDIR to a folder that you can write to.';
        throw new FieldwiseError('CANNOT_WRITE', `cannot write a temporary file in ${tmpdir()}`, { hint, cause });
      }
    };
    return task(keep, signal);
  });
}
