import { accessSync, constants, existsSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import type { SourceOptions } from '../../workflows/repository/app.ts';
import { renderSource } from '../../workflows/repository/source.ts';
import { type Folder, joinPath, locate } from '../../workflows/repository/tree.ts';
import { contains } from '../files/folder-changes.ts';
import { openCheckout, realPath, repositoryTop } from './git.ts';
import { createHost, settingsOf } from './repository.ts';
import { diskFolder, withSlashes } from './trees.ts';
import { type Workspace, withWorkspace } from './workspace.ts';

interface Place {
  readonly root: Folder;
  readonly path: string;
  readonly ownFolderOnly?: true;
}

/** The objects of each source: a folder, or `REF:PATH`. */
export function renderSources(sources: readonly string[], options: SourceOptions): Promise<Manifest[][]> {
  return withWorkspace(process.env, (workspace) => {
    const shared = { ...options, host: createHost(workspace), settings: settingsOf(options) };
    return Promise.all(
      sources.map(async (source) => {
        const { root, path, ...limits } = existsSync(source) ? onDisk(source) : await atRevision(workspace, source);
        return renderSource(root, path, { ...shared, ...limits });
      }),
    );
  });
}

/** Files that git ignores count, as they do for kustomize and Helm. */
function onDisk(source: string): Place {
  const folder = realPath(source);
  const repository = repositoryTop(folder);
  if (repository) return { root: diskFolder(repository), path: withSlashes(relative(repository, folder)) };
  // With no repository to stay in, an overlay may name a base anywhere, and so gets no file but those of its bases.
  let top = folder;
  while (top !== dirname(top) && isReadable(dirname(top))) top = dirname(top);
  const here = realPath('.');
  const mayLinkTo = (target: string): boolean =>
    contains(folder, target) || (contains(here, folder) && contains(here, target));
  return { root: diskFolder(top, { mayLinkTo }), path: withSlashes(relative(top, folder)), ownFolderOnly: true };
}

function isReadable(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** As in git, the path starts at the top of the repository unless it starts with a dot. */
async function atRevision(workspace: Workspace, source: string): Promise<Place> {
  const [ref, given] = [source.slice(0, source.indexOf(':')), source.slice(source.indexOf(':') + 1)];
  const top = repositoryTop('.');
  if (!top)
    throw new FieldwiseError(
      'CANNOT_READ',
      `cannot read ${source}: no such file or folder, and no git repository for REF:PATH`,
    );
  const checkout = await openCheckout(workspace, top);
  const { root } = await checkout.treeAt(ref);
  const here = checkout.pathOf('.');
  const starts = /^\.\.?(?:\/|$)/.test(given) ? [here] : ['', here];
  const path = starts.map((start) => joinPath(start, given)).find((one) => locate(root, one));
  if (path !== undefined) return { root, path };
  throw new FieldwiseError('CANNOT_READ', `cannot read ${source}: ${ref} has no such file or folder`, {
    hint: 'To compare with nothing, give /dev/null.',
  });
}
