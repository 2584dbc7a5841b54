import { beforeAll, expect, test } from 'vitest';
import { configMap } from '../../support/client.ts';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { failure, kubeconfigFor, startFaultProxy } from '../../support/fault-proxy.ts';
import { actionsOf, apply, codesOf, deployment, livePlan, onCluster } from '../../support/live-plan.ts';

const cluster = sharedCluster();
const maps = (count: number, value = 'old') =>
  Array.from({ length: count }, (_, i) => configMap(`map-${i}`, { value }));
const NOW = { 'retry-after': '0' };
let namespace: string;

beforeAll(async () => {
  namespace = await freshNamespace();
  await apply(cluster, namespace, maps(45));
});

const reads = ({ requests }: { requests: { method: string; url: string }[] }) =>
  requests
    .filter(({ method, url }) => method === 'GET' && url.includes('/configmaps'))
    .map(({ url }) => url.replace(/.*configmaps/, ''));

test('many objects are listed, few are fetched, and a list that is much too long is given up', async () => {
  const planned = async (objects: object[]) => {
    const proxy = await startFaultProxy(cluster);
    return [new Set(actionsOf(await livePlan(proxy, objects, { namespace, engine: 'local' }))), reads(proxy)];
  };
  expect(await planned(maps(45))).toEqual([new Set(['unchanged']), ['?limit=450']]);
  expect(await planned(maps(1))).toEqual([new Set(['unchanged']), ['/map-0']]);
  expect(await planned([...maps(2), maps(10)[9] as object])).toEqual([new Set(['unchanged']), ['?limit=30', '/map-9']]);
});

test.each([
  ['forbidden', failure(403, 'Forbidden')],
  ['failing', { ...failure(500, 'InternalError'), headers: NOW }],
  ['answered by a proxy', { code: 404, body: 'no such page' }],
])('when a list is %s, each object is fetched', async (_, fault) => {
  const proxy = await startFaultProxy(cluster);
  proxy.inject(/configmaps\?/, fault);
  const report = await livePlan(proxy, [...maps(3), configMap('new')], { namespace, engine: 'local' });
  expect(actionsOf(report)).toEqual(['unchanged', 'unchanged', 'unchanged', 'create']);
});

test.each(['local', 'server'] as const)('passing faults do not change the plan of the %s engine', async (engine) => {
  const proxy = await startFaultProxy(cluster);
  for (const request of [/^GET .*configmaps/, /^PATCH/, /openapi/]) {
    proxy.inject(request, { ...failure(429, 'TooManyRequests'), headers: NOW }, 1);
    proxy.inject(request, { ...failure(503, 'ServiceUnavailable'), headers: NOW }, 1);
    proxy.inject(request, 'cut-response', 1);
  }
  const plan = (target: { kubeconfig: string }) => livePlan(target, maps(5, 'new'), { namespace, engine });
  expect(await plan(proxy)).toEqual(await plan(cluster));
});

test('a snapshot is whole although a continue token expires', async () => {
  const proxy = await startFaultProxy(cluster);
  const { body } = await cluster.request('GET', `/api/v1/namespaces/${namespace}/configmaps?limit=10`);
  proxy.inject(/configmaps\?/, { code: 200, body }, 1);
  proxy.inject(/configmaps\?.*continue=/, failure(410, 'Expired'), 1);
  const { code, stdout } = await onCluster(proxy, ['snapshot', '-n', namespace]);
  expect(code).toBe(0);
  expect(reads(proxy)).toHaveLength(3);
  expect(stdout.match(/"name":"map-\d+"/g)).toHaveLength(45);
});

test.each([
  ['GET', { ...failure(500, 'InternalError'), headers: NOW }],
  ['GET', { code: 404, body: '<html>not here</html>' }],
  ['GET', 'hang'],
  ['PATCH', { ...failure(429, 'TooManyRequests'), headers: NOW }],
  ['PATCH', 'cut'],
] as const)('an object whose %s meets %j is unknown, and the others are planned', async (method, fault) => {
  const proxy = await startFaultProxy(cluster);
  proxy.inject(new RegExp(`^${method} .*/map-0`), fault);
  const timeout = fault === 'hang' ? ['--request-timeout=3s'] : [];
  const args = [
    'plan',
    '-f',
    '-',
    '-n',
    namespace,
    '--field-manager=ci',
    '--fail-on=refused',
    '-o',
    'json',
    ...timeout,
  ];
  const { code, stdout } = await onCluster(proxy, args, maps(2, 'new'));
  expect([code, actionsOf(JSON.parse(stdout))]).toEqual([2, ['unknown', 'update']]);
});

test('a schema that cannot be read leaves the bundled one, and a caveat', async () => {
  const proxy = await startFaultProxy(cluster);
  proxy.inject(/openapi/, failure(403, 'Forbidden'));
  const report = await livePlan(proxy, maps(1, 'new'), { namespace, engine: 'local' });
  expect(actionsOf(report)).toEqual(['update']);
  expect(codesOf(report.caveats)).toContain('SCHEMA_UNREADABLE');
});

test('an object that changes between the read and the dry run is read again', async () => {
  const proxy = await startFaultProxy(cluster);
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments/web`;
  await apply(cluster, namespace, [deployment('web')]);
  proxy.inject(/^GET .*deployments\/web/, { code: 200, body: (await cluster.request('GET', path)).body }, 1);
  await cluster.request('PATCH', `${path}/scale`, { spec: { replicas: 7 } }, 'application/merge-patch+json');
  const { objects } = await livePlan(proxy, [deployment('web')], { namespace, engine: 'server' });
  expect(objects).toMatchObject([{ action: 'unchanged', caveats: [] }]);
});

test('a cluster of a version without a bundle is read by its own schemas', async () => {
  const proxy = await startFaultProxy(cluster);
  const { body: document } = await cluster.request('GET', '/openapi/v3/api/v1');
  document.components.schemas['io.k8s.api.core.v1.ConfigMap'].properties.novel = { type: 'boolean' };
  proxy.inject(/^GET \/version/, { code: 200, body: { gitVersion: 'v1.99.0' } });
  proxy.inject(/^GET \/openapi\/v3\/api\/v1/, { code: 200, body: document });
  const objects = [
    { ...configMap('a'), novel: true },
    { ...configMap('b'), unheardOf: true },
  ];
  const report = await livePlan(proxy, objects, { namespace, engine: 'local' });
  expect(report).toMatchObject({ kubeVersion: '1.99', objects: [{ result: { novel: true } }, { action: 'invalid' }] });
  expect(codesOf(report.caveats)).toContain('VERSION_NOT_MODELLED');
});

test.each([[['plan', '-f', '-']], [['snapshot']]])('%j ends with one sentence and what to do', async (args) => {
  const proxy = await startFaultProxy(cluster);
  const token = 'an-expired-token-of-some-length';
  const broken = {
    'wrong or has expired': kubeconfigFor(proxy.cluster, { token }),
    'not signed by a trusted authority': kubeconfigFor({ server: proxy.cluster.server }, { token }),
    'no cluster is configured': '/nonexistent/kubeconfig',
  };
  for (const [words, kubeconfig] of Object.entries(broken)) {
    const { code, stdout, stderr } = await onCluster({ kubeconfig }, args, maps(1));
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr).toMatch(new RegExp(`^error: .*${words}.*\n.`));
    expect(stderr).not.toContain(token);
  }
});
