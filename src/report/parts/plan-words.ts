// The sentences of a plan, which every format shares.
import { describeNotice, describeSource } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { label } from '../../model/object/identity.ts';
import { count, firstOf, listOf, tallies } from '../../model/text/words.ts';
import {
  type Action,
  type LeftBehind,
  type OwnershipChange,
  type Plan,
  type PlannedChange,
  type PlannedConflict,
  type PlannedObject,
  type Retained,
  type Way,
  isRefused,
  reallyRestarts,
  podsFail,
} from '../../workflows/plan/result.ts';
import { describeOwner } from './ownership-words.ts';

export const WAY_WORDS: Readonly<Record<Way, { readonly advice: string; readonly doing: string }>> = {
  force: { advice: 'force it: add --force-conflicts', doing: 'forcing it' },
  cede: { advice: 'cede it:  remove the field from the manifest', doing: 'ceding it' },
  share: { advice: 'share it: put the live value in the manifest', doing: 'sharing it' },
};

const WORDS: Readonly<Record<Action, { readonly verdict: string; readonly tally: string }>> = {
  create: { verdict: 'create', tally: 'to create' },
  update: { verdict: 'update', tally: 'to update' },
  delete: { verdict: 'delete', tally: 'to delete' },
  conflict: { verdict: 'refused, conflicts with another manager', tally: 'in conflict' },
  invalid: { verdict: 'refused, invalid', tally: 'invalid' },
  unknown: { verdict: 'unknown, cannot be planned', tally: 'unknown' },
  unchanged: { verdict: 'no value changes', tally: 'unchanged' },
};

/** For an object whose pods fail. */
export function podsVerdict({ pods }: PlannedObject): string {
  return pods?.outcome === 'admitted' ? 'its ephemeral claims are refused, so no pod starts' : 'its pods are refused';
}

export function verdictOf(object: PlannedObject): string {
  const { action, changes, hiddenChanges, errors } = object;
  const restart = object.restartCertainty === 'possible' ? ', possible restart of pods' : ', restarts pods';
  const restarts = reallyRestarts(object) ? restart : '';
  if (podsFail(object)) return `applies, but ${podsVerdict(object)}`;
  if (object.recreated)
    return `${isRefused(object) ? 'refused, and the old one is put back' : 'delete and create again'}${restarts}`;
  if (isLeftDeleted(object)) return 'refused, and the old one stays deleted';
  if (errors.some(({ code }) => code === 'IMMUTABLE_FIELD')) return 'refused, changes an immutable field';
  if (errors.some(({ code }) => code === 'ADMISSION_DENIED')) return 'refused by admission';
  if (action === 'update' && !changes.length) return "update of kubectl's last-applied annotation only";
  if (action === 'unchanged' && object.caveats.some(({ code }) => code === 'SKIPPED')) return 'skipped';
  if (!hiddenChanges) return WORDS[action].verdict + restarts;
  return `${action === 'unchanged' ? 'nothing to show' : WORDS[action].verdict}${restarts} (${count(hiddenChanges, 'change')} hidden)`;
}

export function summarizePlan({ summary, kubeVersion, objects }: Plan): string {
  const { hiddenObjects, hiddenChanges } = summary;
  const possible = objects.filter((one) => one.restartCertainty === 'possible' && reallyRestarts(one)).length;
  const lost = objects.filter(isLeftDeleted).length;
  const restartsPods = summary.restartsPods - possible;
  const amounts = tallies(Object.entries(WORDS).map(([action, { tally }]) => [summary[action as Action], tally]));
  return [
    `Plan for Kubernetes ${kubeVersion}: ${amounts.join(', ') || 'nothing to show'}.`,
    ...(summary.podsRefused ? [`Pods are refused in ${count(summary.podsRefused, 'workload')}.`] : []),
    ...(summary.recreated ? [`Deleted and created again: ${count(summary.recreated, 'object')}.`] : []),
    ...(lost ? [`Left deleted: ${count(lost, 'object')}.`] : []),
    ...(restartsPods ? [`Pods restart in ${count(restartsPods, 'workload')}.`] : []),
    ...(possible ? [`A restart is possible in ${count(possible, 'workload')}.`] : []),
    ...(hiddenObjects + hiddenChanges
      ? [`Hidden: ${count(hiddenObjects, 'object')} and ${count(hiddenChanges, 'change')}.`]
      : []),
  ].join(' ');
}

export function isLeftDeleted({ warnings }: PlannedObject): boolean {
  return warnings.some(({ code }) => code === 'LEFT_DELETED');
}

/** The codes of warnings, the gravest first. */
const GRAVITY = [
  'LEFT_DELETED',
  'DELETES_CONTENTS',
  'HURTS_LIVE_OBJECTS',
  'RESTORED',
  'RECREATED',
  'EDIT_LOST',
  'TAKEN_FROM_AUTOSCALER',
  'FIELD_DROPPED',
];

const MAX_REPEATS = 2;

/** The warnings of a plan as sentences, the gravest first. One that many objects share is given once. */
export function describeWarnings({ objects }: Plan): string[] {
  const rank = (code: string): number => (GRAVITY.includes(code) ? GRAVITY.indexOf(code) : GRAVITY.length);
  const all = objects
    .flatMap((object) => object.warnings.map((warning) => ({ object, warning })))
    .toSorted((left, right) => rank(left.warning.code) - rank(right.warning.code));
  return [...groupBy(all, ({ warning }) => describeNotice(warning))].flatMap(([text, uses]) => {
    const names = uses.map(({ object }) => label(object));
    // What the client deletes or overwrites is always told for each object.
    if (uses.length > MAX_REPEATS && rank(uses[0]?.warning.code ?? '') === GRAVITY.length)
      return `each of ${firstOf(names, MAX_REPEATS)}: ${text}`;
    return names.map((name) => `${name}${uses[0]?.warning.field ? ':' : ''} ${text}`);
  });
}

/** What to say beside a change that the user did not make. */
export const ORIGINS: Readonly<Record<NonNullable<PlannedChange['origin']>, string>> = {
  manifest: '',
  drift: 'drift: the manifest is as before, and the live value is put back',
  mutation: 'mutation: the manifest is as before, and the server writes this',
};

export function describeOverwrite(overwrite: PlannedConflict): string {
  return `${overwrite.field}, written by ${describeOwner(overwrite)}, is ${overwrite.desired === undefined ? 'deleted' : 'overwritten'}`;
}

export function describeLeftBehind(object: LeftBehind): string {
  const fate = {
    found: 'and stays in the cluster: the apply does not delete it',
    absent: 'and is already gone',
    unknown: 'and may still be in the cluster',
  };
  const end = object.because ? `${fate[object.live].replace(/:.*/, '')}: ${object.because}` : fate[object.live];
  return `${label(object)} (${describeSource(object.source)}) is no longer in the manifests, ${end}`;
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
