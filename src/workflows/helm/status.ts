import { type History, type Store, readReleases } from '../../appliers/helm/history.ts';
import type { ReleaseName } from '../../appliers/helm/marks.ts';
import { chooseMethod } from '../../appliers/helm/method.ts';
import {
  type RehearsedRollback,
  noSuchRelease,
  unblock,
  unblockingRevision,
  upgradeBase,
  upgradeOf,
  upgradePrecedent,
} from '../../appliers/helm/operation.ts';
import { type ReadableRecord, type ReleaseRecord, remedyFor } from '../../appliers/helm/record.ts';
import { repeatedRendering, storedRendering } from '../../appliers/helm/rendering.ts';
import { HELM_MANAGER, helmReleaseOf, mentionsFlux } from '../../appliers/helm/writer.ts';
import { HELM_CONTROLLER } from '../../appliers/managers/roles.ts';
import { forEachConcurrently } from '../../cluster/concurrently.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { leavesUndecided } from '../../cluster/unreadable.ts';
import { type Notice, FieldwiseError, distinct, orElse } from '../../model/errors/errors.ts';
import { countBy } from '../../model/object/group-by.ts';
import { stringAt } from '../../model/object/value.ts';
import { type PlannedObject, podRefusals, podsFail } from '../plan/result.ts';
import { redactHelmPlan, redactHelmStatus } from '../redact/helm.ts';
import type { RedactOptions, Redacted } from '../redact/redacted.ts';
import { describeFallback, effectsOf, identityIn, nextStepOf, waysOutOfConflicts } from './advice.ts';
import { helmPlan } from './plan.ts';
import {
  type Check,
  type HelmPlan,
  type HelmStatus,
  type ReleaseStatus,
  type RevisionStatus,
  type Verdict,
  VERDICTS,
} from './result.ts';
import { planRevision } from './revision/plan.ts';

interface HelmStatusInput extends RedactOptions, Omit<Store, 'live'> {
  readonly clusterState: ClusterState;
  /** One release; otherwise all of them. */
  readonly name?: string;
  readonly allNamespaces?: boolean;
  /** Rehearses the switch for each release. */
  readonly check?: boolean;
  readonly fieldManager?: string;
}

const CHECKS_AT_ONCE = 4;

/** Each release's method, and the method of its next upgrade. */
export async function helmStatus(input: HelmStatusInput): Promise<Redacted<HelmStatus>> {
  const { clusterState, name, check } = input;
  const namespace = input.allNamespaces ? undefined : clusterState.namespace;
  const { histories, caveats } = await readReleases({ ...input, live: clusterState.live }, { namespace, name });
  if (name && !histories.length) throw noSuchRelease({ name, namespace: namespace ?? '' });

  const checks = check ? await checkAll(histories, input) : undefined;
  const rank = (release: ReleaseStatus): number =>
    release.check ? VERDICTS.indexOf(release.check.verdict) : VERDICTS.length;
  const releases = histories
    .map((history) => statusOf(history, input.fieldManager, checks?.get(history)))
    .sort((left, right) => rank(left) - rank(right));
  const tally = (test: (release: ReleaseStatus) => boolean): number => releases.filter(test).length;
  const summary = {
    releases: releases.length,
    csa: tally(({ nextMethod }) => nextMethod === 'csa'),
    ssa: tally(({ nextMethod }) => nextMethod === 'ssa'),
    unreadableRecords: releases.reduce((sum, { errors }) => sum + errors.length, 0),
    complete: !caveats.length,
    verdicts: check ? countBy(VERDICTS, releases, (release) => release.check?.verdict) : undefined,
  };
  return redactHelmStatus({
    kind: 'helm-status',
    formatVersion: 1,
    summary,
    caveats: [...(clusterState.caveats ?? []), ...caveats],
    releases,
  });
}

async function checkAll(
  histories: readonly History[],
  input: HelmStatusInput,
): Promise<Map<History, Checked | undefined>> {
  const quiet = { ...input, clusterState: { ...input.clusterState, onProgress: undefined } };
  const checks = new Map<History, Checked | undefined>();
  await forEachConcurrently(histories, CHECKS_AT_ONCE, async (history) => {
    checks.set(history, await checkOne(history, quiet));
    input.clusterState.onProgress?.('Rehearsing', checks.size, histories.length);
  });
  return checks;
}

/** Undefined for a release that is uninstalled. One that cannot be planned does not stop the others. */
async function checkOne(history: History, input: HelmStatusInput): Promise<Checked | undefined> {
  const { release: name, storageNamespace: namespace } = history[0] as ReleaseRecord;
  try {
    const operation = upgradeOf({ name, namespace }, history);
    if (!operation.base) return undefined;
    const flags = { serverSide: 'true', fieldManager: input.fieldManager } as const;
    const { plan } = await planRevision(
      { history, operation, rendering: repeatedRendering(operation.base), flags },
      input.clusterState,
    );
    const { manager, helmRelease } = plan.release;
    return { check: checkOf(redactHelmPlan(plan, undefined, [], input)), writer: { manager, helmRelease } };
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    const findings = [{ code: error.code, message: error.message }];
    const rollback = error.code === 'RELEASE_PENDING' ? await rehearseUnblocking(history, input) : undefined;
    return { check: { verdict: 'unknown', findings, caveats: [] }, rollback };
  }
}

async function rehearseUnblocking(history: History, input: HelmStatusInput): Promise<RehearsedRollback | undefined> {
  const target = unblockingRevision(history);
  if (!target) return undefined;
  // A status does not keep the manifests of old revisions, so the release is read again.
  return helmPlan({
    ...input,
    name: target.release,
    clusterState: { ...input.clusterState, namespace: target.storageNamespace },
    rollback: target.revision,
    flags: { fieldManager: input.fieldManager },
  }).then((plan) => ({ effects: describeFallback(plan) }), orElse({}));
}

type ReleaseWriter = Pick<ReleaseStatus, 'manager' | 'helmRelease'>;

/** A rehearsal's verdict, and who writes the release if it got far enough to tell. */
export interface Checked {
  readonly check: Check;
  readonly writer?: ReleaseWriter;
  /** For a release that is stuck. */
  readonly rollback?: RehearsedRollback;
}

export function statusOf(history: History, fieldManager?: string, checked?: Checked): ReleaseStatus {
  const latest = history.at(-1) as ReleaseRecord;
  const readable = history.findLast((record) => !record.problem);
  const metadata = (key: string): string => stringAt(readable?.content, 'chart', 'metadata', key);
  const choice = latest.problem ? undefined : chooseMethod('auto', upgradePrecedent(history), 'latest');
  const known: Omit<ReleaseStatus, 'nextStep'> = {
    name: latest.release,
    namespace: readable?.namespace ?? latest.storageNamespace,
    revision: latest.revision,
    status: latest.status,
    method: revisionOf(latest).method,
    nextMethod: choice?.method ?? 'unknown',
    because: choice?.because ?? 'the latest record cannot be read',
    chart: metadata('name') ? { name: metadata('name'), version: metadata('version') } : undefined,
    storage: latest.storage,
    storageNamespace: latest.storageNamespace,
    ...(checked?.writer ?? writerOf(readable, fieldManager)),
    history: history.map(revisionOf),
    errors: history.flatMap((record) =>
      record.problem ? [{ ...record.problem, message: `${record.problem.message}. ${remedyFor(record)}` }] : [],
    ),
    check: checked?.check,
  };
  const isStuck = latest.status !== 'uninstalled' && !upgradeBase(history, latest);
  const blocked = latest.problem ? remedyFor(latest) : isStuck ? unblock(history, checked?.rollback) : undefined;
  return { ...known, nextStep: blocked ?? nextStepOf(known, latest) };
}

function revisionOf(record: ReleaseRecord): RevisionStatus {
  const { revision, status } = record;
  if (record.problem) return { revision, status, method: 'unknown', defaulted: false };
  return { revision, status, method: record.recordedMethod ?? 'csa', defaulted: !record.recordedMethod };
}

function writerOf(record: ReadableRecord | undefined, fieldManager: string | undefined): ReleaseWriter {
  const helmRelease = record && labelledBy(record);
  const manager =
    fieldManager ?? (helmRelease || record?.writers.includes(HELM_CONTROLLER) ? HELM_CONTROLLER : HELM_MANAGER);
  return { manager, helmRelease: manager === HELM_CONTROLLER ? helmRelease : undefined };
}

/** The HelmRelease that the stored manifest's labels name. */
function labelledBy(record: ReadableRecord): ReleaseName | undefined {
  if (!mentionsFlux(stringAt(record.content, 'manifest'))) return undefined;
  try {
    return storedRendering(record)
      .objects.map(({ object }) => helmReleaseOf(object))
      .find(Boolean);
  } catch (error) {
    if (error instanceof FieldwiseError) return undefined;
    throw error;
  }
}

/** Caveats that a check leaves out: they hold for every release, or are among its findings already. */
const OMITTED_CAVEATS = new Set(['PLANNED_LOCALLY', 'SNAPSHOT_AGE', 'NO_MANAGED_FIELDS', 'NOT_REACHED']);

/** The verdict on a rehearsed switch, from its redacted plan: the worst that it does to any object. */
function checkOf({ objects, outcome, caveats }: HelmPlan): Check {
  const any = (test: (object: PlannedObject) => boolean): boolean => objects.some(test);
  const ownerless = objects.flatMap((object) =>
    object.caveats.filter(({ code }) => code === 'NO_MANAGED_FIELDS').map((caveat) => on(object, caveat)),
  );
  const tests: readonly (readonly [Verdict, boolean])[] = [
    ['unknown', any(leavesUndecided)],
    ['invalid', outcome.errors.length > 0 || any((one) => one.action === 'invalid' || podsFail(one))],
    // The verdict depends on ownership, and kubectl hides managedFields by default.
    ['unknown', ownerless.length > 0],
    ['conflicts', any(({ action }) => action === 'conflict')],
    ['restarts-pods', any(({ restartsPods }) => restartsPods)],
    ['changes', any(({ action }) => action !== 'unchanged' && action !== 'unknown')],
  ];
  const verdict = tests.find(([, holds]) => holds)?.[0] ?? 'safe';
  return {
    verdict,
    ...((verdict === 'changes' || verdict === 'restarts-pods') && { effects: effectsOf(objects) }),
    ...(verdict === 'conflicts' && { waysOut: waysOutOfConflicts(objects) }),
    findings: outcome.errors.length ? outcome.errors : [...ownerless, ...objects.flatMap(findingsOn)],
    caveats: distinct([...caveats, ...objects.flatMap((object) => object.caveats)]).filter(
      ({ code }) => !OMITTED_CAVEATS.has(code),
    ),
  };
}

function findingsOn(planned: PlannedObject): Check['findings'] {
  const { action, errors, conflicts, changes, overwrites, restartsPods } = planned;
  const effects = changes.map(({ field, type }): Notice => {
    const author = overwrites.find((one) => one.field === field)?.manager;
    const verb = type === 'equivalent' ? 'respelled' : type;
    const restarts = restartsPods && field.startsWith('.spec.template');
    const message = `is ${verb}${author ? `, undoing an edit by ${author}` : ''}${restarts ? ', which restarts pods' : ''}`;
    return { code: restarts ? 'RESTARTS_PODS' : 'CHANGED', field, message };
  });
  const findings: readonly Notice[] = [
    ...errors,
    ...podRefusals(planned),
    ...conflicts.map(({ field, manager }): Notice => ({ code: 'CONFLICT', field, message: `is owned by ${manager}` })),
    ...(action === 'create' ? [{ code: 'CREATED' as const, message: 'is missing, and is created again' }] : []),
    ...(action === 'update' ? effects : []),
  ];
  return findings.map((finding) => on(planned, finding));
}

function on(object: PlannedObject, finding: Notice): Check['findings'][number] {
  return { ...finding, object: identityIn(object) };
}
