import type { Prepared, Run } from '../../../appliers/flow.ts';
import { PLANNED_TIME } from '../../../cluster/engine.ts';
import { normalize } from '../../../model/apiserver/normalize.ts';
import { isKeyPairWarning } from '../../../model/apiserver/warnings/key-pair.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { valueAt } from '../../../model/fields/path.ts';
import { type Manifest, identityOf } from '../../../model/object/identity.ts';
import { isSensitive } from '../../../model/object/sensitive.ts';
import { type JsonMap, equal, isMap, listAt, omit, stringAt, withAt } from '../../../model/object/value.ts';
import type { Change } from '../../diff/changes/changes.ts';
import { lookInside } from '../../diff/changes/embedded.ts';
import { type Attempt, type Transition, changesOf } from '../planned.ts';
import { type Action, type PlannedChange, type PlannedObject, isRefused } from '../result.ts';
import { overwrittenFields, ownershipChanges, plannedConflict } from './ownership.ts';
import { hasPods, restartsPods } from './restarts.ts';
import { retainedFields } from './retained.ts';
import { deletionWarning, droppedWarning } from './warnings.ts';

/** An object's entry in a plan, with no changes, conflicts or warnings. */
export function emptyEntry(
  { object, source, sensitive }: Manifest,
  action: Action,
  errors: readonly Notice[] = [],
): PlannedObject {
  const { apiVersion, kind, namespace, name } = identityOf(object);
  return {
    apiVersion,
    kind,
    namespace,
    name: name || stringAt(object, 'metadata', 'generateName'),
    source,
    action,
    engine: 'local',
    changes: [],
    hiddenChanges: 0,
    conflicts: [],
    overwrites: [],
    retained: [],
    ownershipChanges: [],
    recreated: false,
    restartsPods: false,
    warnings: [],
    errors,
    caveats: [],
    sensitive,
  };
}

/** An object's entry in a plan, built from the result of its client's requests. */
export function explain(attempt: Attempt, run: Run, transition: Transition | undefined): PlannedObject {
  const object = explainWrites(attempt, run, transition);
  const { live } = attempt;
  const { deletion } = run;
  if (!deletion || !live) return object;
  return {
    ...object,
    action: object.action === 'unchanged' ? 'update' : object.action,
    recreated: deletion.remains,
    ...(deletion.remains && hasPods(live) && { restartsPods: true, restartCertainty: 'certain' }),
    warnings: [deletionWarning(object, live, deletion), ...object.warnings],
  };
}

function explainWrites(attempt: Attempt, { outcome, engine }: Run, transition: Transition | undefined): PlannedObject {
  const { manifest } = attempt;
  const stored = outcome.status === 'stored';
  // This runs for every object, and spreading an object with so many members is slow.
  const planned: PlannedObject = Object.assign(
    emptyEntry(manifest, stored ? 'create' : outcome.status, outcome.status === 'invalid' ? outcome.errors : []),
    {
      engine,
      conflicts:
        outcome.status === 'conflict'
          ? outcome.conflicts.map((one) => plannedConflict(one, [attempt.live, attempt.manifest.object]))
          : [],
      warnings: outcome.warnings ?? [],
      caveats: outcome.caveats,
      sensitive: manifest.sensitive || (!!attempt.live && isSensitive(attempt.live)),
    },
    stored && { result: withoutPlannedTimes(outcome.object) },
  );
  if (!transition) return planned;

  const { live, result, differs, type } = transition;
  const changes = changesOf(transition);
  return Object.assign(planned, {
    action: stored ? (differs ? 'update' : 'unchanged') : planned.action,
    changes: withOrigins(planned.sensitive ? changes : lookInside(changes), attempt),
    overwrites: stored && changes.length ? overwrittenFields(attempt, live, result, type) : [],
    retained: retainedFields(attempt, transition),
    ownershipChanges: stored ? ownershipChanges(live, result) : [],
    ...(restartsPods(live, result, changes) && { restartsPods: true, restartCertainty: 'certain' }),
  } satisfies Partial<PlannedObject>);
}

function withoutPlannedTimes(object: JsonMap): JsonMap {
  const entries = listAt(object, 'metadata', 'managedFields');
  const timeless = entries.map((entry) =>
    isMap(entry) && entry['time'] === PLANNED_TIME ? omit(entry, 'time') : entry,
  );
  return timeless.some((entry, index) => entry !== entries[index])
    ? withAt(object, ['metadata', 'managedFields'], timeless)
    : object;
}

/** The entry of an object for which the client sends no request; undefined if it sends one. */
export function unsent(
  { manifest, live }: Attempt,
  { skipped, refusal, caveats }: Prepared,
): PlannedObject | undefined {
  if (refusal) return { ...emptyEntry(manifest, 'invalid', [refusal]), caveats };
  if (!skipped) return undefined;
  return { ...emptyEntry(manifest, 'unchanged'), caveats: [skipNotice(skipped, live), ...caveats], result: live };
}

export function skipNotice(why: string, live: JsonMap | undefined): Notice {
  return { code: 'SKIPPED', message: `it is not ${live ? 'applied' : 'created'}: ${why}` };
}

export function withPrepared(
  object: PlannedObject,
  { caveats, dropped = [], encrypted = [] }: Prepared,
): PlannedObject {
  if (!caveats.length && !dropped.length && !encrypted.length) return object;
  const noted = {
    ...object,
    warnings: [...object.warnings, ...(isRefused(object) ? [] : dropped.map(droppedWarning))],
    caveats: [...caveats, ...object.caveats],
  };
  if (!encrypted.length) return noted;
  const more = encrypted.length > 1 ? ` with ${encrypted.length - 1} more,` : '';
  const unknown: Notice = {
    code: 'SOPS_ENCRYPTED',
    field: encrypted[0],
    message: `is encrypted with SOPS,${more} so ${object.action === 'create' ? 'its value' : 'whether it changes'} is not known`,
  };
  // A placeholder is no certificate or key.
  const warnings = noted.warnings.filter((warning) => !isKeyPairWarning(warning));
  // The server hardly validates a Secret's values. Any other kind may have been refused only for a placeholder.
  const mayBeDueToPlaceholder = object.action === 'invalid' && object.kind !== 'Secret';
  if (object.action !== 'unchanged' && !mayBeDueToPlaceholder)
    return { ...noted, warnings, caveats: [...noted.caveats, unknown] };
  const error = { ...unknown, message: `${unknown.message}; decrypt the input, or accept that with an ignore rule` };
  return {
    ...noted,
    action: 'unknown',
    errors: [error],
    warnings: [],
    recreated: false,
    restartsPods: false,
    result: undefined,
  };
}

/** Labels each change with its origin. That needs the previous manifest; without it, the changes get no label. */
export function withOrigins(
  changes: readonly Change[],
  { manifest, previous, catalog }: Attempt,
): readonly PlannedChange[] {
  if (!previous || !changes.length) return changes;
  const [old, now] = [previous, manifest.object].map((object) => normalize(object, catalog).object);
  return changes.map((change) => {
    // An index into the live list may not be the item's index in the manifests, so their lists are compared whole.
    const index = change.path.findIndex((step) => typeof step === 'number');
    const path = index < 0 ? change.path : change.path.slice(0, index);
    const stated = valueAt(now, path);
    if (!equal(valueAt(old, path), stated)) return { ...change, origin: 'manifest' };
    const restores = index >= 0 || change.type === 'reordered' || equal(change.after, stated);
    return { ...change, origin: restores ? 'drift' : 'mutation' };
  });
}
