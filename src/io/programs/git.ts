// The user's repository, through their own git. No command here writes to its files, its index or its refs.
import { spawn } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Checkout } from '../../workflows/repository/host.ts';
import { type Link, type Tree, type TreeFile, folderOf, parentOf } from '../../workflows/repository/tree.ts';
import type { Environment } from '../cluster/options.ts';
import type { ProcessResult } from './child-process.ts';
import { diskFolder, withSlashes } from './trees.ts';
import { type Workspace, once } from './workspace.ts';

/** A path without links, though its last parts may not exist. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  return existsSync(absolute)
    ? realpathSync(absolute)
    : join(realPath(dirname(absolute)), relative(dirname(absolute), absolute));
}

/** The top folder of the repository that holds a path, if one does. */
export function repositoryTop(path: string): string | undefined {
  for (let folder = realPath(path); ; folder = dirname(folder)) {
    if (existsSync(join(folder, '.git'))) return folder;
    if (folder === dirname(folder)) return undefined;
  }
}

/** A hook that runs us has set variables that point git to its own repository. */
export function gitEnvironment(env: Environment): Environment {
  const own = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|PREFIX)$/;
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !own.test(name))),
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
  };
}

/** `top` is a repository's top folder, or any folder that is to stand for one. */
export async function openCheckout(workspace: Workspace, top: string, { offline = false } = {}): Promise<Checkout> {
  const isGit = existsSync(join(top, '.git'));
  // A partial clone fetches the files that it lacks.
  const env = { ...gitEnvironment(workspace.env), ...(offline && { GIT_ALLOW_PROTOCOL: 'none' }) };
  const git = (...args: string[]): Promise<ProcessResult> => workspace.run('git', ['-C', top, ...args], env);
  const commits = new Map<string, Promise<string>>();
  const commitOf = (ref: string): Promise<string> =>
    once(commits, ref, async () =>
      isGit ? (await git('rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`)).stdout.trim() : '',
    );
  const readBlob = blobReader(workspace, ['-C', top], env);
  const revisions = new Map<string, Promise<Tree | undefined>>();
  const revision = (ref: string, isRepository: boolean, prefix = `${ref}:`): Promise<Tree | undefined> =>
    once(revisions, `${isRepository} ${ref} ${prefix}`, async () => {
      const commit = await commitOf(ref);
      if (!commit) return undefined;
      const listing = outputOf(await git('ls-tree', '-r', '-z', '--full-tree', commit), top);
      const naming = (path: string): Naming => ({ name: prefix + path, path: isRepository ? path : undefined });
      return { root: folderOf(await leavesOf(listing, readBlob, naming)), revision: commit };
    });
  let branches: Promise<string[]> | undefined;
  // A checkout in CI does not know its remote's default branch.
  const defaultBranches = async (): Promise<string[]> => {
    const head = isGit ? (await git('symbolic-ref', '--quiet', 'refs/remotes/origin/HEAD')).stdout.trim() : '';
    return head ? [head.replace('refs/remotes/origin/', '')] : ['main', 'master'];
  };
  let tags: Promise<string[]> | undefined;
  const listTags = async (): Promise<string[]> =>
    isGit ? ((await git('for-each-ref', '--format=%(refname:strip=2)', 'refs/tags')).stdout.match(/.+/g) ?? []) : [];
  const remotes = isGit ? (await git('config', '--get-regexp', String.raw`^remote\..*\.url$`)).stdout : '';

  return {
    top,
    isGit,
    git,
    urls: remotes.split('\n').flatMap((line) => line.split(' ')[1] ?? []),
    defaultBranches: () => (branches ??= defaultBranches()),
    tags: () => (tags ??= listTags()),
    revision: (ref) => revision(ref, false),
    async treeAt(ref, prefix) {
      const tree = await revision(ref, true, prefix);
      if (tree) return tree;
      throw new FieldwiseError(
        'NO_SUCH_REVISION',
        isGit ? `the repository has no revision ${ref}` : `${top} is not in a git repository`,
        {
          hint: isGit ? 'Check the name. A shallow clone, as in CI, may need: git fetch origin BRANCH' : undefined,
        },
      );
    },
    async workingTree() {
      if (!isGit) return { root: diskFolder(top, { isRepository: true }), revision: '' };
      const [listing, commit] = await Promise.all([
        git('ls-files', '-z', '--cached', '--others', '--exclude-standard'),
        commitOf('HEAD'),
      ]);
      const paths = new Set(outputOf(listing, top).split('\0'));
      for (const path of paths) paths.add(parentOf(path));
      return { root: diskFolder(top, { isRepository: true, has: (path) => paths.has(path) }), revision: commit };
    },
    pathOf(path) {
      const inside = withSlashes(relative(top, realPath(path)));
      if (inside !== '..' && !inside.startsWith('../')) return inside;
      throw new FieldwiseError('PATH_LEAVES_REPOSITORY', `${path} is not in the repository at ${top}`, {
        hint: 'Give the paths of one repository at a time.',
      });
    },
  };
}

function outputOf({ exitCode, stdout, stderr }: ProcessResult, top: string): string {
  if (exitCode)
    throw new FieldwiseError('GIT_FAILED', `git cannot read the repository at ${top}`, { hint: stderr.trim() });
  return stdout;
}

type Naming = Pick<TreeFile, 'name' | 'path'>;
type ReadBlob = (id: string) => Promise<Buffer>;

/** The files and links in the output of `ls-tree -r -z`. */
export function leavesOf(
  listing: string,
  readBlob: ReadBlob,
  naming: (path: string) => Naming,
): Promise<[string, TreeFile | Link][]> {
  // Git's own checks refuse `..` in a tree, but a fetch does not run them.
  const blobs = [...listing.matchAll(/(?:^|\0)(\d+) blob (\w+)\t([^\0]+)/g)].filter(
    ([, , , path = '']) => !path.split('/').includes('..'),
  );
  return Promise.all(
    blobs.map(async ([, mode, id = '', path = '']): Promise<[string, TreeFile | Link]> => {
      if (mode === '120000') return [path, { type: 'link', target: (await readBlob(id)).toString() }];
      return [path, { type: 'file', id, ...naming(path), read: () => readBlob(id) }];
    }),
  );
}

/** Reads files by id through one `git cat-file`, which the first read starts. */
export function blobReader(workspace: Workspace, repository: readonly string[], env: Environment): ReadBlob {
  const blobs = new Map<string, Promise<Buffer>>();
  const waiting: ((blob: Buffer | undefined) => void)[] = [];
  let send: ((line: string) => void) | undefined;

  const start = (): ((line: string) => void) => {
    const child = spawn('git', [...repository, 'cat-file', '--batch'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
    workspace.onClose(() => child.kill());
    let [chunks, size, needed]: [Buffer[], number, number] = [[], 0, 1];
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      if ((size += chunk.length) < needed) return;
      let rest = Buffer.concat(chunks);
      for (;;) {
        // An answer is `ID blob SIZE`, the content and a line break, or else `ID missing`.
        const from = rest.indexOf('\n') + 1;
        const length = /^\w+ blob (\d+)/.exec(rest.toString('latin1', 0, from))?.[1];
        needed = !from ? rest.length + 1 : length ? from + Number(length) + 1 : from;
        if (rest.length < needed) break;
        waiting.shift()?.(length ? rest.subarray(from, needed - 1) : undefined);
        rest = rest.subarray(needed);
      }
      [chunks, size] = [[rest], rest.length];
    });
    const fail = (): void => {
      send = () => waiting.shift()?.(undefined);
      for (const answer of waiting.splice(0)) answer(undefined);
    };
    child.on('error', fail).on('close', fail);
    child.stdin.on('error', fail);
    return (line) => child.stdin.write(line);
  };

  return (id) =>
    once(blobs, id, async () => {
      const blob = await new Promise<Buffer | undefined>((answer) => {
        waiting.push(answer);
        (send ??= start())(`${id}\n`);
      });
      if (blob) return blob;
      throw new FieldwiseError('GIT_FAILED', `git cannot read the object ${id}`, {
        hint: 'A partial clone may have to fetch it.',
      });
    });
}
