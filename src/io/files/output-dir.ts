// The one way to write an output folder: `openOutputDir` before the input is read, and `writeOutputDir` after.
import { statSync } from 'node:fs';
import { dirname, isAbsolute, join, normalize, relative } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { firstOf } from '../../model/text/words.ts';
import type { OutputFile, Sources } from '../../workflows/rewrite/file-names.ts';
import { fileError } from './errors.ts';
import { type NewFile, changeFolder, contains, linkPath, realPath, stampFiles, stampOf } from './folder-changes.ts';
import {
  type OutputRecord,
  MARKER,
  digestOf,
  digestOfFile,
  formatOutputRecord,
  readOutputRecord,
  saveOutputRecord,
} from './output-record.ts';
import { MANIFEST_FILE } from './read.ts';

export interface OutputOptions {
  /** Also replaces manifests that no record lists. */
  readonly overwrite?: boolean;
  /** Files that must not change, such as rule files. */
  readonly keep?: readonly string[];
  /** Leaves no marker in the folder, and keeps the record in the user's state folder. */
  readonly unmarked?: boolean;
}

/** An output folder as it was when the run began. */
export interface OutputDir extends OutputOptions {
  /** As the user named it. */
  readonly dir: string;
  readonly root: string;
  readonly stamps: ReadonlyMap<string, string>;
  readonly record: OutputRecord;
}

const OTHER_FOLDER = 'Name a new folder, or one that holds only earlier output.';
const NAMES_SHOWN = 20;

export function openOutputDir(dir: string, options: OutputOptions = {}): OutputDir {
  // An unset shell variable must not stand for the working directory.
  if (dir === '') throw new FieldwiseError('USAGE', '--output-dir is empty');
  try {
    const root = realPath(dir);
    if (statSync(root, { throwIfNoEntry: false })?.isDirectory() === false) throw refusal(dir, 'it is not a folder');
    return { ...options, dir, root, stamps: stampFiles(root), record: readOutputRecord(root) };
  } catch (error) {
    throw fileError('write', dir, error);
  }
}

/**
 * Makes the folder hold just these files, whole or not at all. What it holds now must be an earlier run's output,
 * or among `inputs`: the files that this run read and that the output stands in for.
 */
export async function writeOutputDir(
  folder: OutputDir,
  files: readonly OutputFile[],
  inputs: readonly string[] = [],
): Promise<void> {
  const { dir, root, stamps, unmarked } = folder;
  checkNames(files);
  if (contains(root, realPath('.'))) throw refusal(dir, 'it is the working directory, or holds it');
  const record = new Map(files.map(({ name, text }) => [normalize(name), digestOf(text)]));
  const read = new Set(inputs.flatMap((path) => namesIn(folder, path)));
  const unrecorded = [...stamps.keys()].filter((name) => name !== MARKER && !isEarlierOutput(folder, name));
  checkKept(folder, stamps.keys());
  checkReplaceable(
    folder,
    unrecorded.filter((name) => !read.has(name)),
    record,
  );
  // What was made in place from the user's own files is their only copy, so no later run may take it for output.
  const isOurs = !unrecorded.some((name) => read.has(name));

  const write = withModes(folder, files);
  if (isOurs && !unmarked) write.push(markerFile(record, write));
  const written = new Set(write.map(({ name }) => name));
  await commit(
    folder,
    write,
    [...stamps.keys()].filter((name) => !written.has(name)),
  );
  if (unmarked) saveOutputRecord(root, isOurs ? record : new Map());
}

/** Whether a file is as an earlier run wrote it. */
export function isEarlierOutput({ root, record }: OutputDir, name: string): boolean {
  return record.has(name) && record.get(name) === digestOfFile(join(root, name));
}

/** The names that a path has in the folder: none if it lies outside, and two for a link to another file there. */
export function namesIn({ root }: OutputDir, path: string): string[] {
  const places = new Set([realPath(path), linkPath(path)]);
  return [...places].filter((place) => contains(root, place)).map((place) => relative(root, place));
}

/** Writes and removes files, unless one of them has changed or appeared since the folder was opened. */
export async function commit(folder: OutputDir, write: readonly NewFile[], remove: readonly string[]): Promise<void> {
  const { dir, root, stamps } = folder;
  const lastCheck = (): void => {
    const touched = [...write.map(({ name }) => name), ...remove];
    const changed = touched.filter((name) => stampOf(join(root, name)) !== stamps.get(name));
    if (changed.length)
      throw refusal(dir, `${firstOf(changed, NAMES_SHOWN)} changed during this run`, 'Run the command again.');
  };
  await changeFolder(root, { write, remove, lastCheck }).catch((error: unknown) => {
    throw fileError('write', dir, error);
  });
}

export function refusal(dir: string, reason: string, hint = OTHER_FOLDER): FieldwiseError {
  return new FieldwiseError('UNSAFE_OUTPUT', `will not replace ${dir}: ${reason}`, {
    hint: `Nothing was changed. ${hint}`,
  });
}

/** Refuses to touch a file that must not change. */
export function checkKept(folder: OutputDir, touched: Iterable<string>): void {
  const names = new Set(touched);
  const kept = folder.keep?.find((path) => namesIn(folder, path).some((name) => names.has(name)));
  if (kept !== undefined) throw refusal(folder.dir, `it holds ${kept}`);
}

function checkReplaceable(folder: OutputDir, unknown: readonly string[], output: OutputRecord): void {
  const { dir, root, overwrite, unmarked } = folder;
  const isManifest = (name: string): boolean => MANIFEST_FILE.test(name) && !/(?:^|[\\/])\.[^\\/]*[\\/]/.test(name);
  // A file that already has the text to be written loses nothing.
  const lost = unknown.filter((name) => !output.has(name) || output.get(name) !== digestOfFile(join(root, name)));
  const others = lost.filter((name) => !isManifest(name) && !output.has(name));
  const named = overwrite ? others : lost;
  if (!named.length) return;
  const what = overwrite ? 'files that are not manifests' : 'files that this run did not read and no earlier run wrote';
  const adopt = `Name another folder, or add ${unmarked ? '-' : '--'}overwrite to delete or replace these files.`;
  const names = named.sort().map((name) => (folder.record.has(name) ? `${name} (edited since)` : name));
  throw refusal(dir, `it holds ${what}: ${firstOf(names, NAMES_SHOWN)}`, others.length ? OTHER_FOLDER : adopt);
}

/** Gives each file a mode that allows no more than its sources do, or the file that it replaces. */
export function withModes({ root, stamps }: OutputDir, files: readonly OutputFile[]): NewFile[] {
  const modes = new Map<Sources, number>();
  const modeOf = (paths: Sources): number => {
    const mode =
      modes.get(paths) ??
      (typeof paths === 'string'
        ? allowedBy(root, paths)
        : paths.reduce<number>((all, path) => all & modeOf(path), 0o666));
    modes.set(paths, mode);
    return mode;
  };
  return files.map(({ name: given, text, sources = [] }) => {
    const name = normalize(given);
    return { name, content: text, mode: modeOf(sources) & modeOf(stamps.has(name) ? join(root, name) : []) };
  });
}

function allowedBy(root: string, path: string): number {
  const real = realPath(path);
  const stats = statSync(real, { throwIfNoEntry: false });
  let mode = stats?.isFile() ? stats.mode : 0o666;
  // A private subfolder protects its files, and the output may not have that subfolder.
  for (let folder = dirname(real); stats && folder !== root && contains(root, folder); folder = dirname(folder)) {
    const access = statSync(folder).mode;
    mode &= 0o700 | (access & 0o010 ? 0o070 : 0) | (access & 0o001 ? 0o007 : 0);
  }
  return mode;
}

/** A digest lets a short secret be guessed, so the marker is as private as the most private file. */
function markerFile(record: OutputRecord, files: readonly NewFile[]): NewFile {
  const mode = files.reduce((all, file) => all & (file.mode ?? all), 0o666) | 0o600;
  return { name: MARKER, content: formatOutputRecord(record), mode };
}

function checkNames(files: readonly OutputFile[]): void {
  const names = new Set<string>();
  const refuse = (name: string, problem: string): never => {
    throw new FieldwiseError('BAD_OUTPUT_NAME', `the output file ${JSON.stringify(name)} ${problem}`);
  };
  for (const { name } of files) {
    const parts = name.split(/[\\/]/);
    if (isAbsolute(name) || parts.includes('..')) refuse(name, 'would be outside the output folder');
    if (/^\.?$/.test(parts.at(-1) ?? '') || /\p{Cc}/u.test(name)) refuse(name, 'has no usable name');
    if (parts.includes(MARKER)) refuse(name, "has the name of the folder's marker");
    if (names.has(normalize(name))) refuse(name, 'would be written twice');
    names.add(normalize(name));
  }
  for (const name of names)
    for (let folder = dirname(name); folder !== '.'; folder = dirname(folder))
      if (names.has(folder)) refuse(folder, 'would be a folder too');
}
