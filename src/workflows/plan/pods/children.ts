// The objects that a built-in controller creates for a workload.
import type { Path } from '../../../model/fields/path.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { podTemplatePath } from '../../../model/object/pod-spec.ts';
import { type JsonMap, at, isMap, listAt, mapAt, omit, stringAt, withAt } from '../../../model/object/value.ts';
import { numberAt, templateOf } from './rollout.ts';

/** A placeholder for a hash or a random suffix, of the usual length. */
const HASH = 'xxxxxxxxxx';
const UID = '00000000-0000-0000-0000-000000000000';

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
      // A CronJob's controller takes only labels and annotations from its template.
      ...(kind !== 'Job' && metadata['finalizers'] && { finalizers: metadata['finalizers'] }),
      ownerReferences: [{ ...identity, uid: UID, controller: true, blockOwnerDeletion: true }],
    },
    spec: mapAt(template, 'spec'),
  };
}

/** A ReplicaSet or a revision has the labels of its workload's template, and the workload's own annotations. */
function inheritedMetadata(workload: JsonMap): JsonMap {
  return {
    labels: mapAt(templateOf(workload), 'metadata', 'labels'),
    annotations: mapAt(workload, 'metadata', 'annotations'),
  };
}

/** The ReplicaSet of a Deployment or the Job of a CronJob, through which their pods are created. */
export function intermediateOf(workload: JsonMap): JsonMap | undefined {
  const { kind, name } = identityOf(workload);
  const spec = mapAt(workload, 'spec');
  if (kind === 'CronJob') return child(workload, 'batch/v1', 'Job', `${name}-00000000`, mapAt(spec, 'jobTemplate'));
  if (kind !== 'Deployment') return undefined;
  const { replicas = 1, selector = {}, template = {} } = spec;
  const metadata = inheritedMetadata(workload);
  const set = { metadata, spec: { replicas, selector, template } };
  return child(workload, 'apps/v1', 'ReplicaSet', `${name.slice(0, 242)}-${HASH}`, set, { 'pod-template-hash': HASH });
}

/** The record of its template that a StatefulSet or a DaemonSet needs before it gets a pod. */
export function revisionOf(workload: JsonMap): JsonMap | undefined {
  const { kind, name } = identityOf(workload);
  const key = { StatefulSet: 'controller.kubernetes.io/hash', DaemonSet: 'controller-revision-hash' }[kind];
  if (!key) return undefined;
  const template = templateOf(workload);
  const metadata = inheritedMetadata(workload);
  const own = `${name.slice(0, 223)}-${HASH}`;
  const revision = child(workload, 'apps/v1', 'ControllerRevision', own, { metadata }, { [key]: HASH });
  return { ...omit(revision, 'spec'), data: { spec: { template: { ...template, $patch: 'replace' } } }, revision: 1 };
}

/** The name of the service account of a workload's controller, less `-controller`. */
export function controllerOf(kind: string): string {
  return { ReplicationController: 'replication', DaemonSet: 'daemon-set' }[kind] ?? kind.toLowerCase();
}

/** A pod as its owner's controller asks for it, and the name of the controller's service account. */
export function podOf(owner: JsonMap): { readonly pod: JsonMap; readonly controller: string } {
  const { kind, name } = identityOf(owner);
  const pod = kind === 'StatefulSet' ? statefulPodOf(owner) : generatedPodOf(owner);
  return { pod: withAt(pod, ['metadata', 'generateName'], `${name}-`.slice(0, 253)), controller: controllerOf(kind) };
}

function generatedPodOf(owner: JsonMap): JsonMap {
  const { kind, name } = identityOf(owner);
  const template = templateOf(owner);
  const generated = `${`${name}-`.slice(0, 58)}xxxxx`;
  if (kind !== 'DaemonSet')
    return child(owner, 'v1', 'Pod', generated, template, kind === 'ReplicaSet' ? { 'pod-template-hash': HASH } : {});
  const labels = { 'controller-revision-hash': HASH, 'pod-template-generation': '1' };
  return child(owner, 'v1', 'Pod', generated, { ...template, spec: onOneNode(mapAt(template, 'spec')) }, labels);
}

/** A DaemonSet's pod is tied to its node, and tolerates that node's conditions. */
function onOneNode(spec: JsonMap): JsonMap {
  const tolerate = (effect: string, ...conditions: string[]): JsonMap[] =>
    conditions.map((condition) => ({ key: `node.kubernetes.io/${condition}`, operator: 'Exists', effect }));
  const added = [
    ...tolerate('NoExecute', 'not-ready', 'unreachable'),
    ...tolerate('NoSchedule', 'disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'),
    ...(spec['hostNetwork'] ? tolerate('NoSchedule', 'network-unavailable') : []),
  ];
  const stated = listAt(spec, 'tolerations').filter(
    (one) => !added.some((other) => Object.keys(other).every((key) => at(one, key) === other[key])),
  );
  return withAt(
    { ...spec, tolerations: [...stated, ...added] },
    ['affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution', 'nodeSelectorTerms'],
    [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [HASH] }] }],
  );
}

function statefulPodOf(owner: JsonMap): JsonMap {
  const { name } = identityOf(owner);
  const template = templateOf(owner);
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
  const labels = {
    'controller-revision-hash': `${name}-${HASH}`,
    'statefulset.kubernetes.io/pod-name': own,
    'apps.kubernetes.io/pod-index': String(ordinal),
  };
  return child(owner, 'v1', 'Pod', own, { ...template, spec }, labels);
}

const claimTemplates = (set: JsonMap): JsonMap[] => listAt(set, 'spec', 'volumeClaimTemplates').filter(isMap);

/** Where a workload has the template of one of its claims. */
export function claimTemplatePath(workload: JsonMap, claim: JsonMap): Path {
  const { name } = identityOf(claim);
  const pod = listAt(claim, 'metadata', 'ownerReferences').find((owner) => at(owner, 'kind') === 'Pod');
  if (pod) {
    const volume = { name: name.slice(stringAt(pod, 'name').length + 1) };
    return [...(podTemplatePath(workload) ?? []), 'spec', 'volumes', volume, 'ephemeral', 'volumeClaimTemplate'];
  }
  const stem = name.replace(/-\d+$/, '');
  const index = claimTemplates(workload).findIndex(
    (one) => `${identityOf(one).name}-${identityOf(workload).name}` === stem,
  );
  return ['spec', 'volumeClaimTemplates', index];
}

/** The claims of a pod's generic ephemeral volumes. A controller creates them after the pod, and they go with it. */
export function ephemeralClaimsOf(pod: JsonMap): JsonMap[] {
  return listAt(pod, 'spec', 'volumes')
    .filter((volume) => at(volume, 'ephemeral'))
    .map((volume) => {
      const owner = identityOf(pod).name ? pod : withAt(pod, ['metadata', 'name'], HASH);
      const name = `${identityOf(owner).name}-${stringAt(volume, 'name')}`;
      return child(owner, 'v1', 'PersistentVolumeClaim', name, mapAt(volume, 'ephemeral', 'volumeClaimTemplate'));
    });
}

/** The claims of one pod of a StatefulSet. */
export function claimsOf(set: JsonMap, ordinal: number): JsonMap[] {
  const labels = mapAt(set, 'spec', 'selector', 'matchLabels');
  const isOwned = at(set, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete';
  return claimTemplates(set).map((template) => {
    const name = `${identityOf(template).name}-${identityOf(set).name}-${ordinal}`;
    const claim = child(set, 'v1', 'PersistentVolumeClaim', name, template, labels);
    return isOwned ? claim : withAt(claim, ['metadata', 'ownerReferences'], undefined);
  });
}
