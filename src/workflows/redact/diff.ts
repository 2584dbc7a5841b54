import type { Differences, ObjectDiff } from '../diff/result.ts';
import { maskSides } from './mask.ts';
import { type RedactOptions, type Redacted, redactObjects } from './redacted.ts';

export function redactDiff<D extends Differences>(diff: D, options: RedactOptions = {}): Redacted<D> {
  return redactObjects(diff, maskObject, options);
}

function maskObject(object: ObjectDiff): ObjectDiff {
  return { ...object, changes: object.changes.map((change) => maskSides(change, 'before', 'after')) };
}
