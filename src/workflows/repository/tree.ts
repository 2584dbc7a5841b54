// Files as the renderers see them. Every path of the user's goes through here, which keeps it inside its tree.
import { FieldwiseError } from '../../model/errors/errors.ts';

export interface TreeFile {
  readonly type: 'file';
  /** Git's id for the content, so equal files of two trees have equal ids. */
  readonly id: string;
  /** What reports call it. */
  readonly name: string;
  /** From the root of the user's repository. A file from elsewhere has none. */
  readonly path?: string;
  readonly read: () => Promise<Uint8Array>;
}

export interface Folder {
  readonly type: 'folder';
  readonly entries: () => ReadonlyMap<string, Entry>;
}

export interface Link {
  readonly type: 'link';
  readonly target: string;
}

export type Entry = TreeFile | Folder | Link;

/** The working tree or a revision of a repository, or a source that was pulled. */
export interface Tree {
  readonly root: Folder;
  /** A commit, or a digest such as `sha256:…`. A working tree has the commit that is checked out, if any. */
  readonly revision: string;
}

/** An entry, and its path with no link in it. The root's path is empty. */
export interface Found<T = TreeFile | Folder> {
  readonly path: string;
  readonly entry: T;
}

const MAX_LINKS = 40;
const MAX_FILES = 200_000;
const ABSOLUTE = /^(?:[\\/]|[a-z]:[\\/])/i;

export function leavesRepository(path: string): FieldwiseError {
  return new FieldwiseError('PATH_LEAVES_REPOSITORY', `${path} leads out of the repository, and is not read`, {
    hint: 'Keep the file in the repository, and name it by a relative path.',
  });
}

/** `path` as seen from the folder `from`, without `.` and `..`. It follows no link, and throws above the root. */
export function joinPath(from: string, path: string): string {
  if (ABSOLUTE.test(path)) throw leavesRepository(path);
  const parts: string[] = [];
  for (const part of `${from}/${path}`.split('/')) {
    if (part === '..' && parts.pop() === undefined) throw leavesRepository(path);
    if (part && part !== '.' && part !== '..') parts.push(part);
  }
  return parts.join('/');
}

/** A controller's path from the root of a source, in which a leading slash means that root. */
export function fromRoot(path: string): string {
  return joinPath('', path.replace(/^\/+/, ''));
}

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function lastPart(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Whether a path is that folder or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  return !folder || path === folder || path.startsWith(`${folder}/`);
}

/** All that a path `isWithin`: itself, and each folder above it up to the root. */
export function pathsAbove(path: string): string[] {
  return path ? [path, ...pathsAbove(parentOf(path))] : [''];
}

/** Returns a test for the paths within any of these folders. Its cost does not depend on their number. */
export function withinAny(folders: Iterable<string>): (path: string) => boolean {
  const all = new Set(folders);
  return (path) => pathsAbove(path).some((one) => all.has(one));
}

/** The way from a folder to a path. It starts with a dot, so no program takes it for a flag or a URL. */
export function relativePath(from: string, to: string): string {
  const [left = [], right = []] = [from, to].map((path) => path.split('/').filter(Boolean));
  let shared = 0;
  while (shared < left.length && left[shared] === right[shared]) shared++;
  const up = left.slice(shared).map(() => '..');
  return [...(up.length ? up : ['.']), ...right.slice(shared)].join('/');
}

/** What a path from `joinPath` leads to. It follows links, and throws for one that leaves the tree. */
export function locate(root: Folder, path: string, links = 0): Found | undefined {
  const parts = path.split('/').filter(Boolean);
  let entry: TreeFile | Folder = root;
  for (const [index, part] of parts.entries()) {
    const next: Entry | undefined = entry.type === 'folder' ? entry.entries().get(part) : undefined;
    if (!next) return undefined;
    if (next.type === 'link') {
      const link = parts.slice(0, index + 1).join('/');
      if (links >= MAX_LINKS) throw linkLoop(link);
      return locate(root, [targetOf(link, next), ...parts.slice(index + 1)].join('/'), links + 1);
    }
    entry = next;
  }
  return { path: parts.join('/'), entry };
}

function targetOf(path: string, { target }: Link): string {
  try {
    return joinPath(parentOf(path), target);
  } catch {
    throw leavesRepository(`the symbolic link ${path}`);
  }
}

function linkLoop(path: string): FieldwiseError {
  return new FieldwiseError('CANNOT_READ', `cannot read ${path}: its symbolic links form a loop`);
}

export function fileAt(root: Folder, path: string): TreeFile | undefined {
  const entry = locate(root, path)?.entry;
  return entry?.type === 'file' ? entry : undefined;
}

export function notInSource(path: string, namedBy = ''): FieldwiseError {
  return new FieldwiseError(
    'PATH_NOT_FOUND',
    `${path || '.'} does not exist${namedBy && `, but ${namedBy} names it`}`,
    {
      hint: 'Correct the path. A file that .gitignore or .sourceignore excludes is not read, nor is a submodule.',
    },
  );
}

/** The files below a folder, by their paths from it. Links are followed, unless `links` is false. */
export function filesBelow(root: Folder, folder: string, { links = true } = {}): Map<string, TreeFile> {
  const files = new Map<string, TreeFile>();
  let seen = 0;
  const visit = (found: Found | undefined, path: string, above: readonly string[]): void => {
    if (++seen > MAX_FILES)
      throw new FieldwiseError('TOO_LARGE', `${folder || '.'} holds more than ${MAX_FILES} files and folders`);
    if (found?.entry.type === 'file') files.set(path, found.entry);
    if (found?.entry.type !== 'folder') return;
    if (above.includes(found.path)) throw linkLoop(found.path);
    for (const [name, entry] of found.entry.entries()) {
      const real = found.path ? `${found.path}/${name}` : name;
      const child = entry.type !== 'link' ? { path: real, entry } : links ? locate(root, real) : undefined;
      visit(child, path ? `${path}/${name}` : name, [...above, found.path]);
    }
  };
  visit(locate(root, folder), '', []);
  return files;
}

/** A folder that holds these files and links. Of two with one path, the later counts. */
export function folderOf(leaves: Iterable<readonly [path: string, entry: TreeFile | Link]>): Folder {
  const folders = new Map<string, Map<string, Entry>>([['', new Map()]]);
  const entriesOf = (path: string): Map<string, Entry> => {
    const known = folders.get(path);
    if (known) return known;
    const entries = new Map<string, Entry>();
    folders.set(path, entries);
    entriesOf(parentOf(path)).set(lastPart(path), { type: 'folder', entries: () => entries });
    return entries;
  };
  for (const [path, entry] of leaves) entriesOf(parentOf(path)).set(lastPart(path), entry);
  return { type: 'folder', entries: () => entriesOf('') };
}

/** A view of a folder without the files and links that `keeps` turns down, and the folders that this leaves empty. */
export function filterFolder(folder: Folder, keeps: (path: string) => boolean, prefix = ''): Folder {
  let kept: Map<string, Entry> | undefined;
  const filter = ([name, entry]: [string, Entry]): [string, Entry][] => {
    if (entry.type !== 'folder') return keeps(prefix + name) ? [[name, entry]] : [];
    const inner = filterFolder(entry, keeps, `${prefix}${name}/`);
    return inner.entries().size ? [[name, inner]] : [];
  };
  return { type: 'folder', entries: () => (kept ??= new Map([...folder.entries()].flatMap(filter))) };
}

/** A file that no tree has. Files with the same `id` must have the same text. */
export function madeFile(name: string, id: string, text: () => string): TreeFile {
  return { type: 'file', id, name, read: async () => new TextEncoder().encode(text()) };
}

export async function textOfFile(file: TreeFile): Promise<string> {
  const bytes = await file.read();
  const encoding = bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replaceAll('\r\n', '\n');
}
