import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseManifests } from '../../../../src/model/yaml/manifests.ts';
import { repoURL, app, argoConfig, names, valuesOf } from '../../../support/argocd.ts';
import { fieldwise, folder } from '../../../support/cli.ts';
import { chart, git, render, repository, texts, useRenderers } from '../../../support/repository.ts';
import { codes, map } from '../../../support/review.ts';

useRenderers();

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
          app('newer', 'newer'),
        ],
        'flat/a.yaml': map('a'),
        'flat/b.jsonnet': '[(import "map.libsonnet")(std.extVar("app"))]',
        'flat/skipped.yaml': `# +argocd:skip-file-rendering\n${JSON.stringify(map('skipped'))}`,
        'flat/values.yaml': 'color: red\n',
        'flat/sub/x/c.yaml': map('c'),
        'flat/sub/x/no.yaml': map('no'),
        'lib/map.libsonnet': 'function(name) { apiVersion: "v1", kind: "ConfigMap", metadata: { name: name } }',
        'broken/a.yaml': [map('a'), { color: 'red' }],
        'newer/a.jsonnet': 'std.notYet(1)',
      }),
    );
    expect([names(apps.flat), names(apps.deep)]).toEqual([
      ['a', 'flat'],
      ['a', 'c'],
    ]);
    expect(apps.broken.error.code).toBe('NOT_AN_OBJECT');
    expect(apps.newer.error.message).toContain('this version of jsonnet has no std.notYet');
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
    expect(codes((await render(repository(files))).web.caveats)).toEqual(['BUILD_OPTIONS_ASSUMED']);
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
      expect(codes(report.caveats)).not.toContain('NOT_BUILT');
    }
    expect(codes((await plan(repository(files), 'out')).caveats)).toContain('NOT_BUILT');
  });
});
