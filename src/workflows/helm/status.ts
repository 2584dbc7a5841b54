import type { History } from '../../appliers/helm/history.ts';
import type { ReleaseName } from '../../appliers/helm/marks.ts';
import { chooseMethod } from '../../appliers/helm/method.ts';
import { unblock, upgradeBase, upgradePrecedent } from '../../appliers/helm/operation.ts';
import { type ReadableRecord, type ReleaseRecord, remedyFor } from '../../appliers/helm/record.ts';
import { storedRendering } from '../../appliers/helm/rendering.ts';
import { HELM_MANAGER, helmReleaseOf, mentionsFlux } from '../../appliers/helm/writer.ts';
import { HELM_CONTROLLER } from '../../appliers/managers/roles.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { stringAt } from '../../model/object/value.ts';
import { nextStepOf } from './advice.ts';
import type { Check, ReleaseStatus, RevisionStatus } from './result.ts';

type ReleaseWriter = Pick<ReleaseStatus, 'manager' | 'helmRelease'>;

/** A rehearsal's verdict, and who writes the release if it got far enough to tell. */
export interface Checked {
  readonly check: Check;
  readonly writer?: ReleaseWriter;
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
  const blocked = latest.problem ? remedyFor(latest) : isStuck ? unblock(history) : undefined;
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
