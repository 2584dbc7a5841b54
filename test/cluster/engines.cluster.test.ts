import { describe, expect, test } from 'vitest';
import { kubectlClientSide } from '../../src/appliers/kubectl/client-side.ts';
import { kubectlServerSide } from '../../src/appliers/kubectl/server-side.ts';
import { apiClient } from '../../src/appliers/requests.ts';
import { configMap } from '../support/client.ts';
import { freshNamespace, sharedCluster } from '../support/cluster.ts';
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
} from '../support/live-plan.ts';

const cluster = sharedCluster();
const job = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'once' },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'run', image: 'run:1' }] } } },
};

describe.each(['local', 'server'] as const)('the %s engine', (engine) => {
  async function scene(...live: object[]) {
    const namespace = await freshNamespace();
    if (live.length) await apply(cluster, namespace, live);
    const plan = async (objects: object[], more = {}) => {
      const report = await livePlan(cluster, objects, { engine, namespace, ...more });
      expect(report.objects.map((object) => object.engine)).toEqual(objects.map(() => engine));
      return report;
    };
    return { namespace, plan };
  }

  test('tells a create, an update and no change apart, and stores nothing', async () => {
    const { namespace, plan } = await scene(deployment('web'), configMap('same', { a: '1' }));
    const report = await plan([deployment('web', { image: 'web:2' }), configMap('same', { a: '1' }), service('new')]);
    expect(actionsOf(report)).toEqual(['update', 'unchanged', 'create']);
    expect(report.objects[0]).toMatchObject({
      changes: [{ field: '.spec.template.spec.containers[name="web"].image', before: 'web:1', after: 'web:2' }],
      restartsPods: true,
      restartCertainty: 'certain',
    });
    expect(codesOf(report.caveats)).toEqual([]);
    expect(await kubectl(cluster, ['get', 'deploy,svc', '-n', namespace, '-o', 'json'])).not.toMatch(/web:2|"new"/);
  });

  test('leaves out of a result what only the real write can supply', async () => {
    const { plan } = await scene(service('old'));
    const balanced = { type: 'LoadBalancer', externalTrafficPolicy: 'Local' };
    const report = await plan([service('new', balanced), job, service('old', { type: 'NodePort' })]);
    const [created, once, updated] = report.objects;
    expect(JSON.stringify([created.result, once.result])).not.toMatch(
      /uid|clusterIP|nodePort|healthCheckNodePort|"time"|resourceVersion|"creationTimestamp":"/,
    );
    expect(updated.changes.map((change: any) => change.field)).toEqual(['.spec.externalTrafficPolicy', '.spec.type']);
    expect(updated.result.spec.clusterIP).toMatch(/^10\.96\./);
  });

  test('gives each conflict its owner, its two values and a path, and shows what force would do', async () => {
    const { namespace, plan } = await scene(deployment('web', {}, { replicas: 2 }));
    await kubectl(cluster, ['scale', 'deploy/web', '--replicas=5', '-n', namespace]);
    await kubectl(cluster, ['label', 'deploy/web', 'example.com/tier=db', '-n', namespace]);
    await kubectl(cluster, ['set', 'image', 'deploy/web', 'web=web:9', '-n', namespace]);
    const [object] = (await plan([deployment('web', {}, { replicas: 2 }, { 'example.com/tier': 'ui' })])).objects;
    const conflicts = object.conflicts.toSorted((a: any, b: any) => (a.manager < b.manager ? -1 : 1));
    expect(conflicts).toMatchObject([
      {
        path: ['spec', 'replicas'],
        manager: 'kubectl',
        operation: 'Update',
        subresource: 'scale',
        live: 5,
        desired: 2,
      },
      { path: ['metadata', 'labels', 'example.com/tier'], manager: 'kubectl-label', live: 'db', desired: 'ui' },
      { path: ['spec', 'template', 'spec', 'containers', { name: 'web' }, 'image'], live: 'web:9', desired: 'web:1' },
    ]);
    expect(object).toMatchObject({ action: 'conflict', changes: { length: 3 } });
    expect(object.result).toBeUndefined();
  });

  test('refuses bad objects one by one, and still shows their changes', async () => {
    const moved = deployment(
      'web',
      {},
      { selector: { matchLabels: {}, matchExpressions: [{ key: 'app', operator: 'Exists' }] } },
    );
    const { plan } = await scene(deployment('web'));
    const unserved = { ...deployment('old'), apiVersion: 'extensions/v1beta1' };
    const report = await plan([
      moved,
      deployment('typo', {}, { replica: 3 }),
      unserved,
      widget('none.example.com'),
      service('ok'),
    ]);
    expect(report.objects.map(({ errors }) => codesOf(errors))).toEqual([
      ['IMMUTABLE_FIELD'],
      ['UNKNOWN_FIELD'],
      ['NOT_SERVED'],
      ['NOT_SERVED'],
      [],
    ]);
    expect(report.objects[0].errors[0].field).toBe('.spec.selector');
    expect(report.objects[0].changes).not.toEqual([]);
    expect(report.objects[2].errors[0].message).toContain('use apps/v1');
  });

  test('refuses an object whose namespace is missing or being deleted', async () => {
    const { namespace, plan } = await scene();
    await cluster.request('DELETE', `/api/v1/namespaces/${namespace}`);
    const lost = { ...configMap('a'), metadata: { name: 'a', namespace: 'nowhere' } };
    const report = await plan([lost, configMap('b')]);
    expect(actionsOf(report)).toEqual(['invalid', 'invalid']);
    expect(report.objects.flatMap(({ errors }) => codesOf(errors))).toEqual(['NO_NAMESPACE', 'NAMESPACE_TERMINATING']);
  });

  test('plans a client-side apply, and names the hand edit that it overwrites', async () => {
    const { namespace, plan } = await scene();
    await kubectl(
      cluster,
      ['apply', '-n', namespace, '-f', '-'],
      [configMap('a', { k: '1', gone: 'x' }), service('same')],
    );
    await kubectl(cluster, ['patch', 'cm/a', '-n', namespace, '-p', '{"data":{"k":"edited"}}']);
    const client = kubectlClientSide('kubectl-client-side-apply');
    const report = await plan([configMap('a', { k: '1' }), service('same'), configMap('new')], { client });
    expect(actionsOf(report)).toEqual(['update', 'unchanged', 'create']);
    expect(report.objects[0].result.data).toEqual({ k: '1' });
    expect(report.objects[0].overwrites).toMatchObject([{ field: '.data.k', manager: 'kubectl-patch' }]);
  });

  test("reads a custom resource by the cluster's CRD", async () => {
    const group = `${engine}.engines.example.com`;
    await install(cluster, widgetCrd(group));
    const { namespace, plan } = await scene(widget(group, { parts: [{ name: 'a' }] }));
    await apply(cluster, namespace, [widget(group, { parts: [{ name: 'b' }] })], 'other');
    const [object] = (await plan([widget(group, { parts: [{ name: 'c' }] })])).objects;
    expect(object.result.spec).toEqual({ size: 3, parts: expect.arrayContaining([{ name: 'b' }, { name: 'c' }]) });
    expect(object.caveats).toEqual([]);
  });

  test('shows no value of a Secret, in a change, a conflict or a refusal', async () => {
    const { namespace, plan } = await scene(secret('a', { k: 'hunter2' }));
    await apply(cluster, namespace, [secret('b', { k: 'hunter2' })], 'other');
    const mistyped = { ...secret('c', {}), stringData: { pin: 73915 } };
    const report = await plan([secret('a', { k: 'hunter3' }), secret('b', { k: 'hunter3' }), mistyped]);
    expect(actionsOf(report)).toEqual(['update', 'conflict', 'invalid']);
    expect(JSON.stringify(report)).not.toMatch(/hunter|aHVudGVy|73915/);
  });
});

describe('what one dry run cannot answer', () => {
  test('a set that brings its own namespace and CRD is planned whole', async () => {
    const [namespace, group] = ['brought-along', 'brought.example.com'];
    const set = [namespaceNamed(namespace), widgetCrd(group), deployment('web'), widget(group)];
    const run = await onCluster(cluster, ['plan', '-f', '-', '-n', namespace, '--client', 'api', '-o', 'json'], set);
    const report = JSON.parse(run.stdout);
    expect([run.code, run.stderr]).toEqual([1, '']);
    expect(actionsOf(report)).toEqual(['create', 'create', 'create', 'create']);
    expect(report.objects.map(({ engine }: any) => engine)).toEqual(['server', 'server', 'local', 'local']);
    expect(report.objects[3].result.spec).toEqual({ size: 3 });
    const strict = await livePlan(cluster, set, { engine: 'server', namespace, client: apiClient('ci', false) });
    expect(actionsOf(strict)).toEqual(['create', 'create', 'unknown', 'unknown']);
  });

  test('the server is asked again once the set leaves its CRD and namespace as they are', async () => {
    const [namespace, group] = [await freshNamespace(), 'changed.example.com'];
    await install(cluster, widgetCrd(group));
    const same = await livePlan(cluster, [namespaceNamed(namespace), widgetCrd(group), widget(group)], { namespace });
    expect(same.objects.map(({ engine }) => engine)).toEqual(['server', 'server', 'server']);
    const wider = [widgetCrd(group, { colour: { type: 'string' } }), widget(group, { colour: 'red' })];
    expect((await livePlan(cluster, wider, { namespace })).objects[1]).toMatchObject({
      action: 'create',
      engine: 'local',
    });
  });

  test.each(['local', 'auto'] as const)(
    'a refused change of a CRD leaves its resources under the live one (%s)',
    async (engine) => {
      const [namespace, group] = [await freshNamespace(), `refused-${engine}.example.com`];
      const crd = widgetCrd(group);
      await install(cluster, crd);
      await apply(cluster, namespace, [widget(group)]);
      const set = [{ ...crd, spec: { ...crd.spec, scope: 'Cluster' } }, widget(group)];
      const report = await livePlan(cluster, set, { engine, namespace });
      expect(report.objects).toMatchObject([
        { errors: [{ field: '.spec.scope' }] },
        { action: 'unchanged', namespace },
      ]);
    },
  );

  test('both engines list conflicts in one order', async () => {
    const namespace = await freshNamespace();
    await apply(cluster, namespace, [configMap('a', { own: '1' })]);
    for (const key of ['z', 'b', 'm'])
      await kubectl(cluster, [
        'patch',
        'cm/a',
        '-n',
        namespace,
        `--field-manager=${key}`,
        '-p',
        `{"data":{"${key}1":"x","${key}0":"x"}}`,
      ]);
    const next = [configMap('a', { z0: '', z1: '', b0: '', b1: '', m0: '', m1: '' })];
    const fields = async (engine) =>
      (await livePlan(cluster, next, { engine, namespace })).objects[0].conflicts.map(({ field }) => field);
    const local = await fields('local');
    expect([local.length, await fields('server')]).toEqual([6, local]);
  });

  test("kubectl's migration deletes what a dry run shows as staying", async () => {
    const namespace = await freshNamespace();
    await kubectl(cluster, ['apply', '-n', namespace, '-f', '-'], [configMap('a', { kept: '1', dropped: '2' })]);
    const [next, client] = [[configMap('a', { kept: '1' })], kubectlServerSide('kubectl', false)];
    const auto = await livePlan(cluster, next, { namespace, client });
    const strict = await livePlan(cluster, next, { namespace, client, engine: 'server' });
    await apply(cluster, namespace, next, 'kubectl');
    const { data } = (await cluster.request('GET', `/api/v1/namespaces/${namespace}/configmaps/a`)).body;
    expect(auto.objects[0]).toMatchObject({ engine: 'local', changes: [{ field: '.data.dropped' }] });
    expect(auto.objects[0].result.data).toEqual(data);
    expect(codesOf(auto.caveats)).toContain('PLANNED_LOCALLY');
    expect(strict.objects[0]).toMatchObject({ action: 'unknown', errors: [{ code: 'NO_DRY_RUN' }] });
  });
});

test("a server's warning is masked for a Secret until the user asks", async () => {
  const tls = secret('tls', { 'tls.crt': 'x', 'tls.key': 'y' }, { type: 'kubernetes.io/tls' });
  const warnings = async (showSecrets: boolean) =>
    (await livePlan(cluster, [tls], { engine: 'server', showSecrets })).objects[0].warnings;
  expect(await warnings(true)).toMatchObject([{ code: 'SERVER_WARNING', message: expect.stringContaining('PEM') }]);
  expect(await warnings(false)).toMatchObject([
    { code: 'SERVER_WARNING', message: expect.not.stringContaining('PEM') },
  ]);
});
