import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { equal } from '../../../../src/model/object/value.ts';
import { APPS } from '../../../support/flux-apps.ts';
import {
  HOME,
  chart,
  configMap,
  git,
  helmRelease,
  kustomization,
  render,
  repository,
  source,
  useRenderers,
} from '../../../support/repository.ts';
import { codes } from '../../../support/review.ts';

useRenderers();

describe('the walk', () => {
  const bootstrap = (name) => ({
    [`clusters/${name}/flux-system/sync.yaml`]: [
      source('GitRepository', 'flux-system', { url: 'ssh://git@example.invalid/org/repo', ref: { branch: 'main' } }),
      kustomization('flux-system', `./clusters/${name}`),
    ],
  });
  const fromVars = { postBuild: { substituteFrom: [{ kind: 'ConfigMap', name: 'vars' }] } };

  test('finds the entry points, and the overlays and charts that nothing includes', async () => {
    const apps = await render(
      repository({
        ...APPS,
        ...bootstrap('prod'),
        'clusters/prod/apps.yaml': kustomization('app', './overlay'),
        ...chart('charts/top', 'top', '1.0.0', {
          dependencies: [{ name: 'sub', version: '1.0.0', repository: 'file://../sub', alias: 'other' }],
        }),
        ...chart('charts/sub', 'sub'),
      }),
    );
    expect(
      Object.values<any>(apps).map(({ cluster, kind, name, parent }) => [cluster, kind, name, parent?.name]),
    ).toEqual([
      ['clusters/prod', 'Kustomization', 'flux-system', undefined],
      ['clusters/prod', 'Kustomization', 'app', 'flux-system'],
      ['charts/top', 'Chart', 'charts/top', undefined],
      ['plain/deep', 'Overlay', 'plain/deep', undefined],
    ]);
    expect([...apps.app.inputs.keys()].map(String).sort()).toEqual([
      'base/all.yaml',
      'base/kustomization.yaml',
      'clusters/prod/apps.yaml',
      'clusters/prod/flux-system/sync.yaml',
      'overlay/kustomization.yml',
      'shared.txt',
    ]);
    expect(apps.app.manifests.find(({ object }) => object.kind === 'Widget').source).toEqual({
      file: expect.stringMatching(/base\/all.yaml$/),
      line: 17,
    });
    expect(apps['charts/top'].manifests[0].source.file).toMatch(/charts\/sub\/templates\/map.yaml$/);
  });

  test('finds a cluster whose own path is set by a patch, and takes no patch for an entry point', async () => {
    const patch = (name, spec) => ({ ...kustomization(name, ''), spec });
    const apps = await render(
      repository({
        'sync/kustomization.yaml': { resources: ['all.yaml'] },
        'sync/all.yaml': [kustomization('flux-system', './clusters/${NAME}'), kustomization('shop', './shop/base')],
        'clusters/prod/kustomization.yaml': {
          resources: ['../../sync'],
          patches: [{ path: '../../patches/prod.yaml' }, { path: '../../shop/prod/sync.yaml' }],
        },
        'patches/prod.yaml': patch('flux-system', { path: './clusters/prod' }),
        'patches/unused/kustomization.yaml': { kind: 'Component', patches: [{ path: '../../values/web.yaml' }] },
        'values/web.yaml': helmRelease('web', { values: {} }),
        'shop/prod/sync.yaml': patch('shop', { path: './shop/prod' }),
        'shop/prod/kustomization.yaml': { resources: ['map.yaml'] },
        'shop/prod/map.yaml': configMap('shop'),
      }),
    );
    expect(Object.values<any>(apps).map(({ cluster, name, status }) => [cluster, name, status])).toEqual([
      ['clusters/prod', 'flux-system', 'rendered'],
      ['clusters/prod', 'shop', 'rendered'],
    ]);
  });

  test("takes no overlay for an entry point that an app's path fits, though no cluster uses it", async () => {
    const overlay = (path) => ({
      [`${path}/kustomization.yaml`]: { resources: ['map.yaml'] },
      [`${path}/map.yaml`]: configMap('map'),
    });
    const apps = await render(
      repository({
        'cluster/all.yaml': kustomization('parent', './parent', { postBuild: { substitute: { ENV: 'prod' } } }),
        'parent/shop.yaml': kustomization('shop', './apps/shop/${ENV}'),
        ...overlay('apps/shop/prod'),
        ...overlay('apps/shop/retired'),
        ...overlay('apps/tools'),
      }),
    );
    expect(Object.keys(apps)).toEqual(['parent', 'shop', 'apps/tools']);
  });

  test("gives a child its parent's variables, and those that another app renders", async () => {
    const dir = repository({
      'cluster/all.yaml': [kustomization('parent', './parent', fromVars), kustomization('vars', './vars')],
      'parent/child.yaml': kustomization('child', './${ENV}', fromVars),
      'vars/vars.yaml': configMap('vars', { ENV: 'prod', COLOR: 'red' }),
      'prod/map.yaml': configMap('map', { color: '${COLOR}', zone: 'z${ZONE}' }),
    });
    const { child } = await render(dir);
    expect([child.objects[0].data, codes(child.caveats)]).toEqual([{ color: 'red', zone: 'z' }, ['VARIABLE_UNSET']]);
    expect([...child.inputs.keys()]).toContain('vars/vars.yaml');
    expect((await render(dir, { var: ['ZONE=1'] })).child).toMatchObject({
      objects: [{ data: { zone: 'z1' } }],
      caveats: [],
    });
  });

  test('says which variables it cannot know, and marks what holds a secret one', async () => {
    const secret = {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'keys', namespace: 'flux-system' },
      stringData: { KEY: 'hunter2', HOST: 'ENC[AES256_GCM,data:x,type:str]' },
    };
    const substituteFrom = [
      { kind: 'Secret', name: 'keys' },
      { kind: 'ConfigMap', name: 'outside' },
    ];
    const { app } = await render(
      repository({
        'cluster/all.yaml': [secret, kustomization('app', './app', { postBuild: { substituteFrom } })],
        'app/maps.yaml': [configMap('a', { host: '${HOST}', id: '${ID}' }), configMap('b', { key: '${KEY}' })],
      }),
    );
    expect(app.manifests.map(({ object, sensitive }) => [object.data, sensitive])).toEqual([
      [{ host: 'encrypted-host', id: '${ID}' }, false],
      [{ key: 'hunter2' }, true],
    ]);
    expect(app.standIns).toEqual(['encrypted-host', '${ID}']);
    expect(codes(app.caveats)).toEqual(['VARIABLES_UNKNOWN', 'VARIABLES_ASSUMED', 'VARIABLES_ENCRYPTED']);
  });

  test('keeps an integer past 2^53 in a build, and in its cached copy', async () => {
    const dir = repository({
      'app/kustomization.yaml': { resources: ['a.yaml'] },
      'app/a.yaml': 'apiVersion: example.com/v1\nkind: Counter\nmetadata: {name: a}\nlimit: 9007199254740993\n',
    });
    for (const { app } of [await render(dir), await render(dir)]) expect(app.objects[0].limit).toBe(9007199254740993n);
  });

  test('starts a build before the one before it has ended', async () => {
    const dir = repository({
      'cluster/all.yaml': [kustomization('a', 'a'), kustomization('b', 'b')],
      'a/map.yaml': configMap('first'),
      'b/map.yaml': configMap('second'),
    });
    const events: string[] = [];
    const onRun = (_job, result) => {
      events.push('start');
      result.then(() => events.push('end'));
    };
    await render(dir, { onRun });
    expect(events).toEqual(['start', 'start', 'end', 'end']);
  });

  test('goes on past apps that cannot be rendered', async () => {
    const apps = await render(
      repository({
        'cluster/all.yaml': [
          ...['good', 'gone', 'broken', 'ignored'].map((name) => kustomization(name, `./${name}`)),
          source('Bucket', 'bucket', {}),
          kustomization('bucket', './', { sourceRef: { kind: 'Bucket', name: 'bucket' } }),
        ],
        '.sourceignore': '/*\n!/good/a.yaml\n!broken/\n!cluster\n',
        'good/a.yaml': configMap('a'),
        'good/b.yaml': configMap('b'),
        'ignored/a.yaml': configMap('a'),
        'broken/a.yaml': 'apiVersion: v1\nkind: Secret\ndata: [hunter2\n',
      }),
    );
    expect(apps.good.objects).toHaveLength(1);
    expect(['gone', 'ignored', 'broken', 'bucket'].map((name) => apps[name].error.code)).toEqual([
      'PATH_NOT_FOUND',
      'PATH_NOT_FOUND',
      'INVALID_YAML',
      'SOURCE_UNKNOWN',
    ]);
    expect(apps.broken.error.message).toMatch(/broken\/a.yaml:3: not valid YAML/);
  });

  test.each([
    [
      'defines',
      {
        'cluster/a.yaml': kustomization('a', './a'),
        'a/b.yaml': kustomization('b', './b'),
        'b/a.yaml': kustomization('a', './a'),
      },
    ],
    [
      'depends on',
      {
        'cluster/all.yaml': [
          kustomization('a', './x', { dependsOn: [{ name: 'b' }] }),
          kustomization('b', './x', { dependsOn: [{ name: 'a' }] }),
        ],
      },
    ],
  ])('refuses a cycle in which each app %s the next', (verb, files) =>
    expect(render(repository(files), { paths: ['cluster'] })).rejects.toThrow(
      `flux-system/a ${verb} Kustomization flux-system/b, which ${verb}`,
    ),
  );

  test('refuses a cycle that no entry point leads to', () =>
    expect(
      render(repository({ 'a/b.yaml': [kustomization('b', './b')], 'b/a.yaml': [kustomization('a', './a')] })),
    ).rejects.toThrow('the apps form a cycle'));

  test('builds what an ArtifactGenerator copies together', async () => {
    const copy = [
      { from: '@repo/plain/deep/**', to: '@artifact/app/' },
      { from: '@repo/plain/a.yaml', to: '@artifact/app/c.yaml' },
    ];
    const generator = {
      ...source('ArtifactGenerator', 'all', {
        sources: [{ alias: 'repo', ...HOME }],
        artifacts: [{ name: 'made', copy }],
      }),
      apiVersion: 'source.extensions.fluxcd.io/v1beta1',
    };
    const app = kustomization('app', './app', { sourceRef: { kind: 'ExternalArtifact', name: 'made' } });
    expect(
      (await render(repository({ ...APPS, 'cluster/all.yaml': [generator, app] }), { paths: ['cluster'] })).app.objects,
    ).toMatchObject([{ metadata: { name: 'a' } }]);
  });

  test('renders a revision, keeps a pinned source at its tag, and builds again only what a change reaches', async () => {
    const dir = repository({
      ...bootstrap('prod'),
      'clusters/prod/apps.yaml': [
        kustomization('a', './a'),
        kustomization('b', './b'),
        source('GitRepository', 'pinned', { url: 'https://example.invalid/org/repo.git', ref: { tag: 'v1' } }),
        kustomization('pinned', './a', { sourceRef: { kind: 'GitRepository', name: 'pinned' } }),
      ],
      'a/map.yaml': configMap('old'),
      'b/map.yaml': configMap('b'),
    });
    git(dir, 'tag', 'v1');
    writeFileSync(join(dir, 'a/map.yaml'), JSON.stringify(configMap('new')));
    const renders = join(process.env['XDG_CACHE_HOME']!, 'fieldwise/renders');
    const index = statSync(join(dir, '.git/index')).mtimeMs;
    const base = await render(dir, { ref: 'main' });
    const before = readdirSync(renders);
    const head = await render(dir);
    const added = readdirSync(renders).filter((name) => !before.includes(name));
    expect([base.a, head.a, head.pinned].map(({ objects }) => objects[0].metadata.name)).toEqual(['old', 'new', 'old']);
    expect(Object.keys(head).filter((name) => !equal(head[name].fingerprint, base[name].fingerprint))).toEqual(['a']);
    expect([renders, ...added.map((name) => join(renders, name))].map((path) => statSync(path).mode & 0o777)).toEqual([
      0o700, 0o600,
    ]);
    expect(statSync(join(dir, '.git/index')).mtimeMs).toBe(index);
  });
});
