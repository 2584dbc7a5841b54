import type { Holder } from '../../../appliers/managers/roles.ts';
import { withMetricsTaken } from '../../../model/apiserver/ownership/autoscaler-metrics.ts';
import type { Code } from '../../../model/errors/codes.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type Entry, fieldsAmong } from '../../../model/fields/entries.ts';
import { type FieldSet, isNone, isSubset } from '../../../model/fields/field-set.ts';
import type { Fix, Step } from '../advice/advice.ts';
import type { Subject } from '../subject/subject.ts';

/** The field manager of a repair's own patch. */
export const REPAIRER = 'fieldwise';

/** What a repair does to one object. */
export interface Decision {
  /** All its entries afterwards. */
  readonly entries: readonly Entry[];
  readonly refusal?: Notice;
  readonly caveats?: readonly Notice[];
  /** What to do instead of a refused repair, or after one that is made. */
  readonly steps?: readonly Step[];
  /** For a refused repair: the fixes to rehearse in its place, and the applier that they are for. */
  readonly instead?: { readonly applier: Holder; readonly fixes: readonly Fix[] };
  /** The manager whose next apply the repair affects. */
  readonly applier?: string;
  /** The fields that the applier is about to drop from its manifest, and that have to stay. */
  readonly dropped?: FieldSet;
}

/** A repair depends only on the object, so it can be decided again if another writer changes the object first. */
export type Repair = (subject: Subject) => Decision;

export function refused({ holders }: Subject, code: Code, message: string, steps?: readonly Step[]): Decision {
  return { entries: holders, refusal: { code, message }, steps };
}

/** Adjusts a decision for the autoscaler metrics that the server gives to the patching manager. No dry run shows that. */
export function asStored({ object, holders }: Subject, decision: Decision): Decision {
  const entries = sameClaims(holders, decision.entries)
    ? undefined
    : withMetricsTaken(object, decision.entries, REPAIRER);
  if (!entries) return decision;
  const message = `can only belong to ${REPAIRER} after a repair, since the server gives metrics with an amount such as 200Mi to whoever patches the object; a server-side apply that changes them needs --force-conflicts once`;
  const caveat: Notice = { code: 'METRICS_TAKEN', field: '.spec.metrics', message };
  return { ...decision, entries, caveats: [...(decision.caveats ?? []), caveat] };
}

export function withoutEmpty(entries: readonly Entry[]): Entry[] {
  return entries.filter(({ fields }) => !isNone(fields));
}

/** Whether the same owners have the same fields. Times and order do not count. */
export function sameClaims(left: readonly Entry[], right: readonly Entry[]): boolean {
  const coveredBy = (some: readonly Entry[], others: readonly Entry[]): boolean => {
    const heldBy = fieldsAmong(others);
    return some.every((entry) => isSubset(entry.fields, heldBy(entry)));
  };
  return coveredBy(left, right) && coveredBy(right, left);
}
