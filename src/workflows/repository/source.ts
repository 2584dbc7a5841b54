// One folder or file of a tree as the desired manifests of `diff` or `plan`.
import { type SyncRequest, findApp, findOwn } from '../../appliers/gitops/settings.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { type Identity, type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { at, isEmpty, listAt, stringAt, withAt } from '../../model/object/value.ts';
import { parseManifests } from '../../model/yaml/manifests.ts';
import { refuseUnrendered } from '../sources.ts';
import { type ControllerBuild, type Output, type SourceOptions, withUnknowns } from './app.ts';
import { argoCdBuild } from './argocd/plan-source.ts';
import { entryKind } from './entries.ts';
import { buildAsFlux } from './flux/kustomization.ts';
import type { RenderContext } from './host.ts';
import { loadChart } from './tools/chart.ts';
import { renderPlainChart } from './tools/helm.ts';
import { buildPlainOverlay } from './tools/kustomize.ts';
import { type Folder, filesBelow, locate, textOfFile } from './tree.ts';

const FLUX_BUILD = ['patches', 'images', 'components', 'namePrefix', 'nameSuffix', 'buildMetadata', 'postBuild'];

/** The objects at a path. What the render could not know is in the notes of the first. */
export async function renderSource(
  root: Folder,
  path: string,
  options: SourceOptions & Pick<RenderContext, 'host' | 'settings'>,
): Promise<Manifest[]> {
  const caveats: Notice[] = [];
  const context: RenderContext = { ...options, use: () => {}, caveat: (notice) => caveats.push(notice) };
  const kind = await entryKind(root, path);
  const build = locate(root, path)?.entry.type === 'folder' && options.build?.(kind);
  // An Application says itself which files of a folder count.
  const plain = kind === 'Directory' && !(build && options.client === 'argocd') ? await readPlain(root, path) : [];
  const render = async (): Promise<Output> => {
    const { ownFolderOnly } = options;
    if (build) return build(context, root, path, ownFolderOnly);
    if (kind === 'Chart') return renderPlainChart(context, await loadChart(context, root, path), options.namespace);
    return kind === 'Overlay' ? buildPlainOverlay(context, root, path, ownFolderOnly) : { manifests: plain };
  };
  const { manifests, varying, standIns } = await render();
  return withUnknowns(manifests, { varying, standIns }).map((manifest, index) => {
    const notes = index ? [] : caveats.map((notice) => ({ ...notice, source: manifest.source }));
    return notes.length ? { ...manifest, notes } : manifest;
  });
}

/** A file, or a folder's manifests. Hidden folders, such as `.github`, mostly belong to other tools. */
async function readPlain(root: Folder, path: string): Promise<Manifest[]> {
  const files = [...filesBelow(root, path)].filter(
    ([name]) => !name || /(?:\.ya?ml|\.json|\bKustomization)$/i.test(name),
  );
  const read = await Promise.all(
    files.map(async ([name, file]) => ({ name, file: file.name, text: await textOfFile(file) })),
  );
  await refuseUnrendered(
    read.filter(({ name }) => name),
    {},
  );
  return read
    .filter(
      ({ name, text }) => !/(?:^|\/)\.[^/]*\//.test(name) || (text.includes('apiVersion') && text.includes('metadata')),
    )
    .flatMap(({ file, text }) => parseManifests(text, file));
}

/** The way in which the controller of a plan renders a folder, from the settings of its app. */
export async function controllerBuild(
  request: SyncRequest,
  clusterState: ClusterState,
): Promise<ControllerBuild | undefined> {
  return request.controller === 'flux' ? fluxBuild(request, clusterState) : argoCdBuild(request, clusterState);
}

async function fluxBuild(request: SyncRequest, clusterState: ClusterState): Promise<ControllerBuild> {
  const { name, manifest } = await findApp(request, clusterState, 'flux-system', '');
  const definition = manifest && {
    ...manifest,
    object: withAt(manifest.object, ['metadata', 'namespace'], name.namespace),
  };
  const spec = at(definition?.object, 'spec');
  const sources = await Promise.all(
    listAt(spec, 'postBuild', 'substituteFrom').map((one) => {
      const identity = {
        apiVersion: 'v1',
        kind: stringAt(one, 'kind'),
        namespace: name.namespace,
        name: stringAt(one, 'name'),
      };
      return findOwn(identity, request, clusterState);
    }),
  );
  const find = (kind: string, _namespace: string, wanted: string): Manifest | undefined =>
    sources.find((one) => one?.object['kind'] === kind && identityOf(one.object).name === wanted);
  return (kind) => {
    if (kind === 'Chart')
      throw new FieldwiseError('NOT_RENDERED', 'a Flux Kustomization cannot apply a chart', {
        hint: 'Plan a HelmRelease with: fieldwise helm plan RELEASE CHART',
      });
    const builds = kind === 'Overlay' || FLUX_BUILD.some((key) => at(spec, key) && !isEmpty(at(spec, key)));
    if (!definition || !builds) return undefined;
    return async (context, root, path) => {
      const output = await buildAsFlux(context, root, path, definition, find);
      await requireSources(output.missingSources ?? [], definition, clusterState);
      return output;
    };
  };
}

/** Flux builds nothing without them. Saved objects do not show that a cluster lacks one. */
async function requireSources(sources: readonly Identity[], { source }: Manifest, state: ClusterState): Promise<void> {
  const answers = state.origin === 'objects' || !sources.length ? [] : await state.live.read(sources);
  const absent = sources.find((_, index) => answers[index]?.status === 'absent');
  if (!absent) return;
  throw new FieldwiseError('NEED_MISSING', `substituteFrom names ${label(absent)}, which the cluster lacks`, {
    source,
    hint: 'Create it or make it optional. If another app is about to create it, add it to --app-file.',
  });
}
