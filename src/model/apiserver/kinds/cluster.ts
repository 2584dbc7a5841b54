// The kinds outside the core, apps and batch groups.
import type { Notice } from '../../errors/errors.ts';
import { formatJson } from '../../object/json-text.ts';
import { type Json, type JsonMap, at, equal, isMap, listAt, mapAt, omit } from '../../object/value.ts';
import type { Gates } from '../../schema/feature-gates.ts';
import { emptyPolicies } from '../validation/autoscaling.ts';
import { immutable } from '../validation/immutable.ts';
import { CRD_RULES } from './crd.ts';
import { type KindRules, type Paths, ALL_BUT_STATUS } from './rules.ts';

const COUNTED: KindRules = { countsGenerations: true };
const USER_METADATA: Paths = [
  ['spec'],
  ...['labels', 'annotations', 'finalizers', 'ownerReferences', 'deletionTimestamp'].map((key) => ['metadata', key]),
];

/** `deprecatedTopology` can be read but not written. */
function withoutTopology(slice: JsonMap, live?: JsonMap): JsonMap {
  if (!slice['endpoints'] || equal(slice['endpoints'], live?.['endpoints'])) return slice;
  return {
    ...slice,
    endpoints: listAt(slice, 'endpoints')
      .filter(isMap)
      .map((one) => omit(one, 'deprecatedTopology')),
  };
}

function aggregated(role: JsonMap, live: JsonMap | undefined): Notice[] {
  const settled = live && ['rules', 'aggregationRule'].every((key) => equal(role[key], live[key]));
  if (!role['aggregationRule'] || settled) return [];
  const message = 'a controller replaces these with the rules of the roles that aggregationRule selects';
  return [{ code: 'SET_BY_CONTROLLER', field: '.rules', message }];
}

const isAlwaysAvailable = (service: JsonMap): boolean => !at(service, 'spec', 'service');
const LOCAL = { type: 'Available', status: 'True', reason: 'Local', message: 'Local APIServices are always available' };

const withoutCapacity = (driver: JsonMap): JsonMap => omit(mapAt(driver, 'spec'), 'storageCapacity');

export const clusterRules = (gates: Gates): Readonly<Record<string, KindRules>> => ({
  'MutatingWebhookConfiguration.admissionregistration.k8s.io': COUNTED,
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io': COUNTED,
  'ValidatingAdmissionPolicy.admissionregistration.k8s.io': {
    ...COUNTED,
    statusResets: ALL_BUT_STATUS,
    statusKeeps: USER_METADATA,
  },
  'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io': COUNTED,
  'MutatingAdmissionPolicy.admissionregistration.k8s.io': COUNTED,
  'MutatingAdmissionPolicyBinding.admissionregistration.k8s.io': COUNTED,
  'CustomResourceDefinition.apiextensions.k8s.io': gates.CRDStatusMetadataOwnership
    ? { ...CRD_RULES, statusResets: [['spec']] }
    : CRD_RULES,
  'HorizontalPodAutoscaler.autoscaling': { countsGenerations: gates.HPAGeneration, checkSent: emptyPolicies },
  'APIService.apiregistration.k8s.io': {
    create: (service) => (isAlwaysAvailable(service) ? { ...service, status: { conditions: [LOCAL] } } : service),
    statusResets: ALL_BUT_STATUS,
    statusKeeps: USER_METADATA,
  },
  'CertificateSigningRequest.certificates.k8s.io': {
    // The server fills these in with who sent the request.
    create: (request) => ({ ...request, spec: omit(mapAt(request, 'spec'), 'username', 'uid', 'groups', 'extra') }),
    update: (request, live) => ({ ...request, spec: mapAt(live, 'spec') }),
    resets: [['spec'], ['status']],
    statusResets: [['spec'], ['status', 'conditions']],
    statusKeeps: [['spec']],
  },
  'EndpointSlice.discovery.k8s.io': {
    ...COUNTED,
    create: (slice) => withoutTopology(slice),
    update: withoutTopology,
    counted: (slice) => slice,
    generationCovers: (slice) => ({
      ...slice,
      metadata: { labels: mapAt(slice, 'metadata', 'labels') },
      endpoints: listAt(slice, 'endpoints'),
      ports: listAt(slice, 'ports'),
    }),
  },
  'FlowSchema.flowcontrol.apiserver.k8s.io': { ...COUNTED, statusResets: ALL_BUT_STATUS },
  'PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io': { ...COUNTED, statusResets: ALL_BUT_STATUS },
  'Ingress.networking.k8s.io': COUNTED,
  'IngressClass.networking.k8s.io': COUNTED,
  'NetworkPolicy.networking.k8s.io': {
    ...COUNTED,
    // Here an empty list differs from the none that was stored for it, so each write of one is a new generation.
    counted: (policy, sent) =>
      /\[\]|"matchLabels":\{\}/.test(formatJson(omit(mapAt(sent, 'spec'), 'policyTypes'))) ? sent : policy,
  },
  'ServiceCIDR.networking.k8s.io': {
    ...(!gates.ServiceCIDRStatusFieldWiping && {
      createsStatus: true,
      updatesStatus: true,
      resets: [],
      statusResets: [],
    }),
    statusKeeps: USER_METADATA,
  },
  'PodDisruptionBudget.policy': COUNTED,
  'ClusterRole.rbac.authorization.k8s.io': { caveats: aggregated },
  'DeviceClass.resource.k8s.io': COUNTED,
  'ResourceClaim.resource.k8s.io': { statusKeeps: USER_METADATA },
  'ResourceSlice.resource.k8s.io': {
    ...COUNTED,
    counted: (slice) => slice,
    generationCovers: (slice) => ({ spec: { ...mapAt(slice, 'spec'), devices: listAt(slice, 'spec', 'devices') } }),
  },
  'PriorityClass.scheduling.k8s.io': { ...COUNTED, generationCovers: () => ({}) },
  'CSIDriver.storage.k8s.io': {
    countsGenerations: 'from-zero',
    ...(!gates.MutableCSIDriverSpec && { generationCovers: withoutCapacity }),
  },
  'CSINode.storage.k8s.io': {
    // Drivers come and go, but one that stays can at most change how many volumes it has room for.
    checkUpdate: (node, live) =>
      listAt(node, 'spec', 'drivers')
        .filter(isMap)
        .flatMap((driver) => {
          const old = listAt(live, 'spec', 'drivers').find((one) => at(one, 'name') === driver['name']);
          const fixed = (one: Json): JsonMap =>
            omit(mapAt(one), ...(gates.MutableCSINodeAllocatableCount ? ['allocatable'] : []));
          return old && !equal(fixed(old), fixed(driver))
            ? [immutable(['spec', 'drivers', { name: driver['name'] ?? '' }])]
            : [];
        }),
  },
  'VolumeAttachment.storage.k8s.io': { statusResets: ALL_BUT_STATUS, statusKeeps: USER_METADATA },
});
