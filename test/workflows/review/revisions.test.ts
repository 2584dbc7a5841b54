import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { review } from '../../../src/library/node.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import { commit, configMap, git, helmRelease, kustomization, source, useRenderers } from '../../support/repository.ts';
import { application, changed, codes, flux, map, object, reviewed, root } from '../../support/review.ts';

useRenderers();

describe('revisions', () => {
  const base = flux({ a: [map('a')] });

  test('the base is the merge base with the default branch, and the checkout is left alone', async () => {
    const dir = changed(base, { 'a/all.yaml': map('a', { on: 'branch' }) });
    git(dir, 'checkout', '-qb', 'topic');
    commit(dir);
    git(dir, 'checkout', '-q', 'main');
    writeFileSync(join(dir, 'a/more.yaml'), JSON.stringify(map('on-main')));
    commit(dir);
    git(dir, 'checkout', '-q', 'topic');
    const index = readFileSync(join(dir, '.git/index'));
    const { code, stdout } = await fieldwise(['review', '-o', 'json'], { cwd: dir });
    expect(readFileSync(join(dir, '.git/index'))).toEqual(index);
    const report = JSON.parse(stdout);
    expect([code, report.base, report.head]).toEqual([1, git(dir, 'rev-parse', 'main^'), '']);
    expect(report.apps).toMatchObject([
      { name: 'root', status: 'unchanged', files: [] },
      { name: 'a', status: 'changed', files: ['a/all.yaml'], objects: [{ name: 'a', action: 'update' }] },
    ]);
    expect((await fieldwise(['review', '--base', 'HEAD'], { cwd: dir })).code).toBe(0);

    const clone = folder();
    git(clone, 'clone', '-q', '--depth=1', `file://${dir}`, '.');
    git(clone, 'update-ref', '--no-deref', '-d', 'refs/remotes/origin/HEAD');
    expect(await fieldwise(['review'], { cwd: clone })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/shallow\n.*fetch-depth: 0/),
    });
    expect((await fieldwise(['review', '--base', 'nope'], { cwd: dir })).stderr).toContain('no revision nope');
  });

  test('an app that cannot be rendered exits 2 only if the change reaches it', async () => {
    const remote = helmRelease('remote', {
      chart: { spec: { chart: 'x', version: '1.0.0', sourceRef: { kind: 'HelmRepository', name: 'r' } } },
      valuesFrom: [{ kind: 'ConfigMap', name: 'v' }],
    });
    const values = (text) => configMap('v', { 'values.yaml': text });
    const files = flux({
      a: [map('a')],
      b: [remote, source('HelmRepository', 'r', { url: 'https://charts.example.com' })],
      c: [values('a: 1')],
    });
    const codeOf = async (change) => (await fieldwise(['review', '--offline'], { cwd: changed(files, change) })).code;
    expect(await codeOf({ 'a/all.yaml': map('a', { new: '1' }) })).toBe(1);
    expect(await codeOf({ 'c/all.yaml': values('a: 2') })).toBe(2);
  });

  test('the apps of a parent that breaks are not taken to be removed', async () => {
    const { lines, a, b } = await reviewed(
      { ...flux({ a: [kustomization('b', 'b')] }), 'b/all.yaml': map('b') },
      { 'a/all.yaml': 'a: [' },
    );
    expect([lines, a.status, b]).toEqual([[], 'unknown', undefined]);
  });
});

describe('a root app that breaks', () => {
  const overlay = { 'web/kustomization.yaml': { resources: ['a.yaml'] }, 'web/a.yaml': map('a') };
  const [ofFlux, ofArgo] = [kustomization('web', 'web'), application('web')];
  const reached = async (base, change) => {
    const { apps } = await review(
      [changed({ ...overlay, 'cluster/root.yaml': base }, { 'cluster/root.yaml': change })],
      { offline: true },
    );
    return apps.filter((app) => app.reached).map(({ name, status, errors }) => [name, status, ...codes(errors)]);
  };

  test.each([
    [ofFlux, { kind: 'Kustomisation' }],
    [ofFlux, { kind: undefined }],
    [ofFlux, { apiVersion: 'kustomize.toolkit.flux.io/v1' }],
    [ofFlux, { apiVersion: 'kustomize.config.k8s.io/v1beta1' }],
    [ofArgo, { kind: 'Aplication' }],
    [ofArgo, { apiVersion: 'argoproj.io' }],
  ])('by a misspelling is an error, and its overlay is not added: %#', async (app, typo) => {
    expect(await reached(app, JSON.stringify({ ...app, ...typo }))).toEqual([
      ['cluster/root.yaml', 'unknown', 'APP_MISSPELT'],
    ]);
  });

  test('has no overlay that is removed when it is mended', async () => {
    const apps = await reached({ ...ofFlux, kind: 'Kustomisation' }, ofFlux);
    expect(apps.filter(([name]) => name === 'web')).toEqual([['web', 'added']]);
  });

  test("below another app fails that app, and another project's kind is left alone", async () => {
    const base = { ...flux({ a: [kustomization('b', 'b')] }), 'b/all.yaml': map('b') };
    const { a, b } = await reviewed(base, { 'a/all.yaml': { ...kustomization('b', 'b'), kind: 'kustomization' } });
    expect([codes(a.errors), b]).toEqual([['APP_MISSPELT'], undefined]);
    const other = await reviewed(base, { 'b/other.yaml': { ...ofArgo, apiVersion: 'example.com/v1' } });
    expect(other.b.status).toBe('changed');
  });
});

describe('a change that no render reads', () => {
  const edit = { 'b/all.yaml': map('b', { new: '1' }) };
  const overlay = { 'env/prod/kustomization.yaml': { resources: ['../../b/all.yaml'] }, 'b/all.yaml': map('b') };
  const unknowns = async (base, change = edit) =>
    (await reviewed({ ...overlay, 'c/all.yaml': map('c'), ...base }, change)).report.apps
      .filter(({ reached }) => reached)
      .map(({ name, status }) => `${name} ${status}`);
  const hidden = {
    'an app that fails defines its app': [
      {
        ...root(kustomization('a', 'a')),
        'a/kustomization.yaml': { resources: ['b.yaml', 'https://example.invalid/a.yaml'] },
        'a/b.yaml': kustomization('b', 'env/prod'),
      },
      'a',
    ],
    'an unknown variable is in the path': [root(kustomization('a', './env/${ENV}')), 'a'],
    'a ResourceSet generates its app': [
      root(
        object('fluxcd.controlplane.io/v1', 'ResourceSet', 'set', {
          spec: { resources: [kustomization('b', './env/<< inputs.env >>')] },
        }),
      ),
      'set',
    ],
    'the clusters of an ApplicationSet are not known': [
      {
        'cluster/set.yaml': object('argoproj.io/v1alpha1', 'ApplicationSet', 'set', {
          spec: {
            generators: [{ clusters: { selector: { matchLabels: { a: 'b' } } } }],
            template: { metadata: { name: '{{name}}' }, spec: application('env/{{name}}').spec },
          },
        }),
      },
      'set',
    ],
  };

  test.each(Object.entries<any>(hidden))('is unknown if %s', async (_name, [base, name]) => {
    expect(await unknowns(base)).toEqual([`${name} unknown`]);
    expect(await unknowns(base, { 'c/all.yaml': map('c', { new: '1' }) } as any)).toEqual([]);
  });

  test('is named if its kustomization does not list it', async () => {
    const base = { ...flux({ a: [map('a')] }), 'a/kustomization.yaml': { resources: ['all.yaml'] } };
    const { report } = await reviewed(base, { 'a/new.yaml': map('new'), 'elsewhere/new.yaml': map('new') });
    expect(report.caveats).toMatchObject([{ code: 'FILES_NOT_READ', message: expect.stringContaining('a/new.yaml:') }]);
  });

  test('reaches the apps that follow the branch of --base', async () => {
    const source = { repoURL: 'https://git.example.com/shop', path: 'b', targetRevision: 'staging' };
    const dir = changed({ 'a.yaml': application('b', {}, { source }), 'b/all.yaml': map('b') }, edit);
    git(dir, 'branch', 'staging');
    const reviewOf = (base) => review([dir], { offline: true, base });
    expect((await reviewOf('staging')).summary.update).toBe(1);
    expect(await reviewOf('main')).toMatchObject({ summary: { update: 0 }, caveats: [{ code: 'FILES_NOT_READ' }] });
  });
});

test('a review in which no app can be rendered says so, though the change reaches none', async () => {
  const { report } = await reviewed({ 'cluster/all.yaml': kustomization('a', 'gone') }, { 'notes.txt': 'new' });
  expect(codes(report.caveats)).toEqual(['APPS_NOT_RENDERED']);
});
