// The pods that a live workload has. After a refusal or during a rollout, they are not the ones that its spec asks for.
import { findNamed } from '../../../model/apiserver/admission/plugin.ts';
import type { Lookup } from '../../../model/apiserver/context.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { selects } from '../../../model/object/selector.ts';
import { type JsonMap, at, equal, isMap, listAt, mapAt, stringAt, withAt } from '../../../model/object/value.ts';
import { ephemeralClaimsOf, intermediateOf } from './children.ts';
import { type Existing, numberAt, templateOf } from './rollout.ts';

/** Pods of one template. */
export interface PodGroup {
  readonly owner: JsonMap;
  readonly pods: number;
}

const STATUS_FIELDS: Readonly<Record<string, string>> = { DaemonSet: 'currentNumberScheduled', Job: 'active' };

const ownersOf = (object: JsonMap): string[] =>
  listAt(object, 'metadata', 'ownerReferences').map((one) => `${stringAt(one, 'kind')}/${stringAt(one, 'name')}`);

function replicaSetsOf(deployment: JsonMap, lookup: Lookup): readonly JsonMap[] {
  const { kind, name, namespace } = identityOf(deployment);
  const owned = { by: 'owner', valuesOf: ownersOf, value: `${kind}/${name}` };
  return lookup({ apiVersion: 'apps/v1', kind: 'ReplicaSet', namespace, holding: owned }).objects;
}

/** Whether a Deployment goes back to a template for which it has kept the ReplicaSet. */
export function reusesReplicaSet(workload: JsonMap, lookup: Lookup): boolean {
  return (
    workload['kind'] === 'Deployment' &&
    replicaSetsOf(workload, lookup).some((set) => equal(unhashed(set), unhashed(workload)))
  );
}

export function podGroupsOf(live: JsonMap, lookup: Lookup): PodGroup[] {
  const { kind } = identityOf(live);
  if (kind === 'CronJob') return [];
  // A status leaves out a count of zero. One that no controller has written says nothing, so the spec counts.
  const isObserved = kind === 'Job' || !!at(live, 'status', 'observedGeneration');
  const pods =
    (isObserved
      ? numberAt(live, 'status', STATUS_FIELDS[kind] ?? 'replicas')
      : (numberAt(live, 'spec', 'replicas') ?? 1)) ?? 0;
  if (kind === 'Deployment' && isObserved && pods > (numberAt(live, 'status', 'updatedReplicas') ?? 0)) {
    const sets = replicaSetsOf(live, lookup);
    // The controller removes the pods that are not available first.
    const isAvailable = (set: JsonMap): number => Number(!!at(set, 'status', 'availableReplicas'));
    if (sets.length) {
      return sets
        .toSorted((left, right) => isAvailable(left) - isAvailable(right))
        .map((owner) => ({ owner, pods: numberAt(owner, 'status', 'replicas') ?? 0 }))
        .filter((group) => group.pods);
    }
  }
  return [{ owner: intermediateOf(live) ?? live, pods }];
}

/**
 * The ephemeral claims that each pod of a live workload has, or undefined if the pods or the claims cannot all be seen.
 * A pod whose claim was refused has fewer. It comes first, since its controller removes it first.
 */
export function liveEphemeralClaims(live: JsonMap, lookup: Lookup): JsonMap[][] | undefined {
  const { kind, namespace } = identityOf(live);
  const claims = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace };
  const pods = lookup({ apiVersion: 'v1', kind: 'Pod', namespace });
  if (!lookup(claims).isComplete || !pods.isComplete) return undefined;
  const stated = mapAt(live, 'spec', 'selector');
  const selector = kind === 'ReplicationController' ? { matchLabels: stated } : stated;
  return (kind === 'Pod' ? [live] : pods.objects.filter((pod) => selects(selector, pod)))
    .map((pod) =>
      ephemeralClaimsOf(pod)
        .map((claim) => findNamed(lookup, claims, identityOf(claim).name).found)
        .filter(isMap),
    )
    .sort((left, right) => left.length - right.length);
}

/** A template without what the controller and the server add to a ReplicaSet's. */
function unhashed(owner: JsonMap): JsonMap {
  const template = withAt(templateOf(owner), ['metadata', 'creationTimestamp'], undefined);
  return withAt(template, ['metadata', 'labels', 'pod-template-hash'], undefined);
}

/** Splits the pods by whether they have the workload's new template already, as after a rollback. */
export function splitByTemplate(
  groups: readonly PodGroup[],
  workload: JsonMap,
): Existing & { readonly outdated: PodGroup[] } {
  const outdated = groups.filter(({ owner }) => !equal(unhashed(owner), unhashed(workload)));
  const sum = (some: readonly PodGroup[]): number => some.reduce((total, { pods }) => total + pods, 0);
  return { all: sum(groups), updated: sum(groups) - sum(outdated), outdated };
}
