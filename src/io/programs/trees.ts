// Trees from a folder on disk and from an archive.
import { createHash } from 'node:crypto';
import { type Dirent, readFileSync, readdirSync, readlinkSync } from 'node:fs';
import { isAbsolute, join, relative, sep } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { unpackTar } from 'modern-tar';
import { FieldwiseError } from '../../model/errors/errors.ts';
import {
  type Entry,
  type Folder,
  type TreeFile,
  folderOf,
  fromRoot,
  lastPart,
} from '../../workflows/repository/tree.ts';
import { fileError } from '../files/errors.ts';

const MAX_UNPACKED = 256 * 1024 * 1024;

export function withSlashes(path: string): string {
  return path.replaceAll(sep, '/');
}

/** Git's id for a file's content. */
function blobId(bytes: Uint8Array): string {
  return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

/** A file that is read once, when it is first needed, so that its id and its content always agree. */
function lazyFile(name: string, path: string | undefined, load: () => Uint8Array): TreeFile {
  let [bytes, id]: [Uint8Array?, string?] = [];
  return {
    type: 'file',
    name,
    path,
    get id() {
      return (id ??= blobId((bytes ??= load())));
    },
    read: async () => (bytes ??= load()),
  };
}

/** A file that belongs to no tree. */
export function diskFile(path: string): TreeFile {
  try {
    const bytes = readFileSync(path);
    return lazyFile(path, undefined, () => bytes);
  } catch (error) {
    throw fileError('read', path, error);
  }
}

export interface DiskOptions {
  /** Whether the files are the repository's own, and so count as inputs. */
  readonly isRepository?: boolean;
  /** Whether a file, link or folder belongs to the tree. */
  readonly has?: (path: string) => boolean;
  /** Whether a link may be followed to this absolute path, apart from its being in the tree. */
  readonly mayLinkTo?: (target: string) => boolean;
}

/** A folder on disk, read only as far as it is looked at. `top` has no link in it. */
export function diskFolder(top: string, options: DiskOptions = {}, folder = ''): Folder {
  const { has = () => true, mayLinkTo = () => true } = options;
  let fromHere: string | undefined;
  /** Reports call a file by its path from the current folder. */
  const nameOf = (path: string): string => {
    fromHere ??= withSlashes(relative('', join(top, folder)));
    return path === folder ? fromHere : `${fromHere && `${fromHere}/`}${lastPart(path)}`;
  };
  const reading = <T>(path: string, read: (absolute: string) => T): T => {
    try {
      return read(join(top, path));
    } catch (error) {
      throw fileError('read', nameOf(path), error);
    }
  };
  const entryOf = (found: Dirent): [string, Entry][] => {
    const path = folder ? `${folder}/${found.name}` : found.name;
    if (found.name === '.git' || !has(path)) return [];
    if (found.isDirectory()) return [[found.name, diskFolder(top, options, path)]];
    if (found.isFile()) {
      const load = (): Buffer => reading(path, (absolute) => readFileSync(absolute));
      return [[found.name, lazyFile(nameOf(path), options.isRepository ? path : undefined, load)]];
    }
    if (!found.isSymbolicLink()) return [];
    const target = reading(path, (absolute) => readlinkSync(absolute));
    const absolute = isAbsolute(target) ? target : join(top, folder, target);
    // A tree refuses to follow an absolute target.
    return [[found.name, { type: 'link', target: withSlashes(mayLinkTo(absolute) ? target : absolute) }]];
  };
  let entries: Map<string, Entry> | undefined;
  const list = (): Dirent[] => reading(folder, (absolute) => readdirSync(absolute, { withFileTypes: true }));
  return { type: 'folder', entries: () => (entries ??= new Map(list().flatMap(entryOf))) };
}

/** The regular files of a `.tgz`, in memory. */
export async function unpackArchive(archive: Uint8Array, name: string): Promise<Folder> {
  try {
    const entries = await unpackTar(gunzipSync(archive, { maxOutputLength: MAX_UNPACKED }));
    return folderOf(
      entries
        .filter(({ header }) => header.type === 'file')
        .map(({ header, data = new Uint8Array() }) => {
          const path = fromRoot(header.name);
          return [path, lazyFile(`${name}/${path}`, undefined, () => data)];
        }),
    );
  } catch (cause) {
    if (cause instanceof FieldwiseError) throw cause;
    throw new FieldwiseError('CANNOT_READ', `cannot read ${name}: it is no gzipped tar archive of at most 256 MiB`, {
      cause,
    });
  }
}
