// kubectl and git call an external diff with arguments of their own. These become a plain `fieldwise diff`.
import { existsSync } from 'node:fs';

const GIT_HASH = /^(?:[\da-f]{40}|[\da-f]{64}|\.)$/;
const GIT_MODE = /^(?:[0-7]{6}|\.)$/;
const TAKES_VALUE =
  /^(?:-[no]|--(?:rules|ignore|preset|crds|namespace|output|kube-version|feature-gates|engine|context|kubeconfig))$/;

/** The arguments as the program takes them. Any that come from neither kubectl nor git stay as they are. */
export function adaptArguments(args: readonly string[]): readonly string[] {
  return fromKubectl(args) ?? fromGit(args) ?? args;
}

/** Whether two folders are named as those in which `kubectl diff` saves the server's answers. */
export function areKubectlFolders(left: string, right: string): boolean {
  return /(?:^|[\\/])LIVE-\w+$/.test(left) && /(?:^|[\\/])MERGED-\w+$/.test(right);
}

/** kubectl puts its two folders before the words that follow the program's name. */
function fromKubectl([live = '', merged = '', ...words]: readonly string[]): string[] | undefined {
  const isFolder = (path: string): boolean => path !== '' && existsSync(`${path}/.`);
  if (!areKubectlFolders(live, merged) && !(words[0] === 'diff' && [live, merged].every(isFolder))) return undefined;
  return ['diff', live, merged, '--from-kubectl', ...flagsIn(words)];
}

/** git adds `path old-file old-hash old-mode new-file new-hash new-mode`, and for a rename the new path and a note. */
function fromGit(args: readonly string[]): string[] | undefined {
  const call = (words: readonly string[], path: string, old: string, now: string): string[] => [
    'diff',
    `--from-git=${path}`,
    ...flagsIn(words),
    '--',
    old,
    now,
  ];
  for (const count of [7, 9].filter((length) => length <= args.length)) {
    const [path = '', old = '', oldHash = '', oldMode = '', now = '', hash = '', mode = '', newPath = path] =
      args.slice(-count);
    if (GIT_HASH.test(oldHash) && GIT_HASH.test(hash) && GIT_MODE.test(oldMode) && GIT_MODE.test(mode))
      return call(args.slice(0, -count), newPath, old, now);
  }
  // For a file with a merge conflict, git adds only its path.
  const [words, path] = [args.slice(0, -1), args.at(-1)];
  const onlyFlags = flagsIn(words).every(
    (word, at, all) => word.startsWith('-') || TAKES_VALUE.test(all[at - 1] ?? ''),
  );
  return process.env['GIT_DIFF_PATH_COUNTER'] && onlyFlags && path ? call(words, path, '', '') : undefined;
}

function flagsIn(words: readonly string[]): readonly string[] {
  return words[0] === 'diff' ? words.slice(1) : words;
}
