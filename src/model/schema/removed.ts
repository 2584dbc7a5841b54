import { groupKind } from '../object/identity.ts';
import { resourceKey } from './bundle.ts';
import type { KindName } from './resource.ts';

/** An API that a server once served by default. */
interface Removal {
  /** The first minor version without it. */
  readonly minor: number;
  /** What to do instead, where that is not to use any other version of the kind. */
  readonly advice?: string;
}

const POD_SECURITY = "use Pod Security Admission, with a namespace's pod-security.kubernetes.io labels";
const AUTOSCALING = 'use autoscaling/v2';

/** By apiVersion and kind, or by apiVersion for all its other kinds, as Kubernetes' Deprecated API Migration Guide lists them. */
const REMOVALS: ReadonlyMap<string, Removal> = new Map(
  Object.entries({
    'apps/v1beta1': { minor: 16 },
    'apps/v1beta2': { minor: 16 },
    'extensions/v1beta1': { minor: 16 },
    'extensions/v1beta1 PodSecurityPolicy': { minor: 16, advice: POD_SECURITY },
    'extensions/v1beta1 Ingress': { minor: 22 },
    'admissionregistration.k8s.io/v1beta1 MutatingWebhookConfiguration': { minor: 22 },
    'admissionregistration.k8s.io/v1beta1 ValidatingWebhookConfiguration': { minor: 22 },
    'apiextensions.k8s.io/v1beta1': { minor: 22 },
    'apiregistration.k8s.io/v1beta1': { minor: 22 },
    'authentication.k8s.io/v1beta1 TokenReview': { minor: 22 },
    'authorization.k8s.io/v1beta1': { minor: 22 },
    'certificates.k8s.io/v1beta1 CertificateSigningRequest': { minor: 22 },
    'coordination.k8s.io/v1beta1 Lease': { minor: 22 },
    'networking.k8s.io/v1beta1 Ingress': { minor: 22 },
    'networking.k8s.io/v1beta1 IngressClass': { minor: 22 },
    'rbac.authorization.k8s.io/v1beta1': { minor: 22 },
    'scheduling.k8s.io/v1beta1 PriorityClass': { minor: 22 },
    'storage.k8s.io/v1beta1 CSIDriver': { minor: 22 },
    'storage.k8s.io/v1beta1 CSINode': { minor: 22 },
    'storage.k8s.io/v1beta1 StorageClass': { minor: 22 },
    'storage.k8s.io/v1beta1 VolumeAttachment': { minor: 22 },
    'autoscaling/v2beta1': { minor: 25, advice: AUTOSCALING },
    'batch/v1beta1': { minor: 25 },
    'discovery.k8s.io/v1beta1': { minor: 25 },
    'events.k8s.io/v1beta1': { minor: 25 },
    'node.k8s.io/v1beta1': { minor: 25 },
    'policy/v1beta1': { minor: 25 },
    'policy/v1beta1 PodSecurityPolicy': { minor: 25, advice: POD_SECURITY },
    'autoscaling/v2beta2': { minor: 26, advice: AUTOSCALING },
    'flowcontrol.apiserver.k8s.io/v1beta1': { minor: 26 },
    'storage.k8s.io/v1beta1 CSIStorageCapacity': { minor: 27 },
    'flowcontrol.apiserver.k8s.io/v1beta2': { minor: 29 },
    'flowcontrol.apiserver.k8s.io/v1beta3': { minor: 32 },
  }),
);

/** When this version of a kind went; undefined if it never did. */
export function removalOf(name: KindName): Removal | undefined {
  return REMOVALS.get(resourceKey(name)) ?? REMOVALS.get(name.apiVersion);
}

/** Built-in kinds without namespaces that some servers do not serve in any version: removed, new, alpha or beta. */
const CLUSTER_SCOPED: ReadonlySet<string> = new Set(
  Object.entries({
    'admissionregistration.k8s.io':
      'MutatingAdmissionPolicy MutatingAdmissionPolicyBinding ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding',
    'certificates.k8s.io': 'ClusterTrustBundle',
    extensions: 'PodSecurityPolicy',
    'internal.apiserver.k8s.io': 'StorageVersion',
    'networking.k8s.io': 'ClusterCIDR IPAddress ServiceCIDR',
    policy: 'PodSecurityPolicy',
    'resource.k8s.io': 'DeviceClass DeviceTaintRule ResourceClass ResourceSlice',
    'storage.k8s.io': 'VolumeAttributesClass',
    'storagemigration.k8s.io': 'StorageVersionMigration',
  }).flatMap(([group, kinds]) => kinds.split(' ').map((kind) => `${kind}.${group}`)),
);

/** Whether a kind that the server lacks is known to have no namespaces. */
export function isUnservedClusterKind(name: KindName): boolean {
  return CLUSTER_SCOPED.has(groupKind(name));
}
