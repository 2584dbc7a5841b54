// Plans the apps that a change reaches, each against what the earlier ones leave in its cluster.
import type { Unpack } from '../../appliers/helm/record.ts';
import { placement } from '../../cluster/placement.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { label, objectKey, storageKey } from '../../model/object/identity.ts';
import { type JsonMap, equal, mapAt, omit } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { isCrd } from '../../model/schema/crd.ts';
import { type State, ABSENT, afterWrites, stored } from '../helm/revision/state.ts';
import { hasPods } from '../plan/explain/restarts.ts';
import type { Filter } from '../plan/filter.ts';
import { type PlannedObject, isRefused } from '../plan/result.ts';
import { type App, appKey, dependenciesOf } from '../repository/app.ts';
import { createdNamespace } from '../repository/applier.ts';
import { type BaseAnswers, type ChangeContext, applyBase, compared, planChange, syncApp, writesOf } from './change.ts';
import { type ReviewedCluster, realCluster } from './cluster.ts';
import { type AppFilter, type Hidden, filterFor } from './filter.ts';
import { withGeneratedChanges } from './generated.ts';
import { isGuard, keyInCluster, lastingObjects, withObjects } from './manifests.ts';
import { modelCluster } from './model-cluster.ts';
import {
  type Holders,
  formerHolders,
  giverOf,
  holdersOf,
  undefinedNamespaces,
  withLastingImpact,
  withNeighbours,
} from './neighbours.ts';
import type { Pair } from './pairs.ts';
import { withExceededQuota } from './quotas.ts';
import { planRemoval } from './removal.ts';
import { type Findings, NOTHING, noticeOfApp } from './result.ts';
import { deletedKeys } from './sync.ts';
import { withBaseDraws, withLiveValues } from './unknown-values.ts';

export interface AppsContext {
  /** The real cluster. Without `unpack` it is an empty one, which gives the models their schemas and settings. */
  readonly clusterState: ClusterState;
  readonly unpack?: Unpack;
  readonly filter: Filter;
  readonly onProgress?: (done: number, total: number) => void;
  readonly checkStop: () => Promise<void>;
}

/** One cluster, ready for the head. */
interface Stage {
  readonly cluster: ReviewedCluster;
  readonly context: () => ChangeContext;
  readonly holders: Holders;
  readonly answers: ReadonlyMap<Pair, BaseAnswers>;
  /** The objects that move to another app, and that their former app would delete. */
  readonly doomed: ReadonlySet<string>;
}

/** The findings for each of `wanted`, by `appKey`. They must be rendered wherever they exist. */
export async function planApps(
  all: readonly Pair[],
  wanted: readonly Pair[],
  context: AppsContext,
): Promise<Map<string, Hidden & { readonly findings: Findings }>> {
  const stages = new Map<string, Stage>();
  const due: Pair[] = [];
  const clusters = groupBy(all, ({ cluster }) => cluster);
  for (const [name, some] of groupBy(wanted, ({ cluster }) => cluster)) {
    const { stage, pairs } = await prepareStage(clusters.get(name) ?? [], some, context);
    stages.set(name, stage);
    due.push(...pairs);
  }
  const findings = new Map<string, Findings>();
  const filters = new Map<Pair, AppFilter>();
  const ordered = inSyncOrder(due);
  for (const pair of ordered) {
    const stage = stages.get(pair.cluster) as Stage;
    const { clusterState, catalog } = stage.context();
    filters.set(pair, await filterFor(pair, context.filter, clusterState.live, catalog));
    const planned = pair.after ? planHead(pair, pair.after, stage) : planRemoved(pair, stage, findings);
    const found = await planned.catch((error: unknown) => ({ ...NOTHING, errors: [noticeOfApp(error)] }));
    const isOwn = (entry: PlannedObject): boolean =>
      entry.action !== 'delete' || !giverOf(stage.holders, storageKey(entry));
    findings.set(appKey(pair), {
      ...found,
      objects: found.objects.filter(isOwn).map((entry) => withNeighbours(entry, pair, stage.holders, stage.doomed)),
      leftBehind: found.leftBehind.filter((one) => !stage.holders.after.has(storageKey(one))),
    });
    context.onProgress?.(findings.size, due.length);
    await context.checkStop();
  }
  const findingsOf = (pair: Pair): Findings => findings.get(appKey(pair)) as Findings;
  const lastEntries = new Map(
    ordered.flatMap((pair, index) =>
      findingsOf(pair).objects.map((entry) => [keyInCluster(pair, storageKey(entry)), { index, entry }] as const),
    ),
  );
  const reported = new Map<string, Hidden & { readonly findings: Findings }>();
  for (const [index, pair] of ordered.entries()) {
    const stage = stages.get(pair.cluster) as Stage;
    const { clusterState, catalog } = stage.context();
    const later = (key: string): PlannedObject | undefined => {
      const last = lastEntries.get(keyInCluster(pair, key));
      return last && last.index > index ? last.entry : undefined;
    };
    const entries = await Promise.all(
      findingsOf(pair).objects.map((entry) =>
        withExceededQuota(withLastingImpact(entry, stage.holders, later), clusterState, catalog),
      ),
    );
    const { objects, ...hidden } = (filters.get(pair) as AppFilter)(
      withGeneratedChanges(entries, pair, catalog, context.filter),
    );
    reported.set(appKey(pair), { findings: { ...findingsOf(pair), objects }, ...hidden });
  }
  return reported;
}

async function prepareStage(
  rendered: readonly Pair[],
  wanted: readonly Pair[],
  { clusterState, unpack, checkStop }: AppsContext,
): Promise<{ stage: Stage; pairs: Pair[] }> {
  const objectsOf = (apps: readonly (App | undefined)[]): JsonMap[] =>
    apps.flatMap((app) => app?.manifests.map(({ object }) => object) ?? []);
  const used = objectsOf(wanted.flatMap(({ before, after }) => [before, after])).filter((object) => !isCrd(object));
  const crdsOf = (side: 'before' | 'after'): JsonMap[] => objectsOf(rendered.map((pair) => pair[side])).filter(isCrd);
  const { catalog } = await clusterState.schemasFor([...used, ...crdsOf('before'), ...crdsOf('after')]);
  const all = rendered.map((pair) => readyToCompare(pair, catalog, clusterState.namespace));
  const chosen = new Set(wanted);
  const pairs = all.filter((_, index) => chosen.has(rendered[index] as Pair));
  const busy = pairs.filter(needsPlan);
  const holders = holdersOf(all);
  const lasting = (app: App | undefined): JsonMap[] => [...lastingObjects(app).values()].map(({ object }) => object);
  const cluster = unpack
    ? realCluster(clusterState)
    : modelCluster({
        objects: all.flatMap(({ before }) => lasting(before)),
        // The base's objects were stored under the base's CRDs.
        schemas: await clusterState.schemasFor([...used, ...crdsOf('after'), ...crdsOf('before')]),
        admission: clusterState.admission,
      });
  const context = (): ChangeContext => ({ clusterState: cluster.state(), unpack, catalog, isModel: cluster.isModel });

  const answers = new Map<Pair, BaseAnswers>();
  const needed = new Set(cluster.isModel ? [...busy.flatMap((pair) => formerHolders(holders, pair)), ...busy] : []);
  for (const pair of needed) {
    const { before } = pair;
    if (!before) continue;
    const own = lasting(before);
    cluster.record(new Map(own.map((object) => [objectKey(object), ABSENT])));
    const applied = await applyBase(before, context()).catch((error: unknown) => void noticeOfApp(error));
    cluster.record(applied?.writes ?? new Map(own.map((object) => [objectKey(object), stored(object)])));
    answers.set(pair, applied?.answers ?? new Map());
    await checkStop();
  }

  const doomed = new Set<string>();
  const givers = new Set([...holders.after.keys()].flatMap((key) => giverOf(holders, key) ?? []));
  for (const { before, after } of givers) {
    const planned = after ? syncApp(after, before, context()) : planRemoval(before as App, cluster.state());
    const synced = await planned.catch((error: unknown) => void noticeOfApp(error));
    for (const key of synced ? deletedKeys(synced) : []) if (giverOf(holders, key)) doomed.add(key);
  }
  return { stage: { cluster, context, holders, answers, doomed }, pairs };
}

/** The pair with each object in its namespace, and with the same random values on both sides. */
function readyToCompare(pair: Pair, catalog: Catalog, fallback: string): Pair {
  const [before, after] = [pair.before, pair.after].map((app) => {
    const place = placement(catalog, app?.kind === 'Kustomization' ? '' : app?.defaultNamespace || fallback);
    return app && withObjects(app, ({ object }) => place(object));
  });
  return { ...pair, before, after: after && before ? withBaseDraws(after, before) : after };
}

/** The parts of a definition that matter only for what is rendered, or for when. */
const NOT_ABOUT_APPLYING = [
  'source',
  'sources',
  'sourceRef',
  'path',
  'patches',
  'postBuild',
  'chart',
  'chartRef',
  'values',
  'valuesFrom',
  'dependsOn',
  'interval',
];

function needsPlan({ before, after }: Pair): boolean {
  if (!before || !after) return true;
  const [old, now] = [before, after].map(({ definition, config, manifests }) => [
    config?.object ?? null,
    omit(mapAt(definition?.object, 'spec'), ...NOT_ABOUT_APPLYING),
    manifests.map(({ object }) => object),
  ]);
  return !equal(old, now);
}

/** Controllers retry, so an app counts as synced after those that bring CRDs, namespaces and policies. Removals come last. */
function inSyncOrder(pairs: readonly Pair[]): Pair[] {
  const byKey = new Map(pairs.map((pair) => [appKey(pair), pair]));
  const [seen, ordered] = [new Set<Pair>(), new Set<Pair>()];
  const visit = (pair: Pair | undefined): void => {
    if (!pair || seen.has(pair)) return;
    seen.add(pair);
    const { parent, definition } = (pair.after ?? pair.before) as App;
    visit(parent && byKey.get(appKey(parent)));
    for (const name of dependenciesOf(pair, definition)) visit(byKey.get(appKey(name)));
    ordered.add(pair);
  };
  const guardsOf = (app: App | undefined): JsonMap[] =>
    app?.manifests.map(({ object }) => object).filter(isGuard) ?? [];
  const bringsGuards = ({ before, after }: Pair): boolean =>
    !equal(guardsOf(before), guardsOf(after)) || createdNamespace(before) !== createdNamespace(after);
  const rank = (pair: Pair): number => (!pair.after ? 2 : bringsGuards(pair) ? 0 : 1);
  const byRank = groupBy(pairs, rank);
  for (const pair of [0, 1, 2].flatMap((one) => byRank.get(one) ?? [])) visit(pair);
  return [...ordered];
}

async function planHead(pair: Pair, rendered: App, stage: Stage): Promise<Findings> {
  const { before } = pair;
  const { cluster, doomed, holders } = stage;
  const context = stage.context();
  const own = ownDefinition(pair, holders, context.catalog);
  if (!needsPlan(pair)) return { ...NOTHING, objects: own };
  const after =
    before && !cluster.isModel ? await withLiveValues(rendered, before, context.clusterState.live) : rendered;
  const answers = stage.answers.get(pair) ?? new Map<string, PlannedObject>();
  let changed = await planChange(after, before, answers, context);

  // An object that cannot be taken over is created once its former app has deleted it.
  const stuck = new Set(
    changed.objects
      .filter(isRefused)
      .map(storageKey)
      .filter((key) => doomed.has(key)),
  );
  if (stuck.size) {
    const gone: State = new Map([...stuck].map((key) => [key, ABSENT]));
    const again = await planChange(after, before, answers, {
      ...context,
      clusterState: afterWrites(context.clusterState, gone),
    });
    const recreated = (entry: PlannedObject): PlannedObject => {
      if (!entry.result || !stuck.has(storageKey(entry))) return entry;
      const { changes = [] } = changed.objects.find((one) => storageKey(one) === storageKey(entry)) ?? {};
      return {
        ...entry,
        action: 'update',
        changes,
        recreated: true,
        ...(hasPods(entry.result) && { restartsPods: true, restartCertainty: 'certain' }),
      };
    };
    changed = { ...again, objects: again.objects.map(recreated) };
  }
  const { writes, ...findings } = changed;
  cluster.record(new Map([...writes].filter(([key, found]) => found.status === 'found' || !holders.after.has(key))));

  // A controller creates the app's namespace only if it is absent, which one that the base uses is not.
  const isNews = (entry: PlannedObject): boolean =>
    !cluster.isModel ||
    entry.kind !== 'Namespace' ||
    entry.action !== 'create' ||
    holders.after.has(storageKey(entry)) ||
    !holders.usedBefore.has(entry.name);
  const warnings = [
    ...findings.warnings,
    ...(cluster.isModel ? undefinedNamespaces(findings.objects, after, holders) : []),
  ];
  return { ...findings, errors: [], warnings, objects: [...own, ...findings.objects.filter(isNews)] };
}

/** The change to a definition that no app applies, and that would otherwise go unseen. */
function ownDefinition({ before, after, isAdopter }: Pair, holders: Holders, catalog: Catalog): PlannedObject[] {
  const manifest = after?.definition;
  if (!manifest || after.parent || holders.after.has(objectKey(manifest.object))) return [];
  return [compared({ manifest, former: isAdopter ? undefined : before?.definition }, catalog)].filter(
    ({ action }) => action !== 'unchanged',
  );
}

async function planRemoved({ before }: Pair, stage: Stage, earlier: ReadonlyMap<string, Findings>): Promise<Findings> {
  const app = before as App;
  const { parent, definition } = app;
  const key = definition && objectKey(definition.object);
  const ofParent = parent?.definition && earlier.get(appKey(parent));
  const stays = ofParent && !deletedKeys(ofParent).includes(key ?? '');
  const synced = await planRemoval(app, stage.cluster.state(), stays ? `${label(app)} is not deleted` : undefined);
  stage.cluster.record(new Map([...writesOf(synced)].filter(([one]) => !stage.holders.after.has(one))));
  const message = `this is what deleting the ${app.kind} does; no app here prunes it`;
  return {
    ...NOTHING,
    ...synced,
    caveats: definition && !parent?.definition ? [{ code: 'DELETED_BY_HAND', message }] : [],
  };
}
