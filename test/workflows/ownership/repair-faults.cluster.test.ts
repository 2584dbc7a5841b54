// Repairs when something goes wrong, in bulk, and through the k8s-mf drop-in.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { ROOT, folder, runBuilt } from '../../support/cli.ts';
import { configMap } from '../../support/client.ts';
import { sharedCluster } from '../../support/cluster.ts';
import { crdFor } from '../../support/crd.ts';
import { failure, startFaultProxy } from '../../support/fault-proxy.ts';
import { claimsIn, deployment, managersIn, workbench } from '../../support/ownership.ts';

const REAL_PATCH = /^PATCH (?!.*dryRun)/;

/** ConfigMaps that `ci` applies, each with a key that was added by hand. */
async function edited(...names: string[]) {
  const bench = await workbench(sharedCluster());
  for (const name of names) {
    await bench.apply('ci', configMap(name, { a: '1' }, { app: 'web' }));
    await bench.patch('kubectl-edit', 'configmaps', name, { data: { stray: 'hunter2' } });
  }
  const repaired = async () => {
    const objects = await Promise.all(names.map((name) => bench.get('configmaps', name)));
    return objects.filter((object) => managersIn(object).join() === 'ci').map(({ metadata }) => metadata.name);
  };
  return { ...bench, repaired };
}

test('nothing is written without a terminal and --yes, in a dry run, or when the record cannot be saved', async () => {
  const { command, repaired, records, env, namespace } = await edited('a');
  expect(await command('takeover cm/a --to ci')).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
  expect(await command('takeover cm/a --to ci --dry-run --yes')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('- .data.stray'),
  });
  const blocked = { ...env, XDG_STATE_HOME: join(folder({ file: '' }), 'file') };
  const unsaved = await runBuilt('cli', ['takeover', 'cm/a', '-n', namespace, '--to', 'ci', '--yes'], { env: blocked });
  expect(unsaved).toMatchObject({ code: 2, stderr: expect.stringContaining('undo record') });
  expect([await repaired(), existsSync(records)]).toEqual([[], false]);
});

test('a batch has one private record without values, and one undo', async () => {
  const { command, apply, repaired, records } = await edited('a', 'b');
  await apply('other', configMap('c', { a: '1' }, { app: 'web' }));
  expect((await command('takeover cm -l app=web --having .data.stray --to ci --yes')).code).toBe(0);
  const [file, ...more] = readdirSync(records).map((name) => join(records, name));
  const record = readFileSync(file!, 'utf8');
  expect([await repaired(), more, statSync(file!).mode & 0o777]).toEqual([['a', 'b'], [], 0o600]);
  expect(JSON.parse(record).objects).toHaveLength(2);
  expect(record).not.toContain('hunter2');
  expect((await command('undo --yes', file!)).code).toBe(0);
  expect(await repaired()).toEqual([]);
});

test('-A reaches the chosen objects of every namespace, with one record', async () => {
  const [one, other] = [await edited('a', 'b'), await edited('a')];
  for (const { patch } of [one, other])
    await patch('kubectl-edit', 'configmaps', 'a', { metadata: { labels: { batch: one.namespace } } });
  const args = ['takeover', 'cm', '-A', '-l', `batch=${one.namespace}`, '--to', 'ci', '--yes'];
  expect((await runBuilt('cli', args, { env: one.env })).code).toBe(0);
  expect([await one.repaired(), await other.repaired(), readdirSync(one.records).length]).toEqual([['a'], ['a'], 1]);
});

test('an interrupted batch says what was done, and can be run again or undone', async () => {
  const { command, repaired, env, namespace } = await edited('a', 'b', 'c');
  const proxy = await startFaultProxy(sharedCluster());
  proxy.inject(/^PATCH .*\/b\?/, { delay: 2000 }, 1);
  const args = ['takeover', 'cm', '--all', '-n', namespace, '--to', 'ci', '--yes', '--kubeconfig', proxy.kubeconfig];
  const child = spawn(process.execPath, [join(ROOT, 'dist/cli.js'), ...args], { env: { ...process.env, ...env } });
  const ended = Promise.all([once(child, 'close'), text(child.stdout)]);
  await expect.poll(() => proxy.requests.some(({ url }) => url.includes('/b?')), { timeout: 30_000 }).toBe(true);
  child.kill('SIGINT');
  const [[code], stdout] = await ended;
  expect([code, await repaired()]).toEqual([2, ['a', 'b']]);
  expect(stdout).toContain('2 objects repaired, 1 object not reached');

  await command('takeover cm --all --to ci --yes');
  expect(await repaired()).toEqual(['a', 'b', 'c']);
  await command('undo --yes', /fieldwise undo (\S+)/.exec(stdout)![1]!);
  expect(await repaired()).toEqual(['c']);
});

test('a write is judged by what the server holds afterwards', async () => {
  const { json, get, repaired } = await edited('a', 'b', 'c', 'd', 'e');
  const proxy = await startFaultProxy(sharedCluster());
  const real = (name: string) => new RegExp(`${REAL_PATCH.source}.*/${name}\\?`);
  proxy.inject(real('a'), 'cut-response');
  proxy.inject(real('b'), { code: 200, body: await get('configmaps', 'b') });
  proxy.inject(real('c'), failure(403, 'Forbidden', { message: 'hunter2' }));
  proxy.inject(/^PATCH .*\/d\?/, { code: 200, body: { ...(await get('configmaps', 'd')), data: { a: 'mutated' } } });
  proxy.inject(real('e'), 'cut');
  const { objects } = await json('takeover cm --all --to ci --yes --kubeconfig', proxy.kubeconfig);
  expect(objects.map(({ status, errors }: any) => [status, errors[0]?.code])).toEqual([
    ['done', undefined],
    ['failed', 'ENTRIES_NOT_KEPT'],
    ['failed', 'PATCH_REFUSED'],
    ['failed', 'VALUE_CHANGED'],
    ['unknown', 'CLUSTER_CONNECTION_LOST'],
  ]);
  expect(JSON.stringify(objects[2].errors)).not.toContain('hunter2');
  expect(proxy.requests.filter(({ method, url }) => real('d').test(`${method} ${url}`))).toEqual([]);
  expect(await repaired()).toEqual(['a']);
});

test('undo leaves alone another object of the same name', async () => {
  const { command, apply, pathOf } = await edited('a');
  await command('takeover cm/a --to ci --yes');
  await sharedCluster().request('DELETE', pathOf('configmaps', 'a'));
  await apply('ci', configMap('a', { stray: '1' }));
  expect((await command('undo --yes')).code).toBe(3);
});

test('a takeover that cannot remove a key of stringData prints the patch that does', async () => {
  const { apply, json, paste, get } = await workbench(sharedCluster());
  const secret = (stringData: object) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData });
  await apply('old', secret({ stray: 'hunter2' }));
  await apply('ci', secret({ kept: 'hunter2' }));
  const report = await json('takeover secret/s --to ci --yes');
  expect(JSON.stringify(report)).not.toMatch(/hunter2|aHVudGVyMg/);
  expect(Object.keys((await apply('ci', secret({ kept: 'hunter2' }))).data)).toEqual(['kept', 'stray']);
  await paste(report.objects[0].nextApply.strays[0].command);
  expect(Object.keys((await get('secrets', 's')).data)).toEqual(['kept']);
});

test('a key that was sent as stringData goes once it is taken over by name, as why says', async () => {
  const { apply, json, paste } = await workbench(sharedCluster());
  const secret = (stringData: object) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData });
  await apply('ci', secret({ kept: 'a', stray: 'b' }));
  await paste((await json('why secret/s .data.stray')).objects[0].fields[0].ifDropped.otherwise[0].command);
  expect(Object.keys((await apply('ci', secret({ kept: 'a' }))).data)).toEqual(['kept']);
});

test('why says so when its way to remove a field resets it instead', async () => {
  const { apply, patch, json, paste } = await workbench(sharedCluster());
  await apply('ci', deployment('web'));
  await patch('kubectl-edit', 'deployments', 'web', { spec: { replicas: 4 } });
  const [take, then] = (await json('why deploy/web .spec.replicas')).objects[0].fields[0].ifDropped.otherwise;
  await paste(take.command);
  const { replicas } = (await apply('ci', deployment('web'))).spec;
  expect(then.result.changes).toMatchObject([{ field: '.spec.replicas', before: 4, after: replicas }]);
});

test('k8s-mf removes entries, even the last, and names what is left unowned', async () => {
  const { env, namespace, get } = await edited('a');
  const mf = (line: string, input = '') => runBuilt('k8s-mf', [...line.split(' '), '-n', namespace], { env, input });
  const declined = await mf('takeover cm a --manager ci', 'no\n');
  expect(declined).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/\d{4}\/\d\d\/\d\d \d\d:\d\d:\d\d aborted\n$/),
  });
  const agreed = await mf('takeover cm a --manager ci', 'YES\n');
  expect(agreed.stdout).toMatch(
    /\[y\/N\]: Done\. 1 manager\(s\) removed; "ci" can now take ownership on its next apply\.\n$/,
  );
  expect(agreed.stderr).toContain('unowned: .data.stray');
  expect((await mf('takeover cm a --manager new --remove-manager x,ci --yes')).code).toBe(0);
  expect(claimsIn(await get('configmaps', 'a'))).toEqual([]);
});

test('k8s-mf asks the server for conflicts, and applies only with --commit', async () => {
  const { env, namespace, get } = await edited('a');
  const input = JSON.stringify(configMap('a', { stray: 'other' }));
  const mf = (line: string) =>
    runBuilt('k8s-mf', ['-n', namespace, ...line.split(' '), '-f', '-', '--manager', 'x'], { env, input });
  expect((await mf('dry-run-apply --force=true --commit --commit=false')).stdout).toMatch(/^# Server dry-run/);
  const listed = await mf('conflicts -o json');
  expect([listed.code, JSON.parse(listed.stdout)]).toEqual([
    0,
    {
      resource: 'ConfigMap/a',
      manager: 'x',
      conflicts: [{ field: '.data.stray', manager: 'kubectl-edit', category: 'Applier' }],
    },
  ]);
  expect(await mf('dry-run-apply')).toMatchObject({
    code: 1,
    stdout: 'Applying as "x" would conflict with 1 field(s):\n  .data.stray  —  owned by "kubectl-edit" (Applier)\n',
  });
  expect((await mf('dry-run-apply --force --show-diff')).stdout).toMatch(
    /^# Server dry-run.*\n# --- current[^]*hunter2[^]*# --- result[^]*other/,
  );
  expect((await get('configmaps', 'a')).data.stray).toBe('hunter2');
  await mf('dry-run-apply --force=true --commit');
  expect((await get('configmaps', 'a')).data.stray).toBe('other');
});

test('a custom resource is repaired by the keys that its CRD gives', async () => {
  const { kubectl, command, json, namespace } = await workbench(sharedCluster());
  const group = `${namespace}.example.com`;
  const item = {
    type: 'object',
    required: ['id'],
    properties: { id: { type: 'string' }, size: { type: 'integer', default: 1 } },
  };
  const parts = { type: 'array', items: item, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['id'] };
  await kubectl('create -f -', crdFor(group, 'Gear', { spec: { type: 'object', properties: { parts } } }));
  await kubectl(`wait --for condition=Established crd/gears.${group}`);
  const gear = (...list: object[]) => ({
    apiVersion: `${group}/v1`,
    kind: 'Gear',
    metadata: { name: 'g' },
    spec: { parts: list },
  });
  await kubectl('create -f -', gear({ id: 'old' }));
  await kubectl('apply --server-side -f -', gear({ id: 'new', size: 5 }));

  const { objects } = await json(`takeover gears.${group}/g --to kubectl --yes`);
  expect(objects[0].nextApply.changes.map(({ field }: any) => field)).toEqual(['.spec.parts[id="old"]']);
  expect((await command(`disown gears.${group} g --manager kubectl --yes --field .spec.parts[id=new].size`)).code).toBe(
    0,
  );
  const applied = await kubectl('apply --server-side -o json -f -', gear({ id: 'new' }));
  expect(JSON.parse(applied).spec.parts).toEqual([{ id: 'new', size: 5 }]);
  await kubectl(`delete crd gears.${group}`);
});

test('a repair foretells that the server gives it the metrics of an autoscaler', async () => {
  const { kubectl, json } = await workbench(sharedCluster());
  const scaler = (averageValue: string) => ({
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name: 'web' },
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
      maxReplicas: 3,
      metrics: [{ type: 'Resource', resource: { name: 'memory', target: { type: 'AverageValue', averageValue } } }],
    },
  });
  const managers = async () => managersIn(JSON.parse(await kubectl('get hpa web -o json --show-managed-fields')));
  const done = {
    status: 'done',
    caveats: expect.arrayContaining([expect.objectContaining({ code: 'METRICS_TAKEN' })]),
  };
  await kubectl('apply -f -', scaler('200Mi'));
  expect((await json('migrate hpa/web --to ci --yes')).objects).toMatchObject([done]);
  expect(await managers()).toEqual(['ci', 'fieldwise']);
  expect((await json('undo --yes')).objects).toMatchObject([done]);
  expect(await managers()).toEqual(['fieldwise', 'kubectl-client-side-apply']);

  await json('migrate hpa/web --to ci --yes');
  await kubectl('apply --server-side --field-manager ci -f -', scaler('200Mi'));
  expect((await json('audit')).findings).toEqual([]);
  await kubectl('apply --server-side --field-manager ci --force-conflicts -f -', scaler('400Mi'));
  expect(await managers()).toEqual(['ci']);
});
