import { describe, expect, test } from 'vitest';
import { review } from '../../../src/library/node.ts';
import { fieldwise } from '../../support/cli.ts';
import { kustomization, repository, source, useRenderers } from '../../support/repository.ts';
import { application, changed, codes, deployment, flux, map } from '../../support/review.ts';

useRenderers();

async function linesOf(base, change): Promise<string[]> {
  const { apps } = await review([changed(base, change)], { offline: true });
  return apps
    .filter(({ reached }) => reached)
    .map(({ name, status, objects, errors, caveats }) =>
      [name, status, ...objects.map((one) => `${one.action}:${one.name}`), ...codes([...errors, ...caveats])].join(' '),
    );
}

const web = { 'web/all.yaml': deployment('web') };
const newSelector = { 'web/all.yaml': deployment('web', { app: 'other' }) };

describe('a root app that is checked in', () => {
  const chart = {
    'apps/Chart.yaml': { apiVersion: 'v2', name: 'apps', version: '1.0.0' },
    'apps/templates/all.yaml': [application('web'), map('settings')],
  };
  const [ofArgo, ofFlux] = [application('apps'), kustomization('apps', './apps')];

  test.each<[string, object, object]>([
    ['in its chart', chart, { 'apps/templates/root.yaml': ofArgo }],
    ['beside its chart', chart, { 'root.yaml': ofArgo }],
    ['beside its folder', { 'apps/web.yaml': application('web') }, { 'root.yaml': ofArgo }],
    ['for Flux', { 'apps/all.yaml': [kustomization('web', './web'), map('settings')] }, { 'apps/root.yaml': ofFlux }],
  ])('%s creates only itself, and hides no refusal', async (_name, base, root) => {
    expect(await linesOf({ ...base, ...web }, { ...root, ...newSelector })).toEqual([
      'apps added create:apps ROOT_UNKNOWN',
      'web changed invalid:web',
    ]);
  });

  test("does not hide its neighbour's removal", async () => {
    const base = { 'all.yaml': [application('a'), application('web')], 'a/all.yaml': map('a'), ...web };
    const change = { 'all.yaml': application('web'), 'b.yaml': application('b'), 'b/all.yaml': map('b') };
    expect(await linesOf(base, change)).toEqual(['b added create:b create:b', 'a removed DELETED_BY_HAND']);
  });
});

describe('Kustomizations at the entry point that each have their own source', () => {
  const appAt = (name, interval = '1m') => ({
    [`cluster/${name}.yaml`]: [
      source('GitRepository', name, { url: 'https://git.example.com/shop', interval }),
      kustomization(name, name, { sourceRef: { kind: 'GitRepository', name } }),
    ],
  });
  const base = {
    ...appAt('a'),
    ...appAt('b'),
    ...appAt('c'),
    'a/all.yaml': map('a'),
    'b/all.yaml': map('b'),
    'c/all.yaml': map('c'),
  };

  test("a change to one's source does not reach the others", async () => {
    expect(await linesOf(base, appAt('c', '5m'))).toEqual(['cluster changed update:c', 'c unchanged']);
  });

  test('each reads this repository', async () => {
    expect(await linesOf(base, { 'b/all.yaml': map('b', { size: 'large' }) })).toEqual(['b changed update:b']);
  });
});

describe('an Argo CD that manages itself', () => {
  const apps = { 'apps/web.yaml': application('web'), ...web };
  const top = { repoURL: 'https://git.example.com/shop', path: '.' };
  const directory = { recurse: true, include: '{root.yaml,apps/*}' };

  test.each<[string, object]>([
    ['a copy for the first apply', { 'apps/root.yaml': application('apps'), 'boot/root.yaml': application('apps') }],
    ['the top folder as its source', { 'root.yaml': application('root', {}, { source: { ...top, directory } }) }],
  ])('is one cluster if its root has %s', async (_name, root) => {
    expect(await linesOf({ ...apps, ...root }, newSelector)).toEqual(['web changed invalid:web']);
  });

  test('is rendered and reviewed if two apps define each other, which is still an error', async () => {
    const base = {
      ...apps,
      'apps/argocd.yaml': application('argocd'),
      'argocd/kustomization.yaml': { resources: ['all.yaml'] },
      'argocd/all.yaml': [application('apps'), map('settings')],
    };
    const cwd = changed(base, newSelector);
    const { code, stdout, stderr } = await fieldwise(['render', '--offline', 'argocd'], { cwd });
    expect([code, stdout.match(/name: settings/g)?.length]).toEqual([2, 1]);
    expect(stderr).toContain('form a cycle');
    expect(await fieldwise(['review', '--offline'], { cwd })).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/web: 1 refused[^]*form a cycle/),
    });
    expect((await fieldwise(['review', '--offline', '--app', 'web'], { cwd })).code).toBe(3);
  });
});

test('an unused overlay that cannot be built says why it is rendered', async () => {
  const cwd = repository({ ...flux({ a: [map('a')] }), 'old/kustomization.yaml': { resources: ['gone.yaml'] } });
  expect(await fieldwise(['render', '--offline'], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Overlay old: [^]*Nothing in the repository uses/),
  });
  expect((await fieldwise(['render', '--offline', 'cluster'], { cwd })).code).toBe(0);
});
