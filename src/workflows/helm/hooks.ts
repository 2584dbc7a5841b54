import { type Method, type Writing, creatingClient } from '../../appliers/helm/apply.ts';
import { HOOK } from '../../appliers/helm/rendering.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, objectKey } from '../../model/object/identity.ts';
import { stringAt, withAt } from '../../model/object/value.ts';
import { isCrd } from '../../model/schema/crd.ts';
import { compareText } from '../../model/text/text-order.ts';
import { withWaysOut } from '../plan/explain/ways-out.ts';
import { type PlanContext, planObjects } from '../plan/objects.ts';
import { isRefused } from '../plan/result.ts';
import type { PlannedHook } from './result.ts';
import { type State, ABSENT, afterWrites, stored } from './state.ts';

const annotation = ({ object }: Manifest, key: string): string => stringAt(object, 'metadata', 'annotations', key);

const wordsOf = (hook: Manifest, key: string): string[] =>
  annotation(hook, key)
    .split(',')
    .map((word) => word.trim().toLowerCase())
    .filter(Boolean);

/** The hooks of one event, in the order in which Helm runs them. */
function hooksFor(hooks: readonly Manifest[], event: string): Manifest[] {
  const weight = (hook: Manifest): number => Number(/^[+-]?\d+$/.exec(annotation(hook, `${HOOK}-weight`))?.[0] ?? 0);
  const name = ({ object }: Manifest): string => identityOf(object).name;
  return hooks
    .filter((hook) => wordsOf(hook, HOOK).includes(event))
    .sort((left, right) => weight(left) - weight(right) || compareText(name(left), name(right)));
}

function isDeleted(hook: Manifest, when: 'before-hook-creation' | 'hook-succeeded'): boolean {
  const policies = wordsOf(hook, `${HOOK}-delete-policy`);
  return !isCrd(hook.object) && (policies.length ? policies : ['before-hook-creation']).includes(when);
}

/** A create may leave the name to the server. An apply may not, and neither may the deletion before it. */
function withGeneratedName(hook: Manifest, method: Method): Manifest {
  const prefix = stringAt(hook.object, 'metadata', 'generateName');
  if (identityOf(hook.object).name || !prefix || method === 'ssa' || isDeleted(hook, 'before-hook-creation'))
    return hook;
  return { ...hook, object: withAt(hook.object, ['metadata', 'name'], `${prefix.slice(0, 58)}xxxxx`) };
}

/** The hooks of one event, and what they leave if they all succeed. Each is taken to run; none is ever forced. */
export async function planHooks(
  hooks: readonly Manifest[],
  event: string,
  before: State,
  writing: Writing,
  { clusterState, schemas }: Omit<PlanContext, 'client'>,
): Promise<{ planned: PlannedHook[]; after: State }> {
  const due = hooksFor(hooks, event).map((hook) => withGeneratedName(hook, writing.method));
  if (!due.length) return { planned: [], after: before };
  const cleared = due.filter((hook) => isDeleted(hook, 'before-hook-creation')).map(({ object }) => objectKey(object));
  const start = new Map([...before, ...cleared.map((key) => [key, ABSENT] as const)]);
  const client = creatingClient({ ...writing, forceConflicts: false }, 'fail');
  const { planned: objects } = await planObjects(due, [], {
    clusterState: afterWrites(clusterState, start),
    schemas,
    client,
  });

  const after = new Map(before);
  const planned = (await withWaysOut(objects, client, ['cede', 'share'])).map(
    ({ object, attempt: { manifest } }): PlannedHook => {
      const key = objectKey(manifest.object);
      if (object.result) after.set(key, isDeleted(manifest, 'hook-succeeded') ? ABSENT : stored(object.result));
      return { ...object, event, runs: true, recreated: cleared.includes(key) && before.get(key)?.status === 'found' };
    },
  );
  return { planned, after };
}

const LEFT_DELETED: Notice = { code: 'LEFT_DELETED', message: 'is deleted and stays so, since the new one is refused' };

/** The hooks that are refused or cannot be planned, as entries among the objects. Helm puts back none that it deleted. */
export function troubledHooks(hooks: readonly PlannedHook[]): PlannedHook[] {
  return hooks
    .filter((hook) => isRefused(hook) || hook.action === 'unknown')
    .map((hook) => {
      const isLost = hook.runs && hook.recreated && isRefused(hook);
      return { ...hook, recreated: false, warnings: isLost ? [LEFT_DELETED, ...hook.warnings] : hook.warnings };
    });
}
