import type { JsonMap } from '../../model/object/value.ts';
import type { Plan, PlannedObject } from '../plan/result.ts';
import type { Staleness } from '../rules/stale.ts';
import { maskPlace, maskSides, maskValue } from './mask.ts';
import { maskNotice } from './notice.ts';
import { type RedactOptions, type Redacted, redactObjects } from './redacted.ts';
import { type StaleRule, redactStale } from './rules.ts';

/** The JSON report of a plan. */
export interface PlanReport extends Plan {
  readonly staleRules: readonly StaleRule[];
}

export function redactPlan(plan: Plan, stale: readonly Staleness[], options: RedactOptions): Redacted<PlanReport> {
  return redactObjects({ ...plan, staleRules: redactStale(stale, options.showSecrets ?? false) }, maskObject, options);
}

function maskObject(object: PlannedObject): PlannedObject {
  return {
    ...object,
    changes: object.changes.map((change) => maskSides(change, 'before', 'after')),
    conflicts: object.conflicts.map((conflict) => maskSides(conflict, 'live', 'desired')),
    overwrites: object.overwrites.map((overwrite) => maskSides(overwrite, 'live', 'desired')),
    retained: object.retained.map(maskPlace),
    ownershipChanges: object.ownershipChanges.map(maskPlace),
    warnings: object.warnings.map(maskNotice),
    errors: object.errors.map(maskNotice),
    caveats: object.caveats.map(maskNotice),
    ...(object.result && { result: maskValue(object.result, []) as JsonMap }),
  };
}
