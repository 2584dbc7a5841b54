// What the write path stores, refuses and warns of differently from one version of Kubernetes to the next. The schemas,
// CEL and Pod Security have their own versions. Versions are minor numbers: 34 is Kubernetes 1.34.
import { FieldwiseError } from '../errors/errors.ts';
import { closest } from '../text/suggest.ts';

export interface Gate {
  /** The first version that has the gate. Absent for a change that upstream made without one, under a name of ours. */
  readonly since?: number;
  /** The first version in which it is on by default. */
  readonly on?: number;
  /** The first version in which it cannot be turned off. */
  readonly locked?: number;
  /** Set if it was modelled from upstream's source alone, as no server that we can run has it. */
  readonly readOnly?: true;
  /** Set if the server refuses more with it on. Any other gate lets more through. */
  readonly tightens?: true;
  /** The fields that the server drops while it is off, each after its Go type. */
  readonly fields?: readonly string[];
  /** The values of an enum that the server refuses while it is off, by field. */
  readonly values?: Readonly<Record<string, readonly string[]>>;
  /** The kinds that the server does not serve while it is off. */
  readonly kinds?: readonly string[];
}

const fieldsOf = (type: string, ...names: readonly string[]): string[] => names.map((name) => `${type}.${name}`);
const inEach = (types: string, name: string): string[] => types.split(' ').map((type) => `core.v1.${type}.${name}`);

const TABLE = {
  // Pods
  AppArmorFields: {
    since: 30,
    on: 30,
    locked: 31,
    fields: inEach('PodSecurityContext SecurityContext', 'appArmorProfile'),
  },
  AppArmorFieldsNotCopiedToAnnotations: { on: 34 },
  AtomicWriteVolumeUserFields: {
    since: 37,
    readOnly: true,
    fields: [
      ...inEach(
        'ConfigMapVolumeSource DownwardAPIVolumeSource ProjectedVolumeSource SecretVolumeSource',
        'defaultUser',
      ),
      ...inEach('ClusterTrustBundleProjection PodCertificateProjection ServiceAccountTokenProjection', 'user'),
      ...inEach('DownwardAPIVolumeFile KeyToPath', 'user'),
    ],
  },
  ClusterTrustBundleProjection: { since: 29, on: 37, fields: ['core.v1.VolumeProjection.clusterTrustBundle'] },
  ContainerRestartRules: {
    since: 34,
    on: 35,
    fields: fieldsOf('core.v1.Container', 'restartPolicy', 'restartPolicyRules'),
  },
  ContainerStopSignals: { since: 33, fields: ['core.v1.Lifecycle.stopSignal'] },
  EmptyDirVolumeMode: { since: 37, readOnly: true, fields: ['core.v1.EmptyDirVolumeSource.mode'] },
  EnvFiles: { since: 34, on: 35, fields: ['core.v1.EnvVarSource.fileKeyRef'] },
  EvictionRequestAPI: { since: 37, readOnly: true, fields: ['core.v1.PodSpec.evictionResponders'] },
  GenericWorkload: { since: 35, readOnly: true, fields: fieldsOf('core.v1.PodSpec', 'workloadRef', 'schedulingGroup') },
  GRPCContainerProbeTLS: { since: 37, readOnly: true, fields: ['core.v1.GRPCAction.mode'] },
  H2CContainerProbe: { since: 37, readOnly: true, fields: ['core.v1.HTTPGetAction.protocol'] },
  HostnameOverride: { since: 34, on: 35, locked: 37, fields: ['core.v1.PodSpec.hostnameOverride'] },
  ImageVolume: { since: 31, on: 35, locked: 36, fields: ['core.v1.Volume.image'] },
  InitContainerResizePolicyValidation: { on: 36, readOnly: true },
  InPlacePodVerticalScaling: {
    since: 27,
    on: 33,
    locked: 35,
    fields: [
      ...inEach('Container EphemeralContainer', 'resizePolicy'),
      ...fieldsOf('core.v1.ContainerStatus', 'resources', 'allocatedResources'),
      'core.v1.PodStatus.resize',
    ],
  },
  MatchLabelKeysInPodAffinity: {
    since: 29,
    on: 31,
    locked: 33,
    fields: fieldsOf('core.v1.PodAffinityTerm', 'matchLabelKeys', 'mismatchLabelKeys'),
  },
  MatchLabelKeysInPodTopologySpreadSelectorMerge: { since: 34, on: 34 },
  NodeSelectorValueValidation: { on: 33 },
  PodCertificateRequest: {
    since: 34,
    on: 37,
    fields: ['core.v1.VolumeProjection.podCertificate'],
    kinds: ['PodCertificateRequest'],
  },
  PodGeneration: { on: 33 },
  PodLevelResources: { since: 32, on: 34, fields: ['core.v1.PodSpec.resources'] },
  PodLevelResourcesFixDefaulting: { since: 37, on: 37, readOnly: true },
  PodLevelResourcesFixKubeletQOSClass: { since: 37, on: 37, readOnly: true },
  PodLevelResourcesWindowsValidation: { on: 34 },
  PodLifecycleSleepAction: { since: 29, on: 30, locked: 34, fields: ['core.v1.LifecycleHandler.sleep'] },
  PodLifecycleSleepActionAllowZero: { since: 32, on: 33, locked: 34 },
  PodResourceClaimNameValidation: { on: 31 },
  ProcMountType: { since: 12, on: 33, locked: 36, fields: ['core.v1.SecurityContext.procMount'] },
  ProjectedTokenPathValidation: { on: 30 },
  RecursiveReadOnlyMounts: {
    since: 30,
    on: 31,
    locked: 33,
    fields: [
      'core.v1.VolumeMount.recursiveReadOnly',
      'core.v1.ContainerStatus.volumeMounts',
      'core.v1.NodeStatus.runtimeHandlers',
    ],
  },
  RelaxedDNSSearchValidation: { since: 32, on: 33, locked: 34 },
  RelaxedEnvironmentVariableValidation: { since: 30, on: 32, locked: 34 },
  RestartAllContainersOnContainerExits: { since: 35, on: 36, readOnly: true },
  RestartPolicyInAnyContainer: { on: 34 },
  SELinuxChangePolicy: { since: 32, on: 33, locked: 36, fields: ['core.v1.PodSecurityContext.seLinuxChangePolicy'] },
  SELinuxMount: { since: 30, on: 37 },
  SupplementalGroupsPolicy: {
    since: 31,
    on: 33,
    locked: 35,
    fields: [
      'core.v1.PodSecurityContext.supplementalGroupsPolicy',
      'core.v1.ContainerStatus.user',
      'core.v1.NodeStatus.features',
    ],
  },
  TaintTolerationComparisonOperators: {
    since: 35,
    readOnly: true,
    values: { 'core.v1.Toleration.operator': ['Gt', 'Lt'] },
  },
  UserNamespacesHostNetworkSupport: { since: 35, readOnly: true },
  UserNamespacesSupport: { since: 25, on: 33, locked: 36, fields: ['core.v1.PodSpec.hostUsers'] },
  UserNamespacesVolumeDevicesValidation: { on: 34 },
  VolumeBindMountOptions: { since: 37, readOnly: true, fields: ['core.v1.VolumeMount.bindMountOptions'] },

  // Nodes, and what a kubelet reports
  GatedPodStatusDropped: { on: 33 },
  ImageVolumeWithDigest: { since: 35, readOnly: true, fields: ['core.v1.VolumeMountStatus.volumeStatus'] },
  ImmutableQosClass: { on: 32 },
  InPlacePodLevelResourcesVerticalScaling: {
    since: 35,
    on: 36,
    readOnly: true,
    fields: fieldsOf('core.v1.PodStatus', 'allocatedResources', 'resources'),
  },
  InPlacePodVerticalScalingSchedulerPreemption: {
    since: 37,
    readOnly: true,
    fields: ['core.v1.NodeSpec.podPreemptionPolicy'],
  },
  NodeDeclaredFeatures: {
    since: 35,
    on: 36,
    locked: 37,
    readOnly: true,
    fields: ['core.v1.NodeStatus.declaredFeatures'],
  },
  PodObservedGenerationTracking: {
    since: 33,
    on: 34,
    locked: 35,
    fields: inEach('PodCondition PodStatus', 'observedGeneration'),
  },
  ResourceHealthStatus: { since: 31, on: 36, fields: ['core.v1.ContainerStatus.allocatedResourcesStatus'] },
  ResourceHealthStatusMessage: { since: 36, on: 36, readOnly: true, fields: ['core.v1.ResourceHealth.message'] },

  // Workloads and autoscalers
  AutoscalerTargetGroupValidation: { on: 34 },
  AutoscalerToleranceInAnnotation: { on: 33 },
  DeploymentReplicaSetTerminatingReplicas: {
    since: 33,
    on: 35,
    fields: ['apps.v1.DeploymentStatus.terminatingReplicas', 'apps.v1.ReplicaSetStatus.terminatingReplicas'],
  },
  HPAConfigurableTolerance: { since: 33, on: 35, locked: 37, fields: ['autoscaling.v2.HPAScalingRules.tolerance'] },
  HPAGeneration: { since: 37, on: 37, readOnly: true },
  HPAScaleToZero: { since: 16, on: 37 },
  JobManagedBy: { since: 30, on: 32, locked: 35, fields: ['batch.v1.JobSpec.managedBy'] },
  JobSuccessPolicy: { since: 30, on: 31, locked: 33, fields: ['batch.v1.JobSpec.successPolicy'] },
  // It was also on in 1.35.0 to 1.35.3.
  MaxUnavailableStatefulSet: { since: 24, on: 37, fields: ['apps.v1.RollingUpdateStatefulSetStrategy.maxUnavailable'] },
  MutablePodResourcesForSuspendedJobs: { since: 35, on: 36, readOnly: true },
  MutableSchedulingDirectivesForSuspendedJobs: { since: 35, on: 36, readOnly: true },
  MutableStatefulSetHistoryLimit: { on: 33 },
  StatefulSetRecreateStrategy: {
    since: 37,
    readOnly: true,
    values: { 'apps.v1.StatefulSetUpdateStrategy.type': ['Recreate'] },
  },
  StatefulSetServiceNameValidation: { on: 33 },
  StatefulSetTemplateValidation: { on: 34 },
  WorkloadWithJob: { since: 36, readOnly: true, fields: ['batch.v1.JobSpec.scheduling'] },

  // Networking
  LoadBalancerIPMode: { since: 29, on: 30, locked: 32, fields: ['core.v1.LoadBalancerIngress.ipMode'] },
  LoadBalancerOnKubeletPort: { on: 33 },
  NodePortsKeptOnlyIfAllocated: { on: 30 },
  PreferSameTrafficDistribution: { since: 33, on: 34, locked: 35, fields: ['discovery.v1.EndpointHints.forNodes'] },
  RelaxedServiceNameValidation: { since: 34, on: 36, locked: 37 },
  ServiceCIDRStatusFieldWiping: { since: 36, on: 36, readOnly: true },
  ServiceTrafficDistribution: { since: 30, on: 31, locked: 33, fields: ['core.v1.ServiceSpec.trafficDistribution'] },
  StrictIPCIDRValidation: { since: 33, on: 36, tightens: true },

  // Storage
  CrossNamespaceVolumeDataSource: { since: 26 },
  CSIServiceAccountTokenSecrets: {
    since: 35,
    on: 35,
    locked: 36,
    readOnly: true,
    fields: ['storage.v1.CSIDriverSpec.serviceAccountTokenInSecrets'],
  },
  // The gate is older, but it had no fields before 1.37.
  CSIVolumeHealth: {
    since: 21,
    readOnly: true,
    fields: [
      'core.v1.PersistentVolumeClaimStatus.healthStatus',
      'core.v1.PodStatus.volumeHealth',
      'storage.v1.CSINodeStatus.storageHealth',
    ],
  },
  GatedPersistentVolumeFieldsDropped: { on: 31 },
  MutableCSIDriverSpec: { on: 30 },
  MutableCSINodeAllocatableCount: {
    since: 33,
    on: 35,
    locked: 36,
    fields: ['storage.v1.CSIDriverSpec.nodeAllocatableUpdatePeriodSeconds', 'storage.v1.VolumeError.errorCode'],
  },
  MutablePVNodeAffinity: { since: 35, readOnly: true },
  RecoverVolumeExpansionFailure: {
    since: 23,
    on: 32,
    locked: 34,
    fields: fieldsOf('core.v1.PersistentVolumeClaimStatus', 'allocatedResources', 'allocatedResourceStatuses'),
  },
  VolumeAttributesClass: {
    since: 29,
    on: 34,
    locked: 36,
    fields: [
      ...inEach('PersistentVolumeClaimSpec PersistentVolumeSpec', 'volumeAttributesClassName'),
      ...fieldsOf('core.v1.PersistentVolumeClaimStatus', 'currentVolumeAttributesClassName', 'modifyVolumeStatus'),
    ],
    kinds: ['VolumeAttributesClass'],
  },
  VolumeLimitScaling: {
    since: 35,
    on: 37,
    readOnly: true,
    fields: ['storage.v1.CSIDriverSpec.preventPodSchedulingIfMissing'],
  },

  // Dynamic resource allocation
  DRAConsumableCapacity: {
    since: 34,
    on: 36,
    fields: [
      'resource.v1.Device.allowMultipleAllocations',
      'resource.v1.DeviceCapacity.requestPolicy',
      ...fieldsOf('resource.v1.DeviceRequestAllocationResult', 'consumedCapacity', 'shareID'),
      'resource.v1.DeviceSubRequest.capacity',
      'resource.v1.ExactDeviceRequest.capacity',
    ],
  },
  DRADeviceBindingConditions: {
    since: 34,
    on: 36,
    fields: [
      'resource.v1.AllocationResult.allocationTimestamp',
      ...fieldsOf('resource.v1.Device', 'bindingConditions', 'bindingFailureConditions', 'bindsToNode'),
      ...fieldsOf('resource.v1.DeviceRequestAllocationResult', 'bindingConditions', 'bindingFailureConditions'),
    ],
  },
  DRADeviceTaints: { since: 33, on: 36, fields: ['resource.v1.Device.taints'] },
  DRAExtendedResource: {
    since: 34,
    on: 36,
    locked: 37,
    fields: ['core.v1.PodStatus.extendedResourceClaimStatus', 'resource.v1.DeviceClassSpec.extendedResourceName'],
  },
  DRAListTypeAttributes: {
    since: 36,
    readOnly: true,
    fields: fieldsOf('resource.v1.DeviceAttribute', 'bools', 'ints', 'strings', 'versions'),
  },
  DRANodeAllocatableResources: {
    since: 36,
    readOnly: true,
    fields: [
      'core.v1.PodStatus.nodeAllocatableResourceClaimStatuses',
      ...fieldsOf('resource.v1.Device', 'nodeAllocatableResourceMappings', 'nodeAllocatableResources'),
    ],
  },
  DRAOptionalNodeOperations: {
    since: 37,
    readOnly: true,
    fields: [
      'resource.v1.DeviceRequestAllocationResult.skipNodeOperations',
      'resource.v1.ResourceSliceSpec.skipNodeOperations',
    ],
  },
  DRAPartitionableDevices: {
    since: 33,
    on: 36,
    fields: [
      ...fieldsOf('resource.v1.Device', 'allNodes', 'consumesCounters', 'nodeName', 'nodeSelector'),
      ...fieldsOf('resource.v1.ResourceSliceSpec', 'perDeviceNodeSelection', 'sharedCounters'),
    ],
  },
  DRAPartitionableDevicesType: {
    since: 37,
    readOnly: true,
    fields: ['resource.v1.ResourceSliceSpec.partitionTypeAttribute'],
  },
  DynamicResourceAllocation: {
    since: 26,
    on: 34,
    locked: 35,
    fields: [
      'core.v1.PodSpec.resourceClaims',
      'core.v1.PodStatus.resourceClaimStatuses',
      'core.v1.ResourceRequirements.claims',
    ],
    kinds: ['DeviceClass', 'ResourceClaim', 'ResourceClaimTemplate', 'ResourceSlice'],
  },

  // Custom resources, and the API machinery
  CoordinatedLeaderElection: {
    since: 31,
    fields: fieldsOf('coordination.v1.LeaseSpec', 'preferredHolder', 'strategy'),
  },
  CRDCABundleValidation: { on: 31 },
  CRDKubernetesStringFormats: { on: 35, readOnly: true },
  CRDNumberFormats: { on: 36, readOnly: true },
  CRDObservedGenerationTracking: {
    since: 35,
    on: 36,
    readOnly: true,
    fields: [
      'apiextensions.v1.CustomResourceDefinitionCondition.observedGeneration',
      'apiextensions.v1.CustomResourceDefinitionStatus.observedGeneration',
    ],
  },
  CRDStatusMetadataOwnership: { on: 36, readOnly: true },
  CRDStatusRatcheting: { on: 33 },
  CRDValidationRatcheting: {
    since: 28,
    on: 30,
    locked: 33,
    fields: ['apiextensions.v1.ValidationRule.optionalOldSelf'],
  },
  CustomResourceFieldSelectors: {
    since: 30,
    on: 31,
    locked: 32,
    fields: ['apiextensions.v1.CustomResourceDefinitionVersion.selectableFields'],
  },
  MutatingAdmissionPolicy: { since: 32, on: 36, kinds: ['MutatingAdmissionPolicy', 'MutatingAdmissionPolicyBinding'] },
  NullAnnotationsReadAsEmpty: { on: 33 },
  OptionalListKeys: { on: 34 },

  // Warnings: when the server began to send one, or to word it as it does today. Every version sends the others.
  WarningAddressWording: { on: 33 },
  WarningAddressesOutsideServices: { on: 33 },
  WarningAppArmorAnnotation: { on: 30 },
  WarningCIDRLengthSpelling: { on: 30 },
  WarningDuplicateEnvDroppedByApply: { on: 30 },
  WarningDuplicatePortName: { on: 33 },
  // From upstream's announcement and users' logs, not from its source.
  WarningExternalIPs: { on: 36, readOnly: true },
  WarningFinalizerPathAdvice: { on: 32 },
  WarningGitRepoDisabled: { on: 33 },
  WarningIgnoredByHeadlessService: { on: 34 },
  WarningMoreNodeLabels: { on: 31 },
  WarningMountOptionsAnnotation: { on: 31 },
  WarningMountableSecretsAnnotation: { on: 32 },
  WarningNegativeRevisionHistoryLimit: { on: 33 },
  WarningOverlappingVolumePaths: { on: 32 },
  WarningPreferClose: { on: 35, readOnly: true },
  WarningPreferredAffinityLabelValue: { on: 33 },
  WarningRecycleReclaimPolicy: { on: 30 },
  WarningUnrecognizedCRDFormat: { on: 34 },
} satisfies Record<string, Gate>;

export type GateName = keyof typeof TABLE;

export const FEATURE_GATES = Object.entries(TABLE) as readonly (readonly [GateName, Gate])[];

/** What the API server's `--feature-gates` says. */
export type GateOverrides = Readonly<Record<string, boolean>>;

/** Which gates one server has on. Servers that agree share one object, so it can be the key of a cache. */
export type Gates = Readonly<Record<GateName, boolean>>;

const shared = new Map<string, Gates>();

export function gatesOf(minor: number, overrides: GateOverrides = {}): Gates {
  const id = JSON.stringify([minor, overrides]);
  let gates = shared.get(id);
  if (!gates) {
    const states = FEATURE_GATES.map(([name, { on = Infinity }]) => [name, overrides[name] ?? minor >= on]);
    shared.set(id, (gates = Object.fromEntries(states) as Gates));
  }
  return gates;
}

/** A function of the gates that computes its result once for each server. */
export function perGates<T>(compute: (gates: Gates) => T): (gates: Gates) => T {
  const results = new Map<Gates, T>();
  return (gates) => {
    if (!results.has(gates)) results.set(gates, compute(gates));
    return results.get(gates) as T;
  };
}

/** Whether a server of this version can turn the gate both on and off. */
export const isSettable = ({ since = Infinity, locked = Infinity }: Gate, minor: number): boolean =>
  since <= minor && minor < locked;

/** Throws for a gate that the model does not know, and for a setting that a server of this version would refuse. */
export function checkOverrides(overrides: GateOverrides, minor: number): void {
  const upstream = new Map<string, Gate>(FEATURE_GATES.filter(([, { since }]) => since !== undefined));
  for (const [name, isOn] of Object.entries(overrides)) {
    const { since, locked = Infinity } = upstream.get(name) ?? {};
    if (since === undefined) {
      const meant = closest(name, upstream.keys());
      throw new FieldwiseError('UNKNOWN_FEATURE_GATE', `${name} is not a feature gate that the model knows`, {
        hint: meant
          ? `Did you mean ${meant}?`
          : 'It knows those that change a default or a check of the API server; see docs/versions.md. Leave the others out.',
      });
    }
    if (typeof isOn !== 'boolean') throw new FieldwiseError('USAGE', `the feature gate ${name} must be true or false`);
    if (minor < since) {
      throw new FieldwiseError('UNKNOWN_FEATURE_GATE', `Kubernetes 1.${minor} has no feature gate ${name}`, {
        hint: `It came with 1.${since}. Choose a version with --kube-version.`,
      });
    }
    if (!isOn && minor >= locked) {
      throw new FieldwiseError('USAGE', `the feature gate ${name} cannot be turned off in Kubernetes 1.${minor}`, {
        hint: `It is always on since 1.${locked}. Leave it out.`,
      });
    }
  }
}
