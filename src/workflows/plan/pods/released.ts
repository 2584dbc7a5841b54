// The quota that is free again once pods, or the objects that have them, are removed.
import type { PlannedState } from '../../../cluster/planned-state.ts';
import type { Charge } from '../../../model/apiserver/admission/quota/plugin.ts';
import { untouched } from '../../../model/apiserver/requests.ts';
import { groupKind, identityOf } from '../../../model/object/identity.ts';
import { podTemplatePath } from '../../../model/object/pod-spec.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { ephemeralClaimsOf, podOf } from './children.ts';
import { tryEphemeralClaims } from './claims.ts';
import { type PodGroup, liveEphemeralClaims, podGroupsOf } from './existing.ts';
import { type AdmittingServer, chargesFor, create } from './requests.ts';

/** Deleting one of these frees quota that a rollout may need. */
export const CHARGED_KINDS = ['Pod', 'PersistentVolumeClaim'];

/** The quota that each existing pod of a live workload uses, with its ephemeral claims. */
export function chargesOfPods(
  live: JsonMap,
  groups: readonly PodGroup[],
  server: AdmittingServer,
  { initial }: PlannedState,
): Charge[][] {
  const quotas = { apiVersion: 'v1', kind: 'ResourceQuota', namespace: identityOf(live).namespace };
  if (!groups.length || !server.admission.lookup(quotas).objects.length) return [];
  // Existing pods got their defaults from the guards before the apply, and count even if admission would refuse them now.
  const former = { ...server, admission: { ...server.admission, lookup: initial } };
  const perPod = groups.flatMap(({ owner, pods }) => {
    const { pod, controller } = podOf(owner);
    const own = pods ? chargesFor(create(pod, controller, former), server) : [];
    const claims = tryEphemeralClaims(live, pod, former).flatMap(({ outcome }) => chargesFor(outcome, server));
    return Array.from({ length: pods }, () => ({ own, claims }));
  });
  const hasClaims = groups.some(({ owner }) => ephemeralClaimsOf(podOf(owner).pod).length);
  const held = hasClaims ? liveEphemeralClaims(live, initial) : undefined;
  // A Job's finished pods use no quota, but keep their claims.
  return Array.from({ length: Math.max(perPod.length, held?.length ?? 0) }, (_, index) => {
    const { own = [], claims = [] } = perPod[index] ?? {};
    return [...own, ...(held ? chargesOfLive(held[index] ?? [], server) : claims)];
  });
}

const chargesOfLive = (objects: readonly JsonMap[], server: AdmittingServer): Charge[] =>
  objects.flatMap((object) => chargesFor(untouched(object), server));

/** The quota that is free again once an object has been deleted, with its pods and their ephemeral claims. */
export function releasedBy(object: JsonMap, base: AdmittingServer, state: PlannedState): Charge[] {
  const server = { ...base, admission: { ...base.admission, settlesQuotas: true } };
  const kind = groupKind(identityOf(object));
  if (CHARGED_KINDS.includes(kind)) {
    const claims = ephemeralClaimsOf(object);
    const held = claims.length ? liveEphemeralClaims(object, state.initial)?.flat() : undefined;
    return chargesOfLive([object, ...(held ?? claims)], server);
  }
  if (!podTemplatePath(object) || kind === 'PodTemplate') return [];
  return chargesOfPods(object, podGroupsOf(object, state.initial), server, state).flat();
}
