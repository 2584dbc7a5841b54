// The sentences about ownership, which every format shares.
import { describeNotices } from '../../model/errors/errors.ts';
import type { Owner } from '../../model/fields/entries.ts';
import { count, listOf } from '../../model/text/words.ts';
import type { Basis } from '../../workflows/ownership/advice/advice.ts';
import type { Applied } from '../../workflows/ownership/blame.ts';
import type { NextApply } from '../../workflows/ownership/repairs/preview.ts';
import type { Origin } from '../../workflows/ownership/subject/origins.ts';
import type { Manager } from '../../workflows/ownership/subject/subject.ts';
import type { IfChanged, IfDropped } from '../../workflows/ownership/what-if.ts';
import type { ExplainedField } from '../../workflows/ownership/why.ts';
import type { AuditReport, RepairReport } from '../../workflows/redact/ownership.ts';

const UNITS = [
  ['y', 365 * 86_400],
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
] as const;

/** `3d`, or nothing for an entry without a time. `now` is in milliseconds. */
export function age(time: string | undefined, now: number): string {
  const seconds = Math.max(0, (now - Date.parse(time ?? '')) / 1000);
  const [unit, size] = UNITS.find(([, length]) => seconds >= 2 * length) ?? ['s', 1];
  return Number.isNaN(seconds) ? '' : `${Math.floor(seconds / size)}${unit}`;
}

export function describeApplied({ method, helm, managers }: Applied): string {
  if (method === 'none') return 'has no applier';
  const how = method === 'both' ? 'both client-side and server-side' : method;
  return `is applied ${how}, ${helm ? `by Helm (${listOf(managers)})` : `by ${listOf(managers)}`}`;
}

export const CATEGORY_WORDS: Readonly<Record<Manager['category'], string>> = {
  applier: 'applier',
  manual: 'hand edit',
  autoscaler: 'autoscaler',
  controller: 'controller',
  legacy: 'from before tracking',
  unknown: 'unknown program',
};

/** `helm (Update)`, `kube-controller-manager (Update of scale)`. */
export function describeOwner({ manager, operation, subresource }: Owner): string {
  return `${manager} (${operation}${subresource ? ` of ${subresource}` : ''})`;
}

export function describeManager(manager: Manager, now: number): string {
  const { category, method, product, guessed, time } = manager;
  const role = `${method ? `${method} ` : ''}${CATEGORY_WORDS[category]}${guessed && category !== 'unknown' ? ' (guessed)' : ''}`;
  const notes = [role, product, time && `last wrote ${age(time, now)} ago`].filter(Boolean);
  return `${describeOwner(manager)}: ${notes.join(', ')}`;
}

export const ORIGIN_WORDS: Readonly<Record<Exclude<Origin, 'owned'>, string>> = {
  default: 'the server filled in its default',
  server: 'the server assigned it',
  unowned: 'its owner gave it up or was removed, or admission or scaling set it',
};

/** How a field came to have its value. */
export function describeHistory({ owners, origin, isDefault }: ExplainedField): string {
  if (origin !== 'owned') return ORIGIN_WORDS[origin];
  const deed = ({ manager, category, operation, method }: Manager): string => {
    if (category === 'legacy') return 'it was there before the first server-side apply';
    if (operation === 'Apply') return `${manager} applied it`;
    if (category === 'manual') return `somebody set it by hand, with ${manager}`;
    if (category !== 'applier') return `${manager} wrote it${category === 'autoscaler' ? ' when it scaled' : ''}`;
    const source = isDefault ? ', from its manifest or as the default' : '';
    return `${manager} wrote it ${method ? 'with a client-side apply' : 'when it sent the whole object'}${source}`;
  };
  return [...new Set(owners.map(deed))].join('; ');
}

const RESTART = ', and pods restart';

export function describeDrop(field: ExplainedField, drop: IfDropped, applier: Manager, value: string): string {
  const restarts = drop.restartsPods ? RESTART : '';
  if (drop.outcome === 'refused') return `the apply is refused: ${describeNotices(drop.errors)}`;
  if (drop.outcome !== 'kept') return (drop.outcome === 'removed' ? 'it is removed' : `it becomes ${value}`) + restarts;
  const others = field.owners.filter((one) => describeOwner(one) !== describeOwner(applier));
  if (others.length) return `it stays, since it is owned by ${listOf(others.map(describeOwner))}`;
  if (field.path[0] === 'data' && field.inManifest)
    return 'it stays, since it is sent as stringData, and an apply leaves the data that was made of that';
  if (field.origin === 'unowned') return 'it stays, since an apply removes only what its manager owns';
  return `it stays, since ${applier.method === 'client-side' && !field.inManifest && !field.isDefault ? 'a client-side apply removes only what it last sent' : 'the server puts it back'}`;
}

export function describeChange({ outcome, conflicts, errors, restartsPods }: IfChanged): string {
  if (outcome === 'conflict') return `the apply conflicts with ${listOf(conflicts.map(describeOwner))}`;
  if (outcome === 'refused') return `the apply is refused: ${describeNotices(errors)}`;
  if (outcome === 'kept') return 'the apply succeeds, but the value stays as it is';
  return `the new value is stored${restartsPods ? RESTART : ''}`;
}

export const BASIS_WORDS: Readonly<Record<Basis, string>> = {
  manifest: 'the given manifest',
  'last-applied': 'the last-applied manifest',
  release: "the manifest in the release's record",
  entry: 'the manifest that its entry implies',
};

export function describeNextApply({ manager, basis, changes, conflicts, errors, restartsPods }: NextApply): string {
  const head = `The next apply of ${manager}`;
  if (basis === 'unknown')
    return `${head} deletes those of its fields that its manifest lacks. Pass --manifest to see which.`;
  const source = BASIS_WORDS[basis];
  if (conflicts.length || errors.length) return `${head}, with ${source}, is refused:`;
  if (!changes.length) return `${head}, with ${source}, deletes and changes nothing.`;
  return `${head}, with ${source}, then does this${restartsPods ? RESTART : ''}:`;
}

export function summarizeRepair({ summary }: RepairReport): string {
  const { pending, done, unchanged, refused, failed, unknown } = summary;
  const tallies = [
    [done, 'repaired'],
    [pending, done + failed + unknown ? 'not reached' : 'to repair'],
    [unchanged, 'with nothing to do'],
    [refused, 'refused'],
    [failed, 'failed'],
    [unknown, 'perhaps written'],
  ] as const;
  const parts = tallies.filter(([amount]) => amount).map(([amount, words]) => `${count(amount, 'object')} ${words}`);
  return `${parts.join(', ') || 'No objects'}.`;
}

export function summarizeAudit({ summary, skipped }: AuditReport): string {
  const { objects, untracked, error, warning, info } = summary;
  const found = [error && count(error, 'error'), warning && count(warning, 'warning'), info && `${info} info`];
  return [
    `Audited ${count(objects, 'object')}: ${found.filter(Boolean).join(', ') || 'no findings'}.`,
    ...(untracked ? [`${untracked} had no managedFields.`] : []),
    ...(skipped.length ? [`${count(skipped.length, 'kind')} could not be read.`] : []),
  ].join(' ');
}
