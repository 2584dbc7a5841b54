import { type JsonMap, listAt, stringAt } from '../../object/value.ts';
import { notEmpty } from './empty.ts';
import {
  type Format,
  DNS_NAME,
  KIND,
  LABEL_VALUE,
  PATH_SEGMENT,
  QUALIFIED_NAME,
  SERVICE_NAME,
  format,
} from './formats.ts';
import {
  type GroupRules,
  type Rule,
  atLeastOne,
  between,
  exactlyOne,
  forbidden,
  invalid,
  is,
  isNew,
  maxItems,
  named,
  oneOf,
  only,
  required,
  text,
  unique,
  uniqueValues,
  when,
} from './rules.ts';
import { CLIENT_RULES } from './webhook-client.ts';

const WEBHOOK_NAME: Format = {
  test: (name) => DNS_NAME.test(name) && name.split('.').length > 2,
  wanted: 'a domain name of at least three parts',
};
const EXPRESSION = format(/[^\t\n\r ]/, Infinity, 'an expression, and not blank');
const PARAMETER_VERSION: Format = {
  test(apiVersion) {
    const [version = '', group, ...more] = apiVersion.split('/').reverse();
    return !more.length && SERVICE_NAME.test(version) && (!group || DNS_NAME.test(group));
  },
  wanted: 'a lower-case version, perhaps after a group, such as apps/v1',
};
const wildcardAlone = (key: string): Rule =>
  invalid(
    key,
    "cannot hold '*' beside other items",
    (rule) => listAt(rule, key).includes('*') && listAt(rule, key).length > 1,
  );

/** The server looks for an overlap in one pass, so some orders of the same items get through. */
function resourcesOverlap(rule: JsonMap): boolean {
  const resources = listAt(rule, 'resources').map((one) => stringAt(one));
  if (resources.includes('*/*')) return resources.length > 1;
  const lastWhole = resources.findLast((one) => !one.includes('/'));
  if (resources.includes('*') && lastWhole !== '*') return true;
  const earlier = new Set<string>();
  return resources.some((one) => {
    const [resource, subresource] = one.split('/');
    const isCovered = subresource !== undefined && (earlier.has(`${resource}/*`) || earlier.has(`*/${subresource}`));
    earlier.add(one);
    return isCovered;
  });
}

const CONFIGURATION = [when(isNew, unique('webhooks', 'name'))];
const WEBHOOK = [
  named('name', WEBHOOK_NAME),
  required('sideEffects', 'admissionReviewVersions'),
  when(isNew, only('sideEffects', 'None', 'NoneOnDryRun')),
  when(
    isNew,
    invalid(
      'admissionReviewVersions',
      'must include v1 or v1beta1',
      (hook) => !listAt(hook, 'admissionReviewVersions').some((one) => one === 'v1' || one === 'v1beta1'),
    ),
  ),
  uniqueValues('admissionReviewVersions'),
  text('admissionReviewVersions', SERVICE_NAME),
  maxItems('matchConditions', 64),
  oneOf('reinvocationPolicy', 'Never', 'IfNeeded'),
  ...notEmpty('reinvocationPolicy'),
  between('timeoutSeconds', 1, 30),
  unique('matchConditions', 'name'),
];
const RULE = [
  required('operations', 'apiGroups', 'apiVersions', 'resources'),
  ...['operations', 'apiGroups', 'apiVersions'].map(wildcardAlone),
  ...['apiVersions', 'resources'].map((key) =>
    invalid(key, 'cannot hold an empty item', (rule) => listAt(rule, key).includes('')),
  ),
  invalid('resources', 'cannot hold an item that a wildcard in it covers', resourcesOverlap),
  oneOf('scope', '*', 'Cluster', 'Namespaced'),
  ...notEmpty('scope'),
];

const POLICY = [
  required('matchConstraints.resourceRules'),
  unique('matchConditions', 'name'),
  maxItems('matchConditions', 64),
];
const RESERVED =
  /^(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

export const WEBHOOK_RULES: GroupRules = {
  ...CLIENT_RULES,
  MutatingWebhookConfiguration: CONFIGURATION,
  ValidatingWebhookConfiguration: CONFIGURATION,
  MutatingWebhook: WEBHOOK,
  ValidatingWebhook: WEBHOOK,
  RuleWithOperations: RULE,
  NamedRuleWithOperations: [
    ...RULE,
    uniqueValues('resourceNames'),
    text('resourceNames', PATH_SEGMENT),
    invalid(
      'operations',
      'cannot hold DELETE, which leaves no object to mutate',
      (rule, { outline, path }) =>
        outline.kind.startsWith('Mutating') &&
        path.at(-2) === 'resourceRules' &&
        listAt(rule, 'operations').includes('DELETE'),
    ),
  ],
  MatchCondition: [named('name', QUALIFIED_NAME), named('expression', EXPRESSION)],
  ValidatingAdmissionPolicySpec: [
    ...POLICY,
    atLeastOne('validations', 'auditAnnotations'),
    unique('auditAnnotations', 'key'),
    maxItems('auditAnnotations', 20),
  ],
  MutatingAdmissionPolicySpec: [...POLICY, required('mutations', 'reinvocationPolicy')],
  Mutation: [
    required('patchType'),
    when(
      is('patchType', 'JSONPatch'),
      required('jsonPatch.expression'),
      forbidden('applyConfiguration', 'in a JSON patch'),
    ),
    when(
      is('patchType', 'ApplyConfiguration'),
      required('applyConfiguration.expression'),
      forbidden('jsonPatch', 'in an apply configuration'),
    ),
  ],
  MutatingAdmissionPolicyBindingSpec: [named('policyName', DNS_NAME)],
  Validation: [
    named('expression', EXPRESSION),
    text('messageExpression', EXPRESSION),
    text('message', format(/^\s*\S[^\n\r]*\s*$/, Infinity, 'one line that is not blank')),
    oneOf('reason', 'Forbidden', 'Invalid', 'RequestEntityTooLarge'),
    ...notEmpty('reason'),
  ],
  Variable: [
    named('expression', EXPRESSION),
    named('name', format(/^[_a-z]\w*$/i, Infinity, 'a CEL identifier')),
    invalid('name', 'cannot be a reserved word of CEL', (variable) => RESERVED.test(stringAt(variable, 'name'))),
  ],
  AuditAnnotation: [named('key', LABEL_VALUE), named('valueExpression', EXPRESSION)],
  ParamKind: [named('apiVersion', PARAMETER_VERSION), named('kind', KIND)],
  ValidatingAdmissionPolicyBindingSpec: [
    named('policyName', DNS_NAME),
    required('validationActions'),
    uniqueValues('validationActions'),
    invalid('validationActions', 'cannot hold both Deny and Warn', (spec) =>
      ['Deny', 'Warn'].every((action) => listAt(spec, 'validationActions').includes(action)),
    ),
  ],
  ParamRef: [
    oneOf('parameterNotFoundAction', 'Allow', 'Deny'),
    exactlyOne('name', 'selector'),
    text('name', PATH_SEGMENT),
    required('parameterNotFoundAction'),
  ],
};
