// Folders that the files alone show as entry points, and that the renders show to be parts of something else.
import { FieldwiseError } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, stringAt } from '../../model/object/value.ts';
import { KUSTOMIZATION_FILES } from '../sources.ts';
import { type App, readersAmong } from './app.ts';
import { joinPath } from './tree.ts';

/** Returns a lookup of the apps that build the overlay or the chart in a folder. */
export function buildersAmong(apps: readonly App[]): (folder: string) => App[] {
  const readersOf = readersAmong(apps);
  return (folder) => [...KUSTOMIZATION_FILES, 'Chart.yaml'].flatMap((name) => readersOf(joinPath(folder, name)));
}

/** Gives an app's entry point, if that is among the known ones. */
export type EntryOf = (app: App) => string | undefined;

/** A cluster is named after its entry point, and then after each `@DESTINATION`. A folder's own name may have an `@` too. */
export function entryPointAmong(entries: readonly string[]): EntryOf {
  const byName = new Map(entries.map((entry) => [entry || '.', entry]));
  return ({ cluster }) => {
    const parts = cluster.split('@');
    return parts
      .map((_, index) => byName.get(parts.slice(0, index + 1).join('@')))
      .findLast((one) => one !== undefined);
  };
}

/** Leaves out the `entries` whose overlay or chart is the source of another entry point's app. */
export function withoutSources(apps: readonly App[], entries: readonly string[], entryOf: EntryOf): App[] {
  const buildersOf = buildersAmong(apps.filter(({ kind }) => kind === 'Application' || kind === 'Kustomization'));
  const sources = new Set<string | undefined>();
  const isKept = (app: App): boolean => !sources.has(entryOf(app));
  for (const entry of entries)
    if (buildersOf(entry).some((app) => entryOf(app) !== entry && isKept(app))) sources.add(entry);
  return apps.filter(isKept);
}

/** Leaves out the charts that are another chart's `file://` dependency. */
export function withoutSubcharts(apps: readonly App[]): App[] {
  const readersOf = readersAmong(apps.filter(({ status }) => status !== 'unknown'));
  const isIncluded = ({ kind, name, cluster }: App): boolean =>
    kind === 'Chart' && readersOf(`${name}/Chart.yaml`).some((other) => other.cluster !== cluster);
  const included = new Set(apps.filter(isIncluded).map(({ cluster }) => cluster));
  return apps.filter(({ cluster }) => !included.has(cluster));
}

/** Leaves out the `overlays` whose HelmRelease needs a source that only a cluster has. That cluster has turned them off. */
export function withoutFragments(apps: readonly App[], overlays: readonly string[], entryOf: EntryOf): App[] {
  const namesIn = (some: readonly App[]): Set<string> =>
    new Set(
      some.flatMap(({ manifests }) =>
        manifests.map(({ object }) => `${identityOf(object).kind}/${identityOf(object).name}`),
      ),
    );
  const withReleases = new Set(apps.flatMap(({ kind, cluster }) => (kind === 'HelmRelease' ? cluster : [])));
  let inClusters: ReadonlySet<string> | undefined;
  const isInCluster = (source: string): boolean =>
    (inClusters ??= namesIn(apps.filter(({ kind }) => kind === 'Kustomization'))).has(source);
  const isFragment = (own: readonly App[]): boolean => {
    const inOverlay = namesIn(own);
    return own
      .flatMap(({ kind, definition }) => (kind === 'HelmRelease' && definition ? chartSource(definition.object) : []))
      .some((source) => !inOverlay.has(source) && isInCluster(source));
  };
  const byEntry = groupBy(apps, entryOf);
  const fragments = new Set<string | undefined>(
    overlays.filter((overlay) => withReleases.has(overlay) && isFragment(byEntry.get(overlay) ?? [])),
  );
  return apps.filter((app) => !fragments.has(entryOf(app)));
}

/** An overlay or a chart that nothing uses may be applied by hand, so it fails as any app does. Its error says why it is rendered. */
export function withUnusedHints(apps: readonly App[], unused: readonly string[], entryOf: EntryOf): App[] {
  const entries = new Set<string | undefined>(unused);
  const inUse = new Set(apps.filter((app) => !entries.has(entryOf(app))).map(({ cluster }) => cluster));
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
