import type { Notice } from '../../../model/errors/errors.ts';
import { type Entry, entryAmong, fieldsAmong, fieldsOf, withoutOwners } from '../../../model/fields/entries.ts';
import { difference, intersection, isSubset, setOf, union, unionOf } from '../../../model/fields/field-set.ts';
import { stringAt } from '../../../model/object/value.ts';
import { piecesOf } from '../subject/places.ts';
import { type Subject, appliersOf } from '../subject/subject.ts';
import { type Decision, refused, sameClaims, withoutEmpty } from './decision.ts';
import type { Recorded } from './record.ts';

const CHANGED_SINCE: Notice = {
  code: 'CHANGED_SINCE',
  message: 'the object was written after the repair; what was written or removed since keeps the owners that it has',
};

/** Restores the ownership that a repair changed. Fields that were written since then keep their current owners. */
export function undo(subject: Subject, { uid, before, after }: Recorded): Decision {
  const { holders, object, type } = subject;
  if (stringAt(object, 'metadata', 'uid') !== uid)
    return refused(subject, 'OTHER_OBJECT', 'this is not the object that was repaired, but another of the same name');
  if (sameClaims(holders, before)) return { entries: holders };

  const [heldBefore, heldAfter, heldNow] = [fieldsAmong(before), fieldsAmong(after), fieldsAmong(holders)];
  const [entryAfter, entryNow] = [entryAmong(after), entryAmong(holders)];
  const sinceThen = unionOf([
    ...holders.map((entry) => difference(entry.fields, union(heldAfter(entry), heldBefore(entry)))),
    ...after.map((entry) => difference(entry.fields, heldNow(entry))),
  ]);
  const existing = union(setOf(piecesOf(object, type).map(({ keys }) => keys)), fieldsOf(holders));
  const owners = [...holders, ...withoutOwners(before, holders)];
  const restore = (owner: Entry): Entry => {
    const [was, became, is] = [heldBefore(owner), heldAfter(owner), heldNow(owner)];
    const then = entryAfter(owner);
    // An applier that has applied since the repair owns exactly its manifest's fields, so its entry is kept.
    const reapplied = owner.operation === 'Apply' && then && (then.time !== owner.time || !isSubset(is, became));
    const lost = difference(intersection(difference(was, became), existing), sinceThen);
    return reapplied
      ? { ...owner, fields: is }
      : { ...owner, fields: union(difference(is, difference(became, was)), lost) };
  };
  const entries = sameClaims(holders, after)
    ? before.map((entry) => ({ ...entry, time: (entryNow(entry) ?? entry).time }))
    : withoutEmpty(owners.map(restore));
  const applier = appliersOf(holders).find(entryAmong(entries));
  return {
    entries,
    applier: applier?.manager,
    caveats: sameClaims(ofSpec(holders), ofSpec(after)) ? [] : [CHANGED_SINCE],
  };
}

/** Controllers rewrite the status all the time, so a change to its entries needs no caveat. */
function ofSpec(entries: readonly Entry[]): Entry[] {
  return entries.filter(({ subresource }) => subresource !== 'status');
}
