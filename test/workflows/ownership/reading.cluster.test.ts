// why, audit and extract, on a cluster whose controllers write too.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { withValueAt } from '../../../src/model/fields/edit.ts';
import { valueAt } from '../../../src/model/fields/path.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import { configMap } from '../../support/client.ts';
import { controllersRun, fullCluster } from '../../support/cluster.ts';
import { RESOURCES, containerOf, deployment, valuesOf, workbench } from '../../support/ownership.ts';

const plane = fullCluster();
beforeAll(() => controllersRun(plane));

const withContainer = (container: object) => ({
  spec: { template: { spec: { containers: [{ name: 'web', ...container }] } } },
});
const autoscaler = (name: string, minReplicas = 1) => ({
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  metadata: { name },
  spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name }, minReplicas, maxReplicas: 5 },
});

test('why says of the keys of list items, and of an alias, what the server does', async () => {
  const { apply, json, pathOf } = await workbench(plane);
  const ports = [{ containerPort: 80 }, { containerPort: 81, protocol: 'TCP' }, { containerPort: 53, protocol: 'UDP' }];
  const manifest = deployment('web', { ports, env: [{ name: 'A', value: '1' }] }, {}, { serviceAccountName: 'a' });
  const live = await apply('ci', manifest);
  const pod = ['spec', 'template', 'spec'];
  const inContainer = [0, 1, 2].flatMap((index) => ['protocol', 'containerPort'].map((key) => ['ports', index, key]));
  const ask = async (location, value?) => {
    const [explained] = (await json('why deploy/web', `/${location.join('/')}`)).objects[0].fields;
    const url = `${pathOf('deployments', 'web')}?fieldManager=ci&dryRun=All`;
    const { ok, body } = await plane.request('PATCH', url, withValueAt(manifest, location, value));
    const now = valueAt(body, explained.path);
    return { ...explained, real: !ok ? 'refused' : now === valueAt(live, location) ? 'kept' : 'removed' };
  };
  const seen = new Set();
  for (const below of [...inContainer, ['env', 0, 'name']]) {
    const { field, ifDropped, real } = await ask([...pod, 'containers', 0, ...below]);
    expect([field, ifDropped.outcome]).toEqual([field, real]);
    seen.add(real);
  }
  expect(seen.size).toBe(3);
  expect(await ask([...pod, 'serviceAccount'], 'b')).toMatchObject({ real: 'kept', ifChanged: { outcome: 'kept' } });
});

test('why foretells what the server does, and its commands give the other outcome', async () => {
  const { apply, patch, json, paste, get } = await workbench(plane);
  await apply('ci', deployment('web', {}, { replicas: 2 }, { serviceAccountName: 'robot' }));
  await patch('kubectl-edit', 'deployments', 'web', withContainer({ env: [{ name: 'DEBUG', value: '1' }] }));
  const explain = async (field: string) => (await json('why deploy/web', field)).objects[0].fields[0];
  const replicas = await explain('.spec.replicas');
  const env = await explain('.spec.template.spec.containers[name=web].env[*]');
  const account = await explain('.spec.template.spec.serviceAccountName');
  expect(replicas).toMatchObject({ ifDropped: { outcome: 'reset', value: 1 }, ifChanged: { outcome: 'changed' } });
  expect(env).toMatchObject({ ifDropped: { outcome: 'kept' }, ifChanged: { outcome: 'conflict' } });
  expect(account).toMatchObject({ ifDropped: { outcome: 'kept' }, removal: { restartsPods: true } });

  for (const { ifDropped } of [replicas, env]) await paste(ifDropped.otherwise[0].command);
  const after = await apply('ci', deployment('web'));
  expect([after.spec.replicas, containerOf(after).env]).toEqual([2, undefined]);
  expect(after.spec.template.spec.serviceAccountName).toBe('robot');
  await paste(account.removal.command);
  expect((await get('deployments', 'web')).spec.template.spec.serviceAccountName).toBeUndefined();
});

test('audit finds each planted problem, and its commands clear them without changing a value', async () => {
  const { apply, patch, kubectl, command, json, paste, get, env, namespace } = await workbench(plane);
  await apply('ci', deployment('clean'));
  await kubectl('rollout restart deploy/clean');
  const pinned = deployment('taken', {}, { replicas: 1 });
  await apply('ci', pinned);
  await kubectl('apply -f -', deployment('classic'));
  await kubectl('apply -f -', configMap('migrated', { a: '1' }));
  await kubectl('apply --server-side -f -', configMap('migrated', { a: '1' }));
  await apply('ci', configMap('shared', { a: '1' }, { a: '1' }));
  await apply('sidecar', configMap('shared', { b: '1' }, { b: '1' }));
  await kubectl('apply --server-side -f -', {
    apiVersion: 'v1',
    kind: 'List',
    items: [autoscaler('clean', 2), autoscaler('taken', 2), autoscaler('classic')],
  });
  for (const name of ['clean', 'taken'])
    await expect.poll(async () => (await get('deployments', name)).spec.replicas, { timeout: 60_000 }).toBe(2);
  expect(await command('audit')).toMatchObject({ code: 0, stdout: expect.stringContaining('no findings') });

  // The autoscaler has taken the replicas, so only the manifest can tell whether they are still fought over.
  expect((await json('audit')).caveats).toMatchObject([
    {
      code: 'MANIFEST_NOT_SEEN',
      message: expect.stringMatching(/replicas of Deployment [\w-]+\/taken\./),
      objects: [{ name: 'taken' }],
    },
  ]);
  const given = async (manifest: object) =>
    JSON.parse(
      (
        await fieldwise(['audit', '--manifest', '-', '-n', namespace, '-o', 'json'], {
          input: JSON.stringify(manifest),
          env,
        })
      ).stdout,
    );
  expect(await given(deployment('taken'))).toMatchObject({ findings: [], caveats: [] });
  expect((await given(deployment('other'))).caveats[0].message).toContain('--manifest has none for these');
  expect(await given(pinned)).toMatchObject({
    findings: [{ code: 'AUTOSCALER_FIGHT', severity: 'error', message: expect.stringMatching(/an apply conflicts$/) }],
    caveats: [],
  });
  await expect(apply('ci', pinned)).rejects.toThrow(/conflict.*replicas/s);

  for (const manager of ['argocd-controller', 'ci'])
    await apply(manager, configMap('competing', { a: '1' }, { a: '1' }));
  await kubectl('create -f -', deployment('leftover'));
  await apply('ci', deployment('leftover'));
  await kubectl('apply -f -', configMap('half', { a: '1' }));
  await apply('ci', configMap('half', { a: '1' }, { a: '1' }));
  await apply('ci', deployment('edited', {}, { replicas: 1 }));
  await patch('kubectl-edit', 'deployments', 'edited', withContainer({ image: 'example/web:2' }));
  await kubectl('scale deploy edited --replicas 0');
  await apply('ci', deployment('fight', {}, { replicas: 2 }));
  await kubectl('apply -f -', deployment('old-fight', {}, { replicas: 2 }));
  await kubectl('label deploy old-fight by=hand');
  const scalers = ['fight', 'old-fight', 'leftover'].map((name) => autoscaler(name));
  await kubectl('apply -f -', { apiVersion: 'v1', kind: 'List', items: scalers });

  const saved = async () => kubectl('get deploy,cm,hpa -o json --show-managed-fields');
  const before = await saved();
  const { findings } = await json('audit --context local --kubeconfig', plane.kubeconfig);
  expect(findings.map(({ name, code }: any) => `${name} ${code}`)).toEqual([
    'competing COMPETING_APPLIERS',
    'half UNFINISHED_MIGRATION',
    'edited HAND_EDIT',
    'fight AUTOSCALER_FIGHT',
    'leftover LEFTOVER_MANAGER',
    'leftover AUTOSCALER_FIGHT',
    'old-fight HAND_EDIT',
    'old-fight AUTOSCALER_FIGHT',
  ]);
  const offline = await fieldwise(['audit', '--live', '-', '-o', 'json'], { input: before });
  const verdicts = (list: any[]) => list.map(({ steps: _steps, ...rest }) => rest);
  expect([offline.code, verdicts(JSON.parse(offline.stdout).findings)]).toEqual([1, verdicts(findings)]);

  // Only the flags in the commands lead to the cluster.
  const elsewhere = { ...env, KUBECONFIG: '/nonexistent/kubeconfig' };
  for (const step of findings.flatMap(({ steps }: any) => steps))
    if (step.command) await paste(step.command, elsewhere);
  expect((await json('audit')).findings).toEqual([]);
  expect(JSON.parse(await saved()).items.map(valuesOf)).toEqual(JSON.parse(before).items.map(valuesOf));
});

test('with the manifest, audit foretells what the next apply does to autoscaled replicas', async () => {
  const { apply, kubectl, command, get, env, namespace } = await workbench(plane);
  // Like Helm 3, this owns the default although its manifest has no replicas.
  await kubectl('create --field-manager helm -f -', deployment('chart'));
  for (const name of ['dropped', 'disowned']) await apply('ci', deployment(name, {}, { replicas: 0 }));
  expect((await command('disown deploy/disowned --manager ci --field .spec.replicas --yes')).code).toBe(0);
  const items = ['chart', 'dropped', 'disowned'].map((name) => autoscaler(name));
  await kubectl('apply -f -', { apiVersion: 'v1', kind: 'List', items });

  const manifests = [deployment('chart'), deployment('dropped'), deployment('disowned', {}, { replicas: 2 })];
  const input = JSON.stringify(manifests);
  const { stdout } = await fieldwise(['audit', '--manifest', '-', '-n', namespace, '-o', 'json'], { input, env });
  expect(JSON.parse(stdout).findings).toMatchObject([
    { name: 'disowned', severity: 'error', message: expect.stringMatching(/an apply resets them$/) },
    { name: 'dropped', severity: 'warning', message: expect.stringMatching(/the next apply resets them to 1$/) },
  ]);
  for (const manifest of manifests.slice(1)) await apply('ci', manifest);
  const replicas = async (name: string) => (await get('deployments', name)).spec.replicas;
  expect([await replicas('dropped'), await replicas('disowned')]).toEqual([1, 2]);
});

test('a patch that only resets a field says to what', async () => {
  const { kubectl, command, json, paste, get } = await workbench(plane);
  await kubectl('apply -f -', deployment('web'));
  await kubectl('scale deploy web --replicas 0');
  expect((await command('why deploy/web .spec.replicas')).stdout).toContain('This patch resets it to 1,');
  const { removal } = (await json('why deploy/web .spec.replicas')).objects[0].fields[0];
  await paste(removal.command);
  expect((await get('deployments', 'web')).spec.replicas).toBe(removal.becomes);
});

test('a clean copy of all in a namespace lacks what controllers made, unless its type is named', async () => {
  const { apply, kubectl, command } = await workbench(plane);
  await apply('ci', deployment('web'));
  await expect.poll(() => kubectl('get pods -o name'), { timeout: 60_000 }).not.toBe('');
  const [all, pods] = await Promise.all([
    command('extract all --all --clean'),
    command('extract deploy,pods --all --clean'),
  ]);
  expect([all, pods].map(({ stdout }) => stdout.match(/^kind: .*/gm))).toEqual([
    ['kind: Deployment'],
    ['kind: Deployment', 'kind: Pod'],
  ]);
  expect([all.stderr, pods.stderr]).toEqual([expect.stringContaining('left out (Pod, ReplicaSet)'), '']);
  expect(await command('blame all/web')).toMatchObject({ code: 2, stderr: expect.stringContaining('takes no name') });
});

test('applying what extract printed, as that manager, changes no value', async () => {
  const { apply, patch, kubectl, command } = await workbench(plane);
  const rich = {
    ...RESOURCES,
    args: ['a'],
    ports: [{ containerPort: 53 }, { containerPort: 53, protocol: 'UDP' }],
    tty: false,
  };
  const pod = { volumes: [{ name: 'tmp', emptyDir: {} }], securityContext: {} };
  await apply('ci', deployment('web', rich, { replicas: 0 }, pod));
  await apply('ci', {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'web', finalizers: ['a.example/b'] },
    stringData: { a: 'b' },
  });
  await apply('ci', {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'web' },
    spec: { type: 'NodePort', ports: [{ port: 80 }] },
  });
  await apply('mesh', { ...deployment('web'), spec: withContainer({ env: [{ name: 'MESH', value: 'on' }] }).spec });
  await kubectl('apply -f -', deployment('classic', rich, { replicas: 0 }, pod));
  for (const name of ['web', 'classic'])
    await patch('kubectl-edit', 'deployments', name, withContainer({ args: ['b'] }));
  const values = async () => JSON.parse(await kubectl('get deploy,secret,svc -o json')).items.map(valuesOf);
  const before = await values();
  const extracted = async (flags: string) => (await command(`extract deploy,secret,svc --all ${flags}`)).stdout;

  for (const manager of ['ci', 'mesh'])
    await kubectl(`apply --server-side --field-manager ${manager} -f -`, await extracted(`--manager ${manager}`));
  await kubectl('apply -f -', await extracted('--manager kubectl-client-side-apply'));
  await apply('kubectl-edit', JSON.parse((await command('extract deploy/web --manager kubectl-edit -o json')).stdout));
  expect(await values()).toEqual(before);
  expect((await command('extract deploy/classic --manager kubectl-edit')).stderr).toContain('client-side apply');

  // A clean manifest makes the same object elsewhere.
  const dir = folder();
  writeFileSync(join(dir, 'clean.yaml'), (await extracted('--clean')).replace(/^ {2}namespace: .*\n/gm, ''));
  const other = await workbench(plane);
  await other.kubectl(`apply -f ${dir}`);
  for (const name of ['web', 'classic'])
    expect((await other.get('deployments', name)).spec).toEqual(
      before.find((one: any) => one.metadata.name === name).spec,
    );
});

test.each(['apply', 'apply --server-side'])('a hand edit of a Secret is lost to %s of stringData', async (verb) => {
  const { kubectl, json } = await workbench(plane);
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData: { key: 'one' } };
  await kubectl(`${verb} -f -`, secret);
  await kubectl('patch secret s -p {"stringData":{"key":"two"}}');
  const [finding] = (await json('audit')).findings;
  expect(finding).toMatchObject({ severity: 'warning', message: expect.stringContaining('silently undoes') });
  const [field] = (await json('why secret/s .data.key')).objects[0].fields;
  expect(field.ifChanged).toMatchObject({ outcome: 'changed', conflicts: [] });
  await kubectl(`${verb} -f -`, secret);
  expect(await kubectl('get secret s -o jsonpath={.data.key}')).toBe(btoa('one'));
});
