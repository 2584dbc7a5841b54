// A folder that is the source of `plan --client argocd`, rendered with its Application's settings.
import { findSettings } from '../../../appliers/argocd/controller.ts';
import type { SyncRequest } from '../../../appliers/gitops/settings.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../../model/object/identity.ts';
import { type JsonMap, isMap, stringAt } from '../../../model/object/value.ts';
import type { ControllerBuild, FolderKind } from '../app.ts';
import { urlKey } from '../remotes.ts';
import { type Folder, type Tree, locate } from '../tree.ts';
import { lastOfEach } from './application.ts';
import { renderSource } from './source.ts';
import { fixedPart, sourcesOf } from './spec.ts';

export async function argoCdBuild(
  request: SyncRequest,
  clusterState: ClusterState,
): Promise<ControllerBuild | undefined> {
  const { found, config } = await findSettings(request, clusterState);
  const application = found.manifest;
  if (!application) return undefined;
  const sources = sourcesOf(application.object).filter(isMap);
  const rendered = sources.filter((one) => one['path'] || one['chart'] || !one['ref']);
  // A plain folder may hold what the user has rendered already, unless the Application reads a directory.
  const builds = (kind: FolderKind): boolean =>
    kind === 'Directory' ? rendered.some((one) => isMap(one['directory'])) : rendered.length > 0;

  const build: ReturnType<ControllerBuild> = async (context, top, folder, isOutsideGit) => {
    const endsIn = (one: JsonMap): boolean => `/${folder}`.endsWith(`/${fixedPart(stringAt(one, 'path'))}`);
    const stated = rendered.length > 1 ? rendered.find(endsIn) : rendered[0];
    if (!stated) throw notAtHand(application, `has several sources, and ${folder} is the path of none`);
    // Outside git, only the source's path tells where the repository starts. Failing that, the folder stands alone.
    const own = endsIn(stated) ? fixedPart(stringAt(stated, 'path')) : '';
    const path = isOutsideGit ? own : folder;
    const root = locate(top, folder.slice(0, folder.length - path.length))?.entry as Folder;
    const tree: Tree = { root, revision: '' };
    const openRef = (name: string): Promise<Tree> | undefined => {
      const referred = sources.find((one) => one['ref'] === name);
      if (!referred) return undefined;
      const place = (one: JsonMap): string =>
        `${urlKey(stringAt(one, 'repoURL'))} ${stringAt(one, 'targetRevision') || 'HEAD'}`;
      if (place(referred) === place(stated)) return Promise.resolve(tree);
      throw notAtHand(application, `takes $${name} from another repository or revision`);
    };
    const output = await renderSource(context, { application, stated, tree, path, config, openRef });
    const namespace = stringAt(application.object, 'spec', 'destination', 'namespace');
    return {
      manifests: lastOfEach(context, output?.manifests ?? [], namespace).map((one) => ({ ...one, isBuilt: true })),
    };
  };
  return (kind) => (builds(kind) ? build : undefined);
}

function notAtHand({ object }: Manifest, reason: string): FieldwiseError {
  const identity = identityOf(object);
  return new FieldwiseError('NOT_RENDERED', `${label(identity)} ${reason}`, {
    hint: `Render the whole app, and pipe it in: fieldwise render --app ${identity.name} | fieldwise plan -f - --client argocd`,
  });
}
