import { type Entry, type Owner, sameOwner } from '../../fields/entries.ts';
import { NONE, difference, isNone, union } from '../../fields/field-set.ts';
import type { JsonMap } from '../../object/value.ts';
import type { Context } from '../context.ts';
import { NEVER_OWNED, currentEntries, resolveOwnership } from './settle.ts';

const MAX_UPDATERS = 10;

/** The entries after a write that is not an apply. It never conflicts: it takes each field whose value it changes. */
export function trackUpdate(
  before: JsonMap,
  after: JsonMap,
  entries: readonly Entry[],
  manager: string,
  context: Context,
  respelled = NONE,
): readonly Entry[] {
  const { resource, subresource, now } = context;
  const owner: Owner = { manager, operation: 'Update', apiVersion: resource.apiVersion, subresource };
  const { change, others } = resolveOwnership(before, after, currentEntries(entries, context), context, respelled);
  const taken = difference(change.written, NEVER_OWNED);
  if (isNone(taken)) return capUpdaters(others);
  const kept = others.find((entry) => sameOwner(entry, owner))?.fields ?? NONE;
  const rest = others.filter((entry) => !sameOwner(entry, owner));
  return capUpdaters([...rest, { ...owner, time: now, fields: union(kept, taken) }]);
}

/** Past ten `Update` entries, the oldest of each API version are merged into one named `ancient-changes`. */
function capUpdaters(entries: readonly Entry[]): readonly Entry[] {
  const updaters = entries.filter((entry) => entry.operation === 'Update');
  let excess = updaters.length - MAX_UPDATERS;
  if (excess <= 0) return entries;

  const age = ({ time = '', manager }: Entry): string => `${time}\0${manager}`;
  const result = new Set(entries);
  const oldest = new Map<string, Entry>();
  for (const entry of updaters.toSorted((left, right) => (age(left) < age(right) ? -1 : 1))) {
    const { apiVersion, time } = entry;
    const first = oldest.get(apiVersion);
    if (!first) oldest.set(apiVersion, entry);
    if (!first || excess-- <= 0) continue;
    const owner: Owner = { manager: 'ancient-changes', operation: 'Update', apiVersion };
    const bucket = [...result].find((one) => sameOwner(one, owner)) ?? first;
    result.delete(bucket);
    result.delete(entry);
    // The server merges each entry into `ancient-changes` and deletes it, even if it is `ancient-changes` itself.
    if (!sameOwner(entry, owner)) result.add({ ...owner, time, fields: union(bucket.fields, entry.fields) });
  }
  return [...result];
}
