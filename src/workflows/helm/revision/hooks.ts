import { type Method, type WriteSettings, creatingClient } from '../../../appliers/helm/apply.ts';
import { HOOK } from '../../../appliers/helm/rendering.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type Manifest, identityOf, objectKey, storageKey, withGeneratedName } from '../../../model/object/identity.ts';
import { stringAt } from '../../../model/object/value.ts';
import { isCrd } from '../../../model/schema/crd.ts';
import { compareText } from '../../../model/text/text-order.ts';
import { GUARDS_UNREADABLE } from '../../plan/admission.ts';
import { deletedContents, deletionWarning } from '../../plan/explain/warnings.ts';
import { withWaysOut } from '../../plan/explain/ways-out.ts';
import { type PlanContext, planObjects } from '../../plan/objects.ts';
import { type PlannedObject, failsToDeploy, isRefused, podsFail } from '../../plan/result.ts';
import type { PlannedHook } from '../result.ts';
import type { Revision } from './prepare.ts';
import { type State, ABSENT, afterWrites, liveIn, stored } from './state.ts';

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

/** Names a hook that has only `generateName`. That works for a create, but not for an apply or a preceding deletion. */
function named(hook: Manifest, method: Method): Manifest {
  const object =
    method === 'ssa' || isDeleted(hook, 'before-hook-creation') ? hook.object : withGeneratedName(hook.object);
  return object === hook.object ? hook : { ...hook, object };
}

/** Helm waits for these to end before it creates the next hook. */
export const isAwaited = ({ kind }: { readonly kind: string }): boolean => kind === 'Job' || kind === 'Pod';

/** Whether a hook fails the release. Helm times out on a Job whose pods are refused. */
export function failsRelease(hook: PlannedObject): boolean {
  return isRefused(hook) || (isAwaited(hook) && podsFail(hook));
}

/** Plans the hooks of one event, and the state after them. Each is assumed to succeed. Helm never forces a hook. */
export async function planHooks(
  hooks: readonly Manifest[],
  event: string,
  before: State,
  writing: WriteSettings,
  { clusterState, schemas }: Omit<PlanContext, 'client'>,
): Promise<{ planned: PlannedHook[]; after: State; caveats: Notice[] }> {
  const due = hooksFor(hooks, event).map((hook) => named(hook, writing.method));
  const client = creatingClient({ ...writing, forceConflicts: false }, 'fail');
  const [planned, caveats]: [PlannedHook[], Notice[]] = [[], []];
  // Helm deletes the succeeded hooks only after the event's last hook has succeeded.
  const [during, after] = [new Map(before), new Map(before)];
  while (planned.length < due.length) {
    const rest = due.slice(planned.length);
    const batch = rest.slice(0, rest.findIndex(({ object }) => isAwaited(identityOf(object))) + 1 || undefined);
    const cleared = batch
      .filter((hook) => isDeleted(hook, 'before-hook-creation'))
      .map(({ object }) => objectKey(object));
    for (const key of cleared) during.set(key, ABSENT);
    const run = await planObjects(batch, [], { clusterState: afterWrites(clusterState, during), schemas, client });
    caveats.push(...run.caveats.filter(({ code }) => code === GUARDS_UNREADABLE));
    for (const { object, attempt } of await withWaysOut(run.planned, client, ['cede', 'share'])) {
      const key = objectKey(attempt.manifest.object);
      if (object.result) {
        during.set(key, stored(object.result));
        after.set(key, isDeleted(attempt.manifest, 'hook-succeeded') ? ABSENT : stored(object.result));
      }
      planned.push({
        ...object,
        event,
        runs: true,
        recreated: cleared.includes(key) && before.get(key)?.status === 'found',
      });
    }
  }
  return { planned, after, caveats };
}

/** What the pre-install or pre-upgrade hooks leave for the release, such as a ServiceAccount, and what they delete. */
export async function leftByHooks(revision: Revision, clusterState: ClusterState): Promise<State> {
  const { hooks, release, prelude, state, writing, schemas } = revision;
  const event = `pre-${release.operation}`;
  const gone = new Set(hooksFor(hooks, event).filter((hook) => isDeleted(hook, 'hook-succeeded')));
  const lasting = hooks.filter((hook) => !isAwaited(identityOf(hook.object)) && !gone.has(hook));
  const fresh = prelude.filter(({ object }) => !liveIn(state, object));
  const before = new Map([...state, ...fresh.map(({ object }) => [objectKey(object), stored(object)] as const)]);
  const { planned } = await planHooks(lasting, event, before, writing, { clusterState, schemas });
  return new Map([
    ...[...gone].map(({ object }) => [objectKey(object), ABSENT] as const),
    ...planned.flatMap(({ result }) => (result ? [[objectKey(result), stored(result)] as const] : [])),
  ]);
}

const LEFT_DELETED: Notice = {
  code: 'LEFT_DELETED',
  message: 'is deleted and not created again, since the new one is refused',
};

const REPLACES_OBJECT: Notice = {
  code: 'HOOK_REPLACES_OBJECT',
  message:
    "is a hook and a template too, so the hook replaces the release's object, or deletes it with hook-succeeded; rename one",
};
const BEFORE_CREATION = { because: 'Helm deletes a hook before each run', remains: true };

/**
 * The hooks that are entries of the plan too: those that are refused, get no pods or cannot be planned, and those that
 * lose something. Helm does not restore a deleted hook.
 */
export function notableHooks(hooks: readonly PlannedHook[], { objects, state }: Revision): PlannedHook[] {
  const inManifest = new Set(objects.map(({ object }) => objectKey(object)));
  return hooks.flatMap((hook) => {
    if (failsToDeploy(hook) || hook.action === 'unknown') {
      const isLost = hook.runs && hook.recreated && isRefused(hook);
      return { ...hook, recreated: false, warnings: isLost ? [LEFT_DELETED, ...hook.warnings] : hook.warnings };
    }
    const live = hook.recreated && hook.result && liveIn(state, hook.result);
    const losses = [
      ...(live && deletedContents(live).length ? [deletionWarning(hook, live, BEFORE_CREATION)] : []),
      ...(hook.event.startsWith('post-') && inManifest.has(storageKey(hook)) ? [REPLACES_OBJECT] : []),
    ];
    const isNotable = hook.runs && (losses.length || hook.warnings.some(({ code }) => code === 'CRD_JUST_WRITTEN'));
    return isNotable ? { ...hook, warnings: [...losses, ...hook.warnings] } : [];
  });
}
