import { readFileSync } from 'node:fs';
import { transform } from 'esbuild';
import { expect, test } from 'vitest';
import { run } from '../support/cli.ts';
import * as library from '../../src/library/index.ts';
import * as node from '../../src/library/node.ts';

const examples = [...readFileSync('docs/library.md', 'utf8').matchAll(/^```ts\n([^]*?)^```/gm)].map(([, code]) => code);

test.each(examples.map((code, index) => [index + 1, code] as const))(
  'example %i of the docs prints what it says',
  async (_number, source) => {
    // Inside the package, its own name resolves through its exports.
    const { code: input } = await transform(source, { loader: 'ts' });
    const { stdout, stderr } = await run(process.execPath, ['--input-type=module'], { input });
    expect(stderr).toBe('');
    expect(stdout.trimEnd().split('\n')).toEqual([...source.matchAll(/\/\/ => (.*)/g)].map(([, text]) => text));
  },
);

test('the exports are the released ones', () => {
  const released = [
    'ApiError',
    'FieldwiseError',
    'blame',
    'createApiServer',
    'diff',
    'drift',
    'parse',
    'plan',
    'render',
    'stringify',
    'validate',
  ];
  expect(Object.keys(library).sort()).toEqual(released);
  expect(Object.keys(node).sort()).toEqual(
    [...released, 'audit', 'connect', 'driftFrom', 'helmPlan', 'readFiles', 'review'].sort(),
  );
});

test('a report masks secrets unless it is asked not to', async () => {
  const [old, now] = ['one', 'two'].map((key) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'a' },
    stringData: { key },
  }));
  expect((await library.diff(old, now)).objects[0].changes[0].after).toBe('*** (after)');
  expect((await library.diff(old, now, { showSecrets: true })).objects[0].changes[0].after).toBe(btoa('two'));
});

test('bad input names its place', async () => {
  await expect(library.plan(['kind: A', 'a: ['], { live: [] })).rejects.toMatchObject({
    code: 'INVALID_YAML',
    source: { file: 'manifests[1]' },
  });
  await expect(library.plan([], { live: [] })).rejects.toBeInstanceOf(library.FieldwiseError);
  const cycle: any = {};
  cycle.self = cycle;
  expect(() => library.stringify([cycle])).toThrow(library.FieldwiseError);
});

test('text and objects survive the way there and back', () => {
  const objects = [{ apiVersion: 'v1', kind: 'A', metadata: { name: 'a' }, big: 2n ** 60n, word: 'on' }];
  expect(library.parse(library.stringify(objects))).toEqual(objects);
});

test('plan takes a GitOps controller as its client', async () => {
  const manifest = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a', namespace: 'shop' } };
  const { objects } = await library.plan(manifest, { live: [], client: 'flux', app: 'flux-system/shop' });
  expect(objects[0].result).toMatchObject({ metadata: { managedFields: [{ manager: 'kustomize-controller' }] } });
});

test('an input that was not awaited, or not decoded, is refused and never found equal', async () => {
  const [left, right] = ['before', 'after'].map((name) => `examples/diff/${name}.yaml`);
  await expect(library.diff(node.readFiles(left), node.readFiles(right))).rejects.toMatchObject({
    hint: 'Await it first.',
  });
  await expect(library.diff(readFileSync(left), readFileSync(right))).rejects.toMatchObject({ code: 'NOT_AN_OBJECT' });
  const { summary } = await library.diff([await node.readFiles(left)], [await node.readFiles(right)]);
  expect(summary.changed).toBe(2);
});

test('a misspelt choice is refused, and not taken for the default', async () => {
  const manifest = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } };
  const [loose, server]: any[] = [library, await library.createApiServer()];
  const calls = [
    () => loose.plan(manifest, { live: [], client: 'argo' }),
    () => loose.plan(manifest, { live: [], engine: 'remote' }),
    () => loose.plan(manifest),
    () => loose.diff(manifest, manifest, { preset: 'helm' }),
    async () => loose.render(await library.diff(manifest, manifest), 'md'),
    async () => loose.render(await library.diff(manifest, manifest), 'markdown', { maxLength: 50 }),
    async () => server.apply(manifest, { fieldManager: 'a', subresource: 'state' }),
    async () => server.patch({ ...manifest, name: 'a' }, {}, { fieldManager: 'a', type: 'json' }),
  ];
  for (const call of calls) await expect(call()).rejects.toMatchObject({ code: 'USAGE' });
});

test('a saved report is rendered by its kind, and one without a kind is refused', async () => {
  const report = await library.plan({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } }, { live: [] });
  const { kind, ...older } = JSON.parse(library.render(report, 'json'));
  expect(library.render({ kind, ...older })).toBe(library.render(report));
  for (const one of [older, { ...older, kind: 'constructor' }])
    expect(() => library.render(one)).toThrow('the report has no "kind"');
});
