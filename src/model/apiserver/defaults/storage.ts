import type { Gates } from '../../schema/feature-gates.ts';
import { type GroupDefaults, always } from './fill.ts';

export const storageDefaults = (gates: Gates): GroupDefaults => ({
  StorageClass: always({ reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' }),
  CSIDriverSpec: always({
    attachRequired: true,
    podInfoOnMount: false,
    storageCapacity: false,
    fsGroupPolicy: 'ReadWriteOnceWithFSType',
    volumeLifecycleModes: ['Persistent'],
    requiresRepublish: false,
    seLinuxMount: false,
    ...(gates.VolumeLimitScaling && { preventPodSchedulingIfMissing: false }),
  }),
});
