// Folders that the files alone show as entry points, and that the renders show to be parts of something else.
import { FieldwiseError } from '../../model/errors/errors.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, stringAt } from '../../model/object/value.ts';
import { KUSTOMIZATION_FILES } from '../sources.ts';
import { type App, hasRead } from './app.ts';
import { joinPath } from './tree.ts';

/** Whether an app builds the overlay or the chart in a folder. */
export function readsFolder(app: App, folder: string): boolean {
  return [...KUSTOMIZATION_FILES, 'Chart.yaml'].some((name) => hasRead(app, joinPath(folder, name)));
}

function belongs({ cluster }: App, entry: string): boolean {
  return `${cluster}@`.startsWith(`${entry || '.'}@`);
}

/** Leaves out the entry points whose overlay or chart is the source of another entry point's app. */
export function withoutSources(apps: readonly App[], entries: readonly string[]): App[] {
  return entries.reduce(
    (rest, entry) => {
      const reads = (app: App): boolean =>
        /^(?:Application|Kustomization)$/.test(app.kind) && !belongs(app, entry) && readsFolder(app, entry);
      return rest.some(reads) ? rest.filter((app) => !belongs(app, entry)) : rest;
    },
    [...apps],
  );
}

/** Leaves out the charts that are another chart's `file://` dependency. */
export function withoutSubcharts(apps: readonly App[]): App[] {
  const included = apps.filter(
    (app) =>
      app.kind === 'Chart' &&
      apps.some(
        (other) =>
          other.cluster !== app.cluster && other.status !== 'unknown' && hasRead(other, `${app.name}/Chart.yaml`),
      ),
  );
  return apps.filter(({ cluster }) => !included.some((one) => one.cluster === cluster));
}

/** Leaves out the `overlays` whose HelmRelease needs a source that only a cluster has. That cluster has turned them off. */
export function withoutFragments(apps: readonly App[], overlays: readonly string[]): App[] {
  const has = (app: App, source: string): boolean =>
    app.manifests.some(({ object }) => `${identityOf(object).kind}/${identityOf(object).name}` === source);
  const isFragment = (overlay: string): boolean => {
    const own = apps.filter((app) => belongs(app, overlay));
    return own
      .flatMap(({ kind, definition }) => (kind === 'HelmRelease' && definition ? chartSource(definition.object) : []))
      .some(
        (source) =>
          !own.some((app) => has(app, source)) && apps.some((app) => app.kind === 'Kustomization' && has(app, source)),
      );
  };
  const withReleases = new Set(apps.flatMap(({ kind, cluster }) => (kind === 'HelmRelease' ? cluster : [])));
  const fragments = overlays.filter((overlay) => withReleases.has(overlay) && isFragment(overlay));
  return apps.filter((app) => !fragments.some((overlay) => belongs(app, overlay)));
}

/** An overlay or a chart that nothing uses may be applied by hand, so it fails as any app does. Its error says why it is rendered. */
export function withUnusedHints(apps: readonly App[], unused: readonly string[]): App[] {
  const isUnused = (app: App): boolean => unused.some((entry) => belongs(app, entry));
  const inUse = new Set(apps.filter((app) => !isUnused(app)).map(({ cluster }) => cluster));
  const advice =
    'Nothing in the repository uses its folder, so that is rendered on its own. To leave it out, give the entry points as paths.';
  return apps.map((app) => {
    const { error } = app;
    if (!error || !inUse.size || inUse.has(app.cluster)) return app;
    const hint = [error.hint, advice].filter(Boolean).join('\n');
    return { ...app, error: new FieldwiseError(error.code, error.message, { hint }) };
  });
}

/** Without its namespace, which the cluster may set. */
function chartSource(release: JsonMap): string {
  const ref = at(release, 'spec', 'chartRef') ?? at(release, 'spec', 'chart', 'spec', 'sourceRef');
  return `${stringAt(ref, 'kind')}/${stringAt(ref, 'name')}`;
}
