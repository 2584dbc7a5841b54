// Warnings about the destructive effects of a sync, which runs without anyone watching.
import type { Run } from '../../../appliers/flow.ts';
import { withRole } from '../../../appliers/managers/roles.ts';
import { BUILT_IN_MANAGERS } from '../../../appliers/managers/table.ts';
import type { Code } from '../../../model/errors/codes.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { NONE } from '../../../model/fields/field-set.ts';
import { formatPath } from '../../../model/fields/path.ts';
import type { Problem } from '../../../model/merge/conform.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import { groupKind, identityOf } from '../../../model/object/identity.ts';
import { type JsonMap, at, listAt } from '../../../model/object/value.ts';
import { count } from '../../../model/text/words.ts';
import type { PlannedConflict, PlannedObject } from '../result.ts';

/** What else is deleted with an object of each kind. */
const LOSSES = new Map<string, string>(
  Object.entries({
    Namespace: 'everything in it is deleted too',
    'CustomResourceDefinition.apiextensions.k8s.io': 'every object of its kind is deleted too',
    PersistentVolumeClaim: 'its volume, and the data on it, may be deleted too',
  }),
);

/** A caveat if deleting an object deletes more than the object. */
export function deletedContents(live: JsonMap): Notice[] {
  const message = LOSSES.get(groupKind(identityOf(live)));
  return message ? [{ code: 'DELETES_CONTENTS', message }] : [];
}

function lossOf(object: PlannedObject, live: JsonMap): string | undefined {
  const isAddressed = groupKind(object) === 'Service' && at(live, 'spec', 'clusterIP') !== 'None';
  const moves = isAddressed && object.result && !at(object.result, 'spec', 'clusterIP');
  return moves ? 'it gets a new cluster IP' : LOSSES.get(groupKind(object));
}

/** The warning for an object that its client deletes in the middle of an apply. */
export function deletionWarning(object: PlannedObject, live: JsonMap, deletion: NonNullable<Run['deletion']>): Notice {
  const [code, what]: [Code, string] = !deletion.remains
    ? ['LEFT_DELETED', 'is deleted and not created again, since the new one is refused']
    : object.result
      ? ['RECREATED', 'is deleted and created again']
      : ['RESTORED', 'is deleted, and created again as it was, since the new one is refused'];
  const waits = listAt(live, 'metadata', 'finalizers').length ? 'the deletion waits for its finalizers' : undefined;
  return { code, message: [`${what}: ${deletion.because}`, lossOf(object, live), waits].filter(Boolean).join('; ') };
}

export function droppedWarning({ path, message }: Problem): Notice {
  const advice = message.slice(message.includes(';') ? message.indexOf(';') : message.length);
  return { code: 'FIELD_DROPPED', field: formatPath(path), message: `is an unknown field, and is dropped${advice}` };
}

/** An object with the warnings that follow from its action and from what it overwrites. */
export function withWarnings(object: PlannedObject): PlannedObject {
  const loss = object.action === 'delete' && LOSSES.get(groupKind(object));
  const groups = groupBy(object.overwrites, (one) => [one.manager, one.subresource, one.desired === undefined].join());
  const warnings = [
    ...(loss ? [{ code: 'DELETES_CONTENTS' as const, message: `is pruned: ${loss}` }] : []),
    ...[...groups.values()].flatMap(overwriteWarning),
  ];
  return { ...object, warnings: [...object.warnings, ...warnings] };
}

function overwriteWarning([first, ...rest]: readonly PlannedConflict[]): Notice[] {
  if (!first) return [];
  const { field, manager, desired } = first;
  const { category, product, guessed } = withRole({ ...first, fields: NONE }, BUILT_IN_MANAGERS);
  const more = rest.length ? `, with ${count(rest.length, 'more field')}` : '';
  const effect = `${desired === undefined ? 'deleted' : 'overwritten'}${more}`;
  if (category === 'autoscaler') {
    const message = `is taken from an autoscaler (${manager}) and ${effect}`;
    return [{ code: 'TAKEN_FROM_AUTOSCALER', field, message }];
  }
  // An unknown manager is most often a person's --field-manager or script.
  const isUnknownManager = category === 'unknown' || (guessed && category === 'applier');
  if (category !== 'manual' && !isUnknownManager && product !== 'kubectl') return [];
  const author = isUnknownManager ? `an edit by ${manager}` : `a hand edit (${manager})`;
  return [{ code: 'EDIT_LOST', field, message: `is ${author}, and is ${effect}` }];
}
