import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { parseYaml } from '../../src/model/yaml/read.ts';
import { ROOT, folder, run, runBuilt } from '../support/cli.ts';
import { freshNamespace, sharedCluster } from '../support/cluster.ts';
import { filesIn } from '../support/files.ts';
import { configMap, deployment, object, service } from '../workflows/diff/sets.ts';

const cluster = sharedCluster();
const list = (items: object[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

test.each([[[]], [['--server-side']]])('kubectl diff %j shows its result through fieldwise', async (mode) => {
  const namespace = await freshNamespace();
  const bin = folder({ fieldwise: `#!/bin/sh\nexec '${process.execPath}' '${join(ROOT, 'dist/cli.js')}' "$@"\n` });
  chmodSync(join(bin, 'fieldwise'), 0o755);
  const diff = (items: object[], external = 'fieldwise diff') =>
    run(cluster.binaries.kubectl, ['diff', ...mode, '-n', namespace, '-f', '-'], {
      input: list(items),
      env: { ...cluster.env, PATH: bin + delimiter + cluster.env['PATH'], KUBECTL_EXTERNAL_DIFF: external },
    });
  const app = (version: number) => [
    { ...deployment('web', { image: `shop:${version}` }), kind: 'DaemonSet' },
    object('Secret', 'key', { data: { a: btoa(`hush${version}`), b: btoa('hush') } }),
  ];
  await cluster.kubectl(['apply', ...mode, '-n', namespace, '-f', '-'], list(app(1)));

  expect(await diff(app(1))).toMatchObject({ code: 0, stdout: expect.stringContaining('No differences in 2 objects') });
  expect(await diff([...app(2), configMap('new', { a: 'x' })])).toMatchObject({
    code: 1,
    stdout: `~ DaemonSet ${namespace}/web (live:1, merged:1)
    ~ .spec.template.spec.containers[name="main"].image: shop:1 -> shop:2

+ ConfigMap ${namespace}/new is only on the right (merged:1)
    + .data.a: x

~ Secret ${namespace}/key (live:1, merged:1)
    ~ .data.a: *** (before) -> *** (after)

Objects, as the server returned them: 2 changed, 1 added.
  Restarts pods (1): DaemonSet ${namespace}/web
`,
  });
  expect(JSON.parse((await diff(app(2), 'fieldwise diff -o json')).stdout).summary.changed).toBe(2);
  expect((await diff(app(2), 'fieldwise diff --nonsense')).code).toBe(2);
});

test('k8s-defaults writes what a dry-run create returns', async () => {
  const { template, selector } = deployment('a').spec;
  const once = { template: { spec: { ...template.spec, restartPolicy: 'Never' } } };
  const storage = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const target = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'a' };
  const of = (apiVersion: string, kind: string, spec: object) => object(kind, 'defaulted', { apiVersion, spec });
  const objects = [
    ...['Deployment', 'DaemonSet', 'ReplicaSet'].map((kind) => of('apps/v1', kind, { template, selector })),
    of('apps/v1', 'StatefulSet', {
      template,
      selector,
      volumeClaimTemplates: [{ metadata: { name: 'v' }, spec: storage }],
    }),
    of('batch/v1', 'CronJob', { schedule: '@daily', jobTemplate: { spec: once } }),
    of('autoscaling/v2', 'HorizontalPodAutoscaler', { scaleTargetRef: target, maxReplicas: 2 }),
    of('policy/v1', 'PodDisruptionBudget', { selector, minAvailable: 1 }),
    of('networking.k8s.io/v1', 'Ingress', { defaultBackend: { service: { name: 'a', port: { number: 80 } } } }),
    of('networking.k8s.io/v1', 'NetworkPolicy', { podSelector: {} }),
    of('v1', 'Service', { ...service('a').spec, clusterIP: 'None' }),
    of('v1', 'PersistentVolumeClaim', storage),
    of('v1', 'ResourceQuota', { hard: { pods: 1 } }),
    of('v1', 'Namespace', {}),
    object('Secret', 'defaulted', { stringData: { a: 'b' } }),
    object('ClusterRole', 'defaulted', { apiVersion: 'rbac.authorization.k8s.io/v1' }),
  ];
  const cwd = folder(Object.fromEntries(objects.map((one) => [`in/${one.kind}.yaml`, JSON.stringify(one)])));
  const env = { KUBECONFIG: join(cwd, 'none'), KUBERNETES_SERVICE_HOST: undefined };
  expect((await runBuilt('k8s-defaults', ['-input-dir=in', '-output-dir=out'], { cwd, env })).code).toBe(0);
  const files = filesIn(join(cwd, 'out'));
  for (const one of objects) {
    const group = one.apiVersion === 'v1' ? '/api/v1' : `/apis/${one.apiVersion}`;
    const scope = ['Namespace', 'ClusterRole'].includes(one.kind) ? '' : '/namespaces/default';
    const plural = `${one.kind.toLowerCase().replace(/y$/, 'ie').replace(/s$/, 'se')}s`;
    const { body } = await cluster.request('POST', `${group}${scope}/${plural}?dryRun=All`, one);
    const metadata = {
      ...body.metadata,
      namespace: '',
      uid: undefined,
      creationTimestamp: undefined,
      managedFields: undefined,
    };
    expect.soft(parseYaml(files[`${one.kind}.yaml`] ?? '', ''), one.kind).toEqual({ ...body, metadata });
  }
});
