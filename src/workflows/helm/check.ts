import { leavesUndecided } from '../../cluster/unreadable.ts';
import { type Notice, distinct } from '../../model/errors/errors.ts';
import type { PlannedObject } from '../plan/result.ts';
import { effectsOf, waysOutOfConflicts } from './effects.ts';
import type { Check, HelmPlan, Verdict } from './result.ts';

/** Caveats that a check leaves out: they hold for every release, or are among its findings already. */
const OMITTED_CAVEATS = new Set(['PLANNED_LOCALLY', 'SNAPSHOT_AGE', 'NO_MANAGED_FIELDS', 'NOT_REACHED']);

/** The verdict on a rehearsed switch, from its redacted plan: the worst that it does to any object. */
export function checkOf({ objects, outcome, caveats }: HelmPlan): Check {
  const any = (test: (object: PlannedObject) => boolean): boolean => objects.some(test);
  const ownerless = objects.flatMap((object) =>
    object.caveats.filter(({ code }) => code === 'NO_MANAGED_FIELDS').map((caveat) => on(object, caveat)),
  );
  const tests: readonly (readonly [Verdict, boolean])[] = [
    ['unknown', any(leavesUndecided)],
    [
      'invalid',
      outcome.errors.length > 0 || any(({ action, pods }) => action === 'invalid' || pods?.outcome === 'refused'),
    ],
    // The verdict depends on ownership, and kubectl hides managedFields by default.
    ['unknown', ownerless.length > 0],
    ['conflicts', any(({ action }) => action === 'conflict')],
    ['restarts-pods', any(({ restartsPods }) => restartsPods)],
    ['changes', any(({ action }) => action !== 'unchanged' && action !== 'unknown')],
  ];
  const verdict = tests.find(([, holds]) => holds)?.[0] ?? 'safe';
  return {
    verdict,
    ...((verdict === 'changes' || verdict === 'restarts-pods') && { effects: effectsOf(objects) }),
    ...(verdict === 'conflicts' && { waysOut: waysOutOfConflicts(objects) }),
    findings: outcome.errors.length ? outcome.errors : [...ownerless, ...objects.flatMap(findingsOn)],
    caveats: distinct([...caveats, ...objects.flatMap((object) => object.caveats)]).filter(
      ({ code }) => !OMITTED_CAVEATS.has(code),
    ),
  };
}

function findingsOn(planned: PlannedObject): Check['findings'] {
  const { action, errors, conflicts, changes, overwrites, restartsPods } = planned;
  const effects = changes.map(({ field, type }): Notice => {
    const author = overwrites.find((one) => one.field === field)?.manager;
    const verb = type === 'equivalent' ? 'respelled' : type;
    const restarts = restartsPods && field.startsWith('.spec.template');
    const message = `is ${verb}${author ? `, undoing an edit by ${author}` : ''}${restarts ? ', which restarts pods' : ''}`;
    return { code: restarts ? 'RESTARTS_PODS' : 'CHANGED', field, message };
  });
  const findings: readonly Notice[] = [
    ...errors,
    ...(planned.pods?.outcome === 'refused' ? planned.pods.errors : []),
    ...conflicts.map(({ field, manager }) => ({ code: 'CONFLICT', field, message: `is owned by ${manager}` })),
    ...(action === 'create' ? [{ code: 'CREATED', message: 'is missing, and is created again' }] : []),
    ...(action === 'update' ? effects : []),
  ];
  return findings.map((finding) => on(planned, finding));
}

function on({ apiVersion, kind, namespace, name }: PlannedObject, finding: Notice): Check['findings'][number] {
  return { ...finding, object: { apiVersion, kind, namespace, name } };
}
