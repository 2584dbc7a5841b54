// Puts together all that `renderRepository` needs from this machine.
import { existsSync, statSync } from 'node:fs';
import { dirname, join, normalize, relative } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { DEFAULT_KUBE_VERSION } from '../../model/schema/bundle.ts';
import type { OpenRepository, RenderHost, RenderSettings, RepositoryOptions } from '../../workflows/repository/host.ts';
import { type Tree, locate } from '../../workflows/repository/tree.ts';

import { userFolder } from '../files/user-folders.ts';
import { openCache, sha256 } from './cache.ts';
import { openCheckout, realPath, repositoryTop } from './git.ts';
import { createRunner } from './jobs.ts';
import { createPuller } from './pull.ts';
import { diskFile, diskFolder, unpackArchive, withSlashes } from './trees.ts';
import { type Workspace, withWorkspace } from './workspace.ts';

export function createHost(workspace: Workspace, offline = false): RenderHost {
  const cache = userFolder('XDG_CACHE_HOME', workspace.env);
  return {
    run: createRunner(workspace, openCache(join(cache, 'renders'))),
    pull: createPuller(workspace, openCache(join(cache, 'sources')), offline),
    unpack: unpackArchive,
    hash: sha256,
  };
}

/** Runs a task on the repository that holds the paths, or the current folder. Its trees can be read until it ends. */
export function withRepository<T>(
  paths: readonly string[],
  options: RepositoryOptions,
  task: (opened: OpenRepository) => Promise<T>,
): Promise<T> {
  return withWorkspace(process.env, async (workspace) => {
    const repository = await openCheckout(workspace, topOf(paths[0] ?? '.'), options);
    const folders = (options.source ?? []).map((given) => sourceFolder(given, repository.top));
    // A cluster's name becomes a path below --output-dir, so it must not lead out of that folder.
    const entries = new Map(
      options.entry?.map((path) => [withSlashes(normalize(path)).replace(/^(?:\w:|\.*\/)+/, ''), diskFile(path)]),
    );
    const settingsFor = (tree: Tree): RenderSettings => ({
      ...settingsOf(options),
      entries,
      sources: new Map(folders.map(([url, open]) => [url, open(tree)])),
    });
    settingsOf(options);
    return task({
      host: createHost(workspace, options.offline),
      repository,
      paths: paths.map(repository.pathOf),
      settingsFor,
      checkStop: workspace.checkStop,
    });
  });
}

export function settingsOf({
  kubeVersion = DEFAULT_KUBE_VERSION,
  showSecrets,
  var: variables = [],
}: RepositoryOptions): RenderSettings {
  const pairs = variables.map((given): [string, string] => {
    const [, key, value = ''] = /^([_a-z]\w*)=(.*)$/is.exec(given) ?? [];
    if (key) return [key, value];
    throw new FieldwiseError('USAGE', '--var takes KEY=VALUE', { hint: 'A key has letters, digits and _.' });
  });
  return { kubeVersion, showSecrets, variables: new Map(pairs) };
}

/** Outside git, the current folder stands for the repository if it holds the path, and otherwise the path itself. */
function topOf(path: string): string {
  const [real, here] = [realPath(path), realPath('.')];
  const folder = statSync(real, { throwIfNoEntry: false })?.isDirectory() ? real : dirname(real);
  return repositoryTop(real) ?? (relative(here, real).startsWith('..') ? folder : here);
}

function sourceFolder(given: string, top: string): [url: string, open: (tree: Tree) => Tree] {
  const [, url, folder = ''] = /^(.+)=(.+)$/s.exec(given) ?? [];
  if (!url)
    throw new FieldwiseError('USAGE', '--source takes URL=DIR', {
      hint: 'For example: --source https://example.com/org/charts=../charts',
    });
  if (!existsSync(folder) || !statSync(folder).isDirectory())
    throw new FieldwiseError('CANNOT_READ', `cannot read ${folder}: --source needs a folder`);
  const real = realPath(folder);
  const onDisk = { root: diskFolder(real), revision: '' };
  if (repositoryTop(real) !== top) return [url, () => onDisk];
  return [
    url,
    (tree) => {
      const entry = locate(tree.root, withSlashes(relative(top, real)))?.entry;
      return entry?.type === 'folder' ? { ...tree, root: entry } : onDisk;
    },
  ];
}
