import type { History } from '../../../appliers/helm/history.ts';
import { releaseOf } from '../../../appliers/helm/marks.ts';
import { chooseMethod } from '../../../appliers/helm/method.ts';
import { type Operation, lastGood, rollbackOf, upgradePrecedent } from '../../../appliers/helm/operation.ts';
import type { ReadableRecord, ReleaseRecord } from '../../../appliers/helm/record.ts';
import { type Rendering, storedRendering } from '../../../appliers/helm/rendering.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import { markAllowed } from '../../../cluster/unreadable.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { entriesOf } from '../../../model/fields/entries.ts';
import { valueAt } from '../../../model/fields/path.ts';
import { type Identity, type Manifest, identityOf } from '../../../model/object/identity.ts';
import { listAt } from '../../../model/object/value.ts';
import { sameClaims } from '../../ownership/repairs/decision.ts';
import { type Filter, NO_FILTER, filterObject } from '../../plan/filter.ts';
import { withWrongClientCaveat } from '../../plan/plan.ts';
import type { Planned } from '../../plan/planned.ts';
import { summarize } from '../../plan/result.ts';
import type { Outcome as RuleOutcome } from '../../rules/apply.ts';
import type { HelmPlan, ReleaseOutcome } from '../result.ts';
import { isAwaited, notableHooks } from './hooks.ts';
import { type HelmFlags, type Request, type Revision, prepareRevision } from './prepare.ts';
import { type Rehearsal, rehearse } from './rehearse.ts';
import { type State, afterWrites, liveIn } from './state.ts';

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

/** The same, for a caller that has the old manifest from elsewhere than a record. */
export async function planRequest(
  request: Request & ReleaseTask,
  clusterState: ClusterState,
): Promise<PlannedRevision> {
  const { history, filter = NO_FILTER } = request;
  const revision = await prepareRevision(request, clusterState);
  const admission = { ...clusterState.admission, user: clusterState.admission?.user ?? revision.user };
  const rehearsal = await rehearse(revision, { ...clusterState, admission });
  const filtered = plannedObjects(rehearsal).map((one) =>
    filterObject(withWrongClientCaveat(one, 'helm'), one.attempt, one.transition, filter),
  );
  const shown = filtered.flatMap(({ object }) => object ?? []);
  const objects = [...shown, ...notableHooks(rehearsal.hooks, revision)].map((one) =>
    markAllowed(one, clusterState.live),
  );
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

const NOT_REACHED: Notice = { code: 'NOT_REACHED', message: 'Helm stops before it writes this object' };

/** A write may change only managedFields, and only for paths that hold no value, such as those under `stringData`. */
function isWrite({ object: { action }, transition }: Planned): boolean {
  if (action === 'unchanged')
    return (
      !!transition &&
      transition.live !== transition.result &&
      !sameClaims(entriesOf(transition.live) ?? [], entriesOf(transition.result) ?? [])
    );
  return action === 'create' || action === 'update' || action === 'delete';
}

/** The plan's objects: the prelude, the manifest's and the deletions. */
function plannedObjects({ planned, reached, deletions }: Rehearsal): Planned[] {
  const noted = planned.map((one): Planned => {
    const { object, attempt } = one;
    const caveats = reached.has(one) || !isWrite(one) ? object.caveats : [NOT_REACHED, ...object.caveats];
    // Helm's migrated entry also owns the server's defaults, which are not reported unless the old chart had them.
    const retained = object.retained.filter(
      ({ reason, path }) =>
        (reason !== 'default' && reason !== 'restored') || valueAt(attempt.previous, path) !== undefined,
    );
    return { ...one, object: { ...object, caveats, retained } };
  });
  return [...noted, ...deletions];
}

export function outcomeOf(revision: Revision, rehearsal: Rehearsal, history: History): ReleaseOutcome {
  const { release } = revision;
  const { status, errors, reached, deletions, folded } = rehearsal;
  // A failed rollback marks the latest revision as superseded, even if that was the deployed one.
  const candidates = release.operation === 'rollback' && status === 'failed' ? history.slice(0, -1) : history;
  const deployed = candidates.findLast((record) => record.statusLabel === 'deployed')?.revision;
  const written = [...reached, ...deletions].filter(isWrite);
  return {
    status,
    errors,
    deployedRevision: status === 'deployed' ? release.revision : status === 'unknown' ? undefined : deployed,
    nextMethod:
      status === 'refused' ? chooseMethod('auto', upgradePrecedent(history), 'latest').method : release.method,
    written: written.map(({ attempt }): Identity => identityOf(attempt.manifest.object)),
    folded: folded.map((object) => ({
      ...identityOf(object),
      managedFields: listAt(object, 'metadata', 'managedFields'),
    })),
    waysOut: [],
  };
}

/** What is not known about the revision as a whole. */
function caveatsOn(revision: Revision, { hooks, caveats }: Rehearsal, history: History): Notice[] {
  const { release, objects, state } = revision;

  const owners = objects.map(({ object }) => releaseOf(liveIn(state, object) ?? {}));
  const isUnrecorded = !history.length && owners.some((owner) => owner?.name === release.name);
  const waits = hooks.some((hook) => hook.runs && isAwaited(hook));
  return [
    ...revision.caveats,
    ...history.flatMap((record) => record.problem ?? []),
    ...(isUnrecorded ? [NO_RECORD] : []),
    ...(waits ? [HOOKS_MAY_FAIL] : []),
    ...caveats,
  ];
}

const NO_RECORD: Notice = {
  code: 'NO_RELEASE_RECORD',
  message:
    'live objects name this release, but no record of it was found, so this is the plan for an install; ' +
    "if it exists, give as -n the namespace of its records (Flux's storageNamespace), or add them to --live",
};

const HOOKS_MAY_FAIL: Notice = {
  code: 'HOOKS_NOT_RUN',
  message:
    'the hooks were not run: one may fail, and so fail the release, or change the objects before Helm writes them',
};
