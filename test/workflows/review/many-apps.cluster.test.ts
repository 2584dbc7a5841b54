// Apps without an inventory, each in a namespace of its own, that have each left one object behind.
import { beforeAll, describe, expect, test } from 'vitest';
import { fieldwise, folder } from '../../support/cli.ts';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { failure, startFaultProxy } from '../../support/fault-proxy.ts';
import { configMap } from '../../support/repository.ts';
import { application, changed } from '../../support/review.ts';

const cluster = sharedCluster();
const namespaces = await Promise.all(Array.from({ length: 8 }, () => freshNamespace()));
const eachApp = (entry) => Object.fromEntries(namespaces.map(entry));
const manifests = (side) => eachApp((name) => [`${name}/all.yaml`, configMap('kept', { side }, name)]);
const dir = changed(
  {
    'cluster/apps.yaml': namespaces.map((name) =>
      application(name, {}, { destination: { name: 'in-cluster', namespace: name } }),
    ),
    ...manifests('base'),
  },
  manifests('head'),
);

beforeAll(async () => {
  const items = namespaces.map((namespace) => {
    const annotations = { 'argocd.argoproj.io/tracking-id': `${namespace}:/ServiceAccount:${namespace}/left` };
    return { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'left', namespace, annotations } };
  });
  const file = folder({ 'left.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
  await cluster.kubectl(['create', '-f', `${file}/left.json`]);
});

describe.each([
  ['review', ({ apps }) => apps.flatMap(({ objects }) => objects).filter(({ action }) => action === 'delete')],
  ['drift', ({ objects }) => objects.filter(({ status, nextApply }) => status === 'extra' && nextApply === 'reverts')],
])('%s', (command, prunedIn) => {
  async function prunedThrough(proxy) {
    const args = [command, 'cluster', '--offline', '-o', 'json', '--kubeconfig', proxy.kubeconfig];
    const { stdout } = await fieldwise(args, { cwd: dir, env: { XDG_CACHE_HOME: folder() } });
    return prunedIn(JSON.parse(stdout)).map(({ namespace, name }) => `${namespace}/${name}`);
  }
  const left = new Set(namespaces.map((namespace) => `${namespace}/left`));

  test('does not list each kind for each app', async () => {
    const proxy = await startFaultProxy(cluster);
    expect(new Set(await prunedThrough(proxy))).toEqual(left);
    expect(proxy.requests.filter(({ url }) => /\/namespaces\/[^/]+\/daemonsets/.test(url))).toHaveLength(3);
  });

  test('finds the same as a user who may list only inside namespaces', async () => {
    const proxy = await startFaultProxy(cluster);
    proxy.inject(/^GET \/api\/v1\/serviceaccounts/, failure(403, 'Forbidden'));
    expect(new Set(await prunedThrough(proxy))).toEqual(left);
  });
});
