import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { review } from '../../../src/library/node.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import { chart, configMap, helmRelease, kustomization, source, texts, useRenderers } from '../../support/repository.ts';
import { application, changed, codes, deployment, flux, map, reviewed } from '../../support/review.ts';

useRenderers();

test('an Application stays the same app when another folder gets one of its name', async () => {
  const base = {
    'prod/a.yaml': application('a'),
    'prod/b.yaml': application('b'),
    'a/all.yaml': map('a'),
    'b/all.yaml': map('b'),
  };
  const { apps } = await review([changed(base, { 'test/a.yaml': application('a') })], { offline: true });
  expect(apps.map(({ cluster, name, status }) => `${cluster} ${name} ${status}`).toSorted()).toEqual([
    'prod a unchanged',
    'prod b unchanged',
    'test a added',
  ]);
});

test("so do an ApplicationSet's Applications, when the other folder goes", async () => {
  const { metadata, spec, ...rest } = application('a');
  const template = { metadata: { name: '{{name}}' }, spec };
  const set = {
    ...rest,
    kind: 'ApplicationSet',
    metadata: { ...metadata, name: 'set' },
    spec: { generators: [{ list: { elements: [{ name: 'a' }] } }], template },
  };
  const base = { 'prod/set.yaml': set, 'test/a.yaml': application('a'), 'a/all.yaml': map('a') };
  const { apps } = await review([changed(base, { test: null })], { offline: true });
  expect(apps.map(({ cluster, name, status }) => `${cluster} ${name} ${status}`).toSorted()).toEqual([
    '. a unchanged',
    '. set unchanged',
    'test a removed',
  ]);
});

describe('a folder with an @ in its name is an entry point of its own', () => {
  const overlay = (path, ...objects) => ({
    [`${path}kustomization.yaml`]: { resources: ['all.yaml'] },
    [`${path}all.yaml`]: objects,
  });
  async function changedApps(base, change) {
    const { stdout } = await fieldwise(['review', '--offline', '-o', 'json'], { cwd: changed(base, change) });
    return JSON.parse(stdout).apps.flatMap(({ cluster, name, status }) =>
      status === 'changed' ? `${cluster} ${name}` : [],
    );
  }

  test('beside a top folder that is the source of an app', async () => {
    const base = {
      ...overlay('', kustomization('a', 'a')),
      ...overlay('prod/', kustomization('top', 'top', { postBuild: { substitute: { DIR: '.' } } })),
      ...overlay('@x/', kustomization('b', 'b')),
      'top/all.yaml': kustomization('whole', '${DIR}'),
      'a/all.yaml': map('a'),
      'b/all.yaml': map('b'),
    };
    expect(await changedApps(base, { 'b/all.yaml': map('b', { size: 'large' }) })).toEqual(['@x b']);
  });

  test('beside an overlay that is turned off', async () => {
    const release = helmRelease('web', {
      chart: { spec: { chart: 'web', sourceRef: { kind: 'HelmRepository', name: 'charts' } } },
    });
    const charts = source('HelmRepository', 'charts', { url: 'https://charts.example.com' });
    const base = { ...flux({ a: charts }), ...overlay('p/', release), ...overlay('p@eu/', map('q')) };
    expect(await changedApps(base, { 'p@eu/all.yaml': map('q', { size: 'large' }) })).toEqual(['p@eu p@eu']);
  });
});

describe('a renamed entry point', () => {
  const cluster = (path, app = 'a') => ({
    [`${path}/root.yaml`]: kustomization('root', `./${path}`),
    [`${path}/apps.yaml`]: kustomization('a', app),
  });
  const base = { ...cluster('clusters/old'), 'a/all.yaml': deployment('web') };
  const reviewOf = async (change) => {
    const { apps } = await review([changed(base, { 'clusters/old': null, ...change })], { offline: true });
    return apps.map(({ cluster, name, status, objects, warnings }) =>
      [cluster, name, status, ...objects.map(({ action }) => action), ...codes(warnings)].join(' '),
    );
  };

  test('is the same cluster, so its objects are neither deleted nor new', async () => {
    expect(await reviewOf({ ...cluster('clusters/new'), 'a/all.yaml': deployment('web', { app: 'other' }) })).toEqual([
      'clusters/new root changed update ENTRY_POINT_RENAMED',
      'clusters/new a changed invalid',
    ]);
  });

  test.each([
    ['has other files', { ...cluster('clusters/new', 'b'), 'b/all.yaml': map('b') }],
    ['has a twin', { ...cluster('clusters/new'), ...cluster('clusters/twin') }],
  ])('is not assumed if the new one %s', async (_name, change) => {
    expect(await reviewOf(change)).toContain('clusters/old a removed delete');
  });
});

describe('a chart of Applications that needs values from outside the repository', () => {
  const repoURL = 'https://git.example.com/shop';
  const from = (name, path, helm) => application(name, {}, { source: { repoURL, path, helm } });
  const base = {
    'boot/Chart.yaml': { apiVersion: 'v2', name: 'boot', version: '1.0.0' },
    'boot/templates/apps.yaml': from('apps', 'apps', { valueFiles: ['values-{{ .Values.stage }}.yaml'] }),
    'apps/Chart.yaml': { apiVersion: 'v2', name: 'apps', version: '1.0.0' },
    'apps/values-prod.yaml': { color: 'blue' },
    'apps/templates/web.yaml': texts({ web: from('web', 'charts/web', { values: 'color: COLOR' }) })['web'].replace(
      'COLOR',
      '{{ .Values.color }}',
    ),
    ...chart('charts/web', 'web'),
  };
  const change = { 'charts/web/values.yaml': 'size: 2\n' };

  test('is unknown, and so is a change to what its templates name', async () => {
    const { code, stdout } = await fieldwise(['review', '--offline'], { cwd: changed(base, change) });
    expect([code, stdout]).toEqual([2, expect.stringMatching(/apps: unknown[^]*--entry FILE/)]);
  });

  test('is reviewed from --entry, in both revisions', async () => {
    const entry = join(folder(texts({ 'prod.yaml': from('boot', 'boot', { values: 'stage: prod' }) })), 'prod.yaml');
    const dir = changed(base, change);
    const { code, stdout } = await fieldwise(['review', '--offline', '--entry', entry], { cwd: dir });
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/^~ \S+prod.yaml +Application argocd\/web: 1 to update\n\n/),
    ]);
    expect(stdout).toMatch(/size: 2[^]*of 3 apps: 1 changed/);
    expect((await fieldwise(['render', '--entry', 'none.yaml'], { cwd: dir })).stderr).toContain(
      'cannot read none.yaml',
    );
  });
});

test('definitions are neither new nor gone when their entry point gains or loses another object', async () => {
  const base = { 'cluster/a.yaml': kustomization('a', 'a'), 'a/all.yaml': map('a') };
  const more = { 'cluster/map.yaml': map('more') };
  expect((await reviewed(base, more)).lines).toEqual(['cluster: create more']);
  const { cluster } = await reviewed({ ...base, ...more }, { 'cluster/map.yaml': null });
  expect(cluster).toMatchObject({ status: 'changed', objects: [], leftBehind: [{ name: 'more' }] });
});

test('--entry may hold a Flux Kustomization and the variables that it needs', async () => {
  const root = kustomization('a', 'a', { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] } });
  const entry = join(folder(texts({ 'prod.yaml': [root, configMap('vars', { COLOR: 'blue' })] })), 'prod.yaml');
  const dir = changed({ 'a/all.yaml': map('a') }, { 'a/all.yaml': map('a', { color: '${COLOR}' }) });
  const { code, stdout } = await fieldwise(['review', '--offline', '--entry', entry], { cwd: dir });
  expect([code, stdout]).toEqual([1, expect.stringMatching(/color: blue\n\nFrom .* 1 changed/)]);
});

describe('the files of an Application that nothing renders', () => {
  const base = {
    'cluster/a.yaml': application('a'),
    'cluster/b.yaml': application('b'),
    'a/all.yaml': map('a'),
    'b/all.yaml': map('b'),
  };

  test("do not include its neighbours'", async () => {
    const change = { 'a/all.yaml': map('a', { x: '1' }), 'cluster/b.yaml': application('b', { labels: { x: '1' } }) };
    const { a, b } = await reviewed(base, change);
    expect([a.files, b.files]).toEqual([['a/all.yaml'], ['cluster/b.yaml']]);
  });

  test('include the overlay that changes it', async () => {
    const overlay = (labels) => ({
      'cluster/kustomization.yaml': { resources: ['a.yaml', 'b.yaml'], labels: [{ pairs: labels }] },
    });
    const { a } = await reviewed({ ...base, ...overlay({ x: '1' }) }, overlay({ x: '2' }));
    expect(a.files).toEqual(['cluster/kustomization.yaml']);
  });
});
