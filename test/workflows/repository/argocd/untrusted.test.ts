import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { app, argoConfig, valuesOf } from '../../../support/argocd.ts';
import { folder } from '../../../support/cli.ts';
import { chart, commit, render, repository, useRenderers } from '../../../support/repository.ts';
import { map } from '../../../support/review.ts';

useRenderers();

describe('an untrusted change', () => {
  test('reads nothing outside the repository', async () => {
    const outside = folder({ 'secret.yaml': JSON.stringify(map('secret')) });
    const up = `../../${outside.split('/').at(-1)}`;
    const sources = {
      path: { path: up.slice(3) },
      absolute: { path: outside },
      values: { path: 'chart', helm: { valueFiles: [`${up}/secret.yaml`], ignoreMissingValueFiles: true } },
      glob: { path: 'chart', helm: { valueFiles: [`${up}/*.yaml`] } },
      referred: { path: 'chart', ref: 'r', helm: { valueFiles: [`$r/${up}/secret.yaml`] } },
      linked: { path: 'chart', helm: { valueFiles: ['/links/a.yaml'] } },
      'linked-glob': { path: 'chart', helm: { valueFiles: ['/links/*'] } },
      parameter: { path: 'chart', helm: { fileParameters: [{ name: 'a', path: `${up}/secret.yaml` }] } },
      directory: { path: 'links' },
      library: { path: 'code', directory: { jsonnet: { libs: [up] } } },
      imported: { path: 'code' },
      component: { path: 'overlay', kustomize: { components: [up] } },
      patch: { path: 'overlay', kustomize: { patches: [{ path: `${up}/secret.yaml` }] } },
    };
    const dir = repository({
      'apps.yaml': [
        ...Object.entries(sources).map(([name, source]) => app(name, '', source)),
        app('key', 'chart', {
          helm: { fileParameters: [{ name: `a=${outside}/secret.yaml,b`, path: 'values.yaml' }] },
        }),
        app('url', 'chart', { helm: { valueFiles: [`file://${outside}/secret.yaml`] } }),
        app('rooted', 'chart', { helm: { valueFiles: [`${outside}/secret.yaml`] } }),
      ],
      ...chart('chart', 'web'),
      'links/.keep': '',
      'code/a.jsonnet': `import "${up}/secret.yaml"`,
      'overlay/kustomization.yaml': { resources: [] },
    });
    symlinkSync(join(outside, 'secret.yaml'), join(dir, 'links/a.yaml'));
    commit(dir);
    const apps = Object.entries<any>(await render(dir)).map(([name, { error }]) => [name, error?.code]);
    expect(Object.fromEntries(apps)).toEqual({
      ...Object.fromEntries(Object.keys(sources).map((name) => [name, 'PATH_LEAVES_REPOSITORY'])),
      key: 'INVALID_APP',
      url: 'URL_NOT_ALLOWED',
      rooted: 'PATH_NOT_FOUND',
    });
  });

  test('runs no command, sets no flag and sees no variable', async () => {
    vi.stubEnv('PRIVATE', 'hunter2');
    const mark = join(folder(), 'ran');
    const annotations = { 'config.kubernetes.io/function': `exec: {path: /usr/bin/touch, args: [${mark}]}` };
    const parameters = [
      { name: 'env', value: '<$PRIVATE${PRIVATE}>' },
      { name: 'shell', value: `; touch ${mark}` },
      { name: '--output-dir', value: mark },
    ];
    const apps = await render(
      repository({
        'apps.yaml': [
          app('plugin', 'chart', { plugin: {} }),
          app('overridden', 'overridden'),
          app('exec', 'exec'),
          app('values', 'chart', { helm: { parameters } }),
          app('name', 'chart', { helm: { releaseName: `--output-dir=${mark}` } }),
          app('revision', 'chart', { targetRevision: `--output=${mark}` }),
        ],
        'cm.yaml': argoConfig({ 'kustomize.buildOptions': `--enable-alpha-plugins --enable-exec --output=${mark}` }),
        ...chart('chart', 'web'),
        'overridden/.argocd-source.yaml': { plugin: { name: 'any' } },
        'exec/kustomization.yaml': { generators: ['run.yaml'] },
        'exec/run.yaml': { apiVersion: 'example.com/v1', kind: 'Run', metadata: { name: 'run', annotations } },
      }),
    );
    for (const name of ['plugin', 'overridden', 'exec']) expect(apps[name].error.code).toBe('PLUGIN_NOT_RUN');
    expect(valuesOf(apps.values)).toEqual({ color: 'red', env: '<>', shell: `; touch ${mark}`, '--output-dir': mark });
    expect([apps.name.status, apps.revision.error.code]).toEqual(['unknown', 'URL_NOT_ALLOWED']);
    expect(existsSync(mark)).toBe(false);
  });
});
