import { has } from '../../fields/field-set.ts';
import { LAST_APPLIED_KEYS } from '../../managers/last-applied.ts';
import { isHelm } from '../../managers/roles.ts';
import type { Subject } from '../subject.ts';
import type { Decision } from './decision.ts';
import { applyEntry, transfer } from './transfer.ts';

const HELM_DECIDES = {
  code: 'HELM_DECIDES',
  message: 'Helm picks its method from its release record, and patches until it is upgraded with --server-side=true',
};

/** Folds what client-side apply owns into a server-side applier's entry. Hand edits stay apart. */
export function migrate(subject: Subject, to: string): Decision {
  const sources = subject.holders.filter(
    ({ method, category, fields }) =>
      method === 'client-side' || (category === 'legacy' && has(fields, LAST_APPLIED_KEYS)),
  );
  if (!sources.length) return { entries: subject.holders };
  const decision = transfer(subject, applyEntry(subject, to, sources), sources);
  return {
    ...decision,
    caveats: [...(decision.caveats ?? []), ...(sources.some(isHelm) ? [HELM_DECIDES] : [])],
    steps: [{ text: `From now on, apply it server-side as ${to}.` }],
  };
}
