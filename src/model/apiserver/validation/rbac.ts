import { DNS_NAME, PATH_SEGMENT } from './formats.ts';
import { type GroupRules, forbidden, has, is, named, not, oneOf, only, required, text, when, within } from './rules.ts';

const GROUP = 'rbac.authorization.k8s.io';

export const RBAC_RULES: GroupRules = {
  PolicyRule: [
    required('verbs'),
    when(not(has('nonResourceURLs')), required('apiGroups', 'resources')),
    when(
      has('nonResourceURLs'),
      ...['apiGroups', 'resources', 'resourceNames'].map((key) => forbidden(key, 'beside nonResourceURLs')),
    ),
    when(within('Role'), forbidden('nonResourceURLs', 'in a Role; use a ClusterRole')),
  ],
  AggregationRule: [required('clusterRoleSelectors')],
  RoleRef: [
    required('kind'),
    named('name', PATH_SEGMENT),
    only('apiGroup', GROUP),
    when(within('RoleBinding'), oneOf('kind', 'Role', 'ClusterRole')),
    when(within('ClusterRoleBinding'), only('kind', 'ClusterRole')),
  ],
  Subject: [
    required('kind', 'name'),
    oneOf('kind', 'ServiceAccount', 'User', 'Group'),
    when(is('kind', 'User', 'Group'), only('apiGroup', GROUP)),
    when(
      is('kind', 'ServiceAccount'),
      text('name', DNS_NAME),
      forbidden('apiGroup', 'for a ServiceAccount'),
      when(within('ClusterRoleBinding'), required('namespace')),
    ),
  ],
};
