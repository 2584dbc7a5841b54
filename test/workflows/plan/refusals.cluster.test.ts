// Each refusal names its guard, the field and a way out, whether the model or a dry run finds it.
import { beforeAll, describe, test } from 'vitest';
import { describeNotice } from '../../../src/model/errors/errors.ts';
import { configMap } from '../../support/client.ts';
import { controllersRun, fullCluster } from '../../support/cluster.ts';
import { asText, install, livePlan, service, widget, widgetCrd } from '../../support/live-plan.ts';
import { claim, claimSpec, enforce, limits, memory, object, pod, quota, scene, web } from '../../support/scenes.ts';

const cluster = fullCluster();
const GROUP = 'refusals.example.com';
const tier = { type: 'string', 'x-kubernetes-validations': [{ rule: "self != 'gold'", message: 'gold is sold out' }] };
beforeAll(() => Promise.all([controllersRun(cluster), install(cluster, widgetCrd(GROUP, { tier }))]));

const WEB = '.spec.containers[name="web"]';
const BUDGET = /ResourceQuota \S+\/budget/;
const sidecar = {
  containers: [
    { name: 'web', image: 'web:1', ...memory('1Mi') },
    { name: 'log', image: 'log:1', ...memory('1Gi') },
  ],
};
const withClaims = object('apps/v1', 'StatefulSet', 'db', {
  spec: { ...web().spec, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec('2Gi') }] },
});

type Case = [guards: object[], manifest: object, field: string, guard: RegExp, wayOut: string, labels?: object];
const OBJECTS: Record<string, Case> = {
  "a quota's amount": [
    [quota({ memory: '64Mi' })],
    pod({}, sidecar),
    '.spec.containers[name="log"].resources.requests.memory',
    BUDGET,
    'ask for less',
  ],
  "a quota's limit": [
    [quota({ 'limits.memory': '64Mi' })],
    pod(memory('1Mi', '1Gi')),
    `${WEB}.resources.limits.memory`,
    BUDGET,
    'ask for less',
  ],
  'an amount that a quota needs': [
    [quota({ memory: '64Mi' })],
    pod(),
    `${WEB}.resources`,
    BUDGET,
    'must set requests.memory',
  ],
  "a quota's count": [
    [quota({ 'count/configmaps': '0' })],
    configMap('a'),
    '.metadata.namespace',
    BUDGET,
    '; raise the quota',
  ],
  "a quota's storage": [
    [quota({ 'requests.storage': '1Gi' })],
    claim('2Gi'),
    '.spec.resources.requests.storage',
    BUDGET,
    'ask for less',
  ],
  "a quota's node ports": [
    [quota({ 'services.nodeports': '0' })],
    service('a', { type: 'NodePort' }),
    '.spec.ports',
    BUDGET,
    'raise the quota',
  ],
  "a quota's load balancers": [
    [quota({ 'services.loadbalancers': '0' })],
    service('a', { type: 'LoadBalancer' }),
    '.spec.type',
    BUDGET,
    'raise the quota',
  ],
  'a limit range': [
    [limits({ type: 'Container', max: { memory: '1Gi' } })],
    pod(memory('1Mi', '2Gi')),
    `${WEB}.resources`,
    /LimitRange \S+\/limits/,
    'lower it',
  ],
  "a limit range's default": [
    [limits({ type: 'Container', default: { memory: '1Gi' } })],
    pod(memory('2Gi')),
    `${WEB}.resources`,
    /LimitRange \S+\/limits/,
    'a limit of its own',
  ],
  'Pod Security': [
    [],
    pod({}, { hostPID: true }),
    '.spec.hostPID',
    /PodSecurity "baseline:latest"/,
    'must not be true',
    enforce('baseline'),
  ],
  'a service account': [
    [],
    pod({}, { serviceAccountName: 'app' }),
    '.spec.serviceAccountName',
    /ServiceAccount \S+\/app/,
    'create it',
  ],
  'a priority class': [
    [],
    pod({}, { priorityClassName: 'none' }),
    '.spec.priorityClassName',
    /PriorityClass none/,
    'create it',
  ],
  'a runtime class': [
    [],
    pod({}, { runtimeClassName: 'none' }),
    '.spec.runtimeClassName',
    /RuntimeClass none/,
    'create it',
  ],
  "a CRD's rule": [
    [],
    widget(GROUP, { tier: 'gold' }),
    '.spec.tier',
    /gold is sold out \(a rule of the CRD\); change the field to meet it$/,
    'change the field',
  ],
  'a namespace': [
    [],
    object('v1', 'ConfigMap', 'a', {}, { namespace: 'none' }),
    '.metadata.namespace',
    /namespace none/,
    'create it',
  ],
};
const WORKLOADS: Record<string, Case> = {
  "a quota's amount": [
    [quota({ memory: '64Mi' })],
    web(memory('1Gi')),
    `.spec.template${WEB}.resources.requests.memory`,
    BUDGET,
    'ask for less',
  ],
  "a quota's ReplicaSets": [
    [quota({ 'count/replicasets.apps': '0' })],
    web(),
    '.metadata.namespace',
    BUDGET,
    'raise the quota',
  ],
  "a claim's limit range": [
    [limits({ type: 'PersistentVolumeClaim', max: { storage: '1Gi' } })],
    withClaims,
    '.spec.volumeClaimTemplates[0].spec.resources',
    /LimitRange \S+\/limits/,
    'lower it',
  ],
  "a quota's pods": [[quota({ pods: '1' })], web({}, { replicas: 2 }), '.spec.replicas', BUDGET, 'ask for less'],
  "a quota's storage": [
    [quota({ 'requests.storage': '3Gi' })],
    { ...withClaims, spec: { ...withClaims.spec, replicas: 2 } },
    '.spec.volumeClaimTemplates[0].spec.resources.requests.storage',
    BUDGET,
    'ask for less',
  ],
};

describe.concurrent.each([
  ['an object', OBJECTS],
  ['the pods of a workload', WORKLOADS],
])('%s', (_, cases) => {
  test.for(Object.keys(cases))('refused for %s', async (name, { expect }) => {
    const [guards, manifest, field, guard, wayOut, labels] = cases[name];
    const { namespace } = await scene(guards, labels);
    const place = 'namespace' in manifest.metadata ? [] : ['-n', namespace];
    const real = await cluster.kubectl(['create', '--dry-run=server', ...place, '-f', '-'], asText([manifest]));
    expect(real.code, real.stderr).toBe(cases === OBJECTS ? 1 : 0);
    for (const engine of ['local', 'auto'] as const) {
      const [planned] = (await livePlan(cluster, [manifest], { namespace: place[1], engine })).objects;
      const [only, ...others] = (planned.pods ?? planned).errors;
      expect(others).toEqual([]);
      expect(only.field).toBe(field);
      expect(describeNotice(only)).toMatch(guard);
      expect(only.message).toContain(wayOut);
    }
  });
});
