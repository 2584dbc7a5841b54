// A pull request can read nothing outside its repository, and can run nothing.
import { chmodSync, existsSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test, vi } from 'vitest';
import { withRepository } from '../../../src/io/programs/repository.ts';
import { evaluateJsonnet } from '../../../src/workflows/repository/tools/jsonnet.ts';
import { folder } from '../../support/cli.ts';
import {
  HOME,
  chart,
  commit,
  configMap,
  helmRelease,
  kustomization,
  render,
  repository,
  source,
  texts,
  useRenderers,
} from '../../support/repository.ts';

useRenderers();

const outside = folder(
  texts({
    'map.yaml': configMap('outside'),
    'kustomization.yaml': { resources: ['map.yaml'] },
    ...chart('chart', 'outside'),
  }),
);
const FILE = join(outside, 'map.yaml');
const UP = `${'../'.repeat(12)}${relative('/', FILE)}`;
const overlay = (content, more = {}) => ({
  'cluster/a.yaml': kustomization('app', './app'),
  'app/kustomization.yaml': content,
  ...more,
});
const plugin = (kind, more) => ({ apiVersion: 'builtin', kind, metadata: { name: 'a' }, ...more });
const release = (spec, more = {}) => ({
  ...chart('chart', 'shop'),
  'cluster/a.yaml': helmRelease('app', { chart: { spec: { chart: './chart', sourceRef: HOME, ...spec } } }),
  ...more,
});
const fromGit = (spec) => ({
  'cluster/a.yaml': [
    source('GitRepository', 'other', spec),
    kustomization('app', './', { sourceRef: { ...HOME, name: 'other' } }),
  ],
});
const appOf = async (dir, options = {}) => (await render(dir, { paths: ['cluster'], ...options })).app;

test.each([
  ['a path', { 'cluster/a.yaml': kustomization('app', UP) }],
  ['a component', { 'cluster/a.yaml': kustomization('app', './cluster', { components: [outside] }) }],
  ['a resource', overlay({ resources: [UP] })],
  ['an absolute resource', overlay({ resources: [FILE] })],
  ['a key in another case', overlay({ Reſources: [FILE] })],
  ['a merged key', overlay(`<<: {resources: [${FILE}]}\n`)],
  ["a generator's file", overlay({ configMapGenerator: [{ name: 'a', files: [`key=${UP}`] }] })],
  ["a generator's env file", overlay({ secretGenerator: [{ name: 'a', envs: [FILE] }] })],
  ['a patch', overlay({ patches: [{ path: FILE }] })],
  ['an old patch', overlay({ patchesStrategicMerge: [FILE] })],
  ['a replacement', overlay({ replacements: [{ path: FILE }] })],
  ['a schema', overlay({ openapi: { path: FILE } })],
  [
    'a built-in plugin',
    overlay({ generators: ['g.yaml'] }, { 'app/g.yaml': plugin('ConfigMapGenerator', { files: [FILE] }) }),
  ],
  ['an inline plugin', overlay({ transformers: [JSON.stringify(plugin('PatchTransformer', { path: FILE }))] })],
  ['a chart', release({ chart: UP })],
  ['a values file', release({ valuesFiles: [UP] })],
  [
    'a dependency',
    release(
      {},
      chart('chart', 'shop', '1.0.0', { dependencies: [{ name: 'outside', repository: `file://${outside}/chart` }] }),
    ),
  ],
])('%s cannot leave the repository', async (_name, files) => {
  expect((await appOf(repository(files))).error.code).toBe('PATH_LEAVES_REPOSITORY');
});

test.each([
  ['app/link.yaml', overlay({ resources: ['link.yaml'] })],
  ['chart/templates/link.yaml', release({})],
])('the link %s cannot either, on disk or in a commit', async (link, files) => {
  for (const target of [FILE, UP]) {
    const dir = repository(files);
    symlinkSync(target, join(dir, link));
    commit(dir);
    for (const ref of ['', 'main']) expect((await appOf(dir, { ref })).error.code).toBe('PATH_LEAVES_REPOSITORY');
  }
});

test('links and built-in plugins inside the repository work', async () => {
  const dir = repository(
    overlay(
      { resources: ['link.yaml'], transformers: ['../shared'] },
      {
        'maps/a.yaml': configMap('a'),
        'app/patch.yaml': configMap('a', { patched: 'yes' }),
        'shared/kustomization.yaml': { resources: ['t.yaml'] },
        'shared/t.yaml': plugin('PatchTransformer', { path: 'patch.yaml' }),
      },
    ),
  );
  symlinkSync('../maps/a.yaml', join(dir, 'app/link.yaml'));
  expect((await appOf(dir)).objects).toMatchObject([{ data: { patched: 'yes' } }]);
});

test.each([
  ['a file URL', fromGit({ url: `file://${outside}` })],
  ['a local path', fromGit({ url: outside })],
  ['a remote helper', fromGit({ url: 'ext::false' })],
  ['a URL like a flag', fromGit({ url: '--version' })],
  ['a ref like a flag', fromGit({ url: 'https://example.invalid/a', ref: { name: '--version' } })],
  ['a base at a file URL', overlay({ resources: [`file://${outside}`] })],
  ['a base with a helper', overlay({ resources: ['ext::false'] })],
  [
    "a Helm plugin's URL",
    release(
      {},
      chart('chart', 'shop', '1.0.0', { dependencies: [{ name: 'a', repository: 'secrets://example.invalid' }] }),
    ),
  ],
])('%s is not pulled', async (_name, files) =>
  expect((await appOf(repository(files))).error.code).toBe('URL_NOT_ALLOWED'),
);

const EXEC = {
  apiVersion: 'example.com/v1',
  kind: 'Script',
  metadata: { name: 'a', annotations: { 'config.kubernetes.io/function': 'exec: {path: ./run.sh}' } },
};

test.each([
  ['an exec function', { generators: ['exec.yaml'] }],
  ["Flux's helmCharts", { helmGlobals: { chartHome: '.' }, helmCharts: [{ name: 'a' }] }],
  ['a folder that patches plugins', { transformers: ['patched'] }],
])('%s is not run', async (_name, content) => {
  const marker = join(folder(), 'ran');
  const dir = repository(
    overlay(content, {
      'app/exec.yaml': EXEC,
      'app/run.sh': `#!/bin/sh\ntouch ${marker}\n`,
      'app/patched/kustomization.yaml': { patches: [] },
    }),
  );
  chmodSync(join(dir, 'app/run.sh'), 0o755);
  expect([(await appOf(dir)).error.code, existsSync(marker)]).toEqual(['PLUGIN_NOT_RUN', false]);
});

test('the environment is not substituted', async () => {
  vi.stubEnv('CI_TOKEN', 'hunter2');
  const files = overlay(
    { configMapGenerator: [{ name: 'a', envs: ['a.env'], literals: ['b=x${CI_TOKEN}'] }] },
    {
      'app/a.env': 'CI_TOKEN\n',
      'cluster/a.yaml': kustomization('app', './app', { postBuild: { substitute: { A: 'a' } } }),
    },
  );
  expect((await appOf(repository(files))).objects[0].data).toEqual({ CI_TOKEN: '', b: 'x' });
});

test("a release's name is no flag, and a chart's schema reads no file", async () => {
  const named = helmRelease('app', { releaseName: '--help', chart: { spec: { chart: './chart', sourceRef: HOME } } });
  expect((await appOf(repository(release({}, { 'cluster/a.yaml': named })), { showSecrets: true })).error.hint).toMatch(
    /release name/,
  );
  const schema = JSON.stringify({ $ref: `file://${FILE}` });
  expect(await appOf(repository(release({}, { 'chart/values.schema.json': schema })))).toMatchObject({
    status: 'rendered',
    caveats: [{ code: 'SCHEMA_NOT_CHECKED' }],
  });
});

test('Jsonnet imports only from the repository', async () => {
  const evaluate = (code, options = {}) =>
    withRepository(
      [repository({ 'app/main.jsonnet': code, 'lib/name.libsonnet': '"shop"' })],
      {},
      async ({ host, repository, settingsFor }) => {
        const tree = await repository.workingTree();
        const context = { host, settings: settingsFor(tree), use() {}, caveat() {} };
        return evaluateJsonnet(context, tree.root, 'app/main.jsonnet', { libraries: ['lib'], ...options });
      },
    );
  const code = 'function(n) {apiVersion: "v1", kind: "ConfigMap", metadata: {name: (import "name.libsonnet") + n}}';
  expect(await evaluate(code, { topLevelArguments: [{ name: 'n', value: '-1' }] })).toMatchObject([
    { object: { metadata: { name: 'shop-1' } } },
  ]);
  for (const text of [`importstr "${FILE}"`, `importstr /* a */ # b\n '${UP}'`, `importbin @"${FILE}"`])
    await expect(evaluate(text)).rejects.toMatchObject({ code: 'PATH_LEAVES_REPOSITORY' });
  await expect(evaluate(`importstr "\\u002f${FILE}"`)).rejects.toThrow('not a plain string');
  await expect(
    evaluate('{}', { externalVariables: [{ name: 'a', value: `importstr "${FILE}"`, code: true }] }),
  ).rejects.toThrow('has an import');
});
