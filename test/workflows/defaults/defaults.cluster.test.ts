import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { folder, runBuilt } from '../../support/cli.ts';
import { configMap } from '../../support/client.ts';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { startFaultProxy } from '../../support/fault-proxy.ts';
import { filesIn } from '../../support/files.ts';
import {
  apply,
  asText,
  codesOf,
  deployment,
  install,
  kubectl,
  onCluster,
  secret,
  service,
  widget,
  widgetCrd,
} from '../../support/live-plan.ts';

const GROUP = 'defaults.example.com';
let cluster: ControlPlane;

const pod = (name: string, spec = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, ...metadata },
  spec: { containers: [{ name: 'a', image: 'a:1' }], ...spec },
});
const job = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'once' },
  spec: { template: { spec: pod('', { restartPolicy: 'Never' }).spec } },
};
const fixed = service('fixed', { type: 'NodePort', ports: [{ port: 80, nodePort: 30080 }] });

// Its admission plugins give a Pod a priority, which `defaults` does not. A token's volume would get a random name.
beforeAll(async () => {
  cluster = await startControlPlane({ bare: false, flags: ['--disable-admission-plugins=ServiceAccount'] });
  await install(cluster, widgetCrd(GROUP));
  await apply(cluster, 'default', [pod('exists'), job, fixed]);
});
afterAll(() => cluster.stop());

async function defaults(objects: object[], ...args: string[]) {
  const { code, stdout, stderr } = await onCluster(cluster, ['defaults', '-f', '-', '-o', 'json', ...args], objects);
  return { code, stderr, items: stdout && JSON.parse(stdout).items };
}

async function diff(target: { kubeconfig: string }, left: object[], right: object[], ...args: string[]) {
  const file = join(folder({ 'left.json': asText(left) }), 'left.json');
  return JSON.parse((await onCluster(target, ['diff', file, '-', '-o', 'json', ...args], right)).stdout);
}

test('defaults asks the server about an object that is new, exists, or has no namespace yet', async () => {
  const pods = [pod('new'), pod('exists'), pod('lost', {}, { namespace: 'nowhere' })];
  const { code, stderr, items } = await defaults([...pods, widget(GROUP)], '--engine=server');
  expect([code, stderr]).toEqual([0, expect.stringMatching(/^warning: .*nowhere\/lost.* in default\n$/)]);
  expect(items.slice(0, 3).map(({ metadata, spec }: any) => [metadata, spec.priority])).toEqual(
    pods.map(({ metadata }) => [metadata, 0]),
  );
  expect(items[3].spec).toEqual({ size: 3 });
});

test('the server and the model agree where admission adds nothing, whatever the cluster holds', async () => {
  const objects = [job, fixed, service('new'), deployment('web', {}, { replica: 3 }), widgetCrd(GROUP), widget(GROUP)];
  for (const mode of [[], ['--strip']]) {
    const [asked, modelled] = [await defaults(objects, '--engine=server', ...mode), await defaults(objects, ...mode)];
    expect([asked.code, asked.items]).toEqual([0, modelled.items]);
  }
});

test("a refusal exits 3, and the server's words about a Secret are masked", async () => {
  const { code, stderr } = await defaults([{ ...secret('a', {}), data: { k: 73915 } }], '--engine=server');
  expect([code, stderr]).toEqual([3, expect.stringContaining('***')]);
});

test('without the right to create, server fails and auto uses the model', async () => {
  expect(await defaults([pod('a')], '--engine=server', '--context=viewer')).toMatchObject({ code: 2, items: '' });
  const { code, stderr, items } = await defaults([pod('a')], '--engine=auto', '--context=viewer');
  expect([code, items[0].spec.restartPolicy, stderr]).toEqual([
    0,
    'Always',
    expect.stringContaining('the model answered'),
  ]);
});

test('diff counts what admission adds with --engine server, and otherwise dials nothing', async () => {
  const left = [pod('exists'), widget(GROUP), configMap('same'), configMap('real', { a: '1' })];
  const right = [
    pod('exists', { priority: 0 }),
    widget(GROUP, { size: 3 }),
    configMap('same'),
    configMap('real', { a: '2' }),
  ];
  const proxy = await startFaultProxy(cluster);
  const names = ({ objects }: any) => objects.map(({ name }: any) => name).sort();
  expect(names(await diff(proxy, left, right))).toEqual(['exists', 'one', 'real']);
  expect(proxy.requests).toEqual([]);
  const asked = await diff(proxy, left, right, '--engine=server');
  expect([names(asked), codesOf(asked.caveats)]).toEqual([['real'], []]);
  expect(proxy.requests.filter(({ url }) => url.includes('/configmaps'))).toHaveLength(2);
});

test("diff puts an object without a namespace in the context's", async () => {
  const config = JSON.parse(await kubectl(cluster, ['config', 'view', '--minify', '-o', 'json']));
  config.contexts[0].context.namespace = 'shop';
  const kubeconfig = join(folder({ config: JSON.stringify(config) }), 'config');
  const stated = { ...configMap('a'), metadata: { name: 'a', namespace: 'shop' } };
  expect((await diff({ kubeconfig }, [stated], [configMap('a')])).objects).toEqual([]);
});

test("k8s-defaults writes the current context's answer", async () => {
  const dir = folder({ 'in/new.yaml': asText([pod('new')]), 'in/old.yaml': asText([pod('exists')]) });
  const env = { KUBECONFIG: cluster.kubeconfig, XDG_CACHE_HOME: folder() };
  const run = await runBuilt('k8s-defaults', ['-input-dir', 'in', '-output-dir', 'out'], { cwd: dir, env });
  expect(run).toEqual({ code: 0, stdout: '', stderr: '' });
  const [fresh, old] = Object.entries(filesIn(join(dir, 'out'))).map(
    ([name, text]) => parseManifests(text, name)[0]?.object,
  );
  const real = JSON.parse(
    await kubectl(cluster, ['create', '--dry-run=server', '-o', 'json', '-f', '-'], [pod('new')]),
  );
  expect(fresh).toEqual({ ...real, metadata: { name: 'new', namespace: '', generation: 1 } });
  expect(old).toEqual({ ...real, metadata: { name: 'exists', namespace: '', generation: 1 } });
});
