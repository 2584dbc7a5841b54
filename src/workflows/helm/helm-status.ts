import { type History, type Store, readReleases } from '../../appliers/helm/history.ts';
import { noSuchRelease, upgradeOf } from '../../appliers/helm/operation.ts';
import type { ReleaseRecord } from '../../appliers/helm/record.ts';
import { repeatedRendering } from '../../appliers/helm/rendering.ts';
import { forEachConcurrently } from '../../cluster/at-once.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { countBy } from '../../model/object/group-by.ts';
import { redactHelmPlan, redactHelmStatus } from '../redact/helm.ts';
import type { RedactOptions, Redacted } from '../redact/redacted.ts';
import { checkOf } from './check.ts';
import { planRevision } from './plan.ts';
import { type HelmStatus, type ReleaseStatus, VERDICTS } from './result.ts';
import { type Checked, statusOf } from './status.ts';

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
    return { check: { verdict: 'unknown', findings, caveats: [] } };
  }
}
