import type { Run } from '../../../appliers/flow.ts';
import { PLANNED_TIME } from '../../../cluster/engine.ts';
import type { Conflict } from '../../../model/apiserver/requests.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { formatPath } from '../../../model/fields/path.ts';
import { type Manifest, identityOf } from '../../../model/object/identity.ts';
import { isSensitive } from '../../../model/object/sensitive.ts';
import { type JsonMap, isMap, listAt, omit, stringAt, withAt } from '../../../model/object/value.ts';
import { lookInside } from '../../diff/embedded.ts';
import type { Attempt } from '../attempt.ts';
import type { Action, PlannedConflict, PlannedObject } from '../result.ts';
import { withOrigins } from './origins.ts';
import { overwrittenFields } from './overwrites.ts';
import { ownershipChanges } from './ownership-changes.ts';
import { hasPods, restartsPods } from './restarts.ts';
import { retainedFields } from './retained.ts';
import { type Transition, changesOf } from './transition.ts';
import { deletionWarning } from './warnings.ts';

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
      conflicts: outcome.status === 'conflict' ? outcome.conflicts.map(plannedConflict) : [],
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

function plannedConflict({ path, owner, live, desired }: Conflict): PlannedConflict {
  return { field: formatPath(path), path, ...owner, live, desired };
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
