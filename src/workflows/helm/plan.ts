import type { History } from '../../appliers/helm/history.ts';
import { type Operation, lastGood, rollbackOf } from '../../appliers/helm/operation.ts';
import type { ReadableRecord, ReleaseRecord } from '../../appliers/helm/record.ts';
import { type Rendering, storedRendering } from '../../appliers/helm/rendering.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { markAllowed } from '../../cluster/unreadable.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { type Filter, filterObject } from '../plan/filter.ts';
import { withWrongClientCaveat } from '../plan/plan.ts';
import { summarize } from '../plan/result.ts';
import type { Outcome as RuleOutcome } from '../rules/apply.ts';
import { failingHooks } from './hooks.ts';
import { caveatsOn, outcomeOf, plannedObjects } from './outcome.ts';
import { rehearse } from './rehearse.ts';
import type { HelmPlan } from './result.ts';
import { type HelmFlags, type Request, prepareRevision } from './revision.ts';
import { type State, afterWrites } from './state.ts';

export interface ReleaseTask {
  readonly history: History;
  readonly operation: Operation;
  readonly rendering: Rendering;
  readonly flags: HelmFlags;
  readonly filter?: Filter;
}

export interface PlannedRevision {
  readonly plan: HelmPlan;
  /** What the filter's rules did. */
  readonly ruleOutcomes: readonly RuleOutcome[];
  /** The objects as Helm would leave them. */
  readonly after: State;
}

const objectsOf = (record: ReadableRecord | undefined): readonly Manifest[] =>
  record ? storedRendering(record).objects : [];

/** What one install, upgrade or rollback would do. Its values are not masked. */
export function planRevision(task: ReleaseTask, clusterState: ClusterState): Promise<PlannedRevision> {
  const { kind, base, precedent } = task.operation;
  const abandoned = kind === 'upgrade' && precedent !== base ? objectsOf(precedent) : [];
  return planRequest({ ...task, old: objectsOf(base), abandoned }, clusterState);
}

/** The rollback to the last good revision, from what a failed revision leaves; undefined if there is none to go to. */
export async function planRollbackAfter(
  task: ReleaseTask,
  { plan: { release }, after }: PlannedRevision,
  clusterState: ClusterState,
): Promise<PlannedRevision | undefined> {
  const { history, operation, rendering, flags } = task;
  const good = lastGood(history);
  if (!good || !operation.base) return undefined;
  const failed: ReleaseRecord = {
    ...operation.base,
    revision: release.revision,
    status: 'failed',
    statusLabel: 'failed',
    recordedMethod: release.method,
  };
  const longer = [...history, failed];
  const rollback = rollbackOf(release, longer, good.revision);
  const request = {
    ...task,
    history: longer,
    operation: rollback,
    rendering: storedRendering(good),
    flags: { ...flags, helmVersion: release.helmVersion, fieldManager: release.manager },
    old: rendering.objects,
    abandoned: [],
  };
  return planRequest(request, afterWrites(clusterState, after));
}

async function planRequest(request: Request & ReleaseTask, clusterState: ClusterState): Promise<PlannedRevision> {
  const { history, filter = { rules: [], ignore: [] } } = request;
  const revision = await prepareRevision(request, clusterState);
  const admission = { ...clusterState.admission, user: clusterState.admission?.user ?? revision.user };
  const rehearsal = await rehearse(revision, { ...clusterState, admission });
  const filtered = plannedObjects(rehearsal).map((one) =>
    filterObject(withWrongClientCaveat(one, 'helm'), one.attempt, one.transition, filter),
  );
  const shown = filtered.flatMap(({ object }) => object ?? []);
  const objects = [...shown, ...failingHooks(rehearsal.hooks)].map((one) => markAllowed(one, clusterState.live));
  const plan: HelmPlan = {
    formatVersion: 1,
    kubeVersion: revision.schemas.catalog.kubeVersion,
    snapshot: clusterState.snapshot,
    release: revision.release,
    summary: summarize(objects, filtered.length - shown.length),
    outcome: outcomeOf(revision, rehearsal, history),
    caveats: [...(clusterState.caveats ?? []), ...caveatsOn(revision, rehearsal, history)],
    objects,
    hooks: rehearsal.hooks,
    leftBehind: rehearsal.spared,
  };
  return { plan, ruleOutcomes: filtered.flatMap(({ outcomes }) => outcomes), after: rehearsal.after };
}
