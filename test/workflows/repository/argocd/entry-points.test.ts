import { describe, expect, test } from 'vitest';
import { repoURL, argo, specOf, app, clusterSecret } from '../../../support/argocd.ts';
import { chart, render, repository, useRenderers } from '../../../support/repository.ts';
import { map } from '../../../support/review.ts';

useRenderers();

describe('entry points', () => {
  const placed = async (files, options = {}) => {
    const apps: any[] = Object.values(await render(repository({ 'web/a.yaml': map('a'), ...files }), options));
    expect(apps.flatMap(({ caveats }) => caveats)).toEqual([]);
    return apps.map(({ cluster, name, parent }) => `${cluster} ${parent ? `${parent.name}>` : ''}${name}`).sort();
  };

  test('are the Applications that nothing renders, and an app belongs to its destination', async () => {
    const files = {
      'apps/root.yaml': app('root', 'apps'),
      'apps/cluster.yaml': clusterSecret('edge'),
      'apps/by-name.yaml': app('by-name', 'web', {}, { destination: { name: 'edge' } }),
      'apps/by-url.yaml': app('by-url', 'web', {}, { destination: { server: 'https://edge.example.com' } }),
      'apps/off/off.yaml': app('off', 'web'),
      'shop/app.yaml': app('shop', 'shop'),
      ...chart('shop', 'shop'),
    };
    const children = ['.@edge root>by-name', '.@edge root>by-url'];
    expect(await placed(files)).toEqual(['. root', '. shop', ...children]);
    expect(await placed(files, { paths: ['apps'] })).toEqual([
      'apps root',
      ...children.map((one) => `apps${one.slice(1)}`),
    ]);
  });

  test('may stand in a List, or in a JSON file', async () => {
    const files = {
      'apps/list.yaml': { apiVersion: 'v1', kind: 'List', items: [app('a', 'web')] },
      'apps/b.json': JSON.stringify(app('b', 'web')),
    };
    expect(await placed(files)).toEqual(['. a', '. b']);
  });

  test('leave out what a template names', async () => {
    const generators = [{ git: { repoURL, directories: [{ path: 'teams/*' }] } }];
    const template = { metadata: { name: '{{path.basename}}' }, spec: specOf('{{path}}') };
    expect(
      await placed({
        'set.yaml': argo('ApplicationSet', 'set', { generators, template }),
        'teams/a/one.yaml': app('one', 'web'),
        'teams/b/kustomization.yaml': { resources: ['two.yaml'] },
        'teams/b/two.yaml': app('two', 'web'),
      }),
    ).toEqual(['. a>one', '. b>two', '. set', '. set>a', '. set>b']);
  });

  test('include a chart of Applications, though charts are deferred', async () => {
    const files = {
      'root/Chart.yaml': { apiVersion: 'v2', name: 'root', version: '1.0.0' },
      'root/templates/a.yaml': app('apps', 'apps'),
      'apps/web.yaml': app('web', 'web'),
    };
    expect(await placed(files, { wantsChart: () => false })).toEqual(['root apps', 'root apps>web']);
  });

  test('are kept apart if they lead to apps of one name', async () => {
    const installation = (name) => ({
      [`${name}/root.yaml`]: app(name, `apps/${name}`),
      [`apps/${name}/web.yaml`]: [app('web', 'web'), app(`only-${name}`, 'web')],
    });
    expect(await placed({ ...installation('prod'), ...installation('test') })).toEqual(
      expect.arrayContaining(['prod prod>only-prod', 'test test>only-test']),
    );
  });

  test('do not move when a file is copied', async () => {
    const files = { 'apps/a.yaml': app('a', 'web'), 'apps/b.yaml': app('b', 'web'), 'apps/copy.yaml': app('b', 'web') };
    expect(await placed(files)).toEqual(['. a', 'apps/copy.yaml b']);
  });

  test('that are broken are unknown, and never gone', async () => {
    const apps = await render(
      repository({
        'syntax.yaml': 'apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec: [\n',
        'empty.yaml': argo('Application', 'empty', {}),
      }),
    );
    expect(apps).toMatchObject({ 'syntax.yaml': { status: 'unknown' }, empty: { status: 'unknown' } });
  });

  test('that define each other are an error', async () => {
    await expect(placed({ 'a/b.yaml': app('b', 'b'), 'b/a.yaml': app('a', 'a') })).rejects.toThrow('form a cycle');
  });

  test('stay in one cluster if a parent and its child have the same destination', async () => {
    const hub = { destination: { name: 'hub' } };
    const files = { 'root.yaml': app('root', 'apps', {}, hub), 'apps/web.yaml': app('web', 'web', {}, hub) };
    expect(await placed(files)).toEqual(['.@hub root', '.@hub root>web']);
  });

  test('that define each other from overlays are an error, even if one installs Argo CD', async () => {
    const rendering = render(
      repository({
        'argocd/kustomization.yaml': { resources: ['config.yaml', 'apps.yaml'] },
        'argocd/config.yaml': { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'argocd-cm' } },
        'argocd/apps.yaml': app('apps', 'apps'),
        'apps/kustomization.yaml': { resources: ['argocd.yaml'] },
        'apps/argocd.yaml': app('argocd', 'argocd'),
      }),
    );
    await expect(rendering).rejects.toThrow('form a cycle');
  });
});
