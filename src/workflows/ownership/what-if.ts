// What an applier's next apply would do if it dropped a field, or changed it.
import { type Holder, isAutomatic } from '../../appliers/managers/roles.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { withValueAt, withValuesAt } from '../../model/fields/edit.ts';
import { type Owner, namesOf } from '../../model/fields/entries.ts';
import { type FieldSet, isNone, setOf, subset } from '../../model/fields/field-set.ts';
import { pathOf } from '../../model/fields/fields-v1.ts';
import { startsWith, valueAt } from '../../model/fields/path.ts';
import { claimsOf } from '../../model/merge/claims.ts';
import { merge } from '../../model/merge/merge.ts';
import { firstBy } from '../../model/object/group-by.ts';
import { type Json, type JsonMap, equal, isList, isMap, mapValues, stringAt } from '../../model/object/value.ts';
import { decodeBytes } from '../../model/text/base64.ts';
import type { Rehearsal } from '../plan/explain/rehearsal.ts';
import { type Fix, type Step, handOverFixes } from './advice/advice.ts';
import { takesOverEntry } from './advice/appliers.ts';
import { takeoverCommand } from './advice/commands.ts';
import { type Scenario, rehearseFixes, rehearseNextApply, scenarioOf, withoutPaths } from './advice/rehearse.ts';
import { type Removal, aliasesOf, removalOf } from './advice/removal.ts';
import { type Traced, isSentAsStringData, storedFields } from './subject/origins.ts';
import { type Named, isKeyField, manifestOf, piecesOf, withoutFields } from './subject/places.ts';
import type { Subject } from './subject/subject.ts';

export interface IfDropped {
  /** `reset`: the field gets another `value`, or loses some of its parts. */
  readonly outcome: 'removed' | 'reset' | 'kept' | 'refused';
  readonly value?: Json;
  readonly restartsPods: boolean;
  readonly errors: readonly Notice[];
  /** How to get the other outcome. */
  readonly otherwise: readonly Step[];
}

export interface IfChanged {
  /** `kept`: the apply goes through, and the field still has its value. */
  readonly outcome: 'changed' | 'conflict' | 'refused' | 'kept';
  readonly conflicts: readonly Owner[];
  readonly restartsPods: boolean;
  readonly errors: readonly Notice[];
  readonly otherwise: readonly Step[];
}

interface NextApply {
  readonly scenario: Scenario;
  /** The next apply of the unchanged manifest. */
  readonly asItIs: Rehearsal;
  /** The stored fields that the manifest has. */
  readonly stated: FieldSet;
  readonly applier: Holder;
}

interface Question extends NextApply {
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

/** What is the same for every field of an object. */
export async function nextApplyOf(subject: Subject, applier: Holder, manifest?: JsonMap): Promise<NextApply> {
  const scenario = scenarioOf(subject, applier, manifest);
  const stated = storedFields({ ...applier, fields: claimsOf(scenario.manifest, subject.type) }, subject);
  return { scenario, applier, stated, asItIs: await rehearseNextApply(scenario) };
}

export async function whatIf(question: Question): Promise<Answers> {
  const { stated, piece } = question;
  const { subject } = question.scenario;
  const ifDropped = await drop(question);
  const isStray = ifDropped.outcome === 'kept' && !ifDropped.otherwise.length && !isPutBack(question);
  return {
    inManifest: !isNone(subset(stated, piece.keys)),
    ifDropped,
    ifChanged: await change(question),
    removal: isStray ? await removalOf(piece, subject) : undefined,
  };
}

/** Whether the server fills the same value in again, so that nothing can remove it. */
function isPutBack({ piece, parts, stated }: Question): boolean {
  const isInOthersItem = isKeyField(piece.keys) && isNone(subset(stated, piece.keys.slice(0, -1)));
  return piece.whole && !isInOthersItem && !aliasesOf(piece) && parts.every(({ isDefault }) => isDefault);
}

/** The manifest with the piece's list item, but without this key of it. */
function withoutKey({ manifest, subject }: Scenario, { keys }: Named): JsonMap {
  const along = piecesOf(manifest, subject.type, (some) => some.at(-1) === keys[some.length - 1]);
  const stated = along[keys.length - 1];
  return stated ? (withValueAt(manifest, stated.location, undefined) as JsonMap) : manifest;
}

async function drop(question: Question): Promise<IfDropped> {
  const { scenario, asItIs, applier, piece, owners } = question;
  const { subject, manifest } = scenario;
  const path = pathOf(piece.keys);
  // A key field is owned with its list item, so a fix is for the whole item.
  const dropped = [isKeyField(piece.keys) ? path.slice(0, -1) : path];
  const rest = isKeyField(piece.keys) ? withoutKey(scenario, piece) : withoutPaths(manifest, [path], subject);
  const without = { ...scenario, manifest: rest };
  const { result, errors, restartsPods } = equal(without.manifest, manifest)
    ? asItIs
    : await rehearseNextApply(without);
  if (errors.length || !result) return { outcome: 'refused', restartsPods: false, errors, otherwise: [] };
  const value = valueAt(result, path);
  if (!equal(value, piece.value)) {
    const outcome = value === undefined ? 'removed' : 'reset';
    const restarts = restartsPods && startsWith(['spec', 'template'], path.slice(0, 2));
    const absorbed = namesOf(owners.filter((owner) => takesOverEntry(applier, owner, subject.object)));
    const text = 'Give it to a manager that Flux leaves alone, and keep it out of the manifest.';
    const fixes: Fix[] = absorbed.length
      ? [
          {
            steps: [{ text, drops: dropped, ...takeoverCommand(subject, 'break-glass', absorbed, dropped) }],
            keeps: [path],
          },
        ]
      : handOverFixes(subject, applier, dropped);
    return { outcome, value, restartsPods: restarts, errors, otherwise: (await rehearseFixes(fixes, scenario)).steps };
  }

  const from = namesOf(owners.filter((owner) => owner !== applier));
  const steps = [
    { text: 'Become its only owner.', ...takeoverCommand(subject, applier.manager, from, dropped) },
    { text: 'Apply the manifest without it.', drops: dropped },
  ];
  const otherwise = isPutBack(question) ? [] : (await rehearseFixes([{ steps, clears: [path] }], scenario)).steps;
  return { outcome: 'kept', restartsPods: false, errors, otherwise };
}

async function change({ scenario, applier, piece, parts, owners }: Question): Promise<IfChanged | undefined> {
  const { subject, manifest } = scenario;
  const targets = parts.filter(({ keys }) => !isKeyField(keys) && keys.at(-1)?.startsWith('f:'));
  const edits = targets.map(({ location, value }) => ({ path: location, value: another(value) }));
  const edited = withValuesAt(subject.object, edits) as JsonMap;
  if (equal(edited, subject.object)) return undefined;
  const others = withoutFields(manifest, setOf(targets.map(({ keys }) => keys.with(0, 'f:stringData'))), subject.type);
  // The server copies stringData into data after it has looked for conflicts.
  const copied = new Set(targets.filter(({ path }) => isSentAsStringData(path, applier, manifest)));
  const own = setOf(targets.filter((one) => !copied.has(one)).map(({ keys }) => keys));
  const stating = (source: JsonMap): JsonMap =>
    withValuesAt(
      merge(others, manifestOf(source, own, subject.type), subject.type),
      [...copied].map(({ location }) => ({
        path: location.with(0, 'stringData'),
        value: decodeBytes(stringAt(valueAt(source, location))) ?? '',
      })),
    ) as JsonMap;
  const rehearsal = await rehearseNextApply({ ...scenario, manifest: stating(edited) });

  const path = pathOf(piece.keys);
  const conflictsIn = ({ conflicts }: typeof rehearsal): Owner[] => {
    const own = conflicts.filter((conflict) => startsWith(conflict.path, path));
    return firstBy(own, ({ owner }) => JSON.stringify(owner)).map(({ owner }) => owner);
  };
  // Any other error may be caused by the made-up value that was tried.
  const errorsIn = ({ errors }: typeof rehearsal): Notice[] => errors.filter(({ code }) => code === 'IMMUTABLE_FIELD');
  const [conflicts, errors] = [conflictsIn(rehearsal), errorsIn(rehearsal)];
  const restartsPods = rehearsal.restartsPods && !errors.length && (path[1] === 'template' || path[1] === 'containers');
  const isKept = !rehearsal.errors.length && equal(valueAt(rehearsal.result, path), piece.value);
  const outcome = conflicts.length ? 'conflict' : errors.length ? 'refused' : isKept ? 'kept' : 'changed';
  const answer = { outcome, conflicts, restartsPods, errors, otherwise: [] } as const;
  if (!conflicts.length) return answer;

  const again = owners.some(isAutomatic) ? ' Its owner may write it again.' : '';
  const step = {
    text: `Take it over, and then apply: the new value is stored${restartsPods ? ', and pods restart' : ''}.${again}`,
    ...takeoverCommand(subject, applier.manager, namesOf(conflicts), [path]),
  };
  // The fix is rehearsed with the live value in the manifest, so that its result shows only the side effects.
  const tried = await rehearseFixes([{ steps: [step] }], { ...scenario, manifest: stating(subject.object) });
  if ('reason' in tried) return answer;
  const changed = await rehearseNextApply({ ...tried.after, manifest: stating(edited) });
  return conflictsIn(changed).length || errorsIn(changed).length ? answer : { ...answer, otherwise: tried.steps };
}

/** Some other value of the same type. */
function another(value: Json): Json {
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'number' || typeof value === 'bigint') return value === 2 ? 3 : 2;
  if (isList(value)) return value.map(another);
  if (isMap(value)) return mapValues(value, another);
  // Four digits are valid as a quantity, as a name and as base64.
  return value === null ? value : value === '1234' ? '1235' : '1234';
}
