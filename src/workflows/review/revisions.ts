// The two trees of a review, and the files that differ between them.
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Checkout } from '../repository/host.ts';
import type { Entry, Tree } from '../repository/tree.ts';

export interface Revisions {
  readonly base: Tree;
  readonly head: Tree;
  /** Paths from the top of the repository. */
  readonly changed: ReadonlySet<string>;
  /** Whether the trees have the same files and links, and differ only in the content of files. */
  readonly onlyEdits: boolean;
  /** The branches that `--base` stands for. Apps that follow one of them get the change, as do those of the default branch. */
  readonly targetBranches: () => Promise<readonly string[]>;
}

export interface RevisionOptions {
  /** By default, the merge base of the head and the default branch. */
  readonly base?: string;
  /** By default, the working tree. */
  readonly head?: string;
}

const DEFAULT_BRANCHES = ['origin/HEAD', 'origin/main', 'origin/master', 'main', 'master'];

export async function openRevisions(repository: Checkout, options: RevisionOptions): Promise<Revisions> {
  if (!repository.isGit) {
    throw new FieldwiseError('NOT_A_REPOSITORY', `${repository.top} is not in a git repository`, {
      hint: 'review compares two revisions. To compare two folders, use: fieldwise diff OLD NEW',
    });
  }
  const [head, base] = await Promise.all([
    options.head === undefined ? repository.workingTree() : repository.treeAt(options.head, ''),
    (async () => repository.treeAt(options.base ?? (await mergeBase(repository, options.head ?? 'HEAD')), 'base:'))(),
  ]);
  const lists =
    options.head === undefined
      ? [
          ['diff-index', '--name-only', '-z', base.revision, '--'],
          ['ls-files', '--others', '--exclude-standard', '-z'],
        ]
      : [['diff-tree', '-r', '--name-only', '-z', base.revision, head.revision, '--']];
  const listed = await Promise.all(lists.map((args) => repository.git(...args)));
  if (listed.some(({ exitCode }) => exitCode))
    throw new FieldwiseError('GIT_FAILED', `git cannot list the changed files of ${repository.top}`);
  // Without a refresh of the index, which would write to it, git also lists the files that were only touched.
  const differing = listed
    .flatMap(({ stdout }) => stdout.split('\0').filter(Boolean))
    .map((path) => ({ path, before: entryAt(base, path), after: entryAt(head, path) }))
    .filter(({ before, after }) => before?.type !== 'file' || after?.type !== 'file' || before.id !== after.id);
  let branches: Promise<string[]> | undefined;
  return {
    base,
    head,
    changed: new Set(differing.map(({ path }) => path)),
    onlyEdits: differing.every(({ before, after }) => before?.type === 'file' && after?.type === 'file'),
    targetBranches: async () =>
      options.base === undefined ? [] : (branches ??= branchesAt(repository, options.base, base.revision)),
  };
}

/** The branch that a revision names. Failing that, those that end at its commit, unless the default branch has it. */
async function branchesAt({ git }: Checkout, revision: string, commit: string): Promise<string[]> {
  const branchesIn = async (...filter: string[]): Promise<string[]> =>
    (await git('for-each-ref', '--format=%(refname)', ...filter, 'refs/heads', 'refs/remotes/origin')).stdout
      .split('\n')
      .flatMap((ref) => /^refs\/(?:heads|remotes\/origin)\/(.+)/.exec(ref)?.[1] ?? []);
  const ending = await branchesIn(`--points-at=${commit}`);
  const named = ending.filter((name) => `/${revision}`.endsWith(`/${name}`));
  if (named.length || !ending.length) return named;
  return (await branchesIn(`--contains=${commit}`)).some((name) => /^(?:HEAD|main|master)$/.test(name)) ? [] : ending;
}

/** It follows no link. */
function entryAt({ root }: Tree, path: string): Entry | undefined {
  return path
    .split('/')
    .reduce<Entry | undefined>(
      (entry, name) => (entry?.type === 'folder' ? entry.entries().get(name) : undefined),
      root,
    );
}

async function mergeBase(repository: Checkout, head: string): Promise<string> {
  const ask = async (...args: string[]): Promise<string> => (await repository.git(...args)).stdout.trim();
  const commitOf = (ref: string): Promise<string> =>
    ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`);
  const tip = await commitOf(head);
  if (!tip) throw new FieldwiseError('NO_SUCH_REVISION', `the repository has no revision ${head}`);
  let reason = `the clone has none of ${DEFAULT_BRANCHES.join(', ')}`;
  for (const branch of DEFAULT_BRANCHES) {
    const commit = await commitOf(branch);
    if (!commit) continue;
    const shared = await ask('merge-base', commit, tip);
    if (shared) return shared;
    reason = `${head} and ${branch} have no commit in common`;
    break;
  }
  const isShallow = (await ask('rev-parse', '--is-shallow-repository')) === 'true';
  throw new FieldwiseError(
    'NO_BASE',
    `cannot find the base: ${reason}${isShallow ? ', and the clone is shallow' : ''}`,
    {
      hint: isShallow
        ? 'Clone the whole history (fetch-depth: 0 in actions/checkout, GIT_DEPTH: 0 in GitLab), or name a base with --base.'
        : 'Name it with --base, such as --base origin/trunk.',
    },
  );
}
