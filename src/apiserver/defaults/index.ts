import type { Defaulters } from '../round-trip.ts';
import { ADMISSION_DEFAULTS } from './admissionregistration.ts';
import { APPS_DEFAULTS } from './apps.ts';
import { AUTOSCALING_V1_DEFAULTS, AUTOSCALING_V2_DEFAULTS } from './autoscaling.ts';
import { BATCH_DEFAULTS } from './batch.ts';
import { CORE_DEFAULTS } from './core.ts';
import { DEVICE_DEFAULTS } from './devices.ts';
import { FLOWCONTROL_DEFAULTS } from './flowcontrol.ts';
import { always, type GroupDefaults } from './fill.ts';
import { APIEXTENSIONS_DEFAULTS } from './apiextensions.ts';
import { NETWORKING_DEFAULTS } from './networking.ts';
import { POD_DEFAULTS } from './pod.ts';
import { RBAC_DEFAULTS } from './rbac.ts';
import { SERVICE_DEFAULTS } from './service.ts';
import { STORAGE_DEFAULTS } from './storage.ts';

const BY_GROUP: Readonly<Record<string, GroupDefaults>> = {
  'admissionregistration.v1': ADMISSION_DEFAULTS,
  'apiextensions.v1': APIEXTENSIONS_DEFAULTS,
  'apiregistration.v1': { ServiceReference: always({ port: 443 }) },
  'apps.v1': APPS_DEFAULTS,
  'autoscaling.v1': AUTOSCALING_V1_DEFAULTS,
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
};

/** The defaults that OpenAPI does not state, and the aliases that the server resolves when it reads an object. */
export const DEFAULTERS: Defaulters = new Map(
  Object.entries(BY_GROUP).flatMap(([group, defaulters]) =>
    Object.entries(defaulters).map(([type, defaulter]) => [`${group}.${type}`, defaulter] as const),
  ),
);
