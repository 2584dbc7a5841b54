// The apps of a repository, each planned as its controller applies it.
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { identityOf, label, storageKey } from '../../model/object/identity.ts';
import { firstOf } from '../../model/text/words.ts';
import type { Host } from '../host.ts';
import { type App, withUnknowns } from '../repository/app.ts';
import { controllerOf, helmFlagsOf, storageNamespace } from '../repository/applier.ts';
import type { RepositoryOptions } from '../repository/host.ts';
import { listedOnce } from '../repository/listed-once.ts';
import { renderWorkingTree } from '../repository/run.ts';
import { type AppContext, type PlannedApp, planManifests, planRelease } from './app.ts';
import type { DriftInput } from './drift.ts';

const APPS_NAMED = 5;

export async function planRepository(
  paths: readonly string[],
  options: RepositoryOptions & { readonly app?: readonly string[] },
  { withRepository, warn }: Host,
  context: AppContext,
): Promise<Pick<DriftInput, 'apps' | 'others' | 'caveats'>> {
  if (!withRepository) throw new FieldwiseError('USAGE', 'a repository cannot be read here');
  // Charts must see the version of the cluster that they were rendered for.
  const kubeVersion = options.kubeVersion ?? (await context.clusterState.schemasFor([])).catalog.kubeVersion;
  const { apps: selected, all } = await renderWorkingTree(paths, { ...options, kubeVersion }, { withRepository, warn });
  // An Application that deploys to another cluster has that after an @. It is compared only if it is asked for.
  const elsewhere = options.app?.length ? [] : selected.filter(({ cluster }) => cluster.includes('@'));
  const here = selected.filter((app) => !elsewhere.includes(app));
  const clusters = [...new Set(here.map(({ cluster }) => cluster))];
  if (clusters.length > 1) {
    throw new FieldwiseError(
      'USAGE',
      `drift compares one cluster, and these apps are of ${firstOf(clusters, APPS_NAMED)}`,
      {
        hint: 'Give the entry point of the cluster that the context leads to, or choose its apps with --app.',
      },
    );
  }

  const shared = { ...context, clusterState: listedOnce(context.clusterState) };
  const apps: PlannedApp[] = [];
  const caveats: Notice[] = elsewhere.length ? [otherClusters(elsewhere)] : [];
  for (const app of here) {
    const about = (notice: Notice): Notice => ({ ...notice, message: `${label(app)}: ${notice.message}` });
    caveats.push(...app.caveats.map(about));
    try {
      if (app.error) throw app.error;
      const planned = await planApp(app, shared);
      apps.push({
        ...planned,
        name: label(app),
        caveats: planned.caveats.map((one) => (one.code === 'SUSPENDED' ? about(one) : one)),
      });
    } catch (error) {
      // One app that cannot be rendered, or whose settings are invalid, does not hide the drift of the others.
      if (!(error instanceof FieldwiseError) || (error !== app.error && error.code !== 'INVALID_APP')) throw error;
      caveats.push(about({ code: 'APP_NOT_COMPARED', message: `not compared, since ${error.message}` }));
    }
  }
  const others = all
    .filter(({ cluster }) => cluster === clusters[0])
    .flatMap(({ manifests, defaultNamespace = context.clusterState.namespace }) =>
      manifests
        .map(({ object }) => identityOf(object))
        .flatMap((one) => [one, { ...one, namespace: one.namespace || defaultNamespace }]),
    );
  return { apps, caveats, others: others.map(storageKey) };
}

function otherClusters(apps: readonly App[]): Notice {
  const names = firstOf(apps.map(label), APPS_NAMED);
  const message = `apps that deploy to other clusters are left out (${names}); name them with --app, and their cluster with --context`;
  return { code: 'OTHER_CLUSTER', message };
}

function planApp(app: App, context: AppContext): Promise<PlannedApp> {
  const { definition, manifests, release } = app;
  if (!definition || !release)
    return planManifests(withUnknowns(manifests, app), controllerOf(app), context, app.defaultNamespace || undefined);
  const rendering = { ...release.rendering, objects: withUnknowns(release.rendering.objects, app) };
  const request = { release, rendering, storageNamespace: storageNamespace(app), definition };
  return planRelease({ ...request, flags: helmFlagsOf(app, 'upgrade') }, context);
}
