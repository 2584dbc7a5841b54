import { withoutEntries } from '../../fields/entries.ts';
import { groupBy } from '../../object/group-by.ts';
import { type JsonMap, at, equal, isMap, listAt, omit, withAt } from '../../object/value.ts';
import type { Context } from '../context.ts';
import { equivalent } from '../decode/equivalent.ts';
import { hasFinerTime } from '../decode/spelling.ts';
import { rulesFor } from './index.ts';

/** An updated object with its next generation, if `compared`, or the spelling in `sent`, changes what that covers. */
export function withGeneration(
  object: JsonMap,
  compared: JsonMap,
  sent: JsonMap,
  { resource, live = {}, subresource }: Context,
): JsonMap {
  const { generationCovers, countsGenerations } = rulesFor(resource);
  const covered = (one: JsonMap): JsonMap =>
    generationCovers?.(one) ?? omit(one, 'metadata', ...(resource.hasStatus ? ['status'] : []));
  const generation = at(live, 'metadata', 'generation') ?? (countsGenerations === 'from-zero' ? 0 : undefined);
  const counts = countsGenerations && subresource !== 'status' && typeof generation === 'number';
  if (!counts) return object;
  const now = covered(compared);
  const next =
    !equivalent(now, covered(live), resource.type) ||
    (resource.origin === 'built-in' && hasFinerTime(covered(sent), now, resource.type));
  return next ? withAt(object, ['metadata', 'generation'], generation + 1) : object;
}

/** A write that changes nothing but times is not stored. Any other gets a resourceVersion that only a server knows. */
export function withVersion(object: JsonMap, live: JsonMap): JsonMap {
  const timeless = (one: JsonMap): JsonMap[] =>
    listAt(one, 'metadata', 'managedFields')
      .filter(isMap)
      .map((entry) => ({ ...entry, time: entry['operation'] === 'Update' && entry['time'] !== undefined }));
  const [mine, theirs] = [timeless(object), timeless(live)];
  const byManager = groupBy(theirs, ({ manager }) => manager);
  // Entries are sorted by time, so one that gains or loses its own is a change only if that moves it.
  const sameEntries =
    mine.length === theirs.length &&
    (mine.every((a) => byManager.get(a['manager'])?.some((b) => equal(a, b))) ||
      equal(
        mine.map((one) => omit(one, 'time')),
        theirs.map((one) => omit(one, 'time')),
      ));
  if (sameEntries && equal(withoutEntries(object), withoutEntries(live))) return live;
  return withAt(object, ['metadata', 'resourceVersion'], undefined);
}
