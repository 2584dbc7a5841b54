import { MASKED } from '../../cluster/snapshot.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { isSensitive } from '../../model/object/sensitive.ts';
import { type JsonMap, mapAt } from '../../model/object/value.ts';
import { fillMasks } from '../plan/masked.ts';

/** `{}`, in base64 and as text. Every type of Secret accepts that value. */
const SECRET_PLACEHOLDERS = new Map<unknown, string>([
  ['data', 'e30='],
  ['stringData', '{}'],
]);

export function isMasked(object: JsonMap, { origin }: ClusterState): boolean {
  return origin === 'snapshot' && isSensitive(object) && Object.values(mapAt(object, 'data')).includes(MASKED);
}

/** Replaces masks by values that can be applied, for commands about ownership, which does not depend on the values. */
export function withPlaceholders(object: JsonMap): JsonMap {
  return fillMasks(object, ([key]) => SECRET_PLACEHOLDERS.get(key) ?? MASKED);
}
