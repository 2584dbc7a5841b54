// Only crds/ is installed before Helm looks up the kinds of a chart. A CRD among the templates or the hooks comes later.
import type { ClusterState } from '../../../cluster/state.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type Identity, groupKind, objectKey, storageKey } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { indexCrds } from '../../../model/schema/crd-state.ts';
import { servedVersions } from '../../../model/schema/crd.ts';
import { isRefused } from '../../plan/result.ts';
import type { PlannedHook } from '../result.ts';
import type { Revision } from './prepare.ts';

/** Gives the key of the CRD that first serves an object's kind and version, if Helm writes that after its lookups. */
export type LateCrds = (identity: Identity) => string | undefined;

export function lateCrdsOf(revision: Revision, origin: ClusterState['origin']): LateCrds {
  const { release, prelude, objects, hooks, state } = revision;
  // Saved objects may lack what the hooks of an earlier revision have left.
  const seesHooks = origin !== 'objects' || release.operation === 'install';
  const crds = indexCrds([...objects, ...(seesHooks ? hooks : [])].map(({ object }) => object));
  const early = new Set(prelude.map(({ object }) => objectKey(object)));
  return (identity) => {
    const isLate = (crd: JsonMap): boolean => {
      const found = state.get(objectKey(crd));
      if (early.has(objectKey(crd)) || !servedVersions(crd).includes(identity.apiVersion)) return false;
      if (found?.status === 'found') return !servedVersions(found.object).includes(identity.apiVersion);
      return found?.status === 'absent' && state.get(storageKey(identity))?.status !== 'found';
    };
    const crd = crds('kind', groupKind(identity)).find(isLate);
    return crd && objectKey(crd);
  };
}

export const CRD_TOO_LATE: Notice = {
  code: 'NOT_SERVED',
  message:
    'Helm looks up every kind before it writes, so a CRD among the templates or hooks comes too late for it; ' +
    'move the CRD to crds/ for an install, or apply it first',
};
const AFTER_HOOK: Notice = {
  code: 'NOT_SERVED',
  message: 'Helm creates this hook before it writes its CRD; move the CRD to crds/ for an install, or apply it first',
};
const JUST_WRITTEN: Notice = {
  code: 'CRD_JUST_WRITTEN',
  message:
    'Helm may look up its kind before the server serves the CRD that the same run writes, and then fails; apply the CRD first',
};

/** The hooks of one event, with what their CRDs do to them. `earlier` is all that Helm writes before the first. */
export function withLateCrds(
  hooks: readonly PlannedHook[],
  earlier: readonly Identity[],
  lateCrdOf: LateCrds,
): PlannedHook[] {
  const written = new Set(earlier.map(storageKey));
  return hooks.map((hook): PlannedHook => {
    const crd = isRefused(hook) ? undefined : lateCrdOf(hook);
    written.add(storageKey(hook));
    if (!crd) return hook;
    return written.has(crd)
      ? { ...hook, warnings: [...hook.warnings, JUST_WRITTEN] }
      : { ...hook, action: 'invalid', errors: [AFTER_HOOK], result: undefined };
  });
}
