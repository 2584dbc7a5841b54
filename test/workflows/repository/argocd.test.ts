import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import { chart, commit, configMap, git, render, repository, texts, useRenderers } from '../../support/repository.ts';

useRenderers();

const repoURL = 'https://git.example.com/shop/deploy.git';
const argo = (kind, name, spec) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind,
  metadata: { name, namespace: 'argocd' },
  spec,
});
const specOf = (path, source = {}, more = {}) => ({
  project: 'default',
  destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' },
  source: { repoURL, path, ...source },
  ...more,
});
const app = (name, path, source = {}, more = {}) => argo('Application', name, specOf(path, source, more));
const map = (name, data = {}) => configMap(name, data, 'shop');
const argoConfig = (data) => configMap('argocd-cm', data, 'argocd');
const clusterSecret = (name, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'argocd', labels: { 'argocd.argoproj.io/secret-type': 'cluster', ...labels } },
  stringData: { name, server: `https://${name}.example.com` },
});
const names = ({ objects }) => objects.map(({ metadata }) => metadata.name);
const codes = ({ caveats }) => caveats.map(({ code }) => code);
const valuesOf = ({ objects }) => JSON.parse(objects[0].data.values);
const objectsOf = (program, args, cwd) =>
  parseManifests(execFileSync(program, args, { cwd, encoding: 'utf8' }), program).map(({ object }) => object);

describe('an Application', () => {
  test('reads a directory', async () => {
    const jsonnet = { libs: ['lib'], extVars: [{ name: 'app', value: '$ARGOCD_APP_NAME' }] };
    const apps = await render(
      repository({
        'apps.yaml': [
          app('flat', 'flat', { directory: { jsonnet } }),
          app('deep', 'flat', { directory: { recurse: true, include: '{a,sub/*}.yaml', exclude: '*/no.yaml' } }),
          app('broken', 'broken'),
        ],
        'flat/a.yaml': map('a'),
        'flat/b.jsonnet': '[(import "map.libsonnet")(std.extVar("app"))]',
        'flat/skipped.yaml': `# +argocd:skip-file-rendering\n${JSON.stringify(map('skipped'))}`,
        'flat/values.yaml': 'color: red\n',
        'flat/sub/x/c.yaml': map('c'),
        'flat/sub/x/no.yaml': map('no'),
        'lib/map.libsonnet': 'function(name) { apiVersion: "v1", kind: "ConfigMap", metadata: { name: name } }',
        'broken/a.yaml': [map('a'), { color: 'red' }],
      }),
    );
    expect([names(apps.flat), names(apps.deep)]).toEqual([
      ['a', 'flat'],
      ['a', 'c'],
    ]);
    expect(apps.broken.error.code).toBe('NOT_AN_OBJECT');
  });

  test('renders a chart as helm template does', async () => {
    const helm = {
      releaseName: 'store',
      valueFiles: ['/env/*.yaml', 'gone.yaml', '$here/last.yaml'],
      ignoreMissingValueFiles: true,
      values: 'unused: 1',
      valuesObject: { c: 'object', d: 'object' },
      parameters: [
        { name: 'd', value: 'x,y $$ $ARGOCD_APP_NAMESPACE' },
        { name: 'list', value: '{1,2}' },
        { name: 'text', value: '1', forceString: true },
      ],
      fileParameters: [{ name: 'file', path: '../last.yaml' }],
      skipCrds: true,
    };
    const dir = repository({
      'app.yaml': app(
        'web',
        '',
        {},
        {
          sources: [
            { repoURL, path: 'chart', helm },
            { repoURL, ref: 'here' },
          ],
        },
      ),
      ...chart('chart', 'web'),
      'chart/crds/a.yaml': map('crd'),
      'chart/.argocd-source.yaml': { helm: { namespace: 'wrong', valuesObject: { e: 'file' } } },
      'chart/.argocd-source-web.yaml': { helm: { namespace: 'right' } },
      'env/1.yaml': 'a: 1\nb: 1\n',
      'env/2.yaml': 'a: 2\n',
      'last.yaml': 'b: 3\nc: 3\n',
    });
    const { web, ...others } = await render(dir);
    const flags =
      '-f env/1.yaml -f env/2.yaml -f last.yaml --set c=object,e=file,list={1,2} --set-string text=1 --set-file file=last.yaml';
    expect(web.objects).toEqual(
      objectsOf('helm', ['template', 'store', 'chart', ...flags.split(' '), '--set=d=x\\,y $ shop'], dir),
    );
    expect([...web.inputs.keys()]).toEqual(expect.arrayContaining(['env/2.yaml', 'last.yaml', 'app.yaml']));
    expect(others).toEqual({});
  });

  test('edits an overlay as kustomize edit does', async () => {
    const containers = ['a:1', 'b:1', 'host:5000/c:1'].map((image, index) => ({ name: `c${index}`, image }));
    const images = ['a:2', 'b=*:3', 'host:5000/c=d@sha256:abc'];
    const kustomize = {
      namePrefix: 'p-',
      namespace: 'n',
      images,
      replicas: [{ name: 'web', count: '4' }],
      components: ['../part'],
    };
    const dir = repository({
      'apps.yaml': [
        app('web', 'web', {
          kustomize: { ...kustomize, commonLabels: { team: 'a' }, commonAnnotations: { note: 'b' } },
        }),
        app('clash', 'web', { kustomize: { commonAnnotations: { own: 'b' } } }),
      ],
      'web/kustomization.yaml': {
        resources: ['web.yaml'],
        namePrefix: 'old-',
        commonAnnotations: { own: 'a' },
        images: ['a', 'b'].map((name) => ({ name, newName: `mirror/${name}` })),
      },
      'web/web.yaml': {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name: 'web' },
        spec: { template: { spec: { containers } } },
      },
      'part/kustomization.yaml': {
        apiVersion: 'kustomize.config.k8s.io/v1alpha1',
        kind: 'Component',
        nameSuffix: '-s',
      },
    });
    const { web, clash } = await render(dir);
    const edits = [
      'set nameprefix p-',
      'set namespace n',
      `set image ${images.join(' ')}`,
      'set replicas web=4',
      'add label team:a',
      'add annotation note:b',
      'add component ../part',
    ];
    for (const edit of edits)
      execFileSync('kustomize', ['edit', ...edit.split(' ')], { cwd: join(dir, 'web'), stdio: 'ignore' });
    expect(web.objects).toEqual(objectsOf('kustomize', ['build', 'web'], dir));
    expect(clash.error.hint).toContain('forceCommonAnnotations');
  });

  test('may read outside its folder as argocd-cm says', async () => {
    const files = {
      'app.yaml': app('web', 'web'),
      'web/kustomization.yaml': { resources: ['../a.yaml'] },
      'a.yaml': map('a'),
    };
    const withConfig = async (data) =>
      (await render(repository({ ...files, 'install/cm.yaml': argoConfig(data) }))).web;
    expect(codes((await render(repository(files))).web)).toEqual(['BUILD_OPTIONS_ASSUMED']);
    expect((await withConfig({})).status).toBe('unknown');
    expect(await withConfig({ 'kustomize.buildOptions': '--load-restrictor LoadRestrictionsNone' })).toMatchObject({
      status: 'rendered',
      caveats: [],
    });
  });

  test('follows the tree unless it is pinned, and only in this repository', async () => {
    const at = (name, targetRevision) => app(name, 'web', { targetRevision });
    const dir = repository({
      'apps.yaml': [
        at('head', 'HEAD'),
        at('main', 'main'),
        at('tag', 'v1'),
        at('gone', 'v2'),
        app('other', 'web', { repoURL: 'https://git.example.com/else/where' }),
      ],
      'web/a.yaml': map('old'),
    });
    git(dir, 'tag', 'v1');
    git(dir, 'remote', 'add', 'origin', 'git@git.example.com:fork/deploy');
    writeFileSync(join(dir, 'web/a.yaml'), JSON.stringify(map('new')));
    const { head, main, tag, gone, other } = await render(dir);
    expect([head, main, tag].flatMap(names)).toEqual(['new', 'new', 'old']);
    expect([gone.status, other.status]).toEqual(['unknown', 'unknown']);
  });

  test('with a chart from elsewhere has the same fingerprint when it is deferred', async () => {
    const url = 'https://charts.example.com';
    const sources = [
      { repoURL: url, chart: 'db', targetRevision: '1.0.0', helm: { valueFiles: ['$v/db.yaml'] } },
      { repoURL, ref: 'v' },
    ];
    const dir = repository({ 'app.yaml': app('db', '', {}, { sources }), 'db.yaml': 'color: blue\n' });
    const source = [`${url}=${folder(texts(chart('db', 'db')))}`];
    const [{ db }, { db: deferred }] = [await render(dir, { source }), await render(dir, { wantsChart: () => false })];
    expect(valuesOf(db)).toEqual({ color: 'blue' });
    expect(deferred).toMatchObject({ status: 'deferred', fingerprint: db.fingerprint });
  });

  test('takes part in the rendering of a plan', async () => {
    const files = {
      'none.yaml': '',
      'app.yaml': app('web', 'chart', { helm: { valueFiles: ['/prod.yaml'] } }),
      'prod.yaml': 'color: blue\n',
      'out/a.yaml': map('a'),
      ...chart('chart', 'shop'),
    };
    const plan = async (cwd, path) =>
      JSON.parse(
        (
          await fieldwise(`plan -f ${path} --client argocd --app-file app.yaml --live none.yaml -o json`.split(' '), {
            cwd,
          })
        ).stdout,
      );
    for (const cwd of [repository(files), folder(texts(files))]) {
      const report = await plan(cwd, 'chart');
      expect(report.objects).toMatchObject([
        { name: 'web-shop', namespace: 'shop', result: { data: { values: '{"color":"blue"}' } } },
      ]);
      expect(codes(report)).not.toContain('NOT_BUILT');
    }
    expect(codes(await plan(repository(files), 'out'))).toContain('NOT_BUILT');
  });
});

describe('entry points', () => {
  const placed = async (files, options = {}) => {
    const apps: any[] = Object.values(await render(repository({ 'web/a.yaml': map('a'), ...files }), options));
    expect(apps.flatMap(codes)).toEqual([]);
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
});

describe('an ApplicationSet', () => {
  const FILES = {
    'web/a.yaml': map('a'),
    'clusters.yaml': [clusterSecret('eu', { env: 'prod' }), clusterSecret('us', { env: 'test' })],
    'envs/Prod_1/config.json': '{"cluster":{"size":2},"tags":["x"]}',
    'envs/test/deep/config.json': '[{"cluster":{"size":3}}]',
    'envs/.hidden/a.txt': '',
  };
  const expand = async (name, generators, more: any = {}, files = {}) => {
    const template = { metadata: { name }, spec: specOf('web') };
    return (
      await render(
        repository({
          ...FILES,
          ...files,
          'set.yaml': argo('ApplicationSet', 'set', { generators, template, ...more }),
        }),
      )
    ).set;
  };
  const GO = { goTemplate: true };
  const list = (...elements) => ({ list: { elements } });
  const folders = { git: { repoURL, directories: [{ path: 'envs/*' }, { path: 'envs/t*', exclude: true }] } };
  const files = (path, more = {}) => ({ git: { repoURL, files: [{ path }], ...more } });
  const prod = { selector: { matchLabels: { env: 'prod' } } };

  test.each<any>([
    ['{{ a }}-{{values.b}}-{{gone}}', [list({ a: 'x', values: { b: 'y' } })], {}, ['x-y-{{gone}}']],
    ['{{path[0]}}-{{path.basenameNormalized}}', [folders], {}, ['envs-prod-1']],
    ['{{index .path.segments 1 | normalize}}-{{slugify 8 "ab.cd_efgh"}}', [folders], GO, ['prod-1-ab-cd']],
    [
      '{{p.path.basename}}-{{cluster.size}}',
      [files('envs/*.json', { pathParamPrefix: 'p' })],
      {},
      ['Prod_1-2', 'deep-3'],
    ],
    ['{{name}}', [{ clusters: {} }], {}, ['eu', 'us', 'in-cluster']],
    [
      '{{.values.v}}{{index .metadata.labels "gone"}}',
      [{ clusters: { ...prod, values: { v: '{{.name}}-{{.metadata.labels.env}}' } } }],
      GO,
      ['eu-prod'],
    ],
    ['{{len .clusters}}', [{ clusters: { flatList: true } }], GO, ['3']],
    [
      '{{a}}',
      [
        {
          ...list({ a: 'x' }, { a: 'y' }),
          selector: { matchExpressions: [{ key: 'a', operator: 'NotIn', values: ['x'] }] },
        },
      ],
      {},
      ['y'],
    ],
    [
      '{{.a}}-{{.values.v}}',
      [
        {
          matrix: {
            generators: [
              list({ a: 'x', env: 'prod' }),
              { clusters: { selector: { matchLabels: { env: '{{.env}}' } }, values: { v: '{{.name}}' } } },
            ],
          },
        },
      ],
      GO,
      ['x-eu'],
    ],
    [
      '{{.cluster.size}}-{{.tag}}',
      [
        {
          matrix: {
            generators: [
              files('envs/P*/config.json'),
              { list: { elementsYaml: '{{range .tags}}- tag: {{.}}{{end}}' } },
            ],
          },
        },
      ],
      GO,
      ['2-x'],
    ],
    [
      '{{name}}-{{values.v}}',
      [
        {
          merge: {
            mergeKeys: ['name'],
            generators: [{ clusters: { values: { v: 'a' } } }, list({ name: 'us', 'values.v': 'b' }, { name: 'no' })],
          },
        },
      ],
      {},
      ['eu-a', 'us-b', 'in-cluster-a'],
    ],
    [
      '{{a}}',
      [{ list: { elements: [{ a: 'x' }], template: { metadata: { name: 'own-{{a}}' }, spec: { project: '' } } } }],
      {},
      ['own-x'],
    ],
  ])('fills %s', async (name, generators, more, expected) =>
    expect(names(await expand(name, generators, more))).toEqual(expected),
  );

  test('patches all but the project, and adds the finalizer', async () => {
    const templatePatch =
      'spec:\n  project: other\n  {{- if .auto}}\n  syncPolicy: {automated: {prune: true}}\n  {{- end}}';
    const { objects } = await expand('{{.a}}', [list({ a: 'x', auto: true })], { ...GO, templatePatch });
    expect(objects).toEqual([
      {
        ...app('x', 'web', {}, { syncPolicy: { automated: { prune: true } } }),
        metadata: { name: 'x', namespace: 'argocd', finalizers: ['resources-finalizer.argocd.argoproj.io'] },
      },
    ]);
  });

  test('says that the clusters are not in the repository', async () => {
    const set = await expand('{{name}}', [{ clusters: {} }], {}, { 'clusters.yaml': '' });
    expect([names(set), codes(set)]).toEqual([['in-cluster'], ['CLUSTERS_UNKNOWN']]);
  });

  const many = (key) => ({ list: { elements: Array.from({ length: 100 }, (_, index) => ({ [key]: `${index}` })) } });
  test.each<any>([
    ['has a pullRequest generator', 'x', [{ pullRequest: {} }], {}],
    ['has a plugin generator', 'x', [{ matrix: { generators: [list({}), { plugin: {} }] } }], {}],
    ['"env" is not a function', '{{env "HOME"}}', [list({})], GO],
    ['.b has no value', '{{.b}}', [list({ a: 1 })], { ...GO, goTemplateOptions: ['missingkey=error'] }],
    ['gives x twice', 'x', [list({ a: '1' }, { a: '2' })], {}],
    ['two values for a', 'x', [{ matrix: { generators: [list({ a: '1' }), list({ a: '2' })] } }], {}],
    ['more than 5000 Applications', '{{a}}-{{b}}', [{ matrix: { generators: [many('a'), many('b')] } }], {}],
    ['more work', '{{.a}}{{range 50000}}{{end}}', [many('a')], GO],
    ['out of the repository', 'x', [files('../*.json')], {}],
  ])('is unknown: %s', async (reason, name, generators, more) =>
    expect(await expand(name, generators, more)).toMatchObject({
      status: 'unknown',
      error: { message: expect.stringContaining(reason) },
    }),
  );
});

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
