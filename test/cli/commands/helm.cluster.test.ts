import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { audit, connect, helmPlan } from '../../../src/library/node.ts';
import { ROOT, fieldwise, folder } from '../../support/cli.ts';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { startFaultProxy } from '../../support/fault-proxy.ts';
import { type Lab, openLab } from '../../support/helm/lab.ts';
import { configMap, widget, widgetCrd } from '../../support/helm/objects.ts';
import { helmBin } from '../../support/helm/programs.ts';
import { manifestText } from '../../support/helm/step.ts';
import { decodeRecord, recordOf } from '../../support/helm/records.ts';
import { apply, deployment, onCluster } from '../../support/live-plan.ts';

const PASSWORD = 'hunter2-in-clear';
const TEMPLATES = {
  'values.yaml': 'mode: fast\npassword: none\n',
  'templates/settings.yaml': `apiVersion: v1
kind: ConfigMap
metadata: { name: settings }
data:
  mode: {{ .Values.mode | quote }}
  revision: "{{ .Release.Revision }}"
  {{- if eq .Values.mode "fail" }}{{ fail .Values.password }}{{ end }}`,
  'templates/keys.yaml': `apiVersion: v1
kind: Secret
metadata: { name: keys }
stringData: { password: {{ .Values.password | quote }} }`,
};

let lab: Lab;
let chart: string;
/** Holds a release that Helm 3 installed. No test changes it. */
let shop: string;
beforeAll(async () => {
  lab = await openLab(sharedCluster());
  chart = lab.chartOf(TEMPLATES);
  shop = await freshNamespace();
  await must(3, ['install', 'web', chart, '-n', shop, '--set', `password=${PASSWORD}`]);
});
afterAll(() => lab.close());

async function must(version: 3 | 4, args: string[], env = {}) {
  const output = await lab.helm(version, args, env);
  expect(output.code, output.stderr).toBe(0);
  return output.stdout;
}

async function helm(args: string[], { env = {}, input = '' } = {}) {
  const output = await fieldwise(['helm', ...args], { env: { ...lab.env, HELM_BIN: lab.bins[4], ...env }, input });
  const all = output.stdout + output.stderr;
  for (const form of [PASSWORD, btoa(PASSWORD)]) expect(all).not.toContain(form);
  return { ...output, json: args.includes('json') && output.stdout ? JSON.parse(output.stdout) : undefined };
}

const changesIn = ({ objects }) =>
  objects.flatMap(({ changes }) => changes.map(({ field, after }) => `${field} ${after}`));

test.each([3, 4] as const)(
  'Helm %i renders a chart as for the real upgrade, and nothing is written',
  async (version) => {
    const proxy = await startFaultProxy(sharedCluster());
    const scratch = folder();
    const args = [
      'plan',
      'web',
      chart,
      '-n',
      shop,
      '-f',
      '-',
      '--version',
      '1.2.3',
      '-o',
      'json',
      '--kubeconfig',
      proxy.kubeconfig,
    ];
    const { code, json } = await helm(args, {
      env: { HELM_BIN: lab.bins[version], TMPDIR: scratch },
      input: `mode: slow\npassword: ${PASSWORD}-2`,
    });
    expect(code).toBe(1);
    expect(json.release).toMatchObject({
      name: 'web',
      namespace: shop,
      revision: 2,
      method: 'csa',
      helmVersion: version,
    });
    expect(changesIn(json)).toEqual(['.data.password *** (after)', '.data.mode slow', '.data.revision 2']);
    expect(json.objects[0].source.file).toBe('app/templates/keys.yaml');
    expect(readdirSync(scratch)).toEqual([]);
    const writes = proxy.requests.filter(
      ({ method, url }) => method !== 'GET' && !/dryRun=All|selfsubjectaccessreviews/.test(url),
    );
    expect(writes).toEqual([]);
  },
);

test("Helm's dry-run JSON gives the manifest and the method", async () => {
  const input = await must(4, [
    'upgrade',
    'web',
    chart,
    '-n',
    shop,
    '--dry-run=server',
    '--server-side=true',
    '-o',
    'json',
  ]);
  const { json } = await helm(['plan', 'web', '-n', shop, '--manifest', '-', '-o', 'json'], { input });
  expect(json.release).toMatchObject({ method: 'ssa', switches: true });
  expect(changesIn(json)).toEqual(['.data.revision 2']);
});

test('offline, saved records serve, and a chart keeps the stored values', async () => {
  const saved = await lab.cluster.kubectl([
    'get',
    'secrets,configmaps',
    '-n',
    shop,
    '-o',
    'yaml',
    '--show-managed-fields',
  ]);
  const live = join(folder({ 'live.yaml': saved.stdout }), 'live.yaml');
  const env = { KUBECONFIG: '/nonexistent' };
  const status = await helm(['status', '-A', '--check', '--live', live, '-o', 'json'], { env });
  expect(status.json.releases).toMatchObject([{ nextMethod: 'csa', check: { verdict: 'safe' } }]);
  const plan = await helm(['plan', 'web', chart, '-n', shop, '--live', live, '-o', 'json'], { env });
  expect([plan.code, changesIn(plan.json)]).toEqual([0, []]);
  expect(plan.json.caveats[0].code).toBe('RENDERED_WITHOUT_CLUSTER');
});

test('a snapshot serves only if it was taken with its Secrets', async () => {
  const file = join(folder(), 'snapshot.json');
  const check = async (...flags: string[]) => {
    await fieldwise(['snapshot', '-n', shop, '--output-file', file, ...flags], { env: lab.env });
    return helm(['status', '-n', shop, '--check', '--live', file]);
  };
  expect(await check()).toMatchObject({ code: 2, stdout: expect.stringContaining('snapshot --show-secrets') });
  expect(await check('--show-secrets')).toMatchObject({ code: 0, stdout: expect.stringContaining('safe 1') });
});

test("an install has a subchart's crds/, and resources of those kinds", async () => {
  const group = 'sub.example.com';
  const withCrds = lab.chartOf({
    'templates/widget.yaml': JSON.stringify(widget({ size: 1 }, group)),
    'charts/sub/Chart.yaml': 'apiVersion: v2\nname: sub\nversion: 1.0.0\n',
    'charts/sub/crds/widgets.yaml': JSON.stringify(widgetCrd(group)),
  });
  for (const version of [3, 4] as const) {
    const { json } = await helm(['plan', 'new', withCrds, '-n', shop, '--helm', lab.bins[version], '-o', 'json']);
    expect(json.release).toMatchObject({ operation: 'install', method: version === 3 ? 'csa' : 'ssa' });
    expect(json.objects).toMatchObject([
      { action: 'create' },
      { action: 'create', result: { spec: { tier: 'basic' } } },
    ]);
  }
});

test('an object that Helm will not adopt is explained, though its dry run fails', async () => {
  const { code, stdout } = await helm(['plan', 'other', chart, '-n', shop]);
  expect(code).toBe(3);
  expect(stdout).toContain(`belongs to the release ${shop}/web`);
});

test('records in ConfigMaps are found, and Helm is told of them', async () => {
  const namespace = await freshNamespace();
  await must(4, ['install', 'web', lab.wrap([configMap()]), '-n', namespace], { HELM_DRIVER: 'configmap' });
  const { json } = await helm(['status', '-n', namespace, '-o', 'json']);
  expect(json.releases).toMatchObject([
    { storage: 'ConfigMap', nextMethod: 'ssa', history: [{ revision: 1, status: 'deployed', method: 'ssa' }] },
  ]);
  const plan = await helm(['plan', 'web', chart, '-n', namespace, '-o', 'json']);
  expect(changesIn(plan.json)).toEqual(['.data.revision 2']);
});

test.each([3, 4] as const)('a failing template of Helm %i is named, and its words are not shown', async (version) => {
  const { code, stderr } = await helm([
    'plan',
    'web',
    chart,
    '-n',
    shop,
    '--helm',
    lab.bins[version],
    '--set',
    `mode=fail,password=${PASSWORD}`,
  ]);
  expect(code).toBe(2);
  expect(stderr).toContain('a template fails (app/templates/settings.yaml:7)');
});

test('a user who may not read Secrets is told so', async () => {
  const { code, stderr } = await helm(['status', '-n', shop, '--kube-context', 'viewer']);
  expect(code).toBe(2);
  expect(stderr).toMatch(/may not list Secrets.*\n.*view role/);
});

test('Helm too refuses the flags that are refused outright, and stores no revision', async () => {
  for (const flags of [
    ['--force-conflicts', '--force-replace'],
    ['--force-conflicts', '--force'],
    ['--server-side=bogus'],
    ['--server-side'],
  ]) {
    const args = ['web', chart, '-n', shop, ...flags];
    const [ours, theirs] = await Promise.all([helm(['plan', ...args]), lab.helm(4, ['upgrade', ...args])]);
    expect([ours.code, theirs.code]).toEqual([2, 1]);
  }
  expect(JSON.parse(await must(4, ['history', 'web', '-n', shop, '-o', 'json']))).toHaveLength(1);
});

test('for a new release, auto means server-side, and the typo that Helm takes for true is refused', async () => {
  const small = lab.wrap([configMap()]);
  const ours = (flag: string) => helm(['plan', 'new', small, '-n', shop, '--take-ownership', flag, '-o', 'json']);
  const methodAfter = async (flag: string) => {
    const args = ['upgrade', '--install', 'new', small, '-n', await freshNamespace(), flag, '-o', 'json'];
    return JSON.parse(await must(4, args)).apply_method;
  };
  expect((await ours('--server-side=auto')).json.release.method).toBe(await methodAfter('--server-side=auto'));
  expect(await methodAfter('--server-side=flase')).toBe('ssa');
  expect(await ours('--server-side=flase')).toMatchObject({ code: 2, stderr: expect.stringContaining('auto, true') });
  const install = await lab.helm(4, ['install', 'new', small, '-n', shop, '--server-side=auto']);
  expect(install).toMatchObject({ code: 1, stderr: expect.stringContaining('invalid argument "auto"') });
});

test('a check says that a chart can render differently, as it then does in the switch', async () => {
  const namespace = await freshNamespace();
  const random = lab.chartOf({ 'templates/a.yaml': JSON.stringify(configMap({ id: '{{ randAlphaNum 16 }}' })) });
  const manifestAfter = async (version: 3 | 4, ...flags: string[]) => {
    const args = ['upgrade', '--install', 'web', random, '-n', namespace, '-o', 'json', ...flags];
    return JSON.parse(await must(version, args)).manifest;
  };
  const before = await manifestAfter(3);
  const { json } = await helm(['status', '-n', namespace, '--check', '-o', 'json']);
  expect(json.releases[0].check.caveats[0].code).toBe('RENDER_VARIES');
  expect(await manifestAfter(4, '--reuse-values', '--server-side=true')).not.toBe(before);
});

test.each([3, 4] as const)(
  "the plugin installs in Helm %i, and takes Helm's namespace and context",
  async (version) => {
    // The files of the npm package, in a folder with a space in its name.
    const home = folder();
    const installed = join(home, 'node modules/fieldwise');
    for (const name of ['dist', 'package.json', 'plugin.yaml'])
      cpSync(join(ROOT, name), join(installed, name), { recursive: true });
    const env = { HELM_DATA_HOME: home };
    await must(version, ['plugin', 'install', installed], env);

    const { releases } = JSON.parse(await must(version, ['fieldwise', 'status', '-n', shop, '-o', 'json'], env));
    expect(releases).toMatchObject([{ name: 'web', namespace: shop }]);
    const plan = await lab.helm(version, ['fieldwise', 'plan', 'web', chart, '--namespace', shop, '-o', 'json'], env);
    expect([plan.code, JSON.parse(plan.stdout).release.helmVersion]).toEqual([1, version]);
    const denied = await lab.helm(version, ['fieldwise', 'status', '-n', shop, '--kube-context', 'viewer'], env);
    expect(denied).toMatchObject({ code: 2, stderr: expect.stringContaining('may not list Secrets') });
  },
);

test('a failed revision that was labelled as deployed by hand is the one that Helm upgrades from', async () => {
  const [namespace, cluster] = [await freshNamespace(), sharedCluster()];
  const chartWith = (...objects: object[]) => lab.chartOf({ 'templates/all.yaml': manifestText(objects) });
  const [small, large] = [chartWith(configMap()), chartWith(configMap(), configMap({}, 'extra'), configMap({}, 'Bad'))];
  await must(3, ['install', 'web', small, '-n', namespace]);
  expect((await lab.helm(3, ['upgrade', 'web', large, '-n', namespace])).code).toBe(1);
  const kubectl = (line: string) => cluster.kubectl([...line.split(' '), '-n', namespace]);
  await kubectl('label --overwrite secret sh.helm.release.v1.web.v2 status=deployed');
  const { stdout } = await helm(['plan', 'web', small, '-n', namespace, '-o', 'json']);
  expect(JSON.parse(stdout).objects).toContainEqual(expect.objectContaining({ name: 'extra', action: 'delete' }));
  await must(4, ['upgrade', 'web', small, '-n', namespace]);
  expect((await kubectl('get configmap extra')).stderr).toContain('NotFound');
});

test.each([
  ['unknown', false],
  ['unknown', true],
  ['uninstalling', false],
  ['uninstalling', true],
  ['superseded', false],
])('a latest revision that is %s, with a deployed one before it: %s', async (status, deployed) => {
  const [namespace, cluster] = [await freshNamespace(), sharedCluster()];
  const chart = lab.chartOf({ 'templates/all.yaml': manifestText([configMap()]) });
  await must(4, ['install', 'web', chart, '-n', namespace]);
  const secrets = `/api/v1/namespaces/${namespace}/secrets`;
  const first = decodeRecord((await cluster.request('GET', `${secrets}/sh.helm.release.v1.web.v1`)).body);
  await cluster.request('POST', secrets, recordOf({ ...first, version: 2, info: { ...first.info, status } }));
  if (!deployed) await cluster.request('DELETE', `${secrets}/sh.helm.release.v1.web.v1`);
  const planned = await helm(['plan', 'web', '-n', namespace]);
  const real = await lab.helm(4, ['upgrade', '--install', 'web', chart, '-n', namespace]);
  expect(planned.stderr.includes('Helm refuses'), real.stderr + planned.stderr).toBe(real.code !== 0);
});

test("the library plans a chart's upgrade, and Helm renders it for the cluster that was connected", async () => {
  const { kubeconfig } = sharedCluster();
  const options = { live: await connect({ kubeconfig }), namespace: shop, helm: await helmBin(3) };
  const { objects, outcome } = await helmPlan('web', { ...options, chart, set: ['mode=slow'] });
  expect(outcome.errors).toEqual([]);
  expect(objects.find(({ name }) => name === 'settings')?.changes).toMatchObject([
    { field: '.data.mode', after: 'slow' },
    { field: '.data.revision', after: '2' },
  ]);

  const viewer = await connect({ kubeconfig, context: 'viewer' });
  await expect(audit(viewer, { namespace: shop })).rejects.toMatchObject({ code: 'CLUSTER_FORBIDDEN' });
  expect((await audit(options.live, { namespace: shop })).summary.objects).toBeGreaterThan(1);
});

test("a chart's new limit range hurts live workloads, but not one that the upgrade deletes", async () => {
  const namespace = await freshNamespace();
  const large = (name) => deployment(name, { resources: { limits: { memory: '2Gi' } } });
  const limits = [{ type: 'Container', max: { memory: '1Gi' } }];
  const range = { apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'limits' }, spec: { limits } };
  const [first, second] = [large('dropped'), range].map((one) =>
    lab.chartOf({ 'templates/a.yaml': JSON.stringify(one) }),
  );
  await Promise.all([
    must(3, ['install', 'web', first!, '-n', namespace]),
    apply(sharedCluster(), namespace, [large('other')]),
  ]);
  const { code, json } = await helm(['plan', 'web', second!, '-n', namespace, '--fail-on', 'warnings', '-o', 'json']);
  const impact = json.objects.flatMap((one) => one.impact ?? []).map(({ name, effect }) => `${name} ${effect}`);
  expect([code, ...new Set(impact)]).toEqual([1, 'other pods-refused']);
});

test('audit --kube-version reads whole live objects, their writers and Helm records', async () => {
  const namespace = await freshNamespace();
  const object = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
  const spec = { podSelector: {}, ingress: [{ from: [{ ipBlock: { cidr: '10.1.2.3/16' } }] }] };
  const manifest = `---\n# Source: a/templates/a.yaml\n${JSON.stringify(object('policy/v1beta1', 'PodDisruptionBudget', 'old'))}\n`;
  await apply(sharedCluster(), namespace, [
    object('networking.k8s.io/v1', 'NetworkPolicy', 'ranges', { spec }),
    object('v1', 'Endpoints', 'db', { subsets: [{ addresses: [{ ip: '192.0.2.1' }] }] }),
    // A live Job has a selector that no client may send, which is no fault of the new version.
    object('batch/v1', 'Job', 'once', {
      spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } } },
    }),
    recordOf({ name: 'shop', namespace, version: 1, info: { status: 'deployed' }, manifest }),
  ]);
  const { code, stdout } = await onCluster(sharedCluster(), [
    'audit',
    '-n',
    namespace,
    '--kube-version',
    '1.36',
    '-o',
    'json',
  ]);
  expect(
    JSON.parse(stdout)
      .findings.map((one) => `${one.code} ${one.name}`)
      .sort(),
  ).toEqual([
    'REFUSED_BY_VERSION ranges',
    'RELEASE_HOLDS_REMOVED_API sh.helm.release.v1.shop.v1',
    'WARNED_BY_VERSION db',
  ]);
  expect(code).toBe(1);
});
