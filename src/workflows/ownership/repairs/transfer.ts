import { type Holder, LAST_APPLIED_MANAGER } from '../../../appliers/managers/roles.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type Entry, isApplyOf, sameOwner } from '../../../model/fields/entries.ts';
import { type FieldSet, NONE, has, intersection, isNone, union } from '../../../model/fields/field-set.ts';
import { LAST_APPLIED_KEYS, LAST_APPLIED_SET } from '../../../model/fields/last-applied.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { inVersion } from '../extract.ts';
import { storedFields } from '../origins.ts';
import { withoutRoots, within } from '../places.ts';
import type { Subject } from '../subject.ts';
import { type Decision, fieldsHeldBy, withoutEmpty } from './decision.ts';

/** A manager's `Apply` entry, or an empty one to fill. */
export function applyEntry(
  { holders, identity, catalog }: Subject,
  manager: string,
  sources: readonly Holder[],
): Entry {
  const existing = holders.find((one) => isApplyOf(one, manager));
  const times = sources.flatMap(({ time }) => time ?? []).sort();
  const { apiVersion } = sources.find((one) => catalog.find({ ...identity, apiVersion: one.apiVersion })) ?? identity;
  return existing ?? { manager, operation: 'Apply', apiVersion, time: times.at(-1), fields: NONE };
}

/**
 * Moves the sources' fields to the recipient, so that none is left without an owner. With `roots` it moves only the
 * fields at and below those. The recipient also gets `adopted`.
 */
export function transfer(
  subject: Subject,
  recipient: Entry,
  sources: readonly Holder[],
  roots?: FieldSet,
  adopted: FieldSet = NONE,
): Decision {
  const view = inVersion(subject, recipient.apiVersion);
  const moved = sources.map((source) => {
    const fields = roots ? within(source.fields, roots) : source.fields;
    if (source.apiVersion === recipient.apiVersion) return fields;
    return intersection(storedFields({ ...source, fields }, view), claimsOf(view.object, view.type));
  });
  const taken = moved.reduce(union, adopted);
  if (isNone(taken) && roots) return { entries: subject.holders, applier: recipient.manager };

  const others = subject.holders
    .filter((holder) => !sameOwner(holder, recipient))
    .map((one) => (sources.includes(one) ? { ...one, fields: roots ? withoutRoots(one.fields, roots) : NONE } : one));
  // As kubectl does, give the annotation a second owner so that it is not pruned. The server then keeps it up to date.
  const saves = recipient.manager === 'kubectl' && recipient.operation === 'Apply' && has(taken, LAST_APPLIED_KEYS);
  const saver: Entry = { ...recipient, manager: LAST_APPLIED_MANAGER, fields: LAST_APPLIED_SET };
  const gained = saves ? withoutRoots(taken, LAST_APPLIED_SET) : taken;
  const kept = { ...recipient, fields: union(recipient.fields, gained) };
  const entries = withoutEmpty([...others, kept, ...(saves && isNone(fieldsHeldBy(others, saver)) ? [saver] : [])]);
  return { entries, applier: recipient.manager, caveats: versionCaveats(recipient, sources) };
}

function versionCaveats(recipient: Entry, sources: readonly Holder[]): Notice[] {
  return sources
    .filter(({ apiVersion }) => apiVersion !== recipient.apiVersion)
    .map(({ manager, apiVersion }) => ({
      code: 'OTHER_API_VERSION',
      message: `${manager} wrote in ${apiVersion}; only those of its fields that ${recipient.apiVersion} has can move`,
    }));
}
