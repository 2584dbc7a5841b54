// The command line against a cluster, where the settings, the inventory and some refusals come from the server.
import { expect, test } from 'vitest';
import { fieldwise } from '../../support/cli.ts';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { crdFor } from '../../support/crd.ts';
import { replayArgoCd } from '../../support/gitops/argocd-replay.ts';
import { prepareFlux, replayFlux } from '../../support/gitops/flux-replay.ts';
import { kustomization } from '../../support/gitops/plan.ts';
import { get, pathOf, stream } from '../../support/gitops/requests.ts';
import { configMap } from '../../support/gitops/states.ts';
import { installCrds } from '../../support/writes.ts';

const cluster = sharedCluster();

const DISK_CRD = crdFor('gitops.example.com', 'Disk', {
  zone: { type: 'string', 'x-kubernetes-validations': [{ rule: 'self == oldSelf' }] },
});

async function plan(objects: unknown[], ...flags: string[]) {
  const { stdout, stderr } = await fieldwise(['plan', '-f', '-', '-o', 'json', ...flags], {
    input: stream(objects),
    env: cluster.env,
  });
  expect(stderr).toBe('');
  return JSON.parse(stdout).objects.map(
    ({ name, action, engine, recreated }) => `${name} ${action} ${engine}${recreated ? ' recreated' : ''}`,
  );
}

test("Flux's settings and inventory are read from the cluster, and only the server knows what a CEL rule forces", async () => {
  const namespace = await freshNamespace();
  await Promise.all([prepareFlux(cluster), installCrds(cluster, [DISK_CRD])]);
  const named = (name: string, a = '1') => configMap(name, { a }, { namespace });
  const disk = (zone: string) => ({
    apiVersion: 'gitops.example.com/v1',
    kind: 'Disk',
    metadata: { name: 'disk', namespace },
    zone,
  });
  await replayFlux(
    cluster,
    [...['same', 'changed', 'edited', 'gone'].map((name) => named(name)), disk('a')].map((object) => ({
      object,
      spec: {},
    })),
  );
  await cluster.kubectl(['patch', 'configmap', 'edited', '-n', namespace, '-p', '{"data":{"x":"9"}}']);
  const status = { inventory: { entries: [{ id: `${namespace}_gone__ConfigMap`, v: 'v1' }] } };
  const app = kustomization({ prune: true, force: true }, { status });
  for (const part of ['', '/status']) await cluster.request('PATCH', `${pathOf(app)}${part}?fieldManager=test`, app);

  const next = [named('same'), named('changed', '2'), named('edited'), disk('b')];
  const planned = await plan(next, '--client', 'flux', '--app', 'default/shop');
  await cluster.request('DELETE', pathOf(app));
  expect(planned).toEqual([
    'same unchanged server',
    'changed update server',
    'edited update local',
    'disk update local recreated',
    'gone delete local',
  ]);
});

test("without its Application, Argo CD's objects are found by their tracking marks", async () => {
  const namespace = await freshNamespace();
  const named = (name: string) => configMap(name, { a: '1' }, { namespace });
  await replayArgoCd(
    cluster,
    ['kept', 'gone'].map((name) => ({ object: named(name), options: [] })),
    namespace,
  );
  const planned = await plan(
    [named('kept'), named('new')],
    '--client',
    'argocd',
    '--app',
    'shop',
    '-n',
    namespace,
    '--sync-option',
    'Prune=true',
  );
  // The other tests' cluster-scoped objects have the same Application.
  expect(planned.filter((line) => !line.includes('-'))).toEqual([
    'kept unchanged server',
    'new create server',
    'gone delete local',
  ]);
});

test("a repair's preview shows what Flux then does, and what it assumes", async () => {
  const namespace = await freshNamespace();
  await prepareFlux(cluster);
  const object = configMap('a', { a: '1' }, { namespace });
  await replayFlux(cluster, [{ object, spec: {} }]);
  await cluster.kubectl(['patch', 'configmap', 'a', '-n', namespace, '-p', '{"data":{"x":"9","y":"9"}}']);
  const words = `takeover configmap/a -n ${namespace} --to kustomize-controller --field .data.x --dry-run`;
  const { stdout } = await fieldwise(words.split(' '), { env: cluster.env });
  await replayFlux(cluster, [{ object, spec: {} }]);
  expect((await get(cluster, object)).data).toEqual({ a: '1' });
  // Only Flux would also delete the field that the repair leaves with kubectl.
  expect(stdout).toContain('- .data.y: "9"');
  expect(stdout).toContain('fieldwise plan --client flux --app default/shop');
});
