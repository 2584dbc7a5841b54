import { type JsonMap, at, isEmpty, listAt, mapAt, omit, stringAt, withAt } from '../../object/value.ts';
import type { GateName, Gates } from '../../schema/feature-gates.ts';
import { fixedPartOfPod } from '../kinds/pod-update.ts';

export interface Immutable {
  /** A dotted path. */
  readonly field: string;
  /** The keys below the field that may change. Each other key is then reported by itself. */
  readonly except?: readonly string[];
  /** Whether the rule holds for this update. */
  readonly when?: (live: JsonMap, object: JsonMap, gates: Gates) => boolean;
  /** Whether the server compares it as it was sent, so that an empty map differs from none. */
  readonly asSent?: boolean;
  /** Either side of the update, less what may change deep inside the field. */
  readonly fixedPart?: (side: JsonMap, live: JsonMap, gates: Gates) => JsonMap;
}

const fields = (...names: readonly string[]): Immutable[] => names.map((field) => ({ field }));
/** Fields that can change once a gate is on. */
const until = (gate: GateName, ...names: readonly string[]): Immutable[] =>
  names.map((field) => ({ field, when: (_live, _object, gates) => !gates[gate] }));
const onceSet = (field: string): Immutable => ({ field, when: (live) => at(live, ...field.split('.')) !== undefined });
const ifMarked = (field: string): Immutable => ({ field, when: (live) => live['immutable'] === true });
const asSent = (rule: Immutable): Immutable => ({ ...rule, asSent: true });
const without = (object: JsonMap, ...dotted: readonly string[]): JsonMap =>
  dotted.reduce((rest, field) => withAt(rest, field.split('.'), undefined), object);

const SPEC: readonly Immutable[] = [{ field: 'spec', except: [] }];
const SELECTOR = fields('spec.selector');
const ROLE_REF = fields('roleRef');

const isBound = (claim: JsonMap): boolean => at(claim, 'status', 'phase') === 'Bound';

/** While a Job is suspended and has no pods, it may be told where to run and, with a gate, what resources to use. */
function fixedPartOfJob(job: JsonMap, live: JsonMap, gates: Gates): JsonMap {
  if (!at(live, 'spec', 'suspend')) return job;
  const neverStarted = !at(live, 'status', 'startTime');
  const hasStopped = listAt(live, 'status', 'conditions').some(
    (one) => at(one, 'type') === 'Suspended' && at(one, 'status') === 'True',
  );
  const isIdle = (neverStarted || hasStopped) && !at(live, 'status', 'active');
  const sent = mapAt(job, 'spec', 'template');
  const mayMove = gates.MutableSchedulingDirectivesForSuspendedJobs ? isIdle : neverStarted;
  const template = mayMove ? withoutScheduling(sent) : sent;
  if (!gates.MutablePodResourcesForSuspendedJobs || !isIdle) return { spec: { template } };
  // The server then compares only the pod's spec, and not the template's metadata.
  const unsized = (key: string): JsonMap[] => listAt(template, 'spec', key).map((one) => omit(mapAt(one), 'resources'));
  const spec = {
    ...mapAt(template, 'spec'),
    containers: unsized('containers'),
    initContainers: unsized('initContainers'),
  };
  return { spec: { template: { spec } } };
}

function withoutScheduling(sent: JsonMap): JsonMap {
  const template = without(sent, 'metadata.labels', 'metadata.annotations');
  const spec = omit(mapAt(template, 'spec'), 'nodeSelector', 'tolerations', 'schedulingGates', 'affinity');
  const affinity = omit(mapAt(template, 'spec', 'affinity'), 'nodeAffinity');
  return { ...template, spec: isEmpty(affinity) ? spec : { ...spec, affinity } };
}

/** The fields that an update may not change, by kind. Rules that need more than equality are with their kind. */
export const IMMUTABLE: ReadonlyMap<string, readonly Immutable[]> = new Map(
  Object.entries({
    ConfigMap: [...['data', 'immutable'].map(ifMarked), asSent(ifMarked('binaryData'))],
    Secret: [{ field: 'type' }, ifMarked('immutable'), asSent(ifMarked('data'))],
    Node: ['spec.podCIDRs', 'spec.providerID'].map(onceSet).concat(fields('spec.externalID')),
    PersistentVolume: [
      {
        field: 'spec',
        except: [
          'accessModes',
          'capacity',
          'claimRef',
          'mountOptions',
          'nodeAffinity',
          'persistentVolumeReclaimPolicy',
          'storageClassName',
          'volumeAttributesClassName',
        ],
        fixedPart: (volume, live) =>
          at(live, 'spec', 'csi', 'controllerExpandSecretRef')
            ? volume
            : without(volume, 'spec.csi.controllerExpandSecretRef'),
      },
      {
        field: 'spec.nodeAffinity',
        when: (live, _volume, gates) => !gates.MutablePVNodeAffinity && !!at(live, 'spec', 'nodeAffinity'),
      },
    ],
    PersistentVolumeClaim: [
      {
        field: 'spec',
        except: ['volumeName', 'storageClassName'],
        fixedPart: (claim, live) =>
          isBound(live) ? without(claim, 'spec.resources.requests.storage', 'spec.volumeAttributesClassName') : claim,
      },
      ...['spec.volumeName', 'spec.storageClassName'].map(onceSet),
    ],
    Pod: [
      { field: 'spec', except: [], fixedPart: fixedPartOfPod },
      {
        field: 'status.qosClass',
        when: (live, _pod, gates) => gates.ImmutableQosClass && !!at(live, 'status', 'qosClass'),
      },
    ],
    ResourceQuota: [
      {
        field: 'spec.scopes',
        fixedPart: (quota) => ({
          spec: { scopes: [...new Set(listAt(quota, 'spec', 'scopes').map((one) => stringAt(one)))].sort() },
        }),
      },
    ],
    'ControllerRevision.apps': fields('data'),
    'Deployment.apps': SELECTOR,
    'DaemonSet.apps': SELECTOR,
    'ReplicaSet.apps': SELECTOR,
    'StatefulSet.apps': [
      {
        field: 'spec',
        except: [
          'replicas',
          'ordinals',
          'template',
          'updateStrategy',
          'revisionHistoryLimit',
          'minReadySeconds',
          'persistentVolumeClaimRetentionPolicy',
        ],
      },
      ...until('MutableStatefulSetHistoryLimit', 'spec.revisionHistoryLimit'),
    ],
    'Job.batch': [
      ...fields('spec.selector', 'spec.completionMode', 'spec.podFailurePolicy', 'spec.backoffLimitPerIndex'),
      ...fields('spec.managedBy', 'spec.successPolicy'),
      {
        field: 'spec.completions',
        when: (_live, job) =>
          at(job, 'spec', 'completionMode') !== 'Indexed' ||
          at(job, 'spec', 'completions') !== at(job, 'spec', 'parallelism'),
      },
      { field: 'spec.template', fixedPart: fixedPartOfJob },
    ],
    'CustomResourceDefinition.apiextensions.k8s.io': fields('spec.group', 'spec.names.plural'),
    'EndpointSlice.discovery.k8s.io': fields('addressType'),
    'Event.events.k8s.io': fields(
      'regarding',
      'related',
      'reason',
      'note',
      'type',
      'action',
      'eventTime',
      'reportingController',
      'reportingInstance',
      'deprecatedSource',
      'deprecatedFirstTimestamp',
      'deprecatedLastTimestamp',
      'deprecatedCount',
    ),
    'IngressClass.networking.k8s.io': fields('spec.controller'),
    'IPAddress.networking.k8s.io': fields('spec.parentRef'),
    // A second range may be added to the first.
    'ServiceCIDR.networking.k8s.io': [
      {
        field: 'spec.cidrs',
        fixedPart: (range, live) => ({
          spec: {
            cidrs: listAt(range, 'spec', 'cidrs').filter(
              (_cidr, index) => index !== 1 || listAt(live, 'spec', 'cidrs').length > 1,
            ),
          },
        }),
      },
    ],
    'RuntimeClass.node.k8s.io': fields('handler'),
    'RoleBinding.rbac.authorization.k8s.io': ROLE_REF,
    'ClusterRoleBinding.rbac.authorization.k8s.io': ROLE_REF,
    'ResourceClaim.resource.k8s.io': [
      ...SPEC,
      {
        field: 'status.allocation',
        when: (live, claim) => [live, claim].every((one) => at(one, 'status', 'allocation')),
      },
    ],
    'ResourceClaimTemplate.resource.k8s.io': SPEC,
    'ResourceSlice.resource.k8s.io': fields('spec.driver', 'spec.nodeName', 'spec.pool.name'),
    'PriorityClass.scheduling.k8s.io': fields('value', 'preemptionPolicy'),
    'CSIDriver.storage.k8s.io': [
      ...fields('spec.attachRequired', 'spec.volumeLifecycleModes'),
      ...until('MutableCSIDriverSpec', 'spec.fsGroupPolicy', 'spec.podInfoOnMount'),
    ],
    'CSIStorageCapacity.storage.k8s.io': fields('nodeTopology', 'storageClassName'),
    'StorageClass.storage.k8s.io': fields('provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode').map(
      asSent,
    ),
    'VolumeAttachment.storage.k8s.io': SPEC,
    'VolumeAttributesClass.storage.k8s.io': fields('driverName', 'parameters'),
  } satisfies Record<string, readonly Immutable[]>),
);
