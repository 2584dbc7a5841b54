import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type Recorded, type UndoRecord, formatRecord, parseRecord } from '../../workflows/ownership/repairs/record.ts';
import type { Environment } from '../cluster/options.ts';
import { fileError } from './errors.ts';
import { writePrivateFile } from './private-file.ts';
import { readFileText } from './read.ts';
import { userFolder } from './user-folders.ts';

export function recordsFolder(env: Environment = process.env): string {
  return userFolder('XDG_STATE_HOME', env);
}

/** A new record's writer. Each call replaces the whole file at once, or removes it when there are no objects. */
export function newRecord(command: string, server: string): (objects: readonly Recorded[]) => string | undefined {
  const time = new Date().toISOString();
  const folder = recordsFolder();
  const file = join(folder, `${time.replace(/[-:.]/g, '')}-${randomBytes(3).toString('hex')}-${command}.json`);
  return (objects) => {
    try {
      if (!objects.length) {
        rmSync(file, { force: true });
        return undefined;
      }
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      writePrivateFile(file, [formatRecord({ command, time, server, objects })]);
      return file;
    } catch (error) {
      throw fileError('write', `the undo record in ${folder}`, error);
    }
  };
}

/** The record in a file, or under that name among the saved ones. */
export function readRecord(name: string, env: Environment = process.env): UndoRecord {
  const saved = join(recordsFolder(env), name);
  const file = !existsSync(name) && existsSync(saved) ? saved : name;
  // The record of a large batch may be past the limit of a document.
  return parseRecord(readFileText(file), file);
}

function namesIn(folder: string): string[] {
  try {
    return existsSync(folder) ? readdirSync(folder) : [];
  } catch (error) {
    throw fileError('read', `the undo records in ${folder}`, error);
  }
}

/** This cluster's latest repair. An undo does not count, so that running one twice does not redo the repair. */
export function latestRecord(server: string, env: Environment = process.env): UndoRecord {
  const folder = recordsFolder(env);
  const names = namesIn(folder).filter((name) => /^\d{8}T.*(?<!-undo)\.json$/.test(name));
  for (const name of names.sort().reverse()) {
    const record = readRecord(join(folder, name), env);
    if (record.server === server) return record;
  }
  throw new FieldwiseError('NO_UNDO_RECORD', `${folder} has no undo record for the cluster at ${server}`, {
    hint: 'Check --context, or name the record that the repair printed.',
  });
}
