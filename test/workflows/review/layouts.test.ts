// Repositories whose entry points take more than a look at the files to tell.
import { describe, expect, test } from 'vitest';
import { review } from '../../../src/library/node.ts';
import { chart, git, helmRelease, kustomization, source, useRenderers } from '../../support/repository.ts';
import { application, changed, codes, map, object, release, root } from '../../support/review.ts';

useRenderers();

async function appsOf(base, change) {
  const { apps, caveats } = await review([changed(base, change)], { offline: true });
  const lines = apps.map(({ cluster, name, status, objects, leftBehind }) =>
    [cluster, name, status, ...objects.map(({ action }) => action), ...leftBehind.map(() => 'stays')].join(' '),
  );
  return { lines, apps, caveats };
}
const overlay = (dir, ...objects) => ({
  [`${dir}/kustomization.yaml`]: { resources: ['all.yaml'] },
  [`${dir}/all.yaml`]: objects,
});

test('an overlay that is turned off or on is no app of its own', async () => {
  const files = (used) => ({
    ...root(kustomization('a', 'a')),
    ...overlay('base/x', map('x')),
    ...overlay('base/y', map('y')),
    'a/kustomization.yaml': { resources: [`../base/${used}`] },
  });
  expect((await appsOf(files('x'), files('y'))).lines).toEqual([
    'cluster root unchanged',
    'cluster a changed create delete',
  ]);
});

test("what is in a hidden folder, or needs a cluster's source and is not in it, is not deployed", async () => {
  const sourceRef = { kind: 'HelmRepository', name: 'charts' };
  const unused = (version) =>
    overlay('unused', helmRelease('web', { chart: { spec: { chart: 'c', version, sourceRef } } }));
  const base = {
    ...root(source('HelmRepository', 'charts', { url: 'https://charts.example.com' })),
    '.archive/old/app.yaml': kustomization('old', 'apps/old'),
    ...unused('1.0.0'),
  };
  const { lines, caveats } = await appsOf(base, unused('2.0.0'));
  expect([lines, codes(caveats)]).toEqual([['cluster root unchanged'], ['FILES_NOT_READ']]);
});

test('an artifact may be packed from a folder of the repository', async () => {
  const sourceRef = { kind: 'OCIRepository', name: 'flux-system' };
  const base = {
    'deploy/cluster/apps.yaml': kustomization('apps', './apps', { sourceRef }),
    ...overlay('deploy/apps', kustomization('a', './a', { sourceRef })),
    ...overlay('deploy/a', map('a')),
  };
  expect((await appsOf(base, overlay('deploy/a', map('a', { x: '1' })))).lines).toEqual([
    'deploy/cluster apps unchanged',
    'deploy/cluster a changed update',
  ]);
});

test('a release finds its values in an overlay that sets no namespace', async () => {
  const { metadata: _metadata, ...rest } = release({ valuesFrom: [{ kind: 'ConfigMap', name: 'values' }] });
  const files = (color) =>
    overlay(
      'web',
      {
        ...rest,
        metadata: { name: 'web' },
        spec: {
          ...rest.spec,
          chart: {
            spec: {
              chart: 'chart',
              sourceRef: { kind: 'GitRepository', name: 'flux-system', namespace: 'flux-system' },
            },
          },
        },
      },
      { ...map('values', { 'values.yaml': `color: ${color}` }), metadata: { name: 'values' } },
    );
  const { lines } = await appsOf({ ...chart('chart', 'c'), ...files('red') }, files('blue'));
  expect(lines).toContain('web web changed update');
  expect(lines.join()).not.toContain('unknown');
});

test('an app of another repository is not reached through a path that this one has too', async () => {
  const other = application('other', {}, { source: { repoURL: 'https://git.example.com/private', path: 'a' } });
  const dir = changed({ 'apps.yaml': [application('a'), other], 'a/all.yaml': map('a') }, { 'a/all.yaml': map('b') });
  git(dir, 'remote', 'add', 'origin', application('a').spec.source.repoURL);
  const { apps } = await review([dir], { offline: true });
  expect(apps.map(({ name, status, reached }) => [name, status, reached])).toEqual([
    ['a', 'changed', true],
    ['other', 'unknown', false],
  ]);
});

describe('an entry point that no Kustomization in the repository applies', () => {
  const secret = object('v1', 'Secret', 'key', {
    data: { key: 'ENC[AES256_GCM,data:a,type:str]' },
    sops: { mac: 'a' },
  });
  const base = { 'cluster/apps.yaml': kustomization('a', 'a'), 'cluster/map.yaml': map('old'), 'a/all.yaml': map('a') };
  const change = { 'cluster/map.yaml': null, 'cluster/secret.yaml': secret };

  test('may be pruned and decrypted by one that is made elsewhere', async () => {
    const { lines, apps } = await appsOf(base, change);
    expect([lines[0], codes(apps[0]?.caveats)]).toEqual(['cluster cluster changed create stays', ['ROOT_UNKNOWN']]);
  });

  test("is applied by its FluxInstance's, with the patches for it", async () => {
    const patches = [
      { patch: 'apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: helm-controller}\nspec: {replicas: 2}' },
      { target: { kind: 'Kustomization' }, patch: '- {op: add, path: /spec/decryption, value: {provider: sops}}' },
    ];
    const spec = { sync: { kind: 'GitRepository', path: './cluster' }, kustomize: { patches } };
    const instance = object(
      'fluxcd.controlplane.io/v1',
      'FluxInstance',
      'flux',
      { spec },
      { namespace: 'flux-system' },
    );
    expect((await appsOf({ ...base, 'cluster/flux.yaml': instance }, change)).lines).toEqual([
      'cluster flux-system changed create delete',
      'cluster a unchanged',
    ]);
  });
});
