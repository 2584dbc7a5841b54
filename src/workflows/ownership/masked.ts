// Secrets whose values a snapshot has masked.
import { MASKED } from '../../cluster/snapshot.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { isSensitive } from '../../model/object/sensitive.ts';
import { type JsonMap, mapAt } from '../../model/object/value.ts';
import { fillMasks } from '../plan/masked.ts';

/** One value in both spellings, which every type of Secret accepts. */
const STAND_INS = new Map<unknown, string>([
  ['data', 'e30='],
  ['stringData', '{}'],
]);

export function isMasked(object: JsonMap, { origin }: ClusterState): boolean {
  return origin === 'snapshot' && isSensitive(object) && Object.values(mapAt(object, 'data')).includes(MASKED);
}

/** The object with values that can be applied in place of its masks. Who owns what does not depend on them. */
export function withStandIns(object: JsonMap): JsonMap {
  return fillMasks(object, ([key]) => STAND_INS.get(key) ?? MASKED);
}
