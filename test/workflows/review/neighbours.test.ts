import { describe, expect, test } from 'vitest';
import { render, review } from '../../../src/library/node.ts';
import { chart, helmRelease, kustomization, texts, useRenderers } from '../../support/repository.ts';
import {
  application,
  changed,
  claim,
  deployment,
  flux,
  map,
  object,
  release,
  reviewed,
  root,
} from '../../support/review.ts';

useRenderers();

describe('between apps', () => {
  test('an object that moves is not deleted, unless its former app syncs first', async () => {
    const base = (spec) => flux({ a: [map('a'), claim('1Gi'), deployment('web')], b: [map('b')] }, spec);
    const change = {
      'a/all.yaml': map('a'),
      'b/all.yaml': [map('b'), claim('1Gi'), deployment('web', { app: 'other' })],
    };
    expect((await reviewed(base({}), change)).lines).toEqual([
      'b: update data, MOVE_MAY_DELETE',
      'b: recreate web, MOVE_MAY_DELETE',
    ]);
    expect((await reviewed(base({ prune: false }), change)).lines).toEqual(['b: update data', 'b: invalid web']);
  });

  test.each([
    [{}, true],
    [{ prune: false }, false],
    [{ deletionPolicy: 'Orphan' }, false],
    [{ prune: false, deletionPolicy: 'Delete' }, true],
    [{ suspend: true }, false],
  ])('removing a Kustomization with %j deletes its objects and its releases: %s', async (spec, deletes) => {
    const base = { ...root(kustomization('a', 'a', spec)), 'a/all.yaml': [release()], ...chart('chart', 'c') };
    const { lines, a, web } = await reviewed(base, root());
    expect(lines).toEqual(['root: delete a', ...(deletes ? ['a: delete web', 'web: delete web-c'] : [])]);
    expect([a.status, web.status, web.leftBehind.length]).toEqual(['removed', 'removed', deletes ? 0 : 1]);
  });

  test("removing an Application deletes its objects only with Argo CD's finalizer", async () => {
    const kept = object(
      'v1',
      'ConfigMap',
      'kept',
      {},
      { annotations: { 'argocd.argoproj.io/sync-options': 'Delete=false' } },
    );
    const base = {
      'cluster/root.yaml': application('apps'),
      'apps/all.yaml': [
        application('a', { finalizers: ['resources-finalizer.argocd.argoproj.io'] }),
        application('b'),
        application('c'),
      ],
      'a/all.yaml': [map('a'), kept],
      'b/all.yaml': map('b'),
      'c/all.yaml': map('c'),
    };
    const { lines } = await reviewed(base, { 'apps/all.yaml': application('c') });
    expect(lines).toEqual(['apps: delete a', 'apps: delete b', 'a: delete a']);
  });

  test.each([
    ['a folder', { 'cluster/all.yaml': [kustomization('root', 'cluster'), kustomization('a', 'a')] }],
    [
      'an overlay',
      { 'cluster/all.yaml': kustomization('a', 'a'), 'cluster/kustomization.yaml': 'resources: [all.yaml]' },
    ],
    [
      'a bootstrap',
      {
        'cluster/flux-system/all.yaml': kustomization('root', 'cluster'),
        'cluster/flux-system/kustomization.yaml': 'resources: [all.yaml]',
        'cluster/apps.yaml': kustomization('a', 'a'),
      },
    ],
    ["Argo CD's", { 'cluster/all.yaml': application('a', { finalizers: ['resources-finalizer.argocd.argoproj.io'] }) }],
  ])('bad YAML in the definitions of %s makes them unknown, and deletes nothing', async (_, files) => {
    const [name, text] = Object.entries(texts(files))[0]!;
    const dir = changed({ ...files, 'a/all.yaml': map('a') }, { [name]: text.replace('  name:', '\tname:') });
    const { apps } = await review([dir], { offline: true });
    expect(apps.filter(({ status }) => status === 'removed').map(({ name }) => name)).toEqual([]);
    expect(apps.filter(({ reached }) => reached).flatMap(({ errors }) => errors.map(({ message }) => message))).toEqual(
      [expect.stringMatching(/all.yaml:\d+: not valid YAML/)],
    );
  });

  test('apps that fail for one reason are each counted and named', async () => {
    const releases = ['a', 'b'].map((name) =>
      helmRelease(name, { chart: { spec: { chart: 'shop', sourceRef: { kind: 'HelmRepository', name: 'gone' } } } }),
    );
    const { text } = await reviewed(root(), root(...releases));
    expect(text).toContain('the same for HelmRelease flux-system/b (2 apps in all)');
    expect(text).toContain('could not be reviewed (2): HelmRelease flux-system/a, HelmRelease flux-system/b');
  });

  test('the same change in many apps is shown once, after a line for each app with the worst first', async () => {
    const apps = (image, selector) => ({
      a: [deployment('a', { image })],
      b: [deployment('b', { image })],
      c: [deployment('c', { app: selector })],
    });
    const { text, report } = await reviewed(flux(apps('web:1', 'c')), flux(apps('web:2', 'd')));
    expect(
      text
        .split('\n')
        .slice(0, 3)
        .map((line) => /^(.) cluster +Kustomization flux-system\/(\w)/.exec(line)?.slice(1).join('')),
    ).toEqual(['!c', '~a', '~b']);
    expect(text.match(/web:1 -> web:2/g)).toHaveLength(1);
    expect(text).toContain('the same for Deployment shop/b (2 objects in all)');
    for (const format of ['markdown', 'html'] as const)
      expect(render(report, format)).toContain('flux-system/c: 1 refused');
    expect(render(report, 'markdown', { maxLength: 1000 }).length).toBeLessThanOrEqual(1000);
    expect(render(report, 'github')).toMatch(/^::error file=.*c\/all.yaml,line=1/);
  });
});
