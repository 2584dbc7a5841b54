// What a built-in controller will create for a workload that an apply has stored.
import { groupKind, identityOf, objectKey } from '../../../model/object/identity.ts';
import { podTemplatePath } from '../../../model/object/pod-spec.ts';
import {
  type Json,
  type JsonMap,
  at,
  equal,
  isMap,
  listAt,
  mapAt,
  stringAt,
  withAt,
} from '../../../model/object/value.ts';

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

/** A placeholder for a hash or a random suffix, of the usual length. */
const HASH = 'xxxxxxxxxx';
const UID = '00000000-0000-0000-0000-000000000000';
/** Larger replica counts are capped at this. */
const MAX_PODS = 10_000;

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

/** Undefined for a kind that has no pods. `live` is undefined for a workload that is new, or recreated. */
export function rolloutOf(
  workload: JsonMap,
  live: JsonMap | undefined,
  existing: Existing = { all: 0, updated: 0 },
): Rollout | undefined {
  const kind = groupKind(identityOf(workload));
  if (!podTemplatePath(workload)?.length || kind === 'PodTemplate') return undefined;
  const spec = mapAt(workload, 'spec');
  const isNewTemplate = !live || !equal(templateOf(workload), templateOf(live));
  const fresh = (wanted: number): Rollout => ({ wanted, old: 0, least: 0, most: wanted, ordinals: [], isNewTemplate });
  if (kind === 'Job.batch' || kind === 'CronJob.batch') {
    const job = kind === 'Job.batch' ? spec : mapAt(spec, 'jobTemplate', 'spec');
    const starts = !spec['suspend'] && !job['suspend'] && (isNewTemplate || at(live, 'spec', 'suspend'));
    return fresh(starts ? Math.min(numberAt(job, 'parallelism') ?? 1, numberAt(job, 'completions') ?? Infinity) : 0);
  }

  // A DaemonSet gets a pod on each node that it selects. For a new one, that is assumed to be one node.
  const nodes = live ? numberAt(live, 'status', 'desiredNumberScheduled') || 1 : 1;
  const count = (one: JsonMap | undefined): number =>
    !one ? 0 : kind === 'DaemonSet.apps' ? nodes : (numberAt(one, 'spec', 'replicas') ?? 1);
  const [before, after] = [count(live), count(workload)];
  const start = numberAt(spec, 'ordinals', 'start') ?? 0;
  const present = Math.min(before, existing.all);
  const added = after > before ? after - present : 0;
  const ordinals =
    kind === 'StatefulSet.apps'
      ? Array.from({ length: Math.max(0, after - present) }, (_, index) => start + present + index)
      : [];
  const scaling = { ...fresh(added), ordinals, old: after < before ? Math.max(0, present - after) : 0 };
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

function child(
  owner: JsonMap,
  apiVersion: string,
  kind: string,
  name: string,
  template: JsonMap,
  labels: JsonMap = {},
): JsonMap {
  const { namespace, ...identity } = identityOf(owner);
  const metadata = mapAt(template, 'metadata');
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      labels: { ...mapAt(metadata, 'labels'), ...labels },
      annotations: mapAt(metadata, 'annotations'),
      ownerReferences: [{ ...identity, uid: UID, controller: true }],
    },
    spec: mapAt(template, 'spec'),
  };
}

/** The ReplicaSet of a Deployment or the Job of a CronJob, through which their pods are created. */
export function intermediateOf(workload: JsonMap): JsonMap | undefined {
  const { kind, name } = identityOf(workload);
  const spec = mapAt(workload, 'spec');
  if (kind === 'CronJob') return child(workload, 'batch/v1', 'Job', `${name}-00000000`, mapAt(spec, 'jobTemplate'));
  if (kind !== 'Deployment') return undefined;
  const { replicas = 1, selector = {}, template = {} } = spec;
  const metadata = {
    labels: mapAt(template, 'metadata', 'labels'),
    annotations: mapAt(workload, 'metadata', 'annotations'),
  };
  const set = { metadata, spec: { replicas, selector, template } };
  return child(workload, 'apps/v1', 'ReplicaSet', `${name.slice(0, 242)}-${HASH}`, set, { 'pod-template-hash': HASH });
}

/** A pod as its owner's controller asks for it, and the name of the controller's service account. */
export function podOf(owner: JsonMap): { readonly pod: JsonMap; readonly controller: string } {
  const { kind, name } = identityOf(owner);
  const controller = { ReplicationController: 'replication', DaemonSet: 'daemon-set' }[kind] ?? kind.toLowerCase();
  const template = templateOf(owner);
  const generated = `${`${name}-`.slice(0, 58)}xxxxx`;
  if (kind !== 'StatefulSet') {
    const hash = { ReplicaSet: 'pod-template-hash', DaemonSet: 'controller-revision-hash' }[kind];
    return { pod: child(owner, 'v1', 'Pod', generated, template, hash ? { [hash]: HASH } : {}), controller };
  }
  const ordinal = numberAt(owner, 'spec', 'ordinals', 'start') ?? 0;
  const own = `${name}-${ordinal}`;
  const claims = claimTemplates(owner).map((claim) => identityOf(claim).name);
  const volumes = [
    ...claims.map((claim) => ({ name: claim, persistentVolumeClaim: { claimName: `${claim}-${own}` } })),
    ...listAt(template, 'spec', 'volumes').filter((volume) => !claims.includes(stringAt(volume, 'name'))),
  ];
  const spec = {
    ...mapAt(template, 'spec'),
    hostname: own,
    subdomain: stringAt(owner, 'spec', 'serviceName'),
    volumes,
  };
  const labels = { 'controller-revision-hash': `${name}-${HASH}`, 'statefulset.kubernetes.io/pod-name': own };
  return { pod: child(owner, 'v1', 'Pod', own, { ...template, spec }, labels), controller };
}

const claimTemplates = (set: JsonMap): JsonMap[] => listAt(set, 'spec', 'volumeClaimTemplates').filter(isMap);

/** The claims of one pod of a StatefulSet. */
export function claimsOf(set: JsonMap, ordinal: number): JsonMap[] {
  const labels = mapAt(set, 'spec', 'selector', 'matchLabels');
  return claimTemplates(set).map((template) => {
    const name = `${identityOf(template).name}-${identityOf(set).name}-${ordinal}`;
    return child(set, 'v1', 'PersistentVolumeClaim', name, template, labels);
  });
}
