import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import { fileError } from './errors.ts';
import * as fs from 'node:fs';

/** Writes a file that only its owner can read, whole or not at all. A pipe or a device is written to as it is. */
export function writePrivateFile(path: string, parts: Iterable<string>): void {
  try {
    const existing = fs.statSync(path, { throwIfNoEntry: false });
    if (existing && !existing.isFile()) return writeParts(path, 'w', parts);
    const target = existing ? fs.realpathSync(path) : path;
    const draft = join(dirname(target), `.fieldwise-${randomUUID()}`);
    try {
      writeParts(draft, 'wx', parts);
      fs.renameSync(draft, target);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  } catch (error) {
    throw fileError('write', path, error);
  }
}

function writeParts(path: string, flag: 'w' | 'wx', parts: Iterable<string>): void {
  const file = fs.openSync(path, flag, 0o600);
  try {
    for (const part of parts) fs.writeFileSync(file, part);
    if (flag === 'wx') fs.fsyncSync(file);
  } finally {
    fs.closeSync(file);
  }
}
