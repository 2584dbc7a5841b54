// An app that fails is taken to read the paths that it names. Those of another repository may exist here by chance.
import { type App, hasReadIn } from '../repository/app.ts';
import { pathsIn } from '../repository/argocd/sources.ts';
import { isArgoDefinition } from '../repository/argocd/spec.ts';
import { urlKey } from '../repository/remotes.ts';
import { foldersOf } from './unread.ts';

/** Tells the Argo CD apps that could not be pulled, and that name only other repositories than the clone's `remotes`. */
export function elsewhereTest(apps: readonly App[], remotes: readonly string[]): (app: App) => boolean {
  const keys = new Set(remotes.map(urlKey));
  const sourcesOf = ({ definition }: App): (readonly [url: string, path: string])[] =>
    definition && isArgoDefinition(definition.object) ? pathsIn(definition.object) : [];
  const mayBeHere = ([url]: readonly [string, string]): boolean => keys.has(urlKey(url)) || /[{$]/.test(url);
  // In a fork no app names a remote, and any URL may stand for this repository.
  const isKnown = apps.some((app) => sourcesOf(app).some(([url]) => keys.has(urlKey(url))));
  return (app) => {
    const sources = sourcesOf(app);
    const isUnpulled = /^(?:OFFLINE|PULL_FAILED)$/.test(app.error?.code ?? '');
    // With --source, another URL stands for a folder here too.
    const readsHere = isUnpulled && foldersOf(app).some((folder) => hasReadIn(app, folder));
    return isKnown && isUnpulled && !readsHere && sources.length > 0 && !sources.some(mayBeHere);
  };
}
