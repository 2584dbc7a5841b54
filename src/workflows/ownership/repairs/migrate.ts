import { isHelm } from '../../../appliers/managers/roles.ts';
import { NEVER_OWNED } from '../../../model/apiserver/ownership/settle.ts';
import { NONE, difference, has, intersection } from '../../../model/fields/field-set.ts';
import { LAST_APPLIED_KEYS, lastApplied } from '../../../model/fields/last-applied.ts';
import { claimsOf } from '../../../model/merge/claims.ts';
import type { Subject } from '../subject.ts';
import type { Decision } from './decision.ts';
import { applyEntry, transfer } from './transfer.ts';

const HELM_DECIDES = {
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
