import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { folder } from '../../support/cli.ts';
import { configMap } from '../../support/client.ts';
import { CONTEXT_PLUGINS, type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { kustomization } from '../../support/gitops/plan.ts';
import {
  actionsOf,
  apply,
  codesOf,
  deployment,
  install,
  kubectl,
  livePlan,
  namespaceNamed,
  onCluster,
  secret,
  service,
  widget,
  widgetCrd,
} from '../../support/live-plan.ts';

const GROUP = 'readers.example.com';
let cluster: ControlPlane;

beforeAll(async () => {
  cluster = await startControlPlane({ auditLog: true });
  await apply(cluster, 'default', [namespaceNamed('shop')]);
  await install(cluster, widgetCrd(GROUP));
  // No controller runs here to gather the rules of `view`, so this does what that would.
  const selector = 'labelSelector=rbac.authorization.k8s.io/aggregate-to-view=true';
  const roles = '/apis/rbac.authorization.k8s.io/v1/clusterroles';
  const gathered = (await cluster.request('GET', `${roles}?${selector}`)).body.items.flatMap((role: any) => role.rules);
  const rules = [...gathered, { apiGroups: [GROUP], resources: ['widgets'], verbs: ['get', 'list', 'watch'] }];
  await cluster.request('PATCH', `${roles}/view`, { rules }, 'application/merge-patch+json');
  await kubectl(cluster, ['create', 'rolebinding', 'view', '--clusterrole=view', '--user=viewer', '-n', 'shop']);
});
afterAll(() => cluster.stop());

const viewerEvents = () =>
  readFileSync(cluster.auditLog as string, 'utf8')
    .split('\n')
    .flatMap((line) => (line.endsWith('}') ? [JSON.parse(line)] : []))
    .filter(({ user }) => user.username === 'viewer');

const of = (apiVersion: string, kind: string, body: object) => ({
  apiVersion,
  kind,
  metadata: { name: 'one' },
  ...body,
});

/** One object of each kind that `view` can read and a manifest can hold, in a first or a second edition. */
function everyKind(edition: number) {
  const { template, selector } = deployment('one', {
    image: `web:${edition}`,
    resources: { limits: { cpu: 0.5 } },
  }).spec;
  const once = { template: { spec: { ...template.spec, restartPolicy: 'Never' } } };
  const target = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'one' };
  const backend = { service: { name: 'one', port: { number: edition } } };
  const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1024Mi' } } };
  const labelled = { metadata: { name: 'one', labels: { edition: `e${edition}` } } };
  return [
    configMap('one', { [`key${edition}`]: 'x' }),
    service('one', { ports: [{ port: edition }] }),
    of('v1', 'ServiceAccount', { automountServiceAccountToken: edition > 1 }),
    of('v1', 'Pod', { spec: template.spec }),
    of('v1', 'Endpoints', { subsets: [{ addresses: [{ ip: `10.0.0.${edition}` }], ports: [{ port: 80 }] }] }),
    of('v1', 'PersistentVolumeClaim', { ...labelled, spec: storage }),
    of('v1', 'ReplicationController', { spec: { template } }),
    of('v1', 'LimitRange', { spec: { limits: [{ type: 'Container', max: { cpu: edition } }] } }),
    of('v1', 'ResourceQuota', { spec: { hard: { pods: edition } } }),
    ...['Deployment', 'DaemonSet', 'StatefulSet', 'ReplicaSet'].map((kind) =>
      of('apps/v1', kind, { spec: { selector, template } }),
    ),
    of('apps/v1', 'ControllerRevision', { revision: edition, data: { a: 1 } }),
    of('batch/v1', 'Job', {
      spec: {
        ...once,
        template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } },
        parallelism: edition,
      },
    }),
    of('batch/v1', 'CronJob', { spec: { schedule: '0 * * * *', jobTemplate: { spec: once } } }),
    of('autoscaling/v2', 'HorizontalPodAutoscaler', { spec: { scaleTargetRef: target, maxReplicas: edition } }),
    of('policy/v1', 'PodDisruptionBudget', { spec: { selector, minAvailable: edition } }),
    of('networking.k8s.io/v1', 'Ingress', { spec: { defaultBackend: backend } }),
    of('networking.k8s.io/v1', 'NetworkPolicy', {
      spec: { podSelector: {}, ingress: [{ ports: [{ port: edition }] }] },
    }),
    of('discovery.k8s.io/v1', 'EndpointSlice', {
      addressType: 'IPv4',
      endpoints: [{ addresses: [`10.0.0.${edition}`] }],
    }),
    widget(GROUP, { parts: [{ name: `part${edition}` }] }),
  ];
}

function comparable({ metadata: { resourceVersion: _version, managedFields, ...metadata }, ...rest }: any) {
  return { ...rest, metadata, managedFields: managedFields.map(({ time: _time, ...entry }: any) => entry) };
}

test("a viewer's plan is what an admin's apply then does, and it only read", async () => {
  await apply(cluster, 'shop', everyKind(1));
  const args = [
    'plan',
    '-f',
    '-',
    '-n',
    'shop',
    '--context=viewer',
    '--engine=local',
    '--field-manager=ci',
    `--disable-admission-plugins=${CONTEXT_PLUGINS.join()}`,
    '-o',
    'json',
  ];
  const run = await onCluster(cluster, args, everyKind(2));
  const report = JSON.parse(run.stdout);
  expect(report.objects.flatMap(({ errors }: any) => errors)).toEqual([]);
  expect([run.code, new Set(actionsOf(report))]).toEqual([1, new Set(['update'])]);
  expect(codesOf(report.caveats)).toEqual(['GUARDS_UNREADABLE']);

  await apply(cluster, 'shop', everyKind(2));
  const stored = await kubectl(
    cluster,
    ['get', '-n', 'shop', '-f', '-', '-o', 'json', '--show-managed-fields'],
    everyKind(2),
  );
  expect(report.objects.map(({ result }: any) => comparable(result))).toEqual(JSON.parse(stored).items.map(comparable));
  expect(new Set(viewerEvents().map(({ verb }) => verb))).toEqual(new Set(['get', 'list']));
});

test('auto asks for its rights instead of trying a write, and a Secret that it cannot read is unknown', async () => {
  const report = await livePlan(cluster, [configMap('new'), secret('new', {})], {
    context: 'viewer',
    namespace: 'shop',
  });
  expect(report.objects).toMatchObject([
    { action: 'create', engine: 'local' },
    { action: 'unknown', errors: [{ code: 'CLUSTER_FORBIDDEN' }] },
  ]);
  const writes = viewerEvents().filter(({ verb }) => !['get', 'list'].includes(verb));
  expect(new Set(writes.map(({ objectRef }) => objectRef.resource))).toEqual(new Set(['selfsubjectaccessreviews']));
});

test('--engine server without the right to write has no answer', async () => {
  const args = ['plan', '-f', '-', '-n', 'shop', '--context=viewer', '--engine=server', '--fail-on=refused'];
  const { code, stdout } = await onCluster(cluster, args, [configMap('new')]);
  expect(code).toBe(2);
  expect(stdout).toContain('a dry run needs the right to write');
});

test("a viewer's snapshot records what it could not read", async () => {
  const taken = await onCluster(cluster, ['snapshot', '-n', 'shop', '--context=viewer']);
  expect(taken.code).toBe(0);
  expect(taken.stderr).toMatch(/could not read .*Secret/);
  const [header] = taken.stdout.split('\n');
  expect(JSON.parse(header as string).unreadable).toContainEqual(
    expect.objectContaining({ kind: 'Secret', namespace: 'shop' }),
  );
  const nothing = await onCluster(cluster, ['snapshot', '-n', 'default', '--context=viewer']);
  expect([nothing.code, nothing.stdout]).toEqual([2, '']);
});

test.each([
  ['audit --fail-on error', 'all', 0],
  ['blame secrets,deployments --all', 'Secret', 0],
  ['plan -f -', 'Secret', 0],
  ['helm status', 'Secret', 0],
  ['helm plan web --manifest -', 'secrets', 1],
])("a viewer's %s exits 2 for what it may not read, unless that is allowed", async (line, kind, code) => {
  const args = [...line.split(' '), '-n', 'shop', '--context=viewer'];
  const input = [{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'db' } }, configMap('allowed')].slice(
    0,
    code + 1,
  );
  const [refused, allowed] = [
    await onCluster(cluster, args, input),
    await onCluster(cluster, [...args, `--allow-unreadable=${kind}`], input),
  ];
  expect([refused.code, allowed.code]).toEqual([2, code]);
  expect(allowed.stdout).toMatch(/forbidden|may not/);
});

test('a GitOps plan with no inventory exits 2 if it may not search a kind for objects to prune', async () => {
  const app = (prune: boolean) =>
    join(folder({ 'app.json': JSON.stringify(kustomization({ prune, targetNamespace: 'shop' })) }), 'app.json');
  const plan = (prune: boolean, ...more: string[]) =>
    onCluster(
      cluster,
      ['plan', '-f', '-', '--context', 'viewer', '--client', 'flux', '--app-file', app(prune), ...more],
      [service('new')],
    );
  const blind = await plan(true);
  expect(blind.code).toBe(2);
  expect(blind.stdout).toMatch(/could not read .*Secret/);
  expect((await plan(true, '--allow-unreadable', 'all')).code).toBe(1);
  expect((await plan(false)).code).toBe(1);
});
