import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { FieldwiseError } from '../manifest/errors.ts';

/** Stores a text where only this user can read it, and gives its path. */
export type Keep = (text: string) => Promise<string>;

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs a task that may store secret files. They are gone when it ends, even by a signal, which aborts it first. */
export async function withPrivateFiles<T>(task: (keep: Keep, signal: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const onSignal = (name: NodeJS.Signals): void => stop.abort(name);
  let [folder, files]: [string | undefined, number] = [undefined, 0];
  const keep: Keep = async (text) => {
    try {
      folder ??= await mkdtemp(resolve(tmpdir(), 'fieldwise-'));
      const path = join(folder, String(++files));
      await writeFile(path, text, { mode: 0o600 });
      return path;
    } catch (cause) {
      const hint = 'Set TMPDIR to a folder that you can write to.';
      throw new FieldwiseError('CANNOT_WRITE', `cannot write a temporary file in ${tmpdir()}`, { hint, cause });
    }
  };
  SIGNALS.forEach((name) => process.on(name, onSignal));
  try {
    return await task(keep, stop.signal);
  } finally {
    if (folder) await rm(folder, { recursive: true, force: true });
    SIGNALS.forEach((name) => process.off(name, onSignal));
    if (stop.signal.aborted) process.kill(process.pid, stop.signal.reason as NodeJS.Signals);
  }
}
