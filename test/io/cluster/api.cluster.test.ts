import { readFileSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { resolveKind, resolveType, resolveTypes } from '../../../src/cluster/resolve.ts';
import { type KubeClient, connect } from '../../../src/io/cluster/client.ts';
import type { Discovery, Resource } from '../../../src/io/cluster/discovery.ts';
import { abridged, definitionsOf } from '../../../src/model/schema/openapi.ts';
import { folder } from '../../support/cli.ts';
import { CONFIG_MAPS, configMap, errorOf, namesIn, pagesOf } from '../../support/client.ts';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { startFaultProxy } from '../../support/fault-proxy.ts';

const cluster = sharedCluster();
const { kubeconfig, kubectl, request } = cluster;
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
let client: KubeClient;
let discovery: Discovery;
let namespace: string;

beforeAll(async () => {
  namespace = await freshNamespace();
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await request('POST', CRDS, {
    metadata: { name: 'dials.client.example.com' },
    spec: {
      group: 'client.example.com',
      scope: 'Namespaced',
      names: { plural: 'dials', kind: 'Dial', listKind: 'Dashboard', shortNames: ['dl', 'secret'] },
      versions: [
        {
          name: 'v1alpha1',
          served: true,
          storage: false,
          schema,
          deprecated: true,
          deprecationWarning: 'Use "v1", café',
        },
        { name: 'v1', served: true, storage: true, schema },
      ],
    },
  });
  await vi.waitUntil(async () => (await kubectl(['api-resources'])).stdout.includes('dials'), { timeout: 30_000 });
  client = await connect({ kubeconfig });
  discovery = await client.discovery();
  return () => request('DELETE', `${CRDS}/dials.client.example.com`);
});

const apply = (resource: Resource, body: any, more = {}) =>
  client.write(resource, {
    verb: 'apply',
    namespace,
    name: body.metadata.name,
    body,
    dryRun: false,
    fieldManager: 'test',
    ...more,
  });

/** A client that the server answers as one that is too old for aggregated discovery. */
async function legacyClient() {
  const proxy = await startFaultProxy(cluster);
  proxy.inject(/./, { requestHeaders: { accept: 'application/json' } });
  return connect({ kubeconfig: proxy.kubeconfig });
}

test("the version is the server's", async () => {
  const { major, minor, gitVersion } = (await request('GET', '/version')).body;
  expect(await client.version()).toEqual({ kubeVersion: `${major}.${minor}`, gitVersion });
});

describe('discovery', () => {
  test('is the same in its aggregated and legacy forms', async () => {
    const plain = ({ resources }: Discovery) =>
      Object.fromEntries(
        resources.map((each) => [
          `${each.apiVersion} ${each.plural}`,
          { ...each, verbs: each.verbs.toSorted(), subresources: each.subresources.toSorted() },
        ]),
      );
    expect(plain(await (await legacyClient()).discovery())).toEqual(plain(discovery));
    expect(resolveType(discovery, 'cm')).toEqual({ ...CONFIG_MAPS, categories: [] });
  });

  const TYPES = `deploy Deployment DEPLOYMENTS deployments.apps deploy.apps Deployment.v1.apps deploy.app ns
    hpa hpa.v1.autoscaling horizontalpodautoscalers.v1.autoscaling events ev events.events.k8s.io pods.v1. pods.
    sc.storage dl secret dials.client.example.com Dial.v1alpha1.client.example.com dial.client
    pods.v1 pods.apps deployments.v9.apps nothing`;
  test.each(TYPES.split(/\s+/))('resolves %s as kubectl does', async (type) => {
    const { stderr } = await kubectl(['get', type, '-n', namespace, '-v=6', '--field-selector=metadata.name=none']);
    const real = /\/apis?\/(\S+?)\/(?:namespaces\/[^/]+\/)?(\w+)\?fieldSelector/.exec(stderr)?.slice(1);
    const ours = async () => resolveType(discovery, type);
    expect(
      await ours().then(
        ({ apiVersion, plural }) => [apiVersion, plural],
        ({ code }) => code,
      ),
    ).toEqual(real ?? 'UNKNOWN_TYPE');
  });

  test.each(['all', 'api-extensions', 'deploy'])('lists for %s what kubectl does', async (type) => {
    const { stderr } = await kubectl(['get', type, '-n', namespace, '-v=6', '--field-selector=metadata.name=none']);
    const real = [...stderr.matchAll(/\/apis?\/(\S+?)\/(?:namespaces\/[^/]+\/)?(\w+)\?fieldSelector/g)];
    expect(new Set(resolveTypes(discovery, type).map(({ apiVersion, plural }) => `${apiVersion} ${plural}`))).toEqual(
      new Set(real.map(([, apiVersion, plural]) => `${apiVersion} ${plural}`)),
    );
  });

  test('tells a version that is not served from an API that is down', async () => {
    // The service has no endpoints, so the server dials nothing.
    const path = '/apis/apiregistration.k8s.io/v1/apiservices';
    const spec = { group: 'down.example.com', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1 };
    await request('POST', path, {
      metadata: { name: 'v1.down.example.com' },
      spec: { ...spec, service: { namespace, name: 'none' } },
    });
    onTestFinished(async () => {
      await request('DELETE', `${path}/v1.down.example.com`);
    });
    const fresh = async () => (await connect({ kubeconfig })).discovery();
    await expect
      .poll(async () => (await fresh()).unavailable, { timeout: 30_000, interval: 300 })
      .toEqual(['down.example.com/v1']);

    for (const found of [await fresh(), await (await legacyClient()).discovery()]) {
      expect(resolveKind(found, { apiVersion: 'down.example.com/v1', kind: 'Thing' })).toEqual({
        outcome: 'unavailable',
      });
      expect(resolveKind(found, { apiVersion: 'policy/v1beta1', kind: 'PodDisruptionBudget' })).toMatchObject({
        outcome: 'not-served',
        otherVersions: [{ apiVersion: 'policy/v1' }],
      });
      expect(resolveKind(found, { apiVersion: 'apps/v1', kind: 'Deployment' })).toMatchObject({
        resource: { plural: 'deployments' },
      });
      expect(() => resolveType(found, 'things')).toThrow('do not answer: down.example.com/v1');
      expect(() => resolveType(found, 'things.apps')).toThrow('has no resource type');
    }
  });
});

describe('a read', () => {
  test('tells absent from forbidden from an unknown path', async () => {
    const id = { namespace, name: 'missing' };
    const viewer = await connect({ kubeconfig, context: 'viewer' });
    const dials = resolveType(discovery, 'dials');
    const reads = await Promise.all([
      client.get(CONFIG_MAPS, id),
      client.get(dials, id),
      client.get(CONFIG_MAPS, { ...id, namespace: 'nowhere' }),
      viewer.get(CONFIG_MAPS, id),
      client.get({ ...CONFIG_MAPS, plural: 'nothings' }, id),
      client.get({ ...dials, apiVersion: 'gone.example.com/v1' }, id),
      client.get(dials, { ...id, subresource: 'status' }),
    ]);
    expect(reads.map(({ outcome }) => outcome).join(' ')).toBe(
      'absent absent absent forbidden unreadable unreadable unreadable',
    );
    expect((await errorOf(pagesOf(viewer.list(CONFIG_MAPS)))).code).toBe('CLUSTER_FORBIDDEN');
  });

  test('finds an object whatever its name holds, and no other in its place', async () => {
    const roles = resolveType(discovery, 'roles');
    for (const name of ['plain', 'a b?watch=1#c&d:é+', '...']) {
      await apply(roles, { apiVersion: roles.apiVersion, kind: 'Role', metadata: { name } });
      expect(await client.get(roles, { namespace, name })).toMatchObject({ object: { metadata: { name } } });
    }
    for (const name of ['', '.', '..', 'plain/', 'x/../plain', 'pl%61in', 'plain?', '\ud800']) {
      expect((await client.get(roles, { namespace, name })).outcome).not.toBe('found');
      expect(await apply(CONFIG_MAPS, configMap(name))).toMatchObject({ outcome: 'refused' });
    }
  });

  test('gives back 64-bit integers and control characters as they were applied, and each warning once', async () => {
    const warnings: string[] = [];
    const reader = await connect({ kubeconfig, onWarning: (warning) => warnings.push(warning) });
    const dials = resolveType(discovery, 'dials.v1alpha1.client.example.com');
    const spec = {
      big: [2n ** 63n - 1n, -(2n ** 53n) - 1n, 1.5],
      text: ':9007199254740993 \u007f\u0085 \u2028 \ufeff\uffff😀',
    };
    const written = await apply(dials, { apiVersion: dials.apiVersion, kind: 'Dial', metadata: { name: 'one' }, spec });
    expect(written).toMatchObject({ object: { spec }, warnings: ['Use "v1", café'] });
    expect(await reader.get(dials, { namespace, name: 'one' })).toMatchObject({ object: { spec } });
    expect(await pagesOf(reader.list(dials, { namespace }))).toMatchObject([[{ spec }]]);
    expect(warnings).toEqual(['Use "v1", café']);
  });
});

test('a list pages, selects, leaves out data on request, and comes compressed', async () => {
  const own = await freshNamespace();
  for (const [name, tier] of Object.entries({ a: 'web', b: 'db', c: 'web' })) {
    await apply(CONFIG_MAPS, configMap(name, { text: 'é'.repeat(100_000) }, { tier }), { namespace: own });
  }
  const proxy = await startFaultProxy(cluster);
  const reader = await connect({ kubeconfig: proxy.kubeconfig });
  const list = (options: object) => pagesOf(reader.list(CONFIG_MAPS, { namespace: own, ...options }));
  const pages = await list({ pageSize: 2 });
  expect(pages.map((page) => page.length)).toEqual([2, 1]);
  expect(pages[0]?.[0]).toEqual((await request('GET', `/api/v1/namespaces/${own}/configmaps/a`)).body);
  expect(proxy.requests[0]?.responseHeaders?.['content-encoding']).toBe('gzip');
  expect(namesIn(await list({ labelSelector: 'tier in (web, x)' }))).toEqual(['a', 'c']);
  expect(namesIn(await list({ namespace: undefined, labelSelector: 'tier in (web, x)' }))).toEqual(['a', 'c']);
  expect((await list({ metadataOnly: true }))[0]?.[0]).toEqual({ ...pages[0]?.[0], data: undefined });
  expect(await list({ metadataOnly: true, labelSelector: 'none' })).toEqual([]);
  expect((await errorOf(list({ labelSelector: '(' }))).message).toContain(`cannot list configmaps in ${own}: `);
});

test('a custom resource is listed whatever its CRD calls the list', async () => {
  const dials = discovery.resources.find(({ plural }) => plural === 'dials')!;
  const own = await freshNamespace();
  await apply(dials, { apiVersion: dials.apiVersion, kind: 'Dial', metadata: { name: 'a' } }, { namespace: own });
  expect(namesIn(await pagesOf(client.list(dials, { namespace: own })))).toEqual(['a']);
});

test('an object that is nested past the limit is unreadable', async () => {
  const dials = discovery.resources.find(({ plural, apiVersion }) => plural === 'dials' && apiVersion.endsWith('/v1'))!;
  const own = await freshNamespace();
  const spec = Array.from({ length: 1000 }).reduce((inner) => [inner], 1);
  const body = { apiVersion: dials.apiVersion, kind: 'Dial', metadata: { name: 'deep' }, spec };
  expect((await request('POST', `/apis/${dials.apiVersion}/namespaces/${own}/dials`, body)).ok).toBe(true);
  onTestFinished(async () => {
    await request('DELETE', `/apis/${dials.apiVersion}/namespaces/${own}/dials/deep`);
  });
  expect(await client.get(dials, { namespace: own, name: 'deep' })).toMatchObject({
    outcome: 'unreadable',
    error: { message: expect.stringContaining('more than 1000 levels') },
  });
});

test('each kind of write reaches the server, a dry run stores nothing, and a refusal is a verdict', async () => {
  const id = { namespace, name: 'written' };
  const write = (verb: any, body: any, more = {}) =>
    client.write(CONFIG_MAPS, { ...id, verb, body, dryRun: false, fieldManager: verb, ...more });
  const holds = (key: string) => ({ outcome: 'accepted', object: { data: { key } } });
  expect(await write('create', configMap('written', { key: '0' }), { dryRun: true })).toMatchObject(holds('0'));
  expect(await client.get(CONFIG_MAPS, id)).toEqual({ outcome: 'absent' });
  expect(await write('create', configMap('written', { key: '1' }))).toMatchObject(holds('1'));
  expect(await write('update', configMap('written', { key: '2' }))).toMatchObject(holds('2'));
  expect(await write('strategic-patch', { data: { key: '4' } })).toMatchObject(holds('4'));
  expect(await write('apply', configMap('written', { key: '5' }))).toMatchObject({ outcome: 'refused', code: 409 });
  expect(await write('apply', configMap('written', { key: '5' }), { force: true })).toMatchObject(holds('5'));
  expect(await write('apply', configMap('written', { key: 6 }), { dryRun: true })).toMatchObject({
    outcome: 'refused',
    code: 500,
  });
  const typos = { a: 1, b: 2 };
  expect(await write('merge-patch', typos)).toMatchObject({ warnings: ['unknown field "a"', 'unknown field "b"'] });
  expect(await write('merge-patch', typos, { fieldValidation: 'Strict' })).toMatchObject({ outcome: 'refused' });
});

test('rights are asked for once each', async () => {
  await kubectl(['create', 'role', 'reader', '-n', namespace, '--verb=get', '--resource=configmaps,namespaces']);
  await kubectl(['create', 'rolebinding', 'reader', '-n', namespace, '--role=reader', '--user=viewer']);
  const proxy = await startFaultProxy(cluster);
  const viewer = await connect({ kubeconfig: proxy.kubeconfig, token: 'viewer' });
  const answers = await Promise.all([
    viewer.can('get', CONFIG_MAPS, { namespace }),
    viewer.can('get', CONFIG_MAPS, { namespace }),
    viewer.can('get', resolveType(discovery, 'ns'), { name: namespace }),
    viewer.can('patch', CONFIG_MAPS, { namespace }),
    viewer.can('get', CONFIG_MAPS),
  ]);
  expect([answers, proxy.requests.length]).toEqual([[true, true, true, false, false], 4]);
});

describe.each(['apps/v1', 'client.example.com/v1'])('the OpenAPI document of %s', (apiVersion) => {
  async function read(cache: string) {
    const proxy = await startFaultProxy(cluster);
    const reader = await connect({ kubeconfig: proxy.kubeconfig, env: { XDG_CACHE_HOME: cache } });
    const whole = (await request('GET', `/openapi/v3/apis/${apiVersion}`)).body;
    expect(definitionsOf((await reader.openApi(apiVersion))!)).toEqual(definitionsOf(abridged(whole)));
    expect(await reader.openApi('nothing.example.com/v1')).toBeUndefined();
    return proxy.requests.length - 1;
  }

  test('is downloaded once, and again when its cached copy is damaged', async () => {
    const cache = folder();
    expect([await read(cache), await read(cache)]).toEqual([1, 0]);
    const dir = join(cache, 'fieldwise/openapi');
    const file = join(dir, readdirSync(dir).join());
    writeFileSync(file, readFileSync(file, 'utf8').replace('"object"', '"string"'));
    expect([await read(cache), await read(cache)]).toEqual([1, 0]);
  });

  test('pushes documents out of the cache once they are 30 days old', async () => {
    const ages = { [`${'A'.repeat(128)}.json`]: 31, [`${'B'.repeat(128)}.json`]: 29, 'notes.txt': 31 };
    const cache = folder(Object.fromEntries(Object.keys(ages).map((name) => [`fieldwise/openapi/${name}`, ''])));
    const dir = join(cache, 'fieldwise/openapi');
    for (const [name, days] of Object.entries(ages)) utimesSync(join(dir, name), 0, Date.now() / 1000 - days * 86_400);
    await read(cache);
    expect(Object.keys(ages).map((name) => readdirSync(dir).includes(name))).toEqual([false, true, true]);
  });

  test('needs no cache that can be written', async () => {
    expect(await read(join(folder({ file: '' }), 'file'))).toBe(1);
  });
});
