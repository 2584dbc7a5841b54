import { type Stats, readFileSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { FieldwiseError, type Source } from '../manifest/errors.ts';
import type { Manifest } from '../manifest/identity.ts';
import { MAX_DOCUMENT_BYTES } from '../manifest/limits.ts';
import { parseManifests } from '../manifest/read.ts';
import { checkSizes, createDocumentCache } from '../manifest/yaml/read.ts';
import { fileError } from './file-errors.ts';

/** The file that an object from standard input is said to come from. */
export const STDIN_NAME = '<stdin>';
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
  for (const path of sourceFiles(sources)) {
    const file = nameOf(path);
    yield { file, text: await readText(path, (bytes) => decodeDocuments(bytes, { file, line: 1 })) };
  }
}

/** The paths to read for these sources. A file that is named outright counts whatever its name ends in. */
export function sourceFiles(sources: readonly string[]): string[] {
  if (sources.filter(isStdin).length > 1) throw stdinTwice();
  return sources.flatMap((source) =>
    isStdin(source) ? [source] : listFiles(source).filter((path) => path === source || MANIFEST_FILE.test(path)),
  );
}

/** What a report calls a file. */
export function nameOf(path: string): string {
  return isStdin(path) ? STDIN_NAME : path;
}

/** The text of a file, a pipe or `-`: UTF-8 or UTF-16, without its byte order mark, and with CRLF as LF. */
export async function readText(path: string, toText = decode): Promise<string> {
  try {
    return toText(isStdin(path) ? await buffer(takeStdin()) : readFileSync(path));
  } catch (error) {
    throw fileError('read', isStdin(path) ? 'standard input' : path, error);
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

export function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw fileError('read', path, error);
  }
}

export function isStdin(source: string): boolean {
  return source === '-' || source === '/dev/stdin';
}

function stdinTwice(): FieldwiseError {
  return new FieldwiseError('STDIN_TWICE', 'standard input (-) is named twice, but can be read only once', {
    hint: 'Give one of them as a file, or as a pipe: <(command)',
  });
}

export function takeStdin(): NodeJS.ReadStream {
  if (stdinTaken) throw stdinTwice();
  stdinTaken = true;
  return process.stdin;
}

/** Bytes as `readText` gives them. */
export function decode(bytes: Buffer): string {
  const mark = bytes.toString('hex', 0, 3);
  const text = /^(?:fffe|feff)/.test(mark) ? fromUtf16(bytes) : bytes.toString('utf8', mark === 'efbbbf' ? 3 : 0);
  return text.replaceAll('\r\n', '\n');
}

/** The same for a stream of documents. One that is far too large is refused while its text is not yet on the heap. */
export function decodeDocuments(bytes: Buffer, start: Source): string {
  const isUtf16 = (bytes[0] ?? 0) >= 0xfe;
  if (bytes.length > MAX_DOCUMENT_BYTES && !isUtf16)
    checkSizes(bytes.toString('latin1', bytes[0] === 0xef ? 3 : 0), start);
  return decode(bytes);
}

function fromUtf16(bytes: Buffer): string {
  const units = bytes.subarray(2, bytes.length - (bytes.length % 2));
  return (bytes[0] === 0xfe ? units.swap16() : units).toString('utf16le');
}
