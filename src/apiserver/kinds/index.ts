import { groupKind } from '../../manifest/identity.ts';
import type { Resource } from '../../schema/resource.ts';
import { APPS_RULES } from './apps.ts';
import { BATCH_RULES } from './batch.ts';
import { CORE_RULES } from './core.ts';
import type { KindRules } from './rules.ts';
import { SERVICE_RULES } from './service.ts';

const GENERATIONS_ONLY = [
  'CustomResourceDefinition.apiextensions.k8s.io',
  'EndpointSlice.discovery.k8s.io',
  'Ingress.networking.k8s.io',
  'IngressClass.networking.k8s.io',
  'MutatingWebhookConfiguration.admissionregistration.k8s.io',
  'NetworkPolicy.networking.k8s.io',
  'PodDisruptionBudget.policy',
  'ValidatingAdmissionPolicy.admissionregistration.k8s.io',
  'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io',
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io',
];

const RULES: ReadonlyMap<string, KindRules> = new Map([
  ...GENERATIONS_ONLY.map((kind): [string, KindRules] => [kind, { countsGenerations: true }]),
  ...Object.entries({ ...CORE_RULES, ...APPS_RULES, ...BATCH_RULES, Service: SERVICE_RULES }),
]);

export function rulesFor(resource: Resource): KindRules {
  return (resource.origin === 'built-in' && RULES.get(groupKind(resource))) || {};
}
