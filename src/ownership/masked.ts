// Secrets whose values a snapshot has masked.
import { isSensitive } from '../manifest/sensitive.ts';
import { type JsonMap, mapAt } from '../manifest/value.ts';
import { fillMasks } from '../plan/masked.ts';
import { MASKED } from '../ports/snapshot.ts';
import type { World } from '../ports/world.ts';

/** One value in both spellings, which every type of Secret accepts. */
const STAND_INS = new Map<unknown, string>([
  ['data', 'e30='],
  ['stringData', '{}'],
]);

export function isMasked(object: JsonMap, { origin }: World): boolean {
  return origin === 'snapshot' && isSensitive(object) && Object.values(mapAt(object, 'data')).includes(MASKED);
}

/** The object with values that can be applied in place of its masks. Who owns what does not depend on them. */
export function withStandIns(object: JsonMap): JsonMap {
  return fillMasks(object, ([key]) => STAND_INS.get(key) ?? MASKED);
}
