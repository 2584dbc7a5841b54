import { type Stats, createReadStream, readFileSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { MAX_DOCUMENT_BYTES } from '../../model/object/limits.ts';
import { isMap } from '../../model/object/value.ts';
import { parseManifests } from '../../model/yaml/manifests.ts';
import { type DocumentCache, createDocumentCache } from '../../model/yaml/read.ts';
import { checkRendered } from '../../model/yaml/unrendered.ts';
import { type Batch, batchesOf } from './batches.ts';
import { decode } from './encoding.ts';
import { fileError } from './errors.ts';

/** The file that an object from standard input is said to come from. */
export const STDIN_NAME = '<stdin>';
const CHUNK_BYTES = 256 * 1024;
export const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;
/** git's own folder, and the `..data` behind the links of a mounted volume, which would give each object twice. */
const NEVER_READ = /^\.(?:git$|\.)/;
/** A line that is not blank, a comment or a separator. */
const CONTENT = /^(?!---)[ \t]*[^\s#]/m;

let stdinTaken = false;

interface FileText {
  readonly file: string;
  readonly text: string;
}

/** The objects in files, folders, pipes and `-`, in the order given. */
export function readSources(sources: readonly string[], cache = createDocumentCache()): Promise<Manifest[]> {
  return parseAll(readSourceTexts(sources), cache);
}

/** The same, but each source must hold a document, and all together an object. A gate must not pass on a failed pipe. */
export async function readRequired(sources: readonly string[], cache = createDocumentCache()): Promise<Manifest[]> {
  const manifests = await parseAll(readRequiredTexts(sources), cache);
  if (manifests.length) return manifests;
  throw noObjects(sources);
}

async function parseAll(texts: AsyncIterable<FileText>, cache: DocumentCache): Promise<Manifest[]> {
  const manifests: Manifest[][] = [];
  for await (const { file, text } of texts) manifests.push(parseManifests(text, file, cache));
  return manifests.flat();
}

/** The text of each file of these sources, none of which may be empty. An empty `List` is an answer, and so counts. */
export async function* readRequiredTexts(sources: readonly string[]): AsyncGenerator<FileText> {
  if (sources.filter(isStdin).length > 1) throw stdinTwice();
  for (const source of sources) {
    let found = false;
    for await (const one of readSourceTexts([source])) {
      found ||= hasContent(one.text);
      yield one;
    }
    if (!found) throw noObjects([source]);
  }
}

export function hasContent(text: string): boolean {
  return CONTENT.test(text);
}

export function noObjects(sources: readonly string[]): FieldwiseError {
  const names = sources.map((one) => (isStdin(one) ? 'standard input' : one));
  return new FieldwiseError('NO_OBJECTS', `there are no objects in ${names.join(' or ')}`, {
    hint: 'Check the path, or the command that was to print them. In a folder, only .yaml, .yml and .json files are read.',
  });
}

/** Throws if a folder among the sources holds a kustomization or a chart, at any depth. */
export function refuseUnrendered(sources: readonly string[]): void {
  const files = sources
    .filter((source) => !isStdin(source))
    .flatMap((source) => walk(source).filter(({ path }) => path !== source));
  checkRendered(
    files.map(({ path }) => path),
    readFileText,
  );
}

/** The text of each file of these sources. */
export async function* readSourceTexts(sources: readonly string[]): AsyncGenerator<FileText> {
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

const BATCH_BYTES = 256 * 1024;

/** The same objects as `readRequired` gives, in batches, so that a long stream of documents never has to fit in memory. */
export async function* streamSources(sources: readonly string[]): AsyncGenerator<Manifest[]> {
  for (const source of sources) {
    let found = false;
    for (const path of sourceFiles([source])) {
      for await (const { bytes, start } of readBatches(path, BATCH_BYTES)) {
        const text = decode(bytes);
        found ||= hasContent(text);
        yield parseManifests(text, start.file, undefined, start.line);
      }
    }
    if (!found) throw noObjects([source]);
  }
}
