// How many pods a built-in controller will create and remove for a workload that an apply has stored.
import { groupKind, identityOf, objectKey } from '../../../model/object/identity.ts';
import { podTemplatePath } from '../../../model/object/pod-spec.ts';
import { type Json, type JsonMap, at, equal, listAt, mapAt, stringAt, withAt } from '../../../model/object/value.ts';

/** How a controller gets from the pods that exist to those that are wanted. */
export interface Rollout {
  /** The pods to create. */
  readonly wanted: number;
  /** The pods of the former template, which the controller removes. */
  readonly old: number;
  /** The fewest and the most pods, old and new together, that the controller allows during the rollout. */
  readonly least: number;
  readonly most: number;
  /** The ordinals of the StatefulSet's pods that are new, and so need claims. */
  readonly ordinals: readonly number[];
  readonly isNewTemplate: boolean;
}

/** How many pods a live workload has, and how many of them have the template that is applied. */
export interface Existing {
  readonly all: number;
  readonly updated: number;
}

export const ONE_POD: Rollout = { wanted: 1, old: 0, least: 0, most: 1, ordinals: [], isNewTemplate: false };

/** Larger replica counts are capped at this. */
const MAX_PODS = 10_000;
const JOB_CONTROLLER = 'kubernetes.io/job-controller';

export const numberAt = (object: JsonMap | undefined, ...keys: string[]): number | undefined => {
  const value = at(object, ...keys);
  return typeof value === 'number' ? Math.min(value, MAX_PODS) : undefined;
};

function scaled(amount: Json | undefined, total: number, round: (value: number) => number): number {
  return typeof amount === 'string' ? round((Number.parseInt(amount) * total) / 100) : Number(amount ?? 0);
}

export function templateOf(workload: JsonMap): JsonMap {
  return mapAt(workload, ...(podTemplatePath(workload) ?? []));
}

/**
 * Returns a function that gives a workload the replicas that its HorizontalPodAutoscaler, if one is among these objects,
 * brings it to at once. That takes no metrics. An autoscaler leaves a workload with no replicas alone.
 */
export function autoscaling(objects: readonly JsonMap[]): (workload: JsonMap) => JsonMap {
  const specs = new Map<string, JsonMap>();
  for (const object of objects.filter(({ kind }) => kind === 'HorizontalPodAutoscaler')) {
    const spec = mapAt(object, 'spec');
    const target = mapAt(spec, 'scaleTargetRef');
    const metadata = { name: stringAt(target, 'name'), namespace: identityOf(object).namespace };
    specs.set(objectKey({ ...target, metadata }), spec);
  }
  return (workload) => {
    const spec = specs.size ? specs.get(objectKey(workload)) : undefined;
    const replicas = numberAt(workload, 'spec', 'replicas');
    if (!spec || !replicas) return workload;
    const [least, most] = [numberAt(spec, 'minReplicas') ?? 1, numberAt(spec, 'maxReplicas') ?? replicas];
    return withAt(workload, ['spec', 'replicas'], Math.min(Math.max(replicas, least), most));
  };
}

const hasCondition = (live: JsonMap, key: string, ...values: string[]): boolean =>
  listAt(live, 'status', 'conditions').some((one) => values.includes(stringAt(one, key)));

/** The pods that a Job starts at once, or each run of a CronJob. */
function jobPods(workload: JsonMap, live: JsonMap | undefined, isNewTemplate: boolean): number {
  const specOf = (one: JsonMap): JsonMap => mapAt(one, ...(podTemplatePath(one) ?? []).slice(0, -1));
  const job = specOf(workload);
  const isBuiltIn = (job['managedBy'] ?? JOB_CONTROLLER) === JOB_CONTROLLER;
  if (!isBuiltIn || job['suspend'] || at(workload, 'spec', 'suspend')) return 0;
  const atOnce = (spec: JsonMap): number =>
    Math.min(
      numberAt(spec, 'parallelism') ?? 1,
      (numberAt(spec, 'completions') ?? Infinity) - (numberAt(live, 'status', 'succeeded') ?? 0),
    );
  if (!live || isNewTemplate || at(live, 'spec', 'suspend') || specOf(live)['suspend']) return Math.max(0, atOnce(job));
  if (atOnce(job) <= atOnce(specOf(live)) || hasCondition(live, 'type', 'Complete', 'Failed')) return 0;
  return Math.max(0, atOnce(job) - (numberAt(live, 'status', 'active') ?? 0));
}

/** Undefined for a kind that has no pods. `live` is undefined for a workload that is new, or recreated. */
export function rolloutOf(
  workload: JsonMap,
  live: JsonMap | undefined,
  existing: Existing = { all: 0, updated: 0 },
): Rollout | undefined {
  const kind = groupKind(identityOf(workload));
  if (!podTemplatePath(workload)?.length || kind === 'PodTemplate') return undefined;
  const spec = mapAt(workload, 'spec');
  const isNewTemplate =
    !live || !equal(templateOf(workload), templateOf(live)) || hasCondition(live, 'reason', 'ReplicaSetCreateError');
  const fresh = (wanted: number): Rollout => ({ wanted, old: 0, least: 0, most: wanted, ordinals: [], isNewTemplate });
  if (kind === 'Job.batch' || kind === 'CronJob.batch') return fresh(jobPods(workload, live, isNewTemplate));

  // A DaemonSet gets a pod on each node that it selects. For a new one, that is assumed to be one node.
  const nodes = live ? numberAt(live, 'status', 'desiredNumberScheduled') || 1 : 1;
  const count = (one: JsonMap | undefined): number =>
    !one ? 0 : kind === 'DaemonSet.apps' ? nodes : (numberAt(one, 'spec', 'replicas') ?? 1);
  const [before, after] = [count(live), count(workload)];
  const present = Math.min(before, existing.all);
  const [start = 0, formerStart = 0] = [workload, live].map((one) => numberAt(one, 'spec', 'ordinals', 'start'));
  const ordinals = Array.from({ length: kind === 'StatefulSet.apps' ? after : 0 }, (_, index) => start + index).filter(
    (ordinal) => ordinal < formerStart || ordinal >= formerStart + present,
  );
  const isShifted = start !== formerStart;
  const added = isShifted ? ordinals.length : after > before ? after - present : 0;
  const scaling = {
    ...fresh(added),
    ordinals,
    old: isShifted || after < before ? Math.max(0, present + added - after) : 0,
  };
  const strategy = mapAt(spec, kind === 'Deployment.apps' ? 'strategy' : 'updateStrategy');
  if (spec['paused']) return live && !isNewTemplate ? scaling : fresh(0);
  const resumes = !!at(live, 'spec', 'paused') && numberAt(live, 'status', 'updatedReplicas') !== before;
  if (!live || !(isNewTemplate || resumes) || !strategy['type'] || strategy['type'] === 'OnDelete') return scaling;

  const { maxSurge, maxUnavailable = kind === 'StatefulSet.apps' ? 1 : 0 } = mapAt(strategy, 'rollingUpdate');
  const kept = Math.min(numberAt(strategy, 'rollingUpdate', 'partition') ?? 0, before, after);
  const surge = scaled(maxSurge, after, Math.ceil);
  const down =
    strategy['type'] === 'Recreate'
      ? Infinity
      : scaled(maxUnavailable, after, kind === 'Deployment.apps' ? Math.floor : Math.ceil);
  const updated = isNewTemplate ? existing.updated : (numberAt(live, 'status', 'updatedReplicas') ?? 0);
  const wanted = Math.max(0, after - kept - updated);
  return {
    wanted,
    old: Math.max(0, existing.all - kept - updated),
    least: Math.max(0, wanted - (down || (surge ? 0 : 1))),
    most: wanted + surge,
    ordinals,
    isNewTemplate,
  };
}
