import { type Stats, createReadStream, readFileSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { FieldwiseError } from '../model/errors/errors.ts';
import type { Manifest } from '../model/object/identity.ts';
import { MAX_DOCUMENT_BYTES } from '../model/object/limits.ts';
import { parseManifests } from '../model/yaml/manifests.ts';
import { createDocumentCache } from '../model/yaml/read.ts';
import { type Batch, batchesOf } from './batches.ts';
import { decode } from './encoding.ts';
import { fileError } from './file-errors.ts';

/** The file that an object from standard input is said to come from. */
const STDIN_NAME = '<stdin>';
const CHUNK_BYTES = 256 * 1024;
export const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;

let stdinTaken = false;

/** The objects in files, folders, pipes and `-`, in the order given. */
export async function readSources(sources: readonly string[], cache = createDocumentCache()): Promise<Manifest[]> {
  const manifests: Manifest[][] = [];
  for await (const { file, text } of readSourceTexts(sources)) manifests.push(parseManifests(text, file, cache));
  return manifests.flat();
}

/** The text of each file of these sources. */
export async function* readSourceTexts(sources: readonly string[]): AsyncGenerator<{ file: string; text: string }> {
  for (const path of sourceFiles(sources)) yield { file: nameOf(path), text: await readText(path) };
}

/** The paths to read for these sources. A file that is named outright counts whatever its name ends in. */
export function sourceFiles(sources: readonly string[]): string[] {
  if (sources.filter(isStdin).length > 1) throw stdinTwice();
  return sources.flatMap((source) =>
    isStdin(source) ? [source] : listFiles(source).filter((path) => path === source || MANIFEST_FILE.test(path)),
  );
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
export async function* readBatches(path: string, wanted?: number): AsyncGenerator<Batch> {
  try {
    const stream = isStdin(path) ? takeStdin() : createReadStream(path, { highWaterMark: CHUNK_BYTES });
    yield* batchesOf(stream, nameOf(path), wanted);
  } catch (error) {
    throw readError(path, error);
  }
}

/**
 * The files in a folder and below it, depth first and sorted by name, or just the path if it is not a folder.
 * Hidden folders are left out, and a folder that links lead to twice is read once.
 */
export function listFiles(path: string): string[] {
  const visited = new Set<string>();
  const walk = (folder: string): string[] => {
    const real = reading(folder, () => realpathSync(folder));
    if (visited.has(real)) return [];
    visited.add(real);
    const entries = reading(folder, () => readdirSync(folder, { withFileTypes: true }));
    return entries
      .sort((left, right) => Buffer.compare(Buffer.from(left.name), Buffer.from(right.name)))
      .flatMap((entry) => {
        const [child, hidden] = [join(folder, entry.name), entry.name.startsWith('.')];
        const target = entry.isSymbolicLink() ? follow(child) : entry;
        // Editors keep their locks as hidden dead links. Any other dead link is listed, so that reading it fails.
        if (!target) return hidden ? [] : [child];
        return target.isDirectory() ? (hidden ? [] : walk(child)) : target.isFile() ? [child] : [];
      });
  };
  return reading(path, () => statSync(path)).isDirectory() ? walk(path) : [path];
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

function isStdin(source: string): boolean {
  return source === '-' || source === '/dev/stdin';
}

function stdinTwice(): FieldwiseError {
  return new FieldwiseError('STDIN_TWICE', 'standard input (-) is named twice, but can be read only once', {
    hint: 'Give one of them as a file, or as a pipe: <(command)',
  });
}

function takeStdin(): NodeJS.ReadStream {
  if (stdinTaken) throw stdinTwice();
  stdinTaken = true;
  return process.stdin;
}
