import { type JsonMap, at, mapAt } from '../../object/value.ts';
import { type Defaulter, always, fillZero } from './fill.ts';
import { FLOWCONTROL_DEFAULTS } from './flowcontrol.ts';
import { podWithoutOwnResources } from './pod.ts';

const ISCSI = always({ iscsiInterface: 'default' });
const RBD = always({ keyring: '/etc/ceph/keyring', pool: 'rbd', user: 'admin' });
const SCALE_IO = always({ fsType: 'xfs', storageMode: 'ThinProvisioned' });
const KEEPS_ZERO = 'flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares';

/** `v1beta3` cannot tell no shares from none stated, except by an annotation. */
function betaPriorityLevel(level: JsonMap): JsonMap {
  const spec = mapAt(level, 'spec');
  if (!spec['limited'] || at(level, 'metadata', 'annotations', KEEPS_ZERO) !== undefined) return level;
  return { ...level, spec: { ...spec, limited: fillZero(mapAt(spec, 'limited'), { nominalConcurrencyShares: 30 }) } };
}

const unchanged: Defaulter = (struct) => struct;

/** The defaulters that take the place of today's, by Go type, in each version before a minor one. */
export const OLDER_DEFAULTS: readonly (readonly [before: number, Readonly<Record<string, Defaulter>>])[] = [
  [
    34,
    {
      'core.v1.Pod': podWithoutOwnResources,
      // The server has always had these, but its OpenAPI did not always say so.
      'core.v1.AzureDiskVolumeSource': always({
        cachingMode: 'ReadWrite',
        fsType: 'ext4',
        kind: 'Shared',
        readOnly: false,
      }),
      'core.v1.ISCSIPersistentVolumeSource': ISCSI,
      'core.v1.ISCSIVolumeSource': ISCSI,
      'core.v1.RBDPersistentVolumeSource': RBD,
      'core.v1.RBDVolumeSource': RBD,
      'core.v1.ReplicationControllerSpec': always({ replicas: 1 }),
      'core.v1.ScaleIOPersistentVolumeSource': SCALE_IO,
      'core.v1.ScaleIOVolumeSource': SCALE_IO,
    },
  ],
  [
    32,
    {
      ...Object.fromEntries(
        Object.entries(FLOWCONTROL_DEFAULTS).map(([type, one]) => [`flowcontrol.v1beta3.${type}`, one]),
      ),
      'flowcontrol.v1beta3.LimitedPriorityLevelConfiguration': always({ lendablePercent: 0 }),
      'flowcontrol.v1beta3.PriorityLevelConfiguration': betaPriorityLevel,
    },
  ],
  // A load balancer's address had no mode.
  [30, { 'core.v1.Service': unchanged }],
];
