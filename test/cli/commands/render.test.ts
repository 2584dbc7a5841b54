import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { diff, parse, readFiles } from '../../../src/library/node.ts';
import { findKubernetes } from '../../support/binaries.ts';
import { fieldwise, folder, runBuilt } from '../../support/cli.ts';
import { outputIn } from '../../support/files.ts';
import { chart, configMap, kustomization, repository, texts, useRenderers } from '../../support/repository.ts';

const kubectl = await findKubernetes('kubectl', '1.34.3');
useRenderers();

const FILES = {
  'none.yaml': '',
  'cluster/shop.yaml': kustomization('shop', './apps/prod', {
    nameSuffix: '-flux',
    postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] },
  }),
  'live.yaml': configMap('vars', { COLOR: 'blue' }),
  'apps/base/kustomization.yaml': {
    resources: ['map.yaml'],
    configMapGenerator: [{ name: 'made', literals: ['a=b'] }],
  },
  'apps/base/map.yaml': configMap('web', { color: '${COLOR}' }),
  'apps/prod/kustomization.yaml': { resources: ['../base'], namespace: 'prod' },
  ...chart('chart', 'shop'),
};
const inFolder =
  (cwd) =>
  (line, env = {}) =>
    fieldwise(line.split(' '), { cwd, env });
const failure = (words) => ({ code: 2, stderr: expect.stringContaining(words) });

describe('render', () => {
  test('prints the apps that it can, and exits 2 for one that it cannot', async () => {
    const run = inFolder(repository({ ...FILES, 'cluster/gone.yaml': kustomization('gone', './gone') }));
    const all = await run('render --offline --var COLOR=red');
    expect(all).toMatchObject(
      failure('error: Kustomization flux-system/gone in cluster: the folder gone does not exist'),
    );
    expect(parse(all.stdout)).toMatchObject([
      { data: { color: 'red' } },
      { data: { a: 'b' } },
      { metadata: { name: 'shop-shop' } },
    ]);
    expect(await run('render cluster --offline --app shop')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('left as written: COLOR'),
    });
    expect(await run('render --offline --app shoq')).toMatchObject(failure('Did you mean shop?'));
  });

  test('writes a file for each app, and keeps earlier output when an app fails', async () => {
    const dir = repository(FILES);
    const run = inFolder(dir);
    for (const _round of [1, 2]) expect((await run('render --offline --output-dir out')).code).toBe(0);
    const written = outputIn(join(dir, 'out'));
    expect(Object.keys(written).sort()).toEqual(['chart/chart.yaml', 'cluster/kustomization/flux-system/shop.yaml']);
    expect(await run('render --offline --output-dir apps --overwrite')).toMatchObject(failure('will not replace apps'));
    rmSync(join(dir, 'apps/base/map.yaml'));
    expect(await run('render --offline --output-dir out')).toMatchObject(failure('out is left as it was'));
    expect(outputIn(join(dir, 'out'))).toEqual(written);
  });

  test('makes do with kubectl, and says how to get a missing program', async () => {
    const [run, PATH] = [inFolder(folder(texts(FILES))), folder()];
    expect(await run('render apps/prod', { PATH })).toMatchObject(failure('Install kustomize'));
    expect(await run('render chart', { PATH })).toMatchObject(failure('Install Helm'));
    symlinkSync(kubectl, join(PATH, 'kubectl'));
    expect(parse((await run('render apps/prod', { PATH })).stdout)).toHaveLength(2);
  });
});

describe('a source', () => {
  const planned = async (run, line) => JSON.parse((await run(`plan ${line} -o json`)).stdout);

  test('may be an overlay, a chart, a folder or a file at a revision', async () => {
    const dir = repository({ ...FILES, 'plain/a.yaml': configMap('a') });
    writeFileSync(join(dir, 'apps/base/map.yaml'), JSON.stringify(configMap('web', { color: 'green' })));
    const run = inFolder(dir);
    expect(await run('diff main:apps/prod apps/prod')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('green'),
    });
    for (const path of ['chart', 'plain', 'plain/a.yaml'])
      expect((await run(`diff main:${path} ${path}`)).code).toBe(0);
    expect(await run('diff main:apps apps/prod')).toMatchObject(failure('main:apps/base/kustomization.yaml'));
    expect(await run('diff other:apps apps/prod')).toMatchObject(failure('no revision other'));
    expect(await run('diff main:none apps/prod')).toMatchObject(failure('no such file or folder'));
  });

  test('is given with -k, outside git too, and its objects point to their files', async () => {
    const run = inFolder(folder(texts(FILES)));
    const { objects, caveats } = await planned(run, '-k apps/prod --live none.yaml');
    expect(objects).toContainEqual(
      expect.objectContaining({ name: 'web', namespace: 'prod', source: { file: 'apps/base/map.yaml', line: 1 } }),
    );
    expect(caveats.map(({ code }) => code)).not.toContain('SUBFOLDERS_INCLUDED');
    expect(await run('plan -k chart --live none.yaml')).toMatchObject(
      failure('-k needs a folder with a kustomization'),
    );
  });

  test("is built with the Kustomization's settings for Flux", async () => {
    const { objects, caveats } = await planned(
      inFolder(repository(FILES)),
      '-f apps/prod --client flux --app-file cluster/shop.yaml --live live.yaml',
    );
    expect(objects.find(({ name }) => name === 'web-flux').result.data).toEqual({ color: 'blue' });
    expect(caveats.map(({ code }) => code)).not.toContain('NOT_BUILT');
  });

  test.each([
    ['cli', 'rewrite -f apps/base --rules none.yaml', 0],
    ['cli', 'defaults -f apps/base --output-dir out', 3],
    ['cli', 'plan -f live.yaml --live apps/base --fail-on refused', 0],
    ['yaml-patch', '-input-dir apps/base -output-dir out -rules none.yaml', 0],
  ])('is not rendered by %s %s', async (program, line, exitCode) => {
    const options = { cwd: folder(texts(FILES)), env: { PATH: folder() } };
    const { code, stderr } = await runBuilt(program, line.split(' '), options);
    expect(code, stderr).toBe(exitCode);
  });

  test('is rendered by the library', async () => {
    const dir = folder(texts(FILES));
    const [base, prod] = await Promise.all(['base', 'prod'].map((name) => readFiles(join(dir, 'apps', name))));
    expect(parse(prod).map(({ metadata }) => metadata.namespace)).toEqual(['prod', 'prod']);
    expect((await diff(base, base)).objects).toEqual([]);
  });
});
