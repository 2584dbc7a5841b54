import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nodeHost } from '../../../src/io/host.ts';
import { runReview } from '../../../src/workflows/review/run.ts';
import { render } from '../../../src/library/node.ts';
import { ROOT, fieldwise, folder, run, runBuilt } from '../../support/cli.ts';
import { chart, kustomization, repository, useRenderers } from '../../support/repository.ts';
import { application, changed, deployment, flux, map, object, reviewed, root } from '../../support/review.ts';

useRenderers();

test('an annotation names the file of REF:PATH, and a file with a colon keeps its name', async () => {
  const policy = { apiVersion: 'policy/v1beta1', kind: 'PodSecurityPolicy', metadata: { name: 'strict' } };
  const cwd = repository({ 'a/b.yaml': policy, 'system:c.yaml': policy });
  const annotated = async (file) => (await fieldwise(['validate', '-f', file, '-o', 'github'], { cwd })).stdout;
  expect(await annotated('main:a/b.yaml')).toContain('::error file=a/b.yaml,line=1,title=PodSecurityPolicy strict%3A');
  expect(await annotated('system:c.yaml')).toContain('::error file=system%3Ac.yaml,line=1,');
});

test('rules and ignored fields hide changes, and never a refusal', async () => {
  const base = flux({ a: [map('a', { stamp: '1' }), map('b'), map('c', { stamp: '1' }), deployment('web')] });
  const change = {
    'a/all.yaml': [map('a', { stamp: '2' }), map('c', { stamp: '2', new: '1' }), deployment('web', { app: 'other' })],
  };
  const ignore = ['.data.stamp', '.spec'];
  const { lines, report } = await reviewed(base, change, { ignore });
  expect([lines, report.summary.hiddenChanges]).toEqual([['a: update c', 'a: invalid web'], 2]);
  const rules = 'ignore_rules:\n- name: maps\n  match: [{op: test, path: /kind, value: ConfigMap}]\n';
  const hidden = await reviewed(base, { 'a/all.yaml': [map('a'), deployment('web')] }, { rules });
  expect([hidden.a.status, hidden.report.summary.hiddenObjects]).toEqual(['unchanged', 3]);
  expect(hidden.text).toMatch(/hid/i);
});

test('the apps that come out the same share one line, and --full names them', async () => {
  const overlays = ['a', 'b', 'c'].map((name) => [
    `${name}/kustomization.yaml`,
    { resources: ['../shared', 'own.yaml'], namePrefix: `${name}-` },
  ]);
  const base = {
    ...root(...['a', 'b', 'c'].map((name) => kustomization(name, name))),
    ...Object.fromEntries(overlays),
    ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}/own.yaml`, map('own')])),
    'shared/kustomization.yaml': { resources: ['map.yaml'] },
    'shared/map.yaml': map('shared'),
  };
  const comment = { 'shared/map.yaml': `# A comment\n${JSON.stringify(map('shared'))}\n` };
  const cwd = changed(base, { ...comment, 'a/own.yaml': map('own', { new: '1' }) });
  const printed = async (...flags) => (await fieldwise(['review', ...flags], { cwd })).stdout;
  expect((await printed()).split('\n').slice(0, 3)).toEqual([
    '~ cluster  Kustomization flux-system/a: 1 to update',
    '= no change in 2 more apps that the changed files reach',
    '',
  ]);
  const markdown = await printed('-o', 'markdown');
  expect(markdown).toContain('no change in 2 more apps');
  expect(markdown).not.toContain('flux-system/b');
  expect(await printed('--full')).toContain('= cluster  Kustomization flux-system/b: no change');
  expect((await reviewed(base, comment)).text).toMatch(/^= no change in 3 apps that/);
});

test("an Application's Helm values are compared by path, though a key is repeated", async () => {
  const withTag = (tag) => {
    const helm = { values: `workers: {count: 3}\nimage:\n  tag: ${tag}\nworkers: {enabled: true}\n` };
    return { 'cluster/all.yaml': application('a', {}, { source: { ...application('a').spec.source, helm } }) };
  };
  const { text } = await reviewed({ ...withTag('v1'), ...chart('a', 'a') }, withTag('v2'));
  expect(text).toMatch(/helm\.values: in its YAML\n +~ \.image\.tag: v1 -> v2\n/);
});

test('the objects in which only the version labels change share one entry', async () => {
  const maps = (version) =>
    ['a', 'b', 'c'].map((name) =>
      object('v1', 'ConfigMap', name, {}, { labels: { 'helm.sh/chart': `web-${version}` } }),
    );
  const { text } = await reviewed(flux({ a: maps('1.0.0') }), { 'a/all.yaml': maps('1.0.1') });
  expect(text).toContain('Kustomization flux-system/a: 3 to update, only the shared labels\n');
  expect(text).toMatch(
    /only the shared labels\n +the same for ConfigMap shop\/b, ConfigMap shop\/c \(3 objects in all\)\n\n/,
  );
});

test('Markdown opens with the lines of the apps, and their signs are those of the text', async () => {
  const { report, text } = await reviewed(flux({ a: [map('a')], b: [deployment('web')] }), {
    'a/all.yaml': map('a', { new: '1' }),
    'b/all.yaml': deployment('web', { app: 'other' }),
  });
  const [opening] = text.split('\n\n');
  expect(opening).toMatch(/^! .*\n~ .*$/);
  expect(render(report, 'markdown').split('\n\n')[2]).toBe(`\`\`\`diff\n${opening}\n\`\`\``);
});

test('the action takes a review', async () => {
  const cwd = changed(flux({ a: [deployment('web')] }), { 'a/all.yaml': deployment('web', { app: 'other' }) });
  const summary = join(folder(), 'summary.md');
  const env = {
    INPUT_ARGS: 'review',
    INPUT_COMMENT: 'false',
    GITHUB_STEP_SUMMARY: summary,
    GITHUB_WORKSPACE: cwd,
    GITHUB_OUTPUT: '',
  };
  const { code, stdout } = await runBuilt('github-action', [], { cwd, env });
  expect([code, stdout]).toEqual([3, expect.stringContaining('::error file=a/all.yaml,line=1')]);
  expect(readFileSync(summary, 'utf8')).toContain('flux-system/a: 1 refused');
});

test('rendering and planning tell their progress', async () => {
  const dir = changed(flux({ a: [map('a')] }), { 'a/all.yaml': map('a', { new: '1' }) });
  const last = new Map();
  const onProgress = (task, done, total) => void last.set(task, done / total);
  await runReview([dir], { offline: true }, nodeHost({}, { warn() {}, onProgress }));
  expect([...last]).toEqual([
    ['rendering apps', 1],
    ['planning apps', 1],
  ]);
});

test('the README shows what the example prints', async () => {
  const { code, stdout } = await run(process.execPath, ['examples/repository/review.mjs']);
  expect(code).toBe(3);
  expect(readFileSync(join(ROOT, 'README.md'), 'utf8')).toContain(stdout);
});

test("a change to an app's own definition names the app once, in every format", async () => {
  const { report } = await reviewed(
    { 'cluster/all.yaml': application('a'), 'a/all.yaml': map('a') },
    { 'cluster/all.yaml': application('a', { labels: { team: 'shop' } }) },
  );
  expect(render(report)).toMatch(/^  Application argocd\/a \(.*\): update$/m);
  for (const format of ['markdown', 'html', 'github', 'json', 'yaml'] as const)
    expect(render(report, format)).toContain('team');
});
