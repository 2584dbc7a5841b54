// Simulates rollouts that share quotas, to find how many pods each can create.
import type { Charge } from '../../../model/apiserver/admission/quota/plugin.ts';
import { fieldCharged, isCount } from '../../../model/apiserver/admission/quota/usage.ts';
import type { Path } from '../../../model/fields/path.ts';
import { objectKey } from '../../../model/object/identity.ts';
import { podTemplatePath } from '../../../model/object/pod-spec.ts';
import { claimTemplatePath } from './children.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { Rollout } from './rollout.ts';

export interface Demand {
  readonly rollout: Rollout;
  /** The quota that the ReplicaSet, revision or Job uses, which has to exist before any pod. */
  readonly first: readonly Charge[];
  /** The quota that each new pod uses, with its ephemeral claims. */
  readonly takes: readonly Charge[];
  /** The quota that the old pods free, one entry for each, in the order of their removal. */
  readonly frees: readonly (readonly Charge[])[];
  /** The quota that new PersistentVolumeClaims use, one entry for each pod, in the order of their creation. */
  readonly claims: readonly (readonly Charge[])[];
  /** True for a CronJob, whose pods end, and so use no quota that other workloads need. */
  readonly isTemporary: boolean;
}

interface Progress {
  readonly created: number;
  /** The entries of quotas that the next pod does not fit in. */
  readonly exceeded: readonly Charge[];
}

const keyOf = ({ quota, resource }: Charge): string => `${objectKey(quota)}\0${resource}`;

/**
 * Controllers retry, so each rollout is tried again for as long as any other makes progress. `released` is the quota
 * that deleted objects free.
 */
export function simulateRollouts(demands: readonly Demand[], released: readonly Charge[]): Progress[] {
  const used = new Map<string, bigint>();
  const usedOf = (charge: Charge): bigint => used.get(keyOf(charge)) ?? charge.used;
  const add = (charges: readonly Charge[], times: bigint): void => {
    for (const charge of charges) {
      const sum = usedOf(charge) + charge.amount * times;
      used.set(keyOf(charge), sum > 0n ? sum : 0n);
    }
  };
  add(released, -1n);
  const states = demands.map((demand) => ({ demand, created: 0, old: demand.rollout.old, exceeded: [] as Charge[] }));

  /** Takes all of the charges, or else none and returns those that do not fit. */
  function take(charges: readonly Charge[]): Charge[] {
    const [taken, exceeded]: [Charge[], Charge[]] = [[], []];
    for (const charge of charges) {
      const one = { ...charge, used: usedOf(charge) };
      const fits = one.used + one.amount <= one.hard.nanos;
      (fits ? taken : exceeded).push(one);
      if (fits) add([one], 1n);
    }
    if (exceeded.length) add(taken, -1n);
    return exceeded;
  }

  function start(state: (typeof states)[number]): boolean {
    state.exceeded = take(state.demand.first);
    return !state.exceeded.length;
  }

  function step(state: (typeof states)[number]): boolean {
    const { rollout, takes, frees, claims } = state.demand;
    if (state.old && state.old + state.created > rollout.least) {
      add(frees[rollout.old - state.old--] ?? [], -1n);
      return true;
    }
    if (state.created >= rollout.wanted || state.old + state.created >= rollout.most) return false;
    state.exceeded = take([...takes, ...(claims[state.created] ?? [])]);
    if (state.exceeded.length) return false;
    state.created++;
    return true;
  }

  const lasting = states.filter(({ demand }) => !demand.isTemporary).filter(start);
  for (let moved = true; moved;) {
    moved = false;
    for (const state of lasting) while (step(state)) moved = true;
  }
  for (const state of states.filter(({ demand }) => demand.isTemporary)) {
    if (!start(state)) continue;
    while (step(state));
    add(state.demand.first, -1n);
    add(state.demand.takes, BigInt(-state.created));
  }
  return states;
}

/** The field of a workload that asks for what one of its controller's objects takes from a quota. */
export function chargedFieldOf(workload: JsonMap, { object, resource }: Charge): Path {
  const template = podTemplatePath(workload) ?? [];
  if (object['kind'] === 'PersistentVolumeClaim')
    return [...claimTemplatePath(workload, object), ...(isCount(resource) ? [] : fieldCharged(object, resource))];
  if (object['kind'] !== 'Pod') return fieldCharged(object, resource);
  if (!isCount(resource)) return [...template, ...fieldCharged(object, resource)];
  if (workload['kind'] === 'DaemonSet') return fieldCharged(object, resource);
  const isJob = workload['kind'] === 'Job' || workload['kind'] === 'CronJob';
  return [...template.slice(0, -1), isJob ? 'parallelism' : 'replicas'];
}
