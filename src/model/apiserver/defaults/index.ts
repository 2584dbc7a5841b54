import { type Gates, perGates } from '../../schema/feature-gates.ts';
import type { Defaulters } from '../decode/readers.ts';
import { ADMISSION_DEFAULTS } from './admissionregistration.ts';
import { APIEXTENSIONS_DEFAULTS } from './apiextensions.ts';
import { appsDefaults } from './apps.ts';
import { AUTOSCALING_V2_DEFAULTS, autoscalingV1Defaults } from './autoscaling.ts';
import { BATCH_DEFAULTS } from './batch.ts';
import { CORE_DEFAULTS } from './core.ts';
import { DEVICE_DEFAULTS } from './devices.ts';
import { type GroupDefaults, always } from './fill.ts';
import { BETA_FLOWCONTROL_DEFAULTS, FLOWCONTROL_DEFAULTS } from './flowcontrol.ts';
import { NETWORKING_DEFAULTS } from './networking.ts';
import { podDefaults } from './pod.ts';
import { RBAC_DEFAULTS } from './rbac.ts';
import { serviceDefaults } from './service.ts';
import { storageDefaults } from './storage.ts';

const byGroup = (gates: Gates): Readonly<Record<string, GroupDefaults>> => ({
  'admissionregistration.v1': ADMISSION_DEFAULTS,
  'apiextensions.v1': APIEXTENSIONS_DEFAULTS,
  'apiregistration.v1': { ServiceReference: always({ port: 443 }) },
  'apps.v1': appsDefaults(gates),
  'autoscaling.v1': autoscalingV1Defaults(gates),
  'autoscaling.v2': AUTOSCALING_V2_DEFAULTS,
  'batch.v1': BATCH_DEFAULTS,
  'core.v1': { ...CORE_DEFAULTS, ...podDefaults(gates), ...serviceDefaults(gates) },
  'discovery.v1': { EndpointPort: always({ name: '', protocol: 'TCP' }) },
  'flowcontrol.v1': FLOWCONTROL_DEFAULTS,
  'flowcontrol.v1beta3': BETA_FLOWCONTROL_DEFAULTS,
  'networking.v1': NETWORKING_DEFAULTS,
  'rbac.v1': RBAC_DEFAULTS,
  'resource.v1': DEVICE_DEFAULTS,
  'scheduling.v1': { PriorityClass: always({ preemptionPolicy: 'PreemptLowerPriority' }) },
  'storage.v1': storageDefaults(gates),
});

/** The defaults that OpenAPI does not state, and the aliases that the server resolves when it reads an object. */
export const defaultersOf = perGates(
  (gates): Defaulters =>
    new Map(
      Object.entries(byGroup(gates)).flatMap(([group, types]) =>
        Object.entries(types).map(([type, defaulter]) => [`${group}.${type}`, defaulter] as const),
      ),
    ),
);
