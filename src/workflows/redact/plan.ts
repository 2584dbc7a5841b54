import type { Notice } from '../../model/errors/errors.ts';
import type { Json } from '../../model/object/value.ts';
import type { Plan, PlannedObject } from '../plan/result.ts';
import type { Staleness } from '../rules/stale.ts';
import { maskNoticeAbout } from './notice.ts';
import { type RedactOptions, type Redacted, redactObjects } from './redacted.ts';
import { credentialsIn, maskChanges, maskForReport, maskInMessages, maskPlace, maskSides } from './report.ts';
import { type StaleRule, redactStale } from './rules.ts';

/** The JSON report of a plan. */
export interface PlanReport extends Plan {
  readonly kind: 'plan';
  /** Set in the report of `validate`, which is shown as a list of problems. */
  readonly command?: 'validate';
  readonly staleRules: readonly StaleRule[];
}

export function redactPlan(plan: Plan, stale: readonly Staleness[], options: RedactOptions): Redacted<PlanReport> {
  const staleRules = redactStale(stale, options.showSecrets ?? false);
  return redactObjects({ kind: 'plan' as const, ...plan, staleRules }, maskObject, options);
}

export function maskObject(object: PlannedObject): PlannedObject {
  const { kind, changes, result } = object;
  const credentials = (): string[] => [
    ...credentialsIn(result ?? null, [], kind),
    ...changes.flatMap(({ path, before, after }) =>
      [before, after].flatMap((one) => credentialsIn(one ?? null, path, kind)),
    ),
  ];
  const maskNotice = (notice: Notice): Notice => maskNoticeAbout(object, notice, credentials);
  const masked: PlannedObject = {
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
    ...(object.impact && { impact: maskInMessages(object.impact) }),
    caveats: object.caveats.map(maskNotice),
  };
  // Only the JSON and YAML reports show the results, and searching each for credentials is a tenth of a large plan.
  let maskedResult: Json | undefined;
  const get = (): Json => (maskedResult ??= maskForReport(result ?? null, [], object));
  return result ? Object.defineProperty(masked, 'result', { get, enumerable: true }) : masked;
}
