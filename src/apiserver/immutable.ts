import type { Path } from '../fields/path.ts';
import { groupKind } from '../manifest/identity.ts';
import { type Json, type JsonMap, at, equal, isList, isMap, mapAt, omit } from '../manifest/value.ts';
import { parseQuantity } from '../manifest/quantity.ts';
import type { Problem } from '../merge/conform.ts';
import type { Resource } from '../schema/resource.ts';
import { type Type, typeUnder } from '../schema/type.ts';

interface Immutable {
  /** A dotted path. */
  readonly field: string;
  /** The keys below the field that may change. Each other key is then reported by itself. */
  readonly except?: readonly string[];
  /** Whether the rule holds for this live object. */
  readonly when?: (live: JsonMap) => boolean;
}

const fields = (...names: readonly string[]): Immutable[] => names.map((field) => ({ field }));
const onceSet = (field: string): Immutable => ({ field, when: (live) => !!at(live, ...field.split('.')) });
const ifMarked = (field: string): Immutable => ({ field, when: (live) => live['immutable'] === true });

const SELECTOR = fields('spec.selector');
const ROLE_REF = fields('roleRef');

/** The fields that an update may not change, by kind. Rules that need more than equality are with their kind. */
const IMMUTABLE: ReadonlyMap<string, readonly Immutable[]> = new Map(
  Object.entries({
    ConfigMap: ['data', 'binaryData', 'immutable'].map(ifMarked),
    Secret: [{ field: 'type' }, ...['data', 'immutable'].map(ifMarked)],
    PersistentVolumeClaim: [
      { field: 'spec', except: ['resources', 'volumeName', 'storageClassName', 'volumeAttributesClassName'] },
      ...['spec.volumeName', 'spec.storageClassName'].map(onceSet),
      { field: 'spec.resources', when: (live) => at(live, 'status', 'phase') !== 'Bound' },
    ],
    ResourceQuota: fields('spec.scopes'),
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
          'persistentVolumeClaimRetentionPolicy',
          'minReadySeconds',
        ],
      },
    ],
    'Job.batch': [
      ...fields('spec.selector', 'spec.completionMode', 'spec.podFailurePolicy', 'spec.backoffLimitPerIndex'),
      ...fields('spec.managedBy', 'spec.successPolicy'),
      { field: 'spec.completions', when: (live) => at(live, 'spec', 'completionMode') !== 'Indexed' },
      { field: 'spec.template', when: (live) => !at(live, 'spec', 'suspend') || !!at(live, 'status', 'startTime') },
    ],
    'RoleBinding.rbac.authorization.k8s.io': ROLE_REF,
    'ClusterRoleBinding.rbac.authorization.k8s.io': ROLE_REF,
    'EndpointSlice.discovery.k8s.io': fields('addressType'),
    'IngressClass.networking.k8s.io': fields('spec.controller'),
    'PriorityClass.scheduling.k8s.io': fields('value', 'preemptionPolicy'),
    'RuntimeClass.node.k8s.io': fields('handler'),
    'StorageClass.storage.k8s.io': fields('provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode'),
    'CSIDriver.storage.k8s.io': fields('spec.attachRequired', 'spec.volumeLifecycleModes'),
    'CustomResourceDefinition.apiextensions.k8s.io': fields(
      'spec.group',
      'spec.scope',
      'spec.names.plural',
      'spec.names.kind',
    ),
  } satisfies Record<string, readonly Immutable[]>),
);

export function immutable(path: Path): Problem {
  return { code: 'IMMUTABLE_FIELD', path, message: 'cannot be changed; the object must be deleted and created again' };
}

/** The fields that an update changes and may not. */
export function immutableChanges(object: JsonMap, live: JsonMap, resource: Resource): Problem[] {
  const rules = IMMUTABLE.get(groupKind(resource))?.filter(({ when }) => when?.(live) ?? true) ?? [];
  return rules
    .flatMap(({ field, except }) => {
      const path = field.split('.');
      if (!except) return [path];
      const keys = Object.keys(omit({ ...mapAt(live, ...path), ...mapAt(object, ...path) }, ...except));
      return keys.map((key) => [...path, key]);
    })
    .filter(
      (path) =>
        !equivalent(at(live, ...path), at(object, ...path), path.reduce<Type | undefined>(typeUnder, resource.type)),
    )
    .map(immutable);
}

/** Equality as the server's checks see it: a quantity is its amount, however it is spelled. */
export function equivalent(left: Json | undefined, right: Json | undefined, type: Type | undefined): boolean {
  if (equal(left, right)) return true;
  if (isList(left) && isList(right)) {
    return (
      left.length === right.length && left.every((item, index) => equivalent(item, right[index], type?.list?.item))
    );
  }
  if (isMap(left) && isMap(right)) {
    return Object.keys({ ...left, ...right }).every((key) =>
      equivalent(at(left, key), at(right, key), typeUnder(type, key)),
    );
  }
  if (type?.scalar !== 'quantity' || typeof left !== 'string' || typeof right !== 'string') return false;
  const amount = parseQuantity(left)?.nanos;
  return amount !== undefined && amount === parseQuantity(right)?.nanos;
}
