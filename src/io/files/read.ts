import { type Stats, createReadStream, existsSync, readFileSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { MAX_DOCUMENT_BYTES } from '../../model/object/limits.ts';
import { isMap } from '../../model/object/value.ts';
import { remembering } from '../../model/text/remembering.ts';
import { parseManifests } from '../../model/yaml/manifests.ts';
import type { Files } from '../../workflows/host.ts';
import { STDIN_NAME, isStdin, stdinTwice } from '../../workflows/sources.ts';
import { type Batch, batchesOf } from './batches.ts';
import { decode } from './encoding.ts';
import { fileError } from './errors.ts';
import { userFolder } from './user-folders.ts';

const CHUNK_BYTES = 256 * 1024;
export const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;
/** git's own folder, and the `..data` behind the links of a mounted volume, which would give each object twice. */
const NEVER_READ = /^\.(?:git$|\.)/;

let stdinTaken = false;

export const FILES: Omit<Files, 'openFolder'> = {
  typeOf(path) {
    const stats = follow(path);
    return stats && (stats.isDirectory() ? 'folder' : 'file');
  },
  list: manifestFiles,
  listBelow: (root) => (isStdin(root) ? [] : walk(root).flatMap(({ path }) => (path === root ? [] : path))),
  read: readText,
  async *stream(file) {
    for await (const { bytes, start } of readBatches(file, CHUNK_BYTES)) yield { text: decode(bytes), start };
  },
  directlyIn(paths) {
    const named = new Set(paths.map((path) => resolve(path)));
    return remembering((file) => named.has(resolve(file)) || named.has(dirname(resolve(file))));
  },
  userManagers: () => [join(userFolder('XDG_CONFIG_HOME', process.env), 'managers.yaml')].filter(existsSync),
};

export function manifestFiles(source: string): string[] {
  return isStdin(source) ? [source] : listFiles(source).filter((path) => path === source || MANIFEST_FILE.test(path));
}

/** What a report calls a file. */
function nameOf(path: string): string {
  return isStdin(path) ? STDIN_NAME : path;
}

/** The text of the YAML or JSON documents in a file, a pipe or `-`. */
export async function readText(path: string): Promise<string> {
  const stats = isStdin(path) ? undefined : reading(path, () => statSync(path));
  if (stats?.isFile() && stats.size <= MAX_DOCUMENT_BYTES) return readFileText(path);
  const parts: Buffer[] = [];
  for await (const { bytes } of readBatches(path)) parts.push(bytes);
  return reading(path, () => decode(Buffer.concat(parts)));
}

/** The text of a file, whatever its size. */
export function readFileText(path: string): string {
  return reading(path, () => decode(readFileSync(path)));
}

/** The documents of a file, a pipe or `-`, some at a time. */
async function* readBatches(path: string, wanted?: number): AsyncGenerator<Batch> {
  try {
    const stream = isStdin(path) ? takeStdin() : createReadStream(path, { highWaterMark: CHUNK_BYTES });
    yield* batchesOf(stream, nameOf(path), wanted);
  } catch (error) {
    throw readError(path, error);
  }
}

/**
 * The files in a folder and below it, depth first and sorted by name, or just the path if it is not a folder.
 * Hidden subfolders, such as `.github`, mostly belong to other tools, so only the manifests in them count.
 */
export function listFiles(path: string): string[] {
  return walk(path).flatMap((file) => (!file.inHiddenFolder || holdsManifest(file.path) ? file.path : []));
}

interface FoundFile {
  readonly path: string;
  readonly inHiddenFolder: boolean;
}

/** A folder that links lead to twice is read once. */
function walk(root: string): FoundFile[] {
  const visited = new Set<string>();
  const visit = (folder: string, inHiddenFolder: boolean): FoundFile[] => {
    const real = reading(folder, () => realpathSync(folder));
    if (visited.has(real)) return [];
    visited.add(real);
    const entries = reading(folder, () => readdirSync(folder, { withFileTypes: true }));
    return entries
      .sort((left, right) => Buffer.compare(Buffer.from(left.name), Buffer.from(right.name)))
      .flatMap((entry) => {
        const [path, hidden] = [join(folder, entry.name), inHiddenFolder || entry.name.startsWith('.')];
        const target = entry.isSymbolicLink() ? follow(path) : entry;
        // Editors keep their locks as hidden dead links. Any other dead link is listed, so that reading it fails.
        if (!target) return hidden ? [] : [{ path, inHiddenFolder }];
        if (target.isDirectory()) return NEVER_READ.test(entry.name) ? [] : visit(path, hidden);
        return target.isFile() ? [{ path, inHiddenFolder }] : [];
      });
  };
  return reading(root, () => statSync(root)).isDirectory()
    ? visit(root, false)
    : [{ path: root, inHiddenFolder: false }];
}

/** Whether a file has a Kubernetes object. One that looks so and does not parse counts, so that reading it fails. */
function holdsManifest(path: string): boolean {
  if (!MANIFEST_FILE.test(path)) return false;
  // Without its NULs, UTF-16 shows these words too.
  const bytes = reading(path, () => readFileSync(path, 'latin1')).replaceAll('\0', '');
  if (!bytes.includes('apiVersion')) return false;
  try {
    const manifests = parseManifests(readFileText(path), path);
    return manifests.some(({ object }) => object['apiVersion'] && object['kind'] && isMap(object['metadata']));
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    return /^metadata:|"metadata"\s*:/m.test(bytes);
  }
}

function follow(link: string): Stats | undefined {
  try {
    return statSync(link);
  } catch {
    return undefined;
  }
}

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw readError(path, error);
  }
}

function readError(path: string, error: unknown): unknown {
  return fileError('read', isStdin(path) ? 'standard input' : path, error);
}

function takeStdin(): NodeJS.ReadStream {
  if (stdinTaken) throw stdinTwice();
  stdinTaken = true;
  return process.stdin;
}
