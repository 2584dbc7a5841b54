// What an applier's next apply would do if it dropped a field, or changed it.
import { type Holder, isAutomatic } from '../../appliers/managers/roles.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { withValuesAt } from '../../model/fields/edit.ts';
import { type Owner, namesOf, withEntries } from '../../model/fields/entries.ts';
import { isNone, setOf, subset } from '../../model/fields/field-set.ts';
import { pathOf } from '../../model/fields/fields-v1.ts';
import { startsWith, valueAt } from '../../model/fields/path.ts';
import { claimsOf } from '../../model/merge/claims.ts';
import { merge } from '../../model/merge/merge.ts';
import { firstBy } from '../../model/object/group-by.ts';
import { isSensitive } from '../../model/object/sensitive.ts';
import { type Json, type JsonMap, equal, isList, isMap, mapValues } from '../../model/object/value.ts';
import { type Step, handOverSteps } from './advice.ts';
import { takeoverCommand } from './commands.ts';
import { type Traced, storedFields } from './origins.ts';
import { manifestOf, withoutFields } from './pick.ts';
import { type Named, isKeyField } from './places.ts';
import { absorbs } from './policy.ts';
import { rehearse } from './rehearse.ts';
import { type Removal, removalOf } from './removal.ts';
import { takeover } from './repairs/takeover.ts';
import { type Subject, subjectOf } from './subject.ts';

export interface IfDropped {
  /** `reset`: it gets another `value`, or loses some of its parts. */
  readonly outcome: 'removed' | 'reset' | 'kept' | 'refused';
  readonly value?: Json;
  readonly restartsPods: boolean;
  readonly errors: readonly Notice[];
  /** How to get the other outcome. */
  readonly otherwise: readonly Step[];
}

export interface IfChanged {
  readonly outcome: 'changed' | 'conflict' | 'refused';
  readonly conflicts: readonly Owner[];
  readonly restartsPods: boolean;
  readonly errors: readonly Notice[];
  readonly otherwise: readonly Step[];
}

interface Question {
  readonly subject: Subject;
  readonly applier: Holder;
  readonly manifest: JsonMap;
  readonly piece: Named;
  /** What lies at or below the piece, and all who own any of that. */
  readonly parts: readonly Traced[];
  readonly owners: readonly Holder[];
}

interface Answers {
  readonly inManifest: boolean;
  readonly ifDropped: IfDropped;
  readonly ifChanged: IfChanged | undefined;
  readonly removal: Removal | undefined;
}

export async function whatIf(question: Question): Promise<Answers> {
  const { subject, applier, manifest, piece } = question;
  const stated = storedFields({ ...applier, fields: claimsOf(manifest, subject.type) }, subject);
  const ifDropped = await drop(question);
  const isStray = ifDropped.outcome === 'kept' && !ifDropped.otherwise.length;
  return {
    inManifest: !isNone(subset(stated, piece.keys)),
    ifDropped,
    ifChanged: await change(question),
    removal: isStray ? await removalOf(piece, subject) : undefined,
  };
}

async function drop({ subject, applier, manifest, piece, owners }: Question): Promise<IfDropped> {
  const path = pathOf(piece.keys);
  // Without its name an item cannot be listed, and a Secret's key may have been sent as stringData.
  const keys = isKeyField(piece.keys) ? piece.keys.slice(0, -1) : piece.keys;
  const roots = setOf([keys, ...(keys[0] === 'f:data' ? [keys.with(0, 'f:stringData')] : [])]);
  const rest = withoutFields(manifest, roots, subject.type);
  const { result, errors, restartsPods } = await rehearse(subject, applier, rest);
  if (errors.length || !result) return { outcome: 'refused', restartsPods: false, errors, otherwise: [] };
  const value = valueAt(result, path);
  if (!equal(value, piece.value)) {
    const outcome = value === undefined ? 'removed' : 'reset';
    const restarts = restartsPods && startsWith(['spec', 'template'], path.slice(0, 2));
    const absorbed = namesOf(owners.filter((owner) => absorbs(applier, owner, subject.object)));
    const text = 'Put it in the manifest, or give it to a manager that Flux leaves alone.';
    const otherwise = absorbed.length
      ? [{ text, command: takeoverCommand(subject, 'break-glass', absorbed, [pathOf(keys)]) }]
      : handOverSteps(subject, applier, [path]);
    return { outcome, value, restartsPods: restarts, errors, otherwise };
  }

  const kept = { outcome: 'kept', restartsPods: false, errors, otherwise: [] } as const;
  const from = namesOf(owners.filter((owner) => owner !== applier));
  const { entries } = takeover(subject, { to: applier.manager, from, roots });
  const after = await rehearse(subjectOf(withEntries(subject.object, entries), subject), applier, rest);
  if (!after.result || after.errors.length || equal(valueAt(after.result, path), piece.value)) return kept;
  const left = valueAt(after.result, path);
  const reset =
    left === undefined || typeof left === 'object' || isSensitive(subject.object) ? '' : ` It then becomes ${left}.`;
  const otherwise = [
    { text: 'Become its only owner.', command: takeoverCommand(subject, applier.manager, from, [pathOf(keys)]) },
    { text: `Apply the manifest without it.${reset}${after.restartsPods ? ' Pods restart.' : ''}` },
  ];
  return { ...kept, otherwise };
}

async function change({ subject, applier, manifest, piece, parts, owners }: Question): Promise<IfChanged | undefined> {
  const targets = parts.filter(({ keys }) => !isKeyField(keys) && keys.at(-1)?.startsWith('f:'));
  const edits = targets.map(({ location, value }) => ({ path: location, value: another(value) }));
  const edited = withValuesAt(subject.object, edits);
  if (equal(edited, subject.object)) return undefined;
  const patch = manifestOf(edited as JsonMap, setOf(targets.map(({ keys }) => keys)), subject.type);
  const others = withoutFields(manifest, setOf(targets.map(({ keys }) => keys.with(0, 'f:stringData'))), subject.type);
  const rehearsal = await rehearse(subject, applier, merge(others, patch, subject.type) as JsonMap);

  const path = pathOf(piece.keys);
  const own = rehearsal.conflicts.filter((conflict) => startsWith(conflict.path, path));
  const conflicts = firstBy(own, ({ owner }) => JSON.stringify(owner)).map(({ owner }) => owner);
  // Any other error may be the fault of the value that was tried.
  const errors = rehearsal.errors.filter(({ code }) => code === 'IMMUTABLE_FIELD');
  const restartsPods = rehearsal.restartsPods && !errors.length && (path[1] === 'template' || path[1] === 'containers');
  const outcome = conflicts.length ? 'conflict' : errors.length ? 'refused' : 'changed';
  const again = owners.some(isAutomatic) ? ' Its owner may write it again.' : '';
  const step = {
    text: `Take it over, and then apply.${again}`,
    command: takeoverCommand(subject, applier.manager, namesOf(conflicts), [path]),
  };
  return { outcome, conflicts, restartsPods, errors, otherwise: conflicts.length ? [step] : [] };
}

/** Some other value of the same type. */
function another(value: Json): Json {
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'number' || typeof value === 'bigint') return value === 2 ? 3 : 2;
  if (isList(value)) return value.map(another);
  if (isMap(value)) return mapValues(value, another);
  // Four digits pass for a quantity, a name and base64 alike.
  return value === null ? value : value === '1234' ? '1235' : '1234';
}
