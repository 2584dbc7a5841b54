import { once } from 'node:events';
import { createServer } from 'node:net';
import { beforeAll, describe, expect, test } from 'vitest';
import { connect } from '../../../src/io/cluster/client.ts';
import { CONFIG_MAPS, configMap, errorOf, namesIn, pagesOf } from '../../support/client.ts';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { type Fault, failure, kubeconfigFor, listen, startFaultProxy } from '../../support/fault-proxy.ts';

const cluster = sharedCluster();
let namespace: string;

beforeAll(async () => {
  namespace = await freshNamespace();
  for (const name of 'abcde')
    await cluster.request('POST', `/api/v1/namespaces/${namespace}/configmaps`, configMap(name));
});

async function setUp(options = {}, prefix = '') {
  const proxy = await startFaultProxy(cluster, { prefix });
  const client = await connect({ kubeconfig: proxy.kubeconfig, ...options });
  return {
    proxy,
    client,
    get: () => client.get(CONFIG_MAPS, { namespace, name: 'a' }),
    touch: (dryRun: boolean, value = 'v') =>
      client.write(CONFIG_MAPS, {
        verb: 'merge-patch',
        namespace,
        name: 'a',
        body: { data: { value } },
        dryRun,
        fieldManager: 'test',
      }),
  };
}

const after = (code: number, seconds: string): Fault => ({
  ...failure(code, 'Later'),
  headers: { 'retry-after': seconds },
});
const PASSING: [string, Fault][] = [
  ['a 503', failure(503, 'ServiceUnavailable')],
  ['a 503 with Retry-After', after(503, '0')],
  ["a gateway's 502", { code: 502, body: '<html>' }],
  ['a cut connection', 'cut'],
  ['a cut response', 'cut-response'],
];

describe.each(PASSING)('after %s', (_name, fault) => {
  test('a read and a dry run are sent again', async () => {
    const { proxy, get, touch } = await setUp();
    proxy.inject(/^GET/, fault, 1);
    proxy.inject(/^PATCH/, fault, 1);
    const outcomes = (await Promise.all([get(), touch(true)])).map(({ outcome }) => outcome);
    expect([outcomes, proxy.requests.length]).toEqual([['found', 'accepted'], 4]);
  });

  test('a real write is not, and its outcome is unknown', async () => {
    const { proxy, touch } = await setUp();
    proxy.inject(/^PATCH/, fault, 1);
    expect(await touch(false)).toMatchObject({
      outcome: 'unknown',
      error: { hint: expect.stringContaining('may have been stored') },
    });
    expect(proxy.requests).toHaveLength(1);
  });
});

test('a 429 is waited out for as long as it asks, even by a real write', async () => {
  const { proxy, touch } = await setUp();
  proxy.inject(/./, after(429, '1'), 1);
  expect(await touch(false)).toMatchObject({ outcome: 'accepted' });
  const [first = 0, second = 0] = proxy.requests.map(({ at }) => at);
  expect(second - first).toBeGreaterThanOrEqual(990);
});

test.each<[string, Fault, string, number]>([
  ['endless 429s', after(429, '0'), 'CLUSTER_BUSY', 11],
  ['a Retry-After of an hour', after(429, '3600'), 'CLUSTER_BUSY', 1],
  ['endless 500s', failure(500, 'hunter2'), 'CLUSTER_FAILED', 4],
  ['endless cuts', 'cut', 'CLUSTER_CONNECTION_LOST', 4],
  ["a proxy's 404", { code: 404, body: 'hunter2 not found' }, 'CLUSTER_BAD_RESPONSE', 1],
  ["a proxy's 404 in JSON", { code: 404, body: { code: 404, message: 'hunter2' } }, 'CLUSTER_BAD_RESPONSE', 1],
  ["a proxy's 403", { code: 403, body: 'hunter2' }, 'CLUSTER_BAD_RESPONSE', 1],
  ['a login page', { code: 200, body: '<html>hunter2' }, 'CLUSTER_BAD_RESPONSE', 1],
  ['other JSON', { code: 200, body: { ok: 'hunter2' } }, 'CLUSTER_BAD_RESPONSE', 1],
])('%s: the object is unreadable, not absent', async (_name, fault, code, requests) => {
  const { proxy, get } = await setUp();
  proxy.inject(/./, fault);
  expect(await get()).toMatchObject({
    outcome: 'unreadable',
    error: { code, message: expect.not.stringContaining('hunter2') },
  });
  expect(proxy.requests).toHaveLength(requests);
});

test("a proxy's answer is not taken for an empty list, a refusal or a cluster without APIs", async () => {
  const { proxy, client, touch } = await setUp();
  proxy.inject(/./, { code: 200, body: {} });
  const attempts = [
    pagesOf(client.list(CONFIG_MAPS)),
    client.discovery(),
    client.version(),
    client.can('get', CONFIG_MAPS),
    client.openApi('v1'),
  ];
  for (const error of await Promise.all(attempts.map(errorOf))) expect(error.code).toBe('CLUSTER_BAD_RESPONSE');
  expect(await touch(true)).toMatchObject({ outcome: 'unknown' });
});

test('a redirect is not followed', async () => {
  const [{ proxy, get }, elsewhere] = [await setUp(), await startFaultProxy(cluster)];
  proxy.inject(/./, { code: 307, headers: { location: `${elsewhere.cluster.server}/api` } });
  expect(await get()).toMatchObject({
    outcome: 'unreadable',
    error: { message: expect.stringContaining('redirected') },
  });
  expect(elsewhere.connections()).toBe(0);
});

test('a token that a gateway quotes back is not shown', async () => {
  const { proxy, get } = await setUp({ token: 'a-long-secret-token' });
  proxy.inject(/./, failure(403, 'Bearer a-long-secret-token is banned'));
  expect(await get()).toMatchObject({ error: { message: expect.stringContaining('Bearer (credential) is banned') } });
});

test('--request-timeout ends a request that hangs, and a handshake that does', async () => {
  const { proxy, get } = await setUp({ requestTimeout: '300ms' });
  proxy.inject(/./, 'hang');
  const message = `the cluster at ${proxy.cluster.server} did not answer in 0.3 s`;
  expect(await get()).toMatchObject({ outcome: 'unreadable', error: { message } });
  const { host } = await listen(createServer());
  const silent = await connect({ kubeconfig: kubeconfigFor({ server: `https://${host}` }), requestTimeout: '100ms' });
  expect((await errorOf(silent.version())).code).toBe('CLUSTER_TIMEOUT');
});

test('a refused connection ends the run, and says who refused', async () => {
  const server = createServer();
  const { host } = await listen(server);
  await once(server.close(), 'close');
  const messageFor = async (entry: object) => {
    const client = await connect({ kubeconfig: kubeconfigFor(entry) });
    return (await errorOf(client.get(CONFIG_MAPS, { namespace, name: 'a' }))).message;
  };
  expect(await messageFor({ server: `https://jo:hunter2@${host}/?key=hunter2` })).toBe(
    `the cluster at https://${host} refused the connection`,
  );
  expect(await messageFor({ server: cluster.url, 'proxy-url': `http://jo:hunter2@${host}` })).toBe(
    `the proxy ${host} refused the connection`,
  );
});

test('8 requests are in flight, on 8 connections, below a path prefix', async () => {
  const { proxy, get } = await setUp({}, '/k8s/clusters/c-1');
  proxy.inject(/./, { delay: 300 }, 8);
  const outcomes = new Set((await Promise.all(Array.from({ length: 50 }, get))).map(({ outcome }) => outcome));
  expect([outcomes, proxy.mostInFlight(), proxy.connections()]).toEqual([new Set(['found']), 8, 8]);
});

test('a list starts over when its token expires with no other on offer, and repeats nothing', async () => {
  const { proxy, client } = await setUp();
  proxy.inject(/continue=/, {}, 1);
  proxy.inject(/continue=/, failure(410, 'Expired'), 1);
  expect(namesIn(await pagesOf(client.list(CONFIG_MAPS, { namespace, pageSize: 2 }))).join('')).toBe('abcde');
  expect(proxy.requests).toHaveLength(6);
});

test('a list whose tokens always expire fails rather than ending short', async () => {
  const { proxy, client } = await setUp();
  proxy.inject(/continue=/, failure(410, 'Expired'));
  expect((await errorOf(pagesOf(client.list(CONFIG_MAPS, { namespace, pageSize: 2 })))).message).toContain('Expired');
});

test('a list fails rather than going round when a cache gives the same page for ever', async () => {
  const { proxy, client } = await setUp();
  const { body } = await cluster.request('GET', `/api/v1/namespaces/${namespace}/configmaps?limit=2`);
  proxy.inject(/configmaps/, { code: 200, body });
  expect((await errorOf(pagesOf(client.list(CONFIG_MAPS, { namespace })))).code).toBe('CLUSTER_BAD_RESPONSE');
});
