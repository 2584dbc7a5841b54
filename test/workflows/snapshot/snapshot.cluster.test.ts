import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { folder } from '../../support/cli.ts';
import { configMap } from '../../support/client.ts';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { failure, startFaultProxy } from '../../support/fault-proxy.ts';
import {
  actionsOf,
  apply,
  codesOf,
  deployment,
  install,
  kubectl,
  namespaceNamed,
  onCluster,
  secret,
  widget,
  widgetCrd,
} from '../../support/live-plan.ts';

const cluster = sharedCluster();
const GROUP = 'snapshots.example.com';
const NO_CLUSTER = { kubeconfig: '/nonexistent/kubeconfig' };
const next = [
  deployment('web', { image: 'web:2' }),
  widget(GROUP, { parts: [{ name: 'b' }] }),
  secret('db', { k: 'hunter2' }),
  configMap('new'),
];
let namespace: string;

beforeAll(async () => {
  namespace = await freshNamespace();
  await install(cluster, widgetCrd(GROUP));
  const record = configMap('sh.helm.release.v1.web.v1', { release: 'hunter2' }, { owner: 'helm' });
  await apply(cluster, namespace, [
    deployment('web'),
    widget(GROUP, { parts: [{ name: 'a' }] }),
    secret('db', { k: 'hunter2' }),
    record,
  ]);
  await kubectl(
    cluster,
    ['apply', '-n', namespace, '-f', '-'],
    [{ ...secret('plain', {}), stringData: { k: 'hunter2' } }],
  );
});

async function take(...args: string[]) {
  const file = join(folder(), 'snapshot.json');
  const { code, stderr } = await onCluster(cluster, ['snapshot', '--output-file', file, ...args], next);
  expect(code, stderr).toBe(0);
  return file;
}

async function plan(target: { kubeconfig: string }, objects: object[], ...args: string[]) {
  const flags = ['-n', namespace, '--field-manager=ci', '--engine=local', '-o', 'json', ...args];
  return JSON.parse((await onCluster(target, ['plan', '-f', '-', ...flags], objects)).stdout);
}

test('a plan from a snapshot of any scope is the plan against the cluster', async () => {
  const live = await plan(cluster, next);
  expect(actionsOf(live)).toEqual(['update', 'update', 'unchanged', 'create']);
  for (const scope of [['-f', '-', '-n', namespace], ['-n', namespace], ['-A']]) {
    const offline = await plan(NO_CLUSTER, next, '--live', await take(...scope, '--show-secrets'));
    expect(offline.objects).toEqual(live.objects);
    expect(codesOf(offline.caveats)).toEqual(['SNAPSHOT_AGE', ...codesOf(live.caveats)]);
  }
});

test('what lies outside the scope is unknown', async () => {
  const elsewhere = { ...configMap('a'), metadata: { name: 'a', namespace: 'default' } };
  const objects = [configMap('unnamed'), elsewhere, namespaceNamed('unheard-of')];
  const actions = async (...scope: string[]) =>
    actionsOf(await plan(NO_CLUSTER, objects, '--live', await take(...scope)));
  expect(await actions('-f', '-', '-n', namespace)).toEqual(['unknown', 'unknown', 'unknown']);
  expect(await actions('-n', namespace)).toEqual(['create', 'unknown', 'unknown']);
  expect(await actions('-A')).toEqual(['create', 'create', 'create']);
});

test('the file is private and holds no secret', async () => {
  const file = await take('-n', namespace);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readFileSync(file, 'utf8')).toMatch(/sh\.helm\.release[^]*"plain"/);
  expect(readFileSync(file, 'utf8')).not.toMatch(/hunter2|aHVudGVy/);
});

test('listing every kind draws no warning, and a misspelt namespace does not pass', async () => {
  expect((await onCluster(cluster, ['audit', '-n', namespace])).stderr).toBe('');
  expect((await onCluster(cluster, ['snapshot', '-n', namespace])).stderr).not.toContain('deprecated');
  const file = join(folder(), 'snapshot.json');
  const taken = await onCluster(cluster, ['snapshot', '-n', 'misspelt', '--output-file', file]);
  expect(taken.stderr).toContain('there is no namespace misspelt');
  expect((await onCluster(NO_CLUSTER, ['audit', '-n', 'misspelt', '--live', file])).code).toBe(2);
});

test('a snapshot that fails leaves the old file as it was', async () => {
  const [proxy, dir] = [await startFaultProxy(cluster), folder({ 'old.json': 'old' })];
  proxy.inject(/deployments/, failure(401, 'Unauthorized'));
  const { code } = await onCluster(proxy, ['snapshot', '-n', namespace, '--output-file', join(dir, 'old.json')]);
  expect([code, readdirSync(dir), readFileSync(join(dir, 'old.json'), 'utf8')]).toEqual([2, ['old.json'], 'old']);
});
