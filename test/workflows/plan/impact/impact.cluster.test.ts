// Each kind of impact is planned, and then confirmed by applying the change.
import { beforeAll, expect, test } from 'vitest';
import { folder } from '../../../support/cli.ts';
import { controllersRun, freshNamespace, fullCluster } from '../../../support/cluster.ts';
import {
  apply,
  asText,
  codesOf,
  deployment,
  eventually,
  install,
  livePlan,
  namespaceNamed,
  onCluster,
  widget,
  widgetCrd,
} from '../../../support/live-plan.ts';

const cluster = fullCluster();
beforeAll(() => controllersRun(cluster));

const API = 'admissionregistration.k8s.io/v1';
const MERGE = 'application/merge-patch+json';
const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
const configMap = (name, data) => object('v1', 'ConfigMap', name, { data });
const memory = (amount) => ({ resources: { limits: { memory: amount } } });

/** A policy and its binding, for one namespace. */
const policy = (namespace, rule, expression, spec = {}, binding = {}) => [
  object(API, 'ValidatingAdmissionPolicy', namespace, {
    spec: {
      matchConstraints: { resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], ...rule }] },
      validations: [{ expression }],
      ...spec,
    },
  }),
  object(API, 'ValidatingAdmissionPolicyBinding', namespace, {
    spec: {
      policyName: namespace,
      validationActions: ['Deny'],
      matchResources: { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } } },
      ...binding,
    },
  }),
];

async function impactOf(namespace, objects) {
  const plan = await livePlan(cluster, objects, { namespace });
  return plan.objects.map(({ impact = [] }) =>
    impact.map(({ kind, name, effect, field }) => `${kind} ${name} ${effect} ${field}`.trim()),
  );
}

const podsOf = async (namespace, app) =>
  (await cluster.request('GET', `/api/v1/namespaces/${namespace}/pods?labelSelector=app=${app}`)).body.items;

/** A namespace in which each of these Deployments has its pod. */
async function running(...deployments) {
  const namespace = await freshNamespace(cluster);
  await apply(cluster, namespace, deployments);
  for (const { metadata } of deployments)
    await eventually(async () => (await podsOf(namespace, metadata.name)).length > 0);
  return namespace;
}

/** Waits until admission refuses a copy of the pod of `refused`. The real controller must then fail, but only for that one. */
async function expectNoNewPod(namespace, refused, spared) {
  const base = `/api/v1/namespaces/${namespace}/pods`;
  const [{ metadata, spec }] = await podsOf(namespace, refused);
  const copy = { metadata: { name: 'copy', labels: metadata.labels }, spec };
  await eventually(async () => !(await cluster.request('POST', `${base}?dryRun=All`, copy)).ok);
  await cluster.request('DELETE', base);
  const failures = async () => {
    const { items } = (await cluster.request('GET', `/apis/apps/v1/namespaces/${namespace}/replicasets`)).body;
    return items
      .filter(({ status }) => status.conditions?.some(({ reason }) => reason === 'FailedCreate'))
      .map((one) => one.metadata.labels.app);
  };
  await eventually(async () => (await failures()).length > 0 && (await podsOf(namespace, spared)).length > 0);
  expect(await failures()).toEqual([refused]);
}

test.concurrent('a CRD that drops a field, and bounds another', async () => {
  const namespace = await freshNamespace(cluster);
  const group = `${namespace}.example.com`;
  const named = (name, spec) => ({ ...widget(group, spec), metadata: { name } });
  await install(cluster, widgetCrd(group, { backup: { type: 'string' } }));
  await apply(cluster, namespace, [
    named('saved', { backup: 'daily' }),
    named('large', { size: 9 }),
    named('plain', {}),
  ]);
  const next = widgetCrd(group, { size: { type: 'integer', default: 3, maximum: 5 } });
  expect(await impactOf(namespace, [next])).toEqual([
    ['Widget large becomes-invalid .spec.size', 'Widget saved loses-field .spec.backup'],
  ]);
  const { code, stdout } = await onCluster(
    cluster,
    ['plan', '-f', '-', '--field-manager', 'ci', '--fail-on', 'warnings'],
    [next],
  );
  expect(stdout).toContain(`impact: Widget ${namespace}/saved will lose a field: .spec.backup`);
  expect(code).toBe(1);
  // An apply of the object too mends the loss only if its own manager had set the field.
  const changed = [next, named('saved', { size: 1 }), named('large', { size: 1 })];
  expect(await impactOf(namespace, changed)).toEqual([[], [], []]);
  await apply(cluster, namespace, [named('saved', { backup: 'daily' })], 'other');
  expect(await impactOf(namespace, changed)).toEqual([['Widget saved loses-field .spec.backup'], [], []]);

  await apply(cluster, namespace, [next]);
  const path = `/apis/${group}/v1/namespaces/${namespace}/widgets`;
  await eventually(async () => !('backup' in (await cluster.request('GET', `${path}/saved`)).body.spec));
  const recreate = async (name) => {
    const { spec } = (await cluster.request('GET', `${path}/${name}`)).body;
    return (await cluster.request('POST', `${path}?dryRun=All`, named('copy', spec))).code;
  };
  expect([await recreate('large'), await recreate('plain')]).toEqual([422, 201]);
});

test.concurrent('a new policy, and then a change to its parameters', async () => {
  const namespace = await freshNamespace(cluster);
  await apply(cluster, namespace, [
    configMap('small', { size: '1' }),
    configMap('medium', { size: '5' }),
    configMap('large', { size: '9' }),
    configMap('limit', { most: '7' }),
  ]);
  const guard = policy(
    namespace,
    { operations: ['UPDATE'], resources: ['configmaps'] },
    '!has(object.data.size) || int(object.data.size) <= int(params.data.most)',
    { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } },
    { paramRef: { name: 'limit', namespace, parameterNotFoundAction: 'Deny' } },
  );
  const isDenied = async (name) =>
    !(
      await cluster.request(
        'PATCH',
        `/api/v1/namespaces/${namespace}/configmaps/${name}?dryRun=All`,
        { metadata: { labels: { a: 'b' } } },
        MERGE,
      )
    ).ok;
  expect(await impactOf(namespace, guard)).toEqual([['ConfigMap large denied'], []]);
  await apply(cluster, namespace, guard);
  await eventually(async () => (await isDenied('large')) && !(await isDenied('medium')));
  expect(await impactOf(namespace, guard)).toEqual([[], []]);

  const lower = [configMap('limit', { most: '3' })];
  expect(await impactOf(namespace, lower)).toEqual([['ConfigMap medium denied']]);
  await apply(cluster, namespace, lower);
  await eventually(() => isDenied('medium'));
  expect(await isDenied('small')).toBe(false);
});

test.concurrent('a policy on pods', async () => {
  const namespace = await running(deployment('old', { image: 'web:latest' }), deployment('pinned'));
  const guard = policy(
    namespace,
    { operations: ['CREATE'], resources: ['pods'] },
    "object.spec.containers.all(c, !c.image.endsWith(':latest'))",
  );
  expect(await impactOf(namespace, guard)).toEqual([['Deployment old pods-refused'], []]);
  await apply(cluster, namespace, guard);
  await expectNoNewPod(namespace, 'old', 'pinned');
});

test.concurrent('a limit range, unless the same apply mends the workload', async () => {
  const namespace = await running(deployment('large', memory('2Gi')), deployment('small', memory('64Mi')));
  const range = object('v1', 'LimitRange', 'limits', {
    spec: { limits: [{ type: 'Container', max: { memory: '1Gi' } }] },
  });
  expect(await impactOf(namespace, [range, deployment('large', memory('1Gi'))])).toEqual([[], []]);
  const [impact] = await impactOf(namespace, [range]);
  expect(new Set(impact.map((one) => one.replace(/ \..*/, '')))).toEqual(new Set(['Deployment large pods-refused']));
  await apply(cluster, namespace, [range]);
  await expectNoNewPod(namespace, 'large', 'small');
});

test.concurrent('a quota that is smaller than one pod', async () => {
  const scratch = { resources: { requests: { 'ephemeral-storage': '2Gi' } } };
  const namespace = await running(deployment('large', scratch), deployment('small'));
  const budget = (amount) =>
    object('v1', 'ResourceQuota', 'budget', { spec: { hard: { 'ephemeral-storage': amount } } });
  expect(await impactOf(namespace, [budget('2Gi')])).toEqual([[]]);
  expect(await impactOf(namespace, [budget('1Gi')])).toEqual([
    ['Deployment large pods-refused .spec.template.spec.containers[name="web"].resources.requests.ephemeral-storage'],
  ]);
  await apply(cluster, namespace, [budget('1Gi')]);
  await expectNoNewPod(namespace, 'large', 'small');
});

test.concurrent("a namespace's Pod Security labels", async () => {
  const namespace = await running(deployment('root', { securityContext: { privileged: true } }), deployment('plain'));
  const labelled = namespaceNamed(namespace, { 'pod-security.kubernetes.io/enforce': 'baseline' });
  expect(await impactOf(namespace, [namespaceNamed(namespace, { team: 'a' })])).toEqual([[]]);
  expect(await impactOf(namespace, [labelled])).toEqual([
    ['Deployment root pods-refused .spec.template.spec.containers[name="web"].securityContext.privileged'],
  ]);
  await apply(cluster, namespace, [labelled]);
  await expectNoNewPod(namespace, 'root', 'plain');
});

test.concurrent('policies judge what is pruned, and the ways out of a conflict', async () => {
  const namespace = await freshNamespace(cluster);
  const [kept, spare] = ['kept', 'spare'].map((name) => ({
    ...configMap(name, { size: '1' }),
    metadata: { name, namespace },
  }));
  await apply(cluster, namespace, [kept, spare], 'other');
  const expression =
    "request.operation == 'DELETE' ? object == null && oldObject.metadata.name != 'kept' : object.data.size != '2'";
  await apply(
    cluster,
    namespace,
    policy(namespace, { operations: ['DELETE', 'UPDATE'], resources: ['configmaps'] }, expression),
  );
  const path = `/api/v1/namespaces/${namespace}/configmaps`;
  await eventually(async () => !(await cluster.request('DELETE', `${path}/kept?dryRun=All`)).ok);
  expect((await cluster.request('DELETE', `${path}/spare?dryRun=All`)).ok).toBe(true);

  const { objects } = await livePlan(cluster, [configMap('spare', { size: '2' })], { namespace, engine: 'local' });
  expect(objects[0].waysOut.map(({ way, outcome, errors }) => [way, outcome, ...codesOf(errors)])).toEqual([
    ['force', 'refused', 'ADMISSION_DENIED'],
    ['cede', 'accepted'],
    ['share', 'accepted'],
  ]);
  expect(
    (await cluster.request('PATCH', `${path}/spare?fieldManager=ci&force=true`, configMap('spare', { size: '2' })))
      .code,
  ).toBe(422);

  const labels = { 'kustomize.toolkit.fluxcd.io/name': 'app', 'kustomize.toolkit.fluxcd.io/namespace': namespace };
  for (const name of ['kept', 'spare'])
    await cluster.request('PATCH', `${path}/${name}`, { metadata: { labels } }, MERGE);
  const app = object(
    'kustomize.toolkit.fluxcd.io/v1',
    'Kustomization',
    'app',
    { spec: { prune: true } },
    { namespace },
  );
  const dir = folder({ 'app.json': JSON.stringify(app), 'previous.json': asText([kept, spare]) });
  const flags = [
    '--client',
    'flux',
    '--app-file',
    `${dir}/app.json`,
    '--previous',
    `${dir}/previous.json`,
    '-o',
    'json',
  ];
  const { code, stdout } = await onCluster(
    cluster,
    ['plan', '-f', '-', ...flags],
    [{ ...kept, metadata: { name: 'new', namespace } }],
  );
  expect(JSON.parse(stdout).objects.map(({ name, action }) => `${name} ${action}`)).toEqual([
    'new create',
    'kept invalid',
    'spare delete',
  ]);
  expect(code).toBe(3);
});
