import { type GroupDefaults, fill, fillZero } from './fill.ts';

const apiGroup = 'rbac.authorization.k8s.io';

export const RBAC_DEFAULTS: GroupDefaults = {
  RoleRef: (role) => fillZero(role, { apiGroup }),
  Subject: (subject) =>
    subject['kind'] === 'User' || subject['kind'] === 'Group' ? fill(subject, { apiGroup }) : subject,
};
