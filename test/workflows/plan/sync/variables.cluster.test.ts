import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { condaBin } from '../../../support/binaries.ts';
import { fieldwise, folder, run } from '../../../support/cli.ts';
import { freshNamespace, sharedCluster } from '../../../support/cluster.ts';
import { prepareFlux } from '../../../support/gitops/flux-replay.ts';
import { configMap, kustomization, texts } from '../../../support/repository.ts';

const cluster = sharedCluster();
const bins = await Promise.all(['kustomize=5.8.1', 'flux=2.8.8'].map(condaBin));
const env = { ...cluster.env, PATH: [...bins, process.env['PATH']].join(delimiter), XDG_CACHE_HOME: folder() };

test('a plan stops where flux build does, for want of a source of variables', async () => {
  await prepareFlux(cluster);
  const namespace = await freshNamespace();
  const app = kustomization('shop', './app', { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] } });
  const files = {
    'shop.yaml': { ...app, metadata: { name: 'shop', namespace } },
    'app/a.yaml': configMap('a', {}, namespace),
  };
  const cwd = folder(texts(files));
  await cluster.kubectl(['create', '-f', join(cwd, 'shop.yaml')]);
  const both = async () => {
    const build = `build kustomization shop -n ${namespace} --path app --kustomization-file shop.yaml`;
    const flux = await run(join(bins[1], 'flux'), build.split(' '), { cwd, env });
    return [flux, await fieldwise('plan -f app --client flux --app-file shop.yaml'.split(' '), { cwd, env })];
  };
  expect(await both()).toMatchObject([
    { code: 1, stderr: expect.stringContaining('"vars" not found') },
    { code: 2, stderr: expect.stringContaining(`ConfigMap ${namespace}/vars`) },
  ]);
  await cluster.kubectl(['create', 'configmap', 'vars', '-n', namespace]);
  expect(await both()).toMatchObject([{ code: 0 }, { code: 1 }]);
});
