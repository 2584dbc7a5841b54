import { compareKinds, foldPatch } from '../../../appliers/helm/apply.ts';
import { whyNotAdopted, whyOldIsUnbuildable, whyUnbuildable } from '../../../appliers/helm/preflight.ts';
import { PLANNED_TIME } from '../../../cluster/engine.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import { withStoredMetricsOwner } from '../../../model/apiserver/ownership/autoscaler-metrics.ts';
import { write } from '../../../model/apiserver/write.ts';
import { type Notice, distinct } from '../../../model/errors/errors.ts';
import { type Identity, groupKind, identityOf, namespaceNamed, objectKey } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { indexCrds } from '../../../model/schema/crd-state.ts';
import { isCrd, servedVersions } from '../../../model/schema/crd.ts';
import { emptyEntry } from '../../plan/explain/explain.ts';
import type { Planned } from '../../plan/planned.ts';
import { isRefused, podsFail } from '../../plan/result.ts';
import type { PlannedHook, PlannedRelease, ReleaseOutcome } from '../result.ts';
import { failsRelease, planHooks } from './hooks.ts';
import { type LateCrds, CRD_TOO_LATE, lateCrdsOf, withLateCrds } from './late-crds.ts';
import type { Revision } from './prepare.ts';
import { type State, ABSENT, liveIn, objectsIn, stored } from './state.ts';
import { type Removals, planRemovals, planWrites } from './writes.ts';

/** The result of simulating a revision, up to the point where Helm would stop. */
export interface Rehearsal extends Removals {
  readonly status: ReleaseOutcome['status'];
  readonly errors: readonly Notice[];
  /** The plan of each object in the prelude and the manifest, whether or not Helm gets to it. */
  readonly planned: readonly Planned[];
  /** Those of them that Helm does get to. */
  readonly reached: ReadonlySet<Planned>;
  readonly hooks: readonly PlannedHook[];
  /** The refused objects whose `Update` entries Helm has already merged into its `Apply` entry. */
  readonly folded: readonly JsonMap[];
  readonly after: State;
  readonly caveats: readonly Notice[];
}

/** Helm's steps, in its order: `crds/`, its own checks, the hooks before, the writes, the deletions, the hooks after. */
export async function rehearse(revision: Revision, clusterState: ClusterState): Promise<Rehearsal> {
  const { release, writing, schemas, flagError } = revision;
  const { planned: all, caveats } = await planWrites(revision, clusterState);
  const prelude = all.slice(0, revision.prelude.length);
  const lateCrdOf = lateCrdsOf(revision, clusterState.origin);
  const { objects, blocked } = afterChecks(all.slice(prelude.length), revision, lateCrdOf);
  const blockers = [...(await whyBlocked(revision, clusterState)), ...revision.recordErrors];
  const errors = [...blockers, ...(flagError ? [flagError] : [])];

  const reached = new Set<Planned>();
  const after = new Map(revision.state);
  const reach = (list: readonly Planned[], stops: (one: Planned) => boolean): boolean => {
    for (const one of list) {
      reached.add(one);
      if (one.object.result) after.set(objectKey(one.attempt.manifest.object), stored(one.object.result));
      for (const object of one.run?.alsoStored ?? []) after.set(objectKey(object), stored(object));
      if (isRefused(one.object) && stops(one)) break;
    }
    return !list.some(({ object }) => isRefused(object));
  };
  const [hooks, unread]: [PlannedHook[], Notice[]] = [[], []];
  const runHooks = async (phase: 'pre' | 'post', due: boolean): Promise<boolean> => {
    // Hooks are planned even if Helm stops before them, so that the report shows their errors too.
    const run = await planHooks(revision.hooks, `${phase}-${release.operation}`, after, writing, {
      clusterState,
      schemas,
    });
    const earlier = phase === 'pre' ? [] : [...hooks, ...objects.map(({ object }) => object)];
    const ofEvent = withLateCrds(run.planned, earlier, lateCrdOf);
    const last = ofEvent.findIndex(failsRelease);
    unread.push(...run.caveats);
    hooks.push(...ofEvent.map((hook, index) => ({ ...hook, runs: due && (last < 0 || index <= last) })));
    if (due && last < 0) for (const [key, found] of run.after) after.set(key, found);
    return due && last < 0;
  };

  const failsBeforeCrds =
    prelude.some(({ attempt }) => isCrd(attempt.manifest.object)) &&
    flagError?.code === 'FORCE_CONFLICTS_WITH_CLIENT_SIDE';
  const starts = !failsBeforeCrds && reach(prelude, () => true) && !blocked && !blockers.length;
  const hooked = await runHooks('pre', starts);
  const queue = revision.ordered
    ? objects
    : objects.toSorted((left, right) => compareKinds(left.object.kind, right.object.kind));
  const writes = hooked && !flagError && reach(queue, (one) => stopsTheRest(one, revision));
  const removals = planRemovals(revision, writes);
  for (const { attempt } of removals.deletions) after.set(objectKey(attempt.manifest.object), ABSENT);
  const isReady = writes && !(revision.waits && objects.some(neverGetsReady));
  const ends = await runHooks('post', isReady);
  const folded = objects.flatMap((one) => (reached.has(one) && isRefused(one.object) ? foldedOf(one, revision) : []));
  for (const object of folded) after.set(objectKey(object), stored(object));

  const planned = [...prelude, ...objects];
  const entries = [...[...planned, ...removals.deletions].map(({ object }) => object), ...hooks];
  const failure = statusAfterFailure(release, { started: starts, inWrites: hooked && !isReady });
  const status = !ends ? failure : entries.some(({ action }) => action === 'unknown') ? 'unknown' : 'deployed';
  const refusedWhole = errors.length
    ? objects.map((one) => refuse({ ...one, object: emptyEntry(one.attempt.manifest, 'invalid') }, errors))
    : objects;
  return {
    ...removals,
    status,
    errors,
    planned: [...prelude, ...refusedWhole],
    reached,
    hooks,
    folded,
    after,
    caveats: distinct([...caveats, ...unread]),
  };
}

/** Helm does not wait for the pods of a CronJob, and for those of a Job only when it is asked to. */
function neverGetsReady({ object }: Planned): boolean {
  return podsFail(object) && !object.kind.endsWith('Job');
}

function statusAfterFailure(
  { operation }: PlannedRelease,
  { started, inWrites }: { readonly started: boolean; readonly inWrites: boolean },
): ReleaseOutcome['status'] {
  // A rollback stores its revision first, and marks it as failed only when a write fails.
  if (operation === 'rollback') return inWrites ? 'failed' : 'pending-rollback';
  return started ? 'failed' : 'refused';
}

/** Marks the objects that Helm's own checks refuse as invalid. `blocked` says whether there are any. */
function afterChecks(
  planned: readonly Planned[],
  revision: Revision,
  lateCrdOf: LateCrds,
): { objects: Planned[]; blocked: boolean } {
  const { release, schemas, state, toCheck, onlyCreates } = revision;
  const known = new Set(revision.old.map(({ object }) => objectKey(object)));
  let blocked = false;
  const objects = planned.map((one) => {
    const { manifest } = one.attempt;
    const live = liveIn(state, manifest.object);
    const faults = [
      ...(lateCrdOf(identityOf(manifest.object)) ? [CRD_TOO_LATE] : whyUnbuildable(manifest.object, schemas.catalog)),
      ...(live && toCheck.has(objectKey(manifest.object)) ? whyNotAdopted(live, release) : []),
    ];
    blocked ||= faults.length > 0;
    if (faults.length) return refuse(one, faults);
    if (release.helmVersion !== 3 || onlyCreates || known.has(objectKey(manifest.object))) return one;
    if (live) return release.operation === 'rollback' ? refuse(one, [NOT_IN_LATEST]) : one;
    return one.attempt.live ? refuse(one, [CREATED_TWICE]) : one;
  });
  return { objects, blocked };
}

const NOT_IN_LATEST: Notice = {
  code: 'NOT_IN_LATEST_REVISION',
  message:
    'it exists but the latest revision lacks it, so Helm 3 stops here; delete it first, or roll back with Helm 4',
};

const CREATED_TWICE: Notice = {
  code: 'NOT_IN_LATEST_REVISION',
  message: 'a hook or an earlier template has just created it, so Helm 3 stops here; keep one of the two',
};

function refuse(one: Planned, errors: readonly Notice[]): Planned {
  return {
    ...one,
    object: {
      ...one.object,
      action: 'invalid',
      errors,
      result: undefined,
      pods: undefined,
      ownershipChanges: [],
      waysOut: undefined,
    },
  };
}

/** Helm goes on past an object that it cannot update, but not past one that it cannot create. */
function stopsTheRest({ attempt, object }: Planned, { state, onlyCreates }: Revision): boolean {
  return !onlyCreates && (!liveIn(state, attempt.manifest.object) || object.errors.includes(NOT_IN_LATEST));
}

async function whyBlocked(revision: Revision, clusterState: ClusterState): Promise<Notice[]> {
  const { release, old, prelude, schemas, state } = revision;
  if (release.fromRevision) {
    // The schemas have the chart's new CRDs, but Helm reads the old manifest while the live ones are in force.
    const liveCrds = indexCrds(objectsIn(state));
    const isServed = ({ apiVersion, kind }: Identity): boolean =>
      liveCrds('kind', groupKind({ apiVersion, kind })).some((crd) => servedVersions(crd).includes(apiVersion));
    const others = old.filter(({ object }) => !isServed(identityOf(object)));
    return whyOldIsUnbuildable(others, release.fromRevision, schemas.catalog);
  }
  const creates = prelude.some(({ object }) => identityOf(object).kind === 'Namespace');
  if (creates || clusterState.origin !== 'cluster') return [];
  const [found] = await clusterState.live.read([namespaceNamed(release.namespace)]);
  const message = `the namespace ${release.namespace} does not exist, so Helm cannot store the release`;
  return found?.status === 'absent' ? [{ code: 'NO_NAMESPACE', message }] : [];
}

/** Helm migrates managedFields in a separate request, whose effect stays even if the apply after it is refused. */
function foldedOf({ attempt: { live, catalog } }: Planned, { writing }: Revision): JsonMap[] {
  const request = writing.method === 'ssa' && writing.fold && live && foldPatch(live, writing.manager);
  const outcome = request
    ? withStoredMetricsOwner(request, write(request, live, { catalog, now: PLANNED_TIME }))
    : undefined;
  return outcome?.status === 'stored' ? [outcome.object] : [];
}
