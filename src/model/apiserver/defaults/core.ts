import { type JsonMap, at, isEmpty, listAt, mapAt, mapValues, omit, stringAt, withAt } from '../../object/value.ts';
import { encodeBase64 } from '../../text/base64.ts';
import { type GroupDefaults, always, fill, fillUnder } from './fill.ts';
import { rounding } from './resources.ts';

/** `stringData` is only a way of writing `data`. */
function secret(sent: JsonMap): JsonMap {
  const typed = fill(sent, { type: 'Opaque' });
  if (!sent['stringData']) return typed;
  const encoded = mapValues(mapAt(sent, 'stringData'), (text) => encodeBase64(stringAt(text)));
  return { ...omit(typed, 'stringData'), data: { ...mapAt(sent, 'data'), ...encoded } };
}

function namespace(sent: JsonMap): JsonMap {
  const name = stringAt(sent, 'metadata', 'name');
  return name ? withAt(sent, ['metadata', 'labels', 'kubernetes.io/metadata.name'], name) : sent;
}

function replicationController(sent: JsonMap): JsonMap {
  const labels = at(sent, 'spec', 'template', 'metadata', 'labels');
  return labels ? fillUnder(fillUnder(sent, 'spec', { selector: labels }), 'metadata', { labels }) : sent;
}

const roundLimits = rounding('max', 'min', 'default', 'defaultRequest', 'maxLimitRequestRatio');

function limitRangeItem(sent: JsonMap): JsonMap {
  const item = roundLimits(sent);
  if (item['type'] !== 'Container') return item;
  const limits = { ...mapAt(item, 'max'), ...mapAt(item, 'default') };
  const requests = { ...mapAt(item, 'min'), ...limits, ...mapAt(item, 'defaultRequest') };
  return {
    ...item,
    ...(!isEmpty(limits) && { default: limits }),
    ...(!isEmpty(requests) && { defaultRequest: requests }),
  };
}

/** `podCIDR` is the first of `podCIDRs`, and wins where they disagree. */
function nodeSpec(spec: JsonMap): JsonMap {
  const ranges = listAt(spec, 'podCIDRs');
  const first = spec['podCIDR'] ?? ranges[0];
  return first ? { ...spec, podCIDR: first, podCIDRs: first === ranges[0] ? ranges : [first] } : spec;
}

const roundNode = rounding('capacity', 'allocatable');
const roundClaimed = rounding('capacity', 'allocatedResources');

const ISCSI = always({ iscsiInterface: 'default' });
const RBD = always({ keyring: '/etc/ceph/keyring', pool: 'rbd', user: 'admin' });
const SCALE_IO = always({ fsType: 'xfs', storageMode: 'ThinProvisioned' });

/** The server has always had these, but the OpenAPI of older versions does not state them. */
const LATELY_PUBLISHED: GroupDefaults = {
  AzureDiskVolumeSource: always({ cachingMode: 'ReadWrite', fsType: 'ext4', kind: 'Shared', readOnly: false }),
  ISCSIPersistentVolumeSource: ISCSI,
  ISCSIVolumeSource: ISCSI,
  RBDPersistentVolumeSource: RBD,
  RBDVolumeSource: RBD,
  ReplicationControllerSpec: always({ replicas: 1 }),
  ScaleIOPersistentVolumeSource: SCALE_IO,
  ScaleIOVolumeSource: SCALE_IO,
};

export const CORE_DEFAULTS: GroupDefaults = {
  ...LATELY_PUBLISHED,
  Secret: secret,
  Namespace: namespace,
  NamespaceStatus: always({ phase: 'Active' }),
  ReplicationController: replicationController,
  LimitRangeItem: limitRangeItem,
  ResourceQuotaSpec: rounding('hard'),
  ResourceQuotaStatus: rounding('hard', 'used'),
  NodeSpec: nodeSpec,
  NodeStatus: (status) => roundNode(status['capacity'] ? fill(status, { allocatable: status['capacity'] }) : status),
  EndpointPort: always({ protocol: 'TCP' }),
  PersistentVolume: (volume) =>
    fillUnder(volume, 'spec', { persistentVolumeReclaimPolicy: 'Retain', volumeMode: 'Filesystem' }),
  PersistentVolumeSpec: rounding('capacity'),
  PersistentVolumeStatus: always({ phase: 'Pending' }),
  PersistentVolumeClaimSpec: always({ volumeMode: 'Filesystem' }),
  PersistentVolumeClaimStatus: (status) => fill(roundClaimed(status), { phase: 'Pending' }),
  VolumeResourceRequirements: rounding('limits', 'requests'),
};
