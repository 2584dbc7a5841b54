import type { Notice } from '../../errors/errors.ts';
import type { JsonMap } from '../../object/value.ts';
import type { Context } from '../context.ts';
import type { AdmissionContext, Plugin } from './plugin.ts';
import {
  defaultIngressClass,
  defaultStorageClass,
  persistentVolumeClaimResize,
  storageObjectInUseProtection,
  taintNodesByCondition,
} from './plugins/classes.ts';
import { limitRanger } from './plugins/limit-ranger.ts';
import { namespaceLifecycle } from './plugins/namespace-lifecycle.ts';
import { defaultTolerationSeconds, priority, runtimeClass, serviceAccount } from './plugins/pod-defaults.ts';
import { allocate } from './plugins/service-allocation.ts';
import { podSecurity } from './pod-security/plugin.ts';
import { resourceQuota } from './quota/plugin.ts';

/** The plugins that are on by default, in the server's order. */
const PLUGINS: readonly Plugin[] = [
  // Storage does this, and no flag turns it off.
  { name: '', validate: allocate },
  namespaceLifecycle,
  limitRanger,
  serviceAccount,
  taintNodesByCondition,
  podSecurity,
  priority,
  defaultTolerationSeconds,
  defaultStorageClass,
  storageObjectInUseProtection,
  persistentVolumeClaimResize,
  runtimeClass,
  defaultIngressClass,
  resourceQuota,
];

/** The default plugins that have no model, since they judge only certificates or topology, or call webhooks. */
const OTHERS = [
  'CertificateApproval',
  'CertificateSigning',
  'CertificateSubjectRestriction',
  'ClusterTrustBundleAttest',
  'PodTopologyLabels',
  'MutatingAdmissionPolicy',
  'ValidatingAdmissionPolicy',
  'MutatingAdmissionWebhook',
  'ValidatingAdmissionWebhook',
];

export const PLUGIN_NAMES: readonly string[] = [...PLUGINS.map(({ name }) => name).filter(Boolean), ...OTHERS];

/** What the plugins of one phase have decided together. */
export interface Decisions {
  readonly object: JsonMap;
  readonly errors: readonly Notice[];
  readonly warnings: readonly Notice[];
  readonly caveats: readonly Notice[];
  readonly alsoStored: readonly JsonMap[];
}

/** Runs the plugins of one phase in order, up to the first that refuses the object. */
export function runAdmission(phase: 'mutate' | 'validate', object: JsonMap, context: Context): Decisions {
  let all: Decisions = { object, errors: [], warnings: [], caveats: [], alsoStored: [] };
  if (!hasAdmission(context)) return all;
  for (const plugin of PLUGINS) {
    if (context.admission.disabledPlugins?.includes(plugin.name)) continue;
    const decision = plugin[phase]?.(all.object, context);
    if (!decision) continue;
    all = {
      object: decision.object ?? all.object,
      errors: decision.errors ?? [],
      warnings: [...all.warnings, ...(decision.warnings ?? [])],
      caveats: [...all.caveats, ...(decision.caveats ?? [])],
      alsoStored: [...all.alsoStored, ...(decision.alsoStored ?? [])],
    };
    if (all.errors.length) break;
  }
  return all;
}

function hasAdmission(context: Context): context is AdmissionContext {
  return context.admission !== undefined;
}
