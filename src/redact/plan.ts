import type { JsonMap } from '../manifest/value.ts';
import type { Plan, PlannedObject } from '../plan/result.ts';
import { maskPlace, maskSides, maskValue } from './mask.ts';
import { type RedactOptions, type Redacted, redactObjects } from './redacted.ts';

export function redactPlan(plan: Plan, options: RedactOptions = {}): Redacted<Plan> {
  return redactObjects(plan, maskObject, options);
}

function maskObject(object: PlannedObject): PlannedObject {
  return {
    ...object,
    changes: object.changes.map((change) => maskSides(change, 'before', 'after')),
    conflicts: object.conflicts.map((conflict) => maskSides(conflict, 'live', 'desired')),
    retained: object.retained.map(maskPlace),
    ownershipChanges: object.ownershipChanges.map(maskPlace),
    ...(object.result && { result: maskValue(object.result, []) as JsonMap }),
  };
}
