// When the server began to send a warning, or to word it as it does today. A warning with no row is sent by every
// modelled version. Versions are minor numbers, as in the table of feature gates.

const FIRST_VERSION = {
  // Pods
  AppArmorAnnotation: 30,
  DuplicateEnvDroppedByApply: 30,
  DuplicatePortName: 33,
  GitRepoDisabled: 33,
  OverlappingVolumePaths: 32,
  PreferredAffinityLabelValue: 33,
  /** The master role, `created-by` and `preferAvoidPods`, wherever nodes are selected. */
  MoreNodeLabels: 31,

  // Workloads
  NegativeRevisionHistoryLimit: 33,

  // Networking
  AddressesOutsideServices: 33,
  AddressWording: 33,
  CIDRLengthSpelling: 30,
  EndpointsAPI: 33,
  /** From upstream's announcement and users' logs alone. */
  ExternalIPs: 36,
  IgnoredByHeadlessService: 34,
  /** From upstream's source alone. */
  PreferClose: 35,

  // Storage
  MountOptionsAnnotation: 31,
  RecycleReclaimPolicy: 30,

  // Other kinds
  FinalizerPathAdvice: 32,
  FlowControlV1beta3API: 29,
  MountableSecretsAnnotation: 32,
  UnrecognizedCRDFormat: 34,
} as const;

export type WarningName = keyof typeof FIRST_VERSION;

export const firstToWarn = (name: WarningName): number => FIRST_VERSION[name];

/** Whether a server of this version sends the warning. */
export const warnsOf = (name: WarningName, minor: number): boolean => minor >= FIRST_VERSION[name];
