// Secrets whose values a snapshot has masked.
import { LAST_APPLIED_PATH, formatLastApplied, lastApplied } from '../managers/last-applied.ts';
import { isSensitive } from '../manifest/identity.ts';
import { type JsonMap, isMap, mapAt, mapValues, withAt } from '../manifest/value.ts';
import { MASKED } from '../ports/snapshot.ts';
import type { World } from '../ports/world.ts';

/** One value in both spellings, which every type of Secret accepts. */
const STAND_INS = new Map([
  ['data', 'e30='],
  ['stringData', '{}'],
]);

export function isMasked(object: JsonMap, { origin }: World): boolean {
  return origin === 'snapshot' && isSensitive(object) && Object.values(mapAt(object, 'data')).includes(MASKED);
}

/** The object with values that can be applied in place of its masks. Who owns what does not depend on them. */
export function withStandIns(object: JsonMap): JsonMap {
  const fill = (one: JsonMap): JsonMap =>
    mapValues(one, (part, key) => {
      const standIn = STAND_INS.get(key);
      return standIn && isMap(part) ? mapValues(part, () => standIn) : part;
    });
  const previous = lastApplied(object);
  return previous ? withAt(fill(object), LAST_APPLIED_PATH, formatLastApplied(fill(previous))) : fill(object);
}
