// The sentences of a plan, which every format shares.
import { groupBy } from '../manifest/group-by.ts';
import type { Action, OwnershipChange, Plan, PlannedObject, Retained } from '../plan/result.ts';
import { count, describeOwner, listOf } from './words.ts';

export const WAYS_OUT: readonly string[] = [
  'force it: add --force-conflicts, to overwrite the live value and take the field',
  'cede it:  remove the field from the manifest, to leave it to its owner',
  'share it: put the live value in the manifest, to own it together',
];

const WORDS: Readonly<Record<Action, { readonly verdict: string; readonly tally: string }>> = {
  create: { verdict: 'create', tally: 'to create' },
  update: { verdict: 'update', tally: 'to update' },
  delete: { verdict: 'delete', tally: 'to delete' },
  conflict: { verdict: 'refused, conflicts with another manager', tally: 'in conflict' },
  invalid: { verdict: 'refused, invalid', tally: 'invalid' },
  unknown: { verdict: 'unknown, cannot be planned', tally: 'unknown' },
  unchanged: { verdict: 'no value changes', tally: 'unchanged' },
};

export function verdictOf({ action, restartsPods, changes, errors }: PlannedObject): string {
  if (action === 'update' && !changes.length) return "update of kubectl's last-applied annotation only";
  if (errors.some(({ code }) => code === 'IMMUTABLE_FIELD')) return 'refused, changes an immutable field';
  return `${WORDS[action].verdict}${action === 'update' && restartsPods ? ', restarts pods' : ''}`;
}

export function summarizePlan({ summary, kubeVersion }: Plan): string {
  const parts = Object.entries(WORDS).flatMap(([action, { tally }]) => {
    const amount = summary[action as Action];
    const restarts = action === 'update' && summary.restartsPods ? ` (${summary.restartsPods} restarting pods)` : '';
    return amount ? [`${amount} ${tally}${restarts}`] : [];
  });
  return `Plan for Kubernetes ${kubeVersion}: ${parts.join(', ') || 'nothing to do'}.`;
}

export function describeRetained({ field, reason, managers }: Retained): string {
  const owners = `${listOf(managers)} ${managers.length > 1 ? 'own' : 'owns'} it`;
  const why: Readonly<Record<Retained['reason'], string>> = {
    'co-owned': `${owners} too`,
    'other-owner': managers.length ? `${owners}, and this apply does not` : 'another manager wrote it',
    unowned: 'nobody owns it, so no apply removes it',
    'string-data': 'it was written through stringData, and dropping a key there never removes it from data',
    default: 'the server fills in the same value',
    restored: 'the server copies it back, from an alias or from the live object',
  };
  return `${field} is no longer in the manifest, but ${why[reason]}`;
}

/** One sentence for each group of fields that move between the same owners. */
export function describeOwnershipMoves(changes: readonly OwnershipChange[]): string[] {
  const owners = (list: OwnershipChange['before']): string => listOf(list.map(describeOwner)) || 'nobody';
  const moves = groupBy(changes, ({ before, after }) => `from ${owners(before)} to ${owners(after)}`);
  return [...moves].map(
    ([move, fields]) => `${fields.length === 1 ? fields[0]?.field : count(fields.length, 'field')} ${move}`,
  );
}
