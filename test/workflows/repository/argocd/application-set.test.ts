import { describe, expect, test } from 'vitest';
import { repoURL, argo, specOf, app, clusterSecret, names } from '../../../support/argocd.ts';
import { render, repository, useRenderers } from '../../../support/repository.ts';
import { codes, map } from '../../../support/review.ts';

useRenderers();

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
    expect([names(set), codes(set.caveats)]).toEqual([['in-cluster'], ['CLUSTERS_UNKNOWN']]);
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
