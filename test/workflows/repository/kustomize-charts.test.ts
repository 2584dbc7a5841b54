import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import { chart, configMap, render, repository, texts, useRenderers } from '../../support/repository.ts';

useRenderers();

const files = (entry, more = {}) => ({
  'app.yaml': {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name: 'app', namespace: 'argocd' },
    spec: { source: { repoURL: 'https://git.example.com/a', path: 'prod' }, destination: { name: 'in-cluster' } },
  },
  'prod/kustomization.yaml': { namespace: 'shop', namePrefix: 'prod-', resources: ['../base'] },
  'base/kustomization.yaml': { helmCharts: [{ name: 'web', releaseName: 'one', ...entry }] },
  'base/values.yaml': 'size: 1\nzone: a\n',
  'base/more.yaml': 'zone: b\n',
  ...chart('base/charts/web', 'web'),
  ...more,
});
const config = (options) => ({ 'argocd-cm.yaml': configMap('argocd-cm', { 'kustomize.buildOptions': options }) });
const appOf = async (all, options = {}) => (await render(repository(all), options)).app;

test('helmCharts come out as from kustomize build --enable-helm, for an Application and as a source', async () => {
  const entry = { valuesFile: 'values.yaml', additionalValuesFiles: ['more.yaml'], valuesInline: { size: 2 } };
  const dir = repository(files(entry, config('--enable-helm')));
  const objectsIn = (text) => parseManifests(text, '').map(({ object }) => object);
  const built = execFileSync('kustomize', ['build', '--enable-helm', join(dir, 'prod')], { encoding: 'utf8' });
  const { app } = await render(dir);
  expect([app.objects, app.caveats]).toEqual([objectsIn(built), []]);
  expect([...app.inputs.keys()]).toEqual(expect.arrayContaining(['base/more.yaml', 'base/charts/web/values.yaml']));
  for (const source of ['prod', 'main:prod'])
    expect(objectsIn((await fieldwise(['defaults', '-f', source], { cwd: dir })).stdout)).toEqual(objectsIn(built));
});

test('argocd-cm has to enable Helm', async () => {
  expect((await appOf(files({}, config('')))).error.hint).toContain('--enable-helm');
  expect((await appOf(files({}))).caveats).toMatchObject([{ code: 'BUILD_OPTIONS_ASSUMED' }]);
});

test('a chart from elsewhere is pulled as others are, and its random values are found', async () => {
  const all = files({ name: 'db', repo: 'https://charts.example.com', version: '1.0.0', valuesFile: 'values.yaml' });
  const offline = await appOf(all);
  expect([offline.error.code, offline.inputs.has('base/values.yaml')]).toEqual(['OFFLINE', true]);
  const seed = JSON.stringify(configMap('seed', { seed: 'x{{ randAlphaNum 16 }}' }));
  const charts = folder(texts({ ...chart('db', 'db'), 'db/templates/seed.yaml': seed }));
  const { varying } = await appOf(all, { source: [`https://charts.example.com=${charts}`] });
  expect(varying).toMatchObject([{ path: ['data', 'seed'] }]);
});

test.each([
  [{ releaseName: '--help' }, 'KUSTOMIZE_FAILED'],
  [{ nameTemplate: '{{ env "HOME" }}' }, 'KUSTOMIZE_FAILED'],
  [{ name: '../../../web' }, 'PATH_LEAVES_REPOSITORY'],
  [{ valuesFile: '/values.yaml' }, 'PATH_LEAVES_REPOSITORY'],
  [{ additionalValuesFiles: ['../../values.yaml'] }, 'PATH_LEAVES_REPOSITORY'],
  [{ name: 'db', repo: 'file:///charts' }, 'URL_NOT_ALLOWED'],
])('%j is refused', async (entry, code) => expect((await appOf(files(entry))).error.code).toBe(code));

test("a chart's schema reads no other file", async () => {
  const app = await appOf(files({}, { 'base/charts/web/values.schema.json': '{"$ref": "file:///nonexistent.json"}' }));
  expect([app.status, app.caveats[0].code]).toEqual(['rendered', 'SCHEMA_NOT_CHECKED']);
});
