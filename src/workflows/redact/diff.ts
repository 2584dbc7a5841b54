import type { Differences, ObjectDiff } from '../diff/result.ts';
import { type RedactOptions, type Redacted, redactObjects } from './redacted.ts';
import { maskChanges, maskInMessages } from './report.ts';

export function redactDiff<D extends Differences>(diff: D, options: RedactOptions = {}): Redacted<D> {
  return redactObjects(options.showSecrets ? diff : { ...diff, caveats: maskInMessages(diff.caveats) }, maskObject, options);
}

function maskObject(object: ObjectDiff): ObjectDiff {
  return { ...object, changes: maskChanges(object.changes, object) };
}
