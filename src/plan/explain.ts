import { withoutBookkeeping } from '../apiserver/normalize.ts';
import type { Conflict } from '../apiserver/requests.ts';
import { asServed } from '../apiserver/versions.ts';
import { changesBetween } from '../diff/changes.ts';
import { formatPath } from '../fields/path.ts';
import { LAST_APPLIED_PATH } from '../managers/last-applied.ts';
import type { Notice } from '../manifest/errors.ts';
import { type Manifest, identityOf, isSensitive } from '../manifest/identity.ts';
import { type JsonMap, at, equal, isEmpty, isMap, listAt, omit, stringAt, withAt } from '../manifest/value.ts';
import { PLANNED_TIME } from '../ports/engine.ts';
import type { Resource } from '../schema/resource.ts';
import type { Attempt } from './attempt.ts';
import type { Run } from './flow.ts';
import { ownershipChanges } from './ownership-changes.ts';
import { restartsPods } from './restarts.ts';
import type { Action, PlannedConflict, PlannedObject } from './result.ts';
import { retainedFields } from './retained.ts';

/** An object's entry in a plan, with nothing to say about its fields. */
export function bare(
  { object, source, sensitive }: Manifest,
  action: Action,
  errors: readonly Notice[] = [],
): PlannedObject {
  const identity = identityOf(object);
  return {
    ...identity,
    name: identity.name || stringAt(object, 'metadata', 'generateName'),
    source,
    action,
    engine: 'local',
    changes: [],
    conflicts: [],
    retained: [],
    ownershipChanges: [],
    restartsPods: false,
    errors,
    caveats: [],
    sensitive,
  };
}

/** What a client's writes mean for one object. */
export function explain(attempt: Attempt, { outcome, engine }: Run): PlannedObject {
  const { manifest, catalog } = attempt;
  const stored = outcome.status === 'stored';
  const after = stored ? outcome.object : outcome.attempted;
  const planned: PlannedObject = {
    ...bare(manifest, stored ? 'create' : outcome.status, outcome.status === 'invalid' ? outcome.errors : []),
    engine,
    conflicts: outcome.status === 'conflict' ? outcome.conflicts.map(plannedConflict) : [],
    caveats: outcome.caveats,
    sensitive: manifest.sensitive || (!!attempt.live && isSensitive(attempt.live)),
    ...(stored && { result: withoutPlannedTimes(outcome.object) }),
  };
  if (!attempt.live || !after) return planned;

  const resource = catalog.findOrGuess(identityOf(after), attempt.live);
  // A server's answer is in the same form as its live object, and may have fields that the model lacks.
  const live = engine === 'local' ? asServed(attempt.live, resource, catalog) : attempt.live;
  const [old, now] = [valuesOf(live, resource), valuesOf(after, resource)];
  const changes = changesBetween(withoutLastApplied(old), withoutLastApplied(now), resource.type);
  return {
    ...planned,
    action: stored ? (equal(old, now) ? 'unchanged' : 'update') : planned.action,
    changes,
    retained: retainedFields(attempt, live, after, resource.type),
    ownershipChanges: stored ? ownershipChanges(live, after) : [],
    restartsPods: restartsPods(live, after, changes),
  };
}

function plannedConflict({ path, owner, live, desired }: Conflict): PlannedConflict {
  return { field: formatPath(path), path, ...owner, live, desired };
}

/** The part of an object that an apply decides. Without a status subresource, that includes the status. */
function valuesOf(object: JsonMap, { hasStatus }: Resource): JsonMap {
  return withoutBookkeeping(hasStatus ? omit(object, 'status') : object);
}

function withoutLastApplied(object: JsonMap): JsonMap {
  const rest = withAt(object, LAST_APPLIED_PATH, undefined);
  return isEmpty(at(rest, 'metadata', 'annotations')) ? withAt(rest, ['metadata', 'annotations'], undefined) : rest;
}

function withoutPlannedTimes(object: JsonMap): JsonMap {
  const entries = listAt(object, 'metadata', 'managedFields');
  const timeless = entries.map((entry) =>
    isMap(entry) && entry['time'] === PLANNED_TIME ? omit(entry, 'time') : entry,
  );
  return entries.length ? withAt(object, ['metadata', 'managedFields'], timeless) : object;
}
