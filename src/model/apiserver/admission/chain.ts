import { type Notice, distinct } from '../../errors/errors.ts';
import { groupKind } from '../../object/identity.ts';
import type { JsonMap } from '../../object/value.ts';
import { remembering } from '../../text/remembering.ts';
import type { Context, Query } from '../context.ts';
import type { Outcome } from '../requests.ts';
import { checkStoredSize } from '../sizes.ts';
import type { AdmissionContext, Hook, Plugin } from './plugin.ts';
import { checkAdminAccess } from './plugins/admin-access.ts';
import {
  defaultIngressClass,
  defaultStorageClass,
  persistentVolumeClaimResize,
  storageObjectInUseProtection,
  taintNodesByCondition,
} from './plugins/classes.ts';
import { preventEscalation } from './plugins/escalation.ts';
import { limitRanger } from './plugins/limit-ranger.ts';
import { namespaceLifecycle } from './plugins/namespace-lifecycle.ts';
import { defaultTolerationSeconds, priority, runtimeClass, serviceAccount } from './plugins/pod-defaults.ts';
import { allocate } from './plugins/service-allocation.ts';
import { podSecurity } from './pod-security/plugin.ts';
import { bindingsOf } from './policy/bindings.ts';
import { mutatingPolicies } from './policy/mutating.ts';
import { validatingPolicies } from './policy/validating.ts';
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, mutatingWebhooks, validatingWebhooks } from './policy/webhooks.ts';
import { resourceQuota } from './quota/plugin.ts';

/** The plugins that are on by default, in the server's order. */
const PLUGINS: readonly Plugin[] = [
  // Storage does these, and no flag turns them off.
  ...[allocate, preventEscalation, checkAdminAccess, checkStoredSize].map((validate) => ({ name: '', validate })),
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
  mutatingPolicies,
  mutatingWebhooks,
  validatingPolicies,
  validatingWebhooks,
  resourceQuota,
];

interface PluginHook {
  readonly plugin: Plugin;
  readonly hook: Hook;
}
type Phase = 'mutate' | 'validate';

/** The hooks of one phase that may have something to say about a kind. */
const hooksOf = (phase: Phase): ((kind: string) => readonly PluginHook[]) =>
  remembering((kind) =>
    PLUGINS.flatMap((plugin) => {
      const hook = plugin[phase];
      return hook && hook.kinds?.includes(kind) !== false ? { plugin, hook } : [];
    }),
  );
const HOOKS = { mutate: hooksOf('mutate'), validate: hooksOf('validate') };

/** The default plugins that have no model, since they judge only certificates or topology. */
const OTHERS = [
  'CertificateApproval',
  'CertificateSigning',
  'CertificateSubjectRestriction',
  'ClusterTrustBundleAttest',
  'PodTopologyLabels',
];

export const PLUGIN_NAMES: readonly string[] = [...PLUGINS.map(({ name }) => name).filter(Boolean), ...OTHERS];

/** The lookups that the plugins make for nearly every write in a namespace, or for one of an object without any. */
export function guardsOfEveryWrite(namespace: string | undefined): Query[] {
  return [
    MUTATING_WEBHOOKS,
    VALIDATING_WEBHOOKS,
    bindingsOf('MutatingAdmissionPolicy'),
    bindingsOf('ValidatingAdmissionPolicy'),
    ...(namespace ? [{ apiVersion: 'v1', kind: 'ResourceQuota', namespace }] : []),
  ];
}

/** What the plugins of one phase have decided together. */
export interface Decisions {
  readonly object: JsonMap;
  readonly errors: readonly Notice[];
  readonly warnings: readonly Notice[];
  readonly caveats: readonly Notice[];
  readonly alsoStored: readonly JsonMap[];
  readonly mutationMayHelp?: boolean;
  readonly reinvoked?: ReadonlySet<string>;
}

/** Runs the plugins of one phase in order, up to the first that refuses the object. */
export function runAdmission(phase: Phase, object: JsonMap, context: Context): Decisions {
  const none: Decisions = { object, errors: [], warnings: [], caveats: [], alsoStored: [] };
  if (!hasAdmission(context)) return none;
  const first = runPlugins(phase, none, context);
  const { reinvoked, errors } = first;
  return reinvoked && !errors.length ? runPlugins(phase, first, { ...context, reinvoked }) : first;
}

/** Whether a webhook, or a policy that could not be evaluated, may store something else than the model did. */
export function mayBeMutated({ caveats }: Outcome): boolean {
  return caveats.some(({ code }) => code === 'MUTATING_WEBHOOK' || code === 'POLICY_MAY_MUTATE');
}

function runPlugins(phase: Phase, start: Decisions, context: AdmissionContext): Decisions {
  let all = start;
  const hooks = HOOKS[phase](groupKind(context.resource));
  const { disabledPlugins } = context.admission;
  for (let index = 0; index < hooks.length; index++) {
    const { plugin, hook } = hooks[index] as PluginHook;
    if (disabledPlugins?.includes(plugin.name)) continue;
    const decision = hook(all.object, context);
    if (!decision) continue;
    all = {
      object: decision.object ?? all.object,
      errors: decision.errors ?? [],
      warnings: decision.warnings ? all.warnings.concat(decision.warnings) : all.warnings,
      caveats: decision.caveats ? distinct(all.caveats.concat(decision.caveats)) : all.caveats,
      mutationMayHelp: phase === 'validate' && plugin.judgesMutations && !decision.isFinal,
      reinvoked: decision.reinvoked ?? all.reinvoked,
      alsoStored: decision.alsoStored ? all.alsoStored.concat(decision.alsoStored) : all.alsoStored,
    };
    if (all.errors.length) break;
  }
  return all;
}

function hasAdmission(context: Context): context is AdmissionContext {
  return context.admission !== undefined;
}
