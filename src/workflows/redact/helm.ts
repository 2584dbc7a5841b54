import type { HelmPlan, HelmStatus, PlannedHook, ReleaseParts } from '../helm/result.ts';
import type { Staleness } from '../rules/stale.ts';
import { type PlanReport, redactPlan } from './plan.ts';
import type { RedactOptions, Redacted } from './redacted.ts';

/** The JSON report of `helm plan`. */
export type HelmPlanReport = Omit<PlanReport, 'kind' | 'leftBehind'> &
  ReleaseParts & {
    readonly kind: 'helm-plan';
    /** What `--rollback-on-failure` does after the failure. */
    readonly rollback?: Redacted<HelmPlanReport>;
  };

export function redactHelmPlan(
  plan: HelmPlan,
  rollback: HelmPlan | undefined,
  stale: readonly Staleness[],
  options: RedactOptions,
): Redacted<HelmPlanReport> {
  const { release, outcome, leftBehind } = plan;
  return {
    ...redactPlan(plan, stale, options),
    kind: 'helm-plan',
    release,
    outcome,
    leftBehind,
    hooks: redactPlan({ ...plan, objects: plan.hooks }, [], options).objects as readonly PlannedHook[],
    rollback: rollback && redactHelmPlan(rollback, undefined, [], options),
  };
}

/** A status takes only names and methods from a record, and its checks are made from plans that are redacted already. */
export function redactHelmStatus(status: HelmStatus): Redacted<HelmStatus> {
  return status as Redacted<HelmStatus>;
}
