// Changes files in a folder, all of them or none. Which files may be changed is for the caller to decide.
import * as fs from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { deferStopSignals, receiveSignals } from '../programs/signals.ts';

export interface NewFile {
  /** Relative to the folder. */
  readonly name: string;
  readonly content: string | Uint8Array;
  /** The most that it may allow. The umask applies too. */
  readonly mode?: number;
  /** The file whose exact mode and owner it takes instead. */
  readonly like?: fs.Stats;
}

export interface FolderChanges {
  readonly write: readonly NewFile[];
  readonly remove: readonly string[];
  /** Called just before the first file is touched, to throw if the folder is no longer as it was. */
  readonly lastCheck: () => void;
}

/** A failure or a stop signal leaves the files as they were, and no temporary folder. */
export async function changeFolder(root: string, { write, remove, lastCheck }: FolderChanges): Promise<void> {
  fs.mkdirSync(root, { recursive: true });
  if (!write.length && !remove.length) return;
  await deferStopSignals(async (signal) => {
    // Inside the folder, since a rename cannot leave a mount point.
    const stage = fs.mkdtempSync(join(root, '.fieldwise-'));
    const undo: (() => void)[] = [];
    const placed = new Set<bigint>();
    const move = (from: string, to: string): void => {
      const made = fs.mkdirSync(dirname(to), { recursive: true });
      if (made) undo.push(() => removeEmptyFolders(dirname(made), dirname(to)));
      fs.renameSync(from, to);
      undo.push(() => {
        fs.mkdirSync(dirname(from), { recursive: true });
        fs.renameSync(to, from);
      });
    };
    const setAside = (name: string): void => move(join(root, name), join(stage, `old-${undo.length}`));
    try {
      write.forEach((file, index) => create(join(stage, `new-${index}`), file));
      await receiveSignals();
      signal.throwIfAborted();
      lastCheck();
      remove.forEach(setAside);
      for (const [index, { name }] of write.entries()) {
        const existing = fs.lstatSync(join(root, name), { bigint: true, throwIfNoEntry: false });
        // Where case does not count, two names can be one file.
        if (existing && placed.has(existing.ino)) throw Object.assign(new Error(name), { code: 'EEXIST' });
        if (existing?.isDirectory()) fs.rmdirSync(join(root, name));
        else if (existing) setAside(name);
        move(join(stage, `new-${index}`), join(root, name));
        placed.add(fs.lstatSync(join(root, name), { bigint: true }).ino);
      }
    } catch (error) {
      // Should this fail too, the stage stays, since it holds the only copy of the old files.
      for (const step of undo.reverse()) step();
      fs.rmSync(stage, { recursive: true });
      throw error;
    }
    fs.rmSync(stage, { recursive: true });
    for (const folder of new Set(remove.map(dirname))) removeEmptyFolders(root, join(root, folder));
  });
}

function create(path: string, { content, mode, like }: NewFile): void {
  // An edited file is the only copy, so it must be on the disk before the original goes.
  fs.writeFileSync(path, content, { flag: 'wx', mode, flush: like !== undefined });
  if (!like) return;
  try {
    fs.chownSync(path, like.uid, like.gid);
  } catch {
    // Only root may give a file away.
  }
  fs.chmodSync(path, like.mode);
}

function removeEmptyFolders(root: string, deepest: string): void {
  try {
    for (let folder = deepest; folder !== root; folder = dirname(folder)) fs.rmdirSync(folder);
  } catch {
    // It holds something, or is gone already.
  }
}

/** Every file and link below a folder, by its relative path, with a stamp that changes when the file does. */
export function stampFiles(root: string): Map<string, string> {
  const stamps = new Map<string, string>();
  const walk = (folder: string): void => {
    for (const entry of fs.readdirSync(join(root, folder), { withFileTypes: true })) {
      const name = join(folder, entry.name);
      if (entry.isDirectory() && entry.name !== '.git') walk(name);
      else stamps.set(name, stampOf(join(root, name)) ?? '');
    }
  };
  if (fs.existsSync(root)) walk('');
  return stamps;
}

/** Undefined where there is no file. */
export function stampOf(path: string): string | undefined {
  if (!fs.existsSync(dirname(path) + sep)) return undefined;
  const stats = fs.lstatSync(path, { bigint: true, throwIfNoEntry: false });
  return stats && !stats.isDirectory() ? [stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join() : undefined;
}

export function contains(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The absolute path, with the links followed in as much of it as exists. */
export function realPath(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch {
    const absolute = resolve(path);
    return dirname(absolute) === absolute ? absolute : linkPath(absolute);
  }
}

/** The same, but a link at the end of the path is not followed. */
export function linkPath(path: string): string {
  return join(realPath(dirname(path)), basename(path));
}
