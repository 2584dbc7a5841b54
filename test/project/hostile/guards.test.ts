// A damaged policy, quota or CRD rule gives a plan or a refusal, whether it is in the manifests or is live.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deployment, object, thingCrd } from '../../workflows/diff/sets.ts';
import { damaged, planOf, planReports, read, survives } from './support.ts';

const admission = (kind, spec) => object(kind, 'a', { apiVersion: 'admissionregistration.k8s.io/v1', spec });
const rule = { apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['deployments', 'pods'] };
const selector = { matchExpressions: [{ key: 'a', operator: 'DoesNotExist' }] };
const size = { type: 'integer', 'x-kubernetes-validations': [{ rule: 'self < 9', messageExpression: 'string(self)' }] };

const GUARDS = [
  object('Namespace', 'default', {
    apiVersion: 'v1',
    metadata: {
      name: 'default',
      labels: {
        'pod-security.kubernetes.io/enforce': 'baseline',
        'pod-security.kubernetes.io/enforce-version': 'v1.30',
      },
    },
  }),
  object('ConfigMap', 'limits', { apiVersion: 'v1', data: { most: '5' } }),
  admission('ValidatingAdmissionPolicy', {
    paramKind: { apiVersion: 'v1', kind: 'ConfigMap' },
    matchConstraints: { resourceRules: [rule], namespaceSelector: selector },
    matchConditions: [{ name: 'a', expression: 'has(object.spec)' }],
    variables: [{ name: 'most', expression: 'int(params.data.most)' }],
    validations: [{ expression: 'variables.most > 1', messageExpression: '"a"', reason: 'Invalid' }],
  }),
  admission('ValidatingAdmissionPolicyBinding', {
    policyName: 'a',
    validationActions: ['Deny'],
    paramRef: { name: 'limits', namespace: 'default', parameterNotFoundAction: 'Deny' },
    matchResources: { objectSelector: selector, excludeResourceRules: [{ ...rule, resourceNames: ['b'] }] },
  }),
  object('LimitRange', 'a', {
    apiVersion: 'v1',
    spec: {
      limits: [{ type: 'Container', default: { cpu: '1' }, max: { cpu: '2' }, maxLimitRequestRatio: { cpu: '2' } }],
    },
  }),
  object('ResourceQuota', 'a', {
    apiVersion: 'v1',
    spec: {
      hard: { pods: '9', 'limits.cpu': '9' },
      scopes: ['NotTerminating'],
      scopeSelector: { matchExpressions: [{ scopeName: 'NotBestEffort', operator: 'Exists' }] },
    },
    status: { hard: { pods: '9', 'limits.cpu': '9' }, used: { pods: '1', 'limits.cpu': '1' } },
  }),
  thingCrd({ size }),
];
const GUARDED = [deployment('web'), object('Thing', 'a', { apiVersion: 'example.com/v1', size: 1 })];

test('a damaged guard gets a report or a refusal from plan', async () => {
  const { objects } = await planOf(read([...GUARDS, ...GUARDED]), read(GUARDS));
  expect(objects.flatMap(({ errors, pods }) => [...errors, ...(pods?.errors ?? [])])).toEqual([]);

  const guards = fc
    .constantFrom(...GUARDS.keys())
    .chain((index) => damaged(GUARDS[index]).map((one) => GUARDS.with(index, one)));
  await survives(fc.tuple(guards, fc.boolean()), 40, ([broken, isLive]) => {
    const [manifests, live] = isLive ? [GUARDED, broken] : [broken, [...GUARDS, ...GUARDED]];
    return planReports(read(manifests), read(live), undefined, {}, ['text']);
  });
});
