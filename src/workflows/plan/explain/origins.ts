import { normalize } from '../../../model/apiserver/normalize.ts';
import { valueAt } from '../../../model/fields/path.ts';
import { equal } from '../../../model/object/value.ts';
import type { Change } from '../../diff/changes.ts';
import type { Attempt } from '../attempt.ts';
import type { PlannedChange } from '../result.ts';

/** Labels each change with its origin. That needs the previous manifest; without it, the changes get no label. */
export function withOrigins(
  changes: readonly Change[],
  { manifest, previous, catalog }: Attempt,
): readonly PlannedChange[] {
  if (!previous || !changes.length) return changes;
  const [old, now] = [previous, manifest.object].map((object) => normalize(object, catalog).object);
  return changes.map((change) => {
    // An index into the live list may not be the item's index in the manifests, so their lists are compared whole.
    const index = change.path.findIndex((step) => typeof step === 'number');
    const path = index < 0 ? change.path : change.path.slice(0, index);
    const stated = valueAt(now, path);
    if (!equal(valueAt(old, path), stated)) return { ...change, origin: 'manifest' };
    const restores = index >= 0 || change.type === 'reordered' || equal(change.after, stated);
    return { ...change, origin: restores ? 'drift' : 'mutation' };
  });
}
