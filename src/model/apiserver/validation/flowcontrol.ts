import { at, stringAt } from '../../object/value.ts';
import { DNS_LABEL, DNS_NAME, format } from './formats.ts';
import {
  type GroupRules,
  type Test,
  atLeastOne,
  atMostOne,
  between,
  forbidden,
  invalid,
  is,
  named,
  not,
  notNegative,
  oneOf,
  required,
  text,
  when,
} from './rules.ts';

const isExempt: Test = (object) => stringAt(object, 'metadata', 'name') === 'exempt';

const VERBS = oneOf(
  'verbs',
  '*',
  'create',
  'delete',
  'deletecollection',
  'get',
  'list',
  'patch',
  'proxy',
  'update',
  'watch',
);
const SUBJECTS = { User: 'user', Group: 'group', ServiceAccount: 'serviceAccount' };

export const FLOW_CONTROL_RULES: GroupRules = {
  FlowSchema: [
    when(
      not(isExempt),
      invalid(
        'spec.matchingPrecedence',
        'can be 1 only in the schema named exempt',
        (schema) => at(schema, 'spec', 'matchingPrecedence') === 1,
      ),
    ),
  ],
  PriorityLevelConfiguration: [
    when(
      not(isExempt),
      invalid(
        'spec.type',
        'can be Exempt only in the level named exempt',
        (level) => at(level, 'spec', 'type') === 'Exempt',
      ),
    ),
  ],
  FlowSchemaSpec: [named('priorityLevelConfiguration.name', DNS_NAME), between('matchingPrecedence', 1, 10_000)],
  FlowDistinguisherMethod: [required('type'), oneOf('type', 'ByUser', 'ByNamespace')],
  PolicyRulesWithSubjects: [required('subjects'), atLeastOne('resourceRules', 'nonResourceRules')],
  Subject: [
    required('kind'),
    oneOf('kind', ...Object.keys(SUBJECTS)),
    atMostOne(...Object.values(SUBJECTS)),
    ...Object.entries(SUBJECTS).map(([kind, key]) => when(is('kind', kind), required(`${key}.name`))),
  ],
  PriorityLevelConfigurationSpec: [
    required('type'),
    oneOf('type', 'Exempt', 'Limited'),
    when(is('type', 'Limited'), required('limited'), forbidden('exempt', 'when the type is Limited')),
  ],
  LimitedPriorityLevelConfiguration: [
    between('lendablePercent', 0, 100),
    notNegative('nominalConcurrencyShares', 'borrowingLimitPercent'),
  ],
  LimitResponse: [
    required('type'),
    oneOf('type', 'Queue', 'Reject'),
    when(is('type', 'Queue'), required('queuing')),
    when(is('type', 'Reject'), forbidden('queuing', 'when the type is Reject')),
  ],
  ServiceAccountSubject: [named('namespace', DNS_LABEL)],
  ResourcePolicyRule: [
    required('verbs', 'apiGroups', 'resources'),
    VERBS,
    text('namespaces', { ...DNS_LABEL, test: (name) => name === '*' || DNS_LABEL.test(name) }),
    when(not(is('clusterScope', true)), required('namespaces')),
  ],
  NonResourcePolicyRule: [
    required('verbs', 'nonResourceURLs'),
    VERBS,
    text('nonResourceURLs', format(/^\/|^\*$/, Infinity, "'*', or a path that starts with '/'")),
  ],
  QueuingConfiguration: [
    notNegative('handSize', 'queueLengthLimit'),
    invalid(
      'handSize',
      'cannot be above queues, and is 8 by default',
      (one) => Number(one['handSize']) > Number(one['queues']),
    ),
  ],
};
