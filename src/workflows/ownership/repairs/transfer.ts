import { type Holder, ANNOTATION_KEEPER } from '../../../appliers/managers/roles.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type Entry, isApplyOf, sameOwner } from '../../../model/fields/entries.ts';
import { type FieldSet, NONE, has, intersection, isNone, union } from '../../../model/fields/field-set.ts';
import { LAST_APPLIED_KEYS, LAST_APPLIED_SET } from '../../../model/fields/last-applied.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { inVersion } from '../extract.ts';
import { storedFields } from '../origins.ts';
import { release, within } from '../places.ts';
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
 * Moves the sources' fields to the keeper, so that none is left without an owner. With `roots` it moves only what
 * lies there, and the keeper also gets `adopted`.
 */
export function transfer(
  subject: Subject,
  keeper: Entry,
  sources: readonly Holder[],
  roots?: FieldSet,
  adopted: FieldSet = NONE,
): Decision {
  const view = inVersion(subject, keeper.apiVersion);
  const moved = sources.map((source) => {
    const fields = roots ? within(source.fields, roots) : source.fields;
    if (source.apiVersion === keeper.apiVersion) return fields;
    return intersection(storedFields({ ...source, fields }, view), claimsOf(view.object, view.type));
  });
  const taken = moved.reduce(union, adopted);
  if (isNone(taken) && roots) return { entries: subject.holders, applier: keeper.manager };

  const others = subject.holders
    .filter((holder) => !sameOwner(holder, keeper))
    .map((one) => (sources.includes(one) ? { ...one, fields: roots ? release(one.fields, roots) : NONE } : one));
  // As kubectl does, keep the annotation from its own apply's pruning: the server then keeps it current.
  const saves = keeper.manager === 'kubectl' && keeper.operation === 'Apply' && has(taken, LAST_APPLIED_KEYS);
  const saver: Entry = { ...keeper, manager: ANNOTATION_KEEPER, fields: LAST_APPLIED_SET };
  const gained = saves ? release(taken, LAST_APPLIED_SET) : taken;
  const kept = { ...keeper, fields: union(keeper.fields, gained) };
  const entries = withoutEmpty([...others, kept, ...(saves && isNone(fieldsHeldBy(others, saver)) ? [saver] : [])]);
  return { entries, applier: keeper.manager, caveats: versionCaveats(keeper, sources) };
}

function versionCaveats(keeper: Entry, sources: readonly Holder[]): Notice[] {
  return sources
    .filter(({ apiVersion }) => apiVersion !== keeper.apiVersion)
    .map(({ manager, apiVersion }) => ({
      code: 'OTHER_API_VERSION',
      message: `${manager} wrote in ${apiVersion}; only those of its fields that ${keeper.apiVersion} has can move`,
    }));
}
