import { type Holder, LAST_APPLIED_MANAGER, isHelm } from '../../../appliers/managers/roles.ts';
import { NEVER_OWNED } from '../../../model/apiserver/ownership/resolve.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type Entry, fieldsAmong, isApplyOf, sameOwner } from '../../../model/fields/entries.ts';
import {
  type FieldSet,
  NONE,
  difference,
  has,
  intersection,
  isNone,
  union,
  unionOf,
} from '../../../model/fields/field-set.ts';
import { LAST_APPLIED_KEYS, LAST_APPLIED_SET, lastApplied } from '../../../model/fields/last-applied.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import { inVersion } from '../extract.ts';
import { storedFields } from '../subject/origins.ts';
import { within, withoutRoots } from '../subject/places.ts';
import type { Subject } from '../subject/subject.ts';
import { type Decision, withoutEmpty } from './decision.ts';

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
  const taken = unionOf([adopted, ...moved]);
  if (isNone(taken) && roots) return { entries: subject.holders, applier: recipient.manager };

  const givers = new Set(sources);
  const others = subject.holders
    .filter((holder) => !sameOwner(holder, recipient))
    .map((one) => (givers.has(one) ? { ...one, fields: roots ? withoutRoots(one.fields, roots) : NONE } : one));
  // As kubectl does, give the annotation a second owner so that it is not pruned. The server then keeps it up to date.
  const saves = recipient.manager === 'kubectl' && recipient.operation === 'Apply' && has(taken, LAST_APPLIED_KEYS);
  const saver: Entry = { ...recipient, manager: LAST_APPLIED_MANAGER, fields: LAST_APPLIED_SET };
  const gained = saves ? withoutRoots(taken, LAST_APPLIED_SET) : taken;
  const kept = { ...recipient, fields: union(recipient.fields, gained) };
  const entries = withoutEmpty([...others, kept, ...(saves && isNone(fieldsAmong(others)(saver)) ? [saver] : [])]);
  return { entries, applier: recipient.manager, caveats: versionCaveats(recipient, sources) };
}

function versionCaveats(recipient: Entry, sources: readonly Holder[]): Notice[] {
  return sources
    .filter(({ apiVersion }) => apiVersion !== recipient.apiVersion)
    .map(({ manager, apiVersion }): Notice => ({
      code: 'OTHER_API_VERSION',
      message: `${manager} wrote in ${apiVersion}; only those of its fields that ${recipient.apiVersion} has can move`,
    }));
}

const HELM_DECIDES: Notice = {
  code: 'HELM_DECIDES',
  message: 'Helm picks its method from its release record, and patches until it is upgraded with --server-side=true',
};

/** Moves the fields of client-side apply into a server-side applier's entry. Hand edits keep their own entries. */
export function migrate(subject: Subject, to: string): Decision {
  const sources = subject.holders.filter(
    ({ manager, method, category, fields }) =>
      method === 'client-side' ||
      (category === 'unknown' && manager === to) ||
      (category === 'legacy' && has(fields, LAST_APPLIED_KEYS)),
  );
  const { holders, object, type } = subject;
  // An object without entries shows what was applied only in its annotation.
  const recorded = holders.length ? undefined : lastApplied(object);
  const claims = recorded ? intersection(claimsOf(recorded, type), claimsOf(object, type)) : NONE;
  if (!sources.length && !recorded) return { entries: holders };
  const decision = transfer(
    subject,
    applyEntry(subject, to, sources),
    sources,
    undefined,
    difference(claims, NEVER_OWNED),
  );
  return {
    ...decision,
    caveats: [...(decision.caveats ?? []), ...(sources.some(isHelm) ? [HELM_DECIDES] : [])],
    steps: [{ text: `From now on, apply it server-side as ${to}.` }],
  };
}
