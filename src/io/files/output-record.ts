// The record of what a run wrote to an output folder, by which a later run knows what it may replace.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { mapAt, textOf } from '../../model/object/value.ts';
import { writePrivateFile } from './private-file.ts';
import { userFolder } from './user-folders.ts';

/** The record's name inside the folder. Without an extension, nothing takes it for a manifest. */
export const MARKER = '.fieldwise-output';

/** The digest of each file, by its path in the folder. */
export type OutputRecord = ReadonlyMap<string, string>;

/** Line endings do not count, since a checkout may convert them. */
export function digestOf(content: string | Buffer): string {
  return createHash('sha256').update(content.toString().replaceAll('\r\n', '\n')).digest('hex');
}

/** Undefined for what is not a file that can be read. */
export function digestOfFile(path: string): string | undefined {
  try {
    return statSync(path).isFile() ? digestOf(readFileSync(path)) : undefined;
  } catch {
    return undefined;
  }
}

/** The folder's marker, or else the record in the user's state folder. A missing or damaged one lists nothing. */
export function readOutputRecord(root: string): OutputRecord {
  for (const path of [join(root, MARKER), statePath(root)]) {
    try {
      const files = Object.entries(mapAt(JSON.parse(readFileSync(path, 'utf8')), 'files'));
      return new Map(files.map(([name, digest]) => [join(name), textOf(digest)]));
    } catch {
      continue;
    }
  }
  return new Map();
}

export function formatOutputRecord(record: OutputRecord): string {
  const files = [...record.keys()].sort().map((name) => [name.replaceAll(sep, '/'), record.get(name)]);
  return `${JSON.stringify({ formatVersion: 1, files: Object.fromEntries(files) }, undefined, 2)}\n`;
}

/** Keeps the record outside the folder, for the drop-ins, whose folders hold only what the originals write. */
export function saveOutputRecord(root: string, record: OutputRecord): void {
  const path = statePath(root);
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writePrivateFile(path, [formatOutputRecord(record)]);
  } catch {
    // Containers often have no home to write to. The output is complete, and a later run asks for -overwrite.
  }
}

function statePath(root: string): string {
  return join(userFolder('XDG_STATE_HOME', process.env), 'outputs', `${digestOf(root)}.json`);
}
