import { type GroupDefaults, always } from './fill.ts';

const MATCH = { matchPolicy: 'Equivalent', namespaceSelector: {}, objectSelector: {} };
const WEBHOOK = { ...MATCH, failurePolicy: 'Fail', timeoutSeconds: 10 };

export const ADMISSION_DEFAULTS: GroupDefaults = {
  ValidatingWebhook: always(WEBHOOK),
  MutatingWebhook: always({ ...WEBHOOK, reinvocationPolicy: 'Never' }),
  RuleWithOperations: always({ scope: '*' }),
  NamedRuleWithOperations: always({ scope: '*' }),
  ServiceReference: always({ port: 443 }),
  MatchResources: always(MATCH),
  MutatingAdmissionPolicySpec: always({ failurePolicy: 'Fail' }),
  ValidatingAdmissionPolicySpec: always({ failurePolicy: 'Fail' }),
};
