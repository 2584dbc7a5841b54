import { type Identity, label } from '../../model/object/identity.ts';
import { count } from '../../model/text/words.ts';
import { describeEffect } from '../plan/explain/effects.ts';
import { type Effect, type PlannedObject, WAYS, reallyRestarts } from '../plan/result.ts';
import type { ReleaseEffects, ReleaseWayOut } from './result.ts';

const EFFECTS_NAMED = 3;

function identityIn({ apiVersion, kind, namespace, name }: Identity): Identity {
  return { apiVersion, kind, namespace, name };
}

/** Changes to other managers' fields come first, since `describeEffects` names only the first few. */
function changesIn(parts: readonly (readonly [PlannedObject, readonly Effect[]])[]): ReleaseEffects['changes'] {
  const all = parts.flatMap(([object, changes]) => {
    const contested = new Set([...object.conflicts, ...object.overwrites].map(({ field }) => field));
    return changes.map((change) => ({
      rank: contested.has(change.field) ? 0 : 1,
      change: { ...change, object: identityIn(object) },
    }));
  });
  return all.sort((left, right) => left.rank - right.rank).map(({ change }) => change);
}

/** The effects of a revision in which no object is refused. The objects must be redacted already. */
export function effectsOf(objects: readonly PlannedObject[]): ReleaseEffects {
  return {
    changes: changesIn(objects.map((object) => [object, object.changes])),
    restartsPods: objects.some(reallyRestarts),
  };
}

/** Each way out, taken for every object in conflict at once. None if there is no conflict. */
export function waysOutOfConflicts(objects: readonly PlannedObject[]): ReleaseWayOut[] {
  if (!objects.some(({ action }) => action === 'conflict')) return [];
  return WAYS.map((way): ReleaseWayOut => {
    const results = objects.map((object) => {
      const tried = object.waysOut?.find((one) => one.way === way);
      return { object, result: object.action !== 'conflict' ? object : tried?.outcome === 'accepted' && tried };
    });
    const accepted = results.flatMap(({ object, result }) => (result ? [{ object, result }] : []));
    if (accepted.length < results.length) return { way, outcome: 'refused', changes: [], restartsPods: false };
    return {
      way,
      outcome: 'accepted',
      changes: changesIn(accepted.map(({ object, result }) => [object, result.changes])),
      restartsPods: accepted.some(({ result }) => result.restartsPods),
    };
  });
}

/** `in Deployment shop/web, .spec.replicas changes from 4 to 2; pods restart`. */
export function describeEffects({ changes, restartsPods }: ReleaseEffects): string {
  const named = changes
    .slice(0, EFFECTS_NAMED)
    .map((change) => `in ${label(change.object)}, ${describeEffect(change)}`);
  const rest = changes.length - named.length;
  const parts = [...named, ...(rest ? [count(rest, 'more change')] : []), ...(restartsPods ? ['pods restart'] : [])];
  return parts.join('; ') || 'no live value changes';
}
