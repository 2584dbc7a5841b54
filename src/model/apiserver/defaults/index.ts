import type { Defaulters } from '../decode/round-trip.ts';
import { ADMISSION_DEFAULTS } from './admissionregistration.ts';
import { APIEXTENSIONS_DEFAULTS } from './apiextensions.ts';
import { APPS_DEFAULTS } from './apps.ts';
import { AUTOSCALING_V2_DEFAULTS, autoscalingV1Defaults } from './autoscaling.ts';
import { BATCH_DEFAULTS } from './batch.ts';
import { CORE_DEFAULTS } from './core.ts';
import { DEVICE_DEFAULTS } from './devices.ts';
import { type GroupDefaults, always } from './fill.ts';
import { FLOWCONTROL_DEFAULTS } from './flowcontrol.ts';
import { NETWORKING_DEFAULTS } from './networking.ts';
import { OLDER_DEFAULTS } from './older.ts';
import { POD_DEFAULTS } from './pod.ts';
import { RBAC_DEFAULTS } from './rbac.ts';
import { SERVICE_DEFAULTS } from './service.ts';
import { STORAGE_DEFAULTS } from './storage.ts';

const byGroup = (minor: number): Readonly<Record<string, GroupDefaults>> => ({
  'admissionregistration.v1': ADMISSION_DEFAULTS,
  'apiextensions.v1': APIEXTENSIONS_DEFAULTS,
  'apiregistration.v1': { ServiceReference: always({ port: 443 }) },
  'apps.v1': APPS_DEFAULTS,
  'autoscaling.v1': autoscalingV1Defaults(minor),
  'autoscaling.v2': AUTOSCALING_V2_DEFAULTS,
  'batch.v1': BATCH_DEFAULTS,
  'core.v1': { ...CORE_DEFAULTS, ...POD_DEFAULTS, ...SERVICE_DEFAULTS },
  'discovery.v1': { EndpointPort: always({ name: '', protocol: 'TCP' }) },
  'flowcontrol.v1': FLOWCONTROL_DEFAULTS,
  'networking.v1': NETWORKING_DEFAULTS,
  'rbac.v1': RBAC_DEFAULTS,
  'resource.v1': DEVICE_DEFAULTS,
  'scheduling.v1': { PriorityClass: always({ preemptionPolicy: 'PreemptLowerPriority' }) },
  'storage.v1': STORAGE_DEFAULTS,
});

const byVersion = new Map<number, Defaulters>();

/** The defaults that OpenAPI does not state, and the aliases that the server resolves when it reads an object. */
export function defaultersOf(minor: number): Defaulters {
  let defaulters = byVersion.get(minor);
  if (!defaulters) {
    defaulters = new Map([
      ...Object.entries(byGroup(minor)).flatMap(([group, types]) =>
        Object.entries(types).map(([type, defaulter]) => [`${group}.${type}`, defaulter] as const),
      ),
      ...OLDER_DEFAULTS.flatMap(([before, types]) => (minor < before ? Object.entries(types) : [])),
    ]);
    byVersion.set(minor, defaulters);
  }
  return defaulters;
}
