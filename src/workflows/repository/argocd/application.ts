import { ARGOCD_HOME } from '../../../appliers/argocd/application.ts';
import { invalidSetting, readShape } from '../../../appliers/gitops/shape.ts';
import { type Manifest, identityOf, label, storageKey } from '../../../model/object/identity.ts';
import { mapAt, stringAt } from '../../../model/object/value.ts';
import type { AppContext, AppKind, Output } from '../app.ts';
import type { RenderContext } from '../host.ts';
import { type Tree, folderOf, joinPath } from '../tree.ts';
import { holdsApplications, useReferredFiles } from './helm.ts';
import { destinationOf, findConfig } from './installation.ts';
import { renderSource } from './source.ts';
import { chartName, openChart, openRepository } from './sources.ts';
import { APPLICATION_KIND, LOCATION, foldersOf, sourcesOf } from './spec.ts';

export const APPLICATION: AppKind = {
  kind: APPLICATION_KIND,
  defaultNamespace: ARGOCD_HOME,
  syncsCycles: true,
  folders: foldersOf,
  bootstraps: (definition, path) => foldersOf(definition).includes(path),
  destination: destinationOf,
  render: renderApplication,
};

async function renderApplication(application: Manifest, context: AppContext): Promise<Output | undefined> {
  const { object } = application;
  const sources = sourcesOf(object).map((stated) => ({
    stated: mapAt(stated),
    ...readShape(LOCATION, stated, application, ['spec', 'source']),
  }));
  if (!sources.length || sources.some(({ repoURL }) => !repoURL))
    throw invalidSetting('spec', 'needs a source with a repoURL', application);
  // Whether the app is wanted depends on its cluster's name, so it is rendered again when that becomes known.
  destinationOf(object, context.objects);
  const config = await findConfig(context);
  const openRef = (name: string): Promise<Tree> | undefined => {
    const referred = sources.find(({ ref }) => ref === name);
    return referred && openRepository(context, object, referred.repoURL, referred.targetRevision);
  };
  const shared = { application, config, openRef, served: context.objects.served, defers: context.defers };

  const render = async (location: (typeof sources)[number]): Promise<Output | undefined> => {
    const { stated, repoURL, targetRevision, path, ref } = location;
    const chart = chartName(location);
    if (chart) {
      // The repository's files count as inputs even where the chart is deferred, or cannot be pulled.
      await useReferredFiles(context, {
        ...shared,
        stated,
        tree: { root: folderOf([]), revision: targetRevision },
        path: '',
      });
      if (context.defers && !holdsApplications(chart)) return undefined;
      const { root } = await openChart(context, object, location);
      return renderSource(context, { ...shared, stated, tree: { root, revision: targetRevision }, path: '' });
    }
    if (!path && (ref || sources.length > 1)) return { manifests: [] };
    const tree = await openRepository(context, object, repoURL, targetRevision);
    return renderSource(context, { ...shared, stated, tree, path: joinPath('', path) });
  };
  // Every source is read, so that an app that fails still knows its inputs.
  const outputs = (await Promise.allSettled(sources.map(render))).map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
  const rendered = outputs.filter((output) => output !== undefined);
  if (rendered.length < outputs.length) return undefined;
  const defaultNamespace = stringAt(object, 'spec', 'destination', 'namespace');
  const manifests = lastOfEach(
    context,
    rendered.flatMap((output) => output.manifests),
    defaultNamespace,
  );
  return {
    manifests,
    defaultNamespace,
    varying: rendered.flatMap(({ varying = [] }) => varying).filter(({ manifest }) => manifests.includes(manifest)),
    hasChart: rendered.some(({ hasChart }) => hasChart),
    config,
  };
}

/** Of two objects with one name, Argo CD applies the later. */
export function lastOfEach(context: RenderContext, manifests: readonly Manifest[], namespace: string): Manifest[] {
  const kept = new Map<unknown, Manifest>();
  for (const manifest of manifests) {
    const identity = identityOf(manifest.object);
    const key = identity.name ? storageKey({ ...identity, namespace: identity.namespace || namespace }) : manifest;
    if (kept.has(key))
      context.caveat({
        code: 'REPEATED_OBJECT',
        message: `${label(identity)} is rendered more than once, and Argo CD applies the last`,
      });
    kept.set(key, manifest);
  }
  return [...kept.values()];
}
