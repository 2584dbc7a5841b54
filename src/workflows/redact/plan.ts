import type { Notice } from '../../model/errors/errors.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { HelmPlan, HelmStatus, PlannedHook, ReleaseParts } from '../helm/result.ts';
import type { Plan, PlannedObject } from '../plan/result.ts';
import type { Staleness } from '../rules/stale.ts';
import { maskNoticeAbout } from './notice.ts';
import { type RedactOptions, type Redacted, redactObjects } from './redacted.ts';
import { credentialsIn, maskChanges, maskForReport, maskPlace, maskSides } from './report.ts';
import { type StaleRule, redactStale } from './rules.ts';

/** The JSON report of a plan. */
export interface PlanReport extends Plan {
  readonly kind: 'plan';
  readonly staleRules: readonly StaleRule[];
}

export function redactPlan(plan: Plan, stale: readonly Staleness[], options: RedactOptions): Redacted<PlanReport> {
  const staleRules = redactStale(stale, options.showSecrets ?? false);
  return redactObjects({ kind: 'plan' as const, ...plan, staleRules }, maskObject, options);
}

function maskObject(object: PlannedObject): PlannedObject {
  const { kind, changes, result } = object;
  const credentials = (): string[] => [
    ...credentialsIn(result ?? null, [], kind),
    ...changes.flatMap(({ path, before, after }) =>
      [before, after].flatMap((one) => credentialsIn(one ?? null, path, kind)),
    ),
  ];
  const maskNotice = (notice: Notice): Notice => maskNoticeAbout(object, notice, credentials);
  return {
    ...object,
    changes: maskChanges(changes, object),
    conflicts: object.conflicts.map((conflict) => maskSides(conflict, ['live', 'desired'], object)),
    ...(object.waysOut && {
      waysOut: object.waysOut.map((way) => ({
        ...way,
        changes: maskChanges(way.changes, object),
        kept: way.kept.map((place) => maskPlace(place, object)),
        errors: way.errors.map(maskNotice),
      })),
    }),
    overwrites: object.overwrites.map((overwrite) => maskSides(overwrite, ['live', 'desired'], object)),
    retained: object.retained.map((place) => maskPlace(place, object)),
    ownershipChanges: object.ownershipChanges.map((place) => maskPlace(place, object)),
    warnings: object.warnings.map(maskNotice),
    errors: object.errors.map(maskNotice),
    ...(object.pods && { pods: { ...object.pods, errors: object.pods.errors.map(maskNotice) } }),
    caveats: object.caveats.map(maskNotice),
    ...(result && { result: maskForReport(result, [], object) as JsonMap }),
  };
}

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
