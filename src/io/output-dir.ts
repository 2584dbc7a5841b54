import * as fs from 'node:fs';
import { dirname, isAbsolute, join, normalize, resolve, sep } from 'node:path';
import { FieldwiseError } from '../model/errors/errors.ts';
import type { Manifest } from '../model/object/identity.ts';
import type { OutputFile } from '../workflows/rewrite/file-names.ts';
import { errorCode, fileError } from './file-errors.ts';
import { MANIFEST_FILE, readFileText } from './sources.ts';

interface OutputGuards {
  /** What the output was made from. A folder that holds some of it may hold nothing else, which would be lost. */
  readonly inputs?: readonly Pick<Manifest, 'source'>[];
  /** Files that must survive, such as rule files. */
  readonly keep?: readonly string[];
}

const OTHER_FOLDER = 'The output folder is replaced whole. Name a new one, or one that holds only earlier output.';

/** Replaces a folder with these files, whole or not at all. It refuses to delete anything but manifests. */
export function writeOutputDir(dir: string, files: readonly OutputFile[], guards: OutputGuards = {}): void {
  const names = checkNames(files);
  try {
    const target = realPath(dir);
    const existing = fs.statSync(target, { throwIfNoEntry: false });
    const obstacle = existing && findObstacle(target, existing, names, guards);
    if (obstacle)
      throw new FieldwiseError('UNSAFE_OUTPUT', `will not replace ${dir}: ${obstacle}`, { hint: OTHER_FOLDER });
    swapIn(target, files, existing);
  } catch (error) {
    if (errorCode(error) !== 'EBUSY' && errorCode(error) !== 'EXDEV') throw fileError('write', dir, error);
    throw new FieldwiseError('CANNOT_WRITE', `cannot replace ${dir}: it is in use, or is a mount point`, {
      hint: 'Name a folder inside it.',
    });
  }
}

function checkNames(files: readonly OutputFile[]): Set<string> {
  const names = new Set<string>();
  const refuse = (name: string, problem: string): never => {
    throw new FieldwiseError('BAD_OUTPUT_NAME', `the output file ${JSON.stringify(name)} ${problem}`);
  };
  for (const { name } of files) {
    const parts = name.split(/[\\/]/);
    if (isAbsolute(name) || parts.includes('..')) refuse(name, 'would be outside the output folder');
    if (/^\.?$/.test(parts.at(-1) ?? '') || /\p{Cc}/u.test(name)) refuse(name, 'has no usable name');
    if (names.has(normalize(name))) refuse(name, 'would be written twice');
    names.add(normalize(name));
  }
  for (const name of names)
    for (let folder = dirname(name); folder !== '.'; folder = dirname(folder))
      if (names.has(folder)) refuse(folder, 'would be a folder too');
  return names;
}

/** Why the folder must not be deleted, if it must not. */
function findObstacle(
  target: string,
  stats: fs.Stats,
  names: ReadonlySet<string>,
  { inputs = [], keep = [] }: OutputGuards,
): string | undefined {
  if (!stats.isDirectory()) return 'it is not a folder';
  if (contains(target, realPath('.'))) return 'it is the working directory, or holds it';
  const kept = keep.find((file) => contains(target, realPath(file)));
  if (kept !== undefined) return `it holds ${kept}`;
  const read = new Set([...new Set(inputs.map(({ source }) => source.file))].map(realPath));
  const inPlace = [...read].some((file) => contains(target, file));
  for (const name of entriesBelow(target, '')) {
    const path = join(target, name);
    if (read.has(path)) continue;
    if (!MANIFEST_FILE.test(name) && !names.has(name)) return `it holds ${name}, which is not a manifest`;
    if (inPlace && !read.has(realPath(path)) && !holdsNothing(path))
      return `it holds part of the input, and also ${name}, which was not read`;
  }
  return undefined;
}

/** Every file, link and hidden folder, by its path from the root. */
function* entriesBelow(root: string, folder: string): Generator<string> {
  for (const entry of fs.readdirSync(join(root, folder), { withFileTypes: true })) {
    if (entry.isDirectory() && !entry.name.startsWith('.')) yield* entriesBelow(root, join(folder, entry.name));
    else yield join(folder, entry.name);
  }
}

/** Helm writes a file of comments alone for a template that renders to nothing. */
function holdsNothing(file: string): boolean {
  return readFileText(file)
    .split('\n')
    .every((line) => /^(?:---)?\s*(?:#|$)/.test(line));
}

function swapIn(target: string, files: readonly OutputFile[], existing: fs.Stats | undefined): void {
  fs.mkdirSync(dirname(target), { recursive: true });
  // Beside the target, so that a rename can move it there.
  const stage = fs.mkdtempSync(join(dirname(target), '.fieldwise-'));
  const [fresh, old] = [join(stage, 'new'), join(stage, 'old')];
  try {
    const folders = new Set([fresh, ...files.map(({ name }) => dirname(join(fresh, name)))]);
    for (const folder of folders) fs.mkdirSync(folder, { recursive: true });
    for (const { name, text } of files) fs.writeFileSync(join(fresh, name), text, { flag: 'wx' });
    if (existing) {
      fs.chmodSync(fresh, existing.mode);
      fs.renameSync(target, old);
    }
    fs.renameSync(fresh, target);
  } catch (error) {
    // Should this fail too, the stage stays, since it holds the only copy.
    if (fs.existsSync(old)) fs.renameSync(old, target);
    fs.rmSync(stage, { recursive: true, force: true });
    throw error;
  }
  fs.rmSync(stage, { recursive: true, force: true });
}

function contains(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The absolute path, with links followed if it exists. */
function realPath(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}
