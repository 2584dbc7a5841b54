import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { folder } from '../../support/cli.ts';
import { chart, configMap, helmRelease, source, texts, useRenderers } from '../../support/repository.ts';
import { application, codes, crdOf, deployment, flux, map, object, release, reviewed } from '../../support/review.ts';

useRenderers();

describe('charts', () => {
  const base = {
    ...flux({ a: [release()] }),
    ...chart('chart', 'c'),
    'chart/templates/random.yaml':
      'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: drawn\ndata:\n  seed: x{{ randAlphaNum 16 }}\n',
    'chart/templates/secret.yaml':
      'apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  key: hunter2-{{ .Chart.Version }}\n',
  };

  test('a random value is no change, and an edit without a new version is a warning', async () => {
    const edit = { 'chart/values.yaml': 'color: blue\n' };
    const { lines, web } = await reviewed(base, edit);
    expect([lines, codes(web.warnings)]).toEqual([['web: update web-c'], ['CHART_VERSION_UNCHANGED']]);
    const bumped = await reviewed(base, { ...chart('chart', 'c', '1.0.1'), ...edit });
    expect([bumped.lines.toSorted(), bumped.web.warnings]).toEqual([['web: update s', 'web: update web-c'], []]);
    expect(JSON.stringify(bumped)).not.toMatch(/hunter2|aHVudGVy/);
  });

  test('a template that asks for an API is rendered if --crds or --live has it, and is a caveat otherwise', async () => {
    const gated = (size) => ({
      ...flux({ a: [release({ values: { size } })] }),
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'c', version: '1.0.0' },
      'chart/templates/disk.yaml':
        '{{ if .Capabilities.APIVersions.Has "example.com/v1" }}\n' +
        'apiVersion: example.com/v1\nkind: Disk\nmetadata: {name: disk}\nsize: {{ .Values.size }}\n{{ end }}\n',
    });
    const crds = [crdOf({ size: { type: 'integer' } })];
    const resized = async (options) => (await reviewed(gated(1), gated(2), options)).web;
    expect(await resized({})).toMatchObject({ status: 'unchanged', caveats: [{ code: 'CAPABILITIES_ASSUMED' }] });
    expect(await resized({ crds })).toMatchObject({ objects: [{ changes: [{ field: '.size' }] }], caveats: [] });
    expect((await resized({ live: crds })).objects).toMatchObject([{ name: 'disk', action: 'create' }]);
  });

  test('a release takes over an object, unless disableTakeOwnership is set', async () => {
    const base = { ...flux({ a: [map('a')], b: [configMap('web-c')] }), ...chart('chart', 'c') };
    const actionWith = async (install) =>
      (await reviewed(base, { 'a/all.yaml': [map('a'), release({ install })] })).web.objects[0].action;
    expect([await actionWith({}), await actionWith({ disableTakeOwnership: true })]).toEqual(['update', 'invalid']);
  });

  test('crds/ is upgraded only with upgrade.crds, and a changed hook is shown', async () => {
    const hook = (data) => ({
      ...map('hook', data),
      metadata: { name: 'hook', annotations: { 'helm.sh/hook': 'pre-upgrade' } },
    });
    const files = (version, properties) => ({
      ...chart('chart', 'c', version),
      'chart/crds/disk.yaml': crdOf(properties),
      'chart/templates/hook.yaml': hook({ version }),
    });
    const upgraded = (upgrade, install = {}) =>
      reviewed(
        { ...flux({ a: [release({ upgrade, install })] }), ...files('1.0.0', {}) },
        files('1.0.1', { zone: { type: 'string' } }),
      );
    const skipped = await upgraded({});
    expect([skipped.lines.toSorted(), codes(skipped.web.warnings)]).toEqual([
      ['web: update hook', 'web: update web-c'],
      ['CRDS_NOT_UPGRADED'],
    ]);
    const replaced = await upgraded({ crds: 'CreateReplace' }, { disableHooks: true });
    expect(replaced.lines).toEqual(expect.arrayContaining(['web: update disks.example.com', 'web: update hook']));
  });

  test('a HelmChart as chartRef may take its chart from an included repository', async () => {
    const url = 'https://git.example.com/charts';
    const objects = (color) => [
      source('GitRepository', 'charts', { url }),
      source('GitRepository', 'both', {
        url,
        include: [{ repository: { name: 'charts' }, fromPath: 'c', toPath: 'in' }],
      }),
      source('HelmChart', 'c', { chart: 'in', sourceRef: { kind: 'GitRepository', name: 'both' } }),
      helmRelease('web', { chartRef: { kind: 'HelmChart', name: 'c' }, values: { color } }),
    ];
    const given = [`${url}=${folder(texts(chart('c', 'c')))}`];
    const { lines } = await reviewed(flux({ a: objects('red') }), { 'a/all.yaml': objects('blue') }, { source: given });
    expect(lines).toEqual(['a: update web', 'web: update web-c']);
  });

  test("with saved objects, a release is upgraded from Helm's record, and not from the base", async () => {
    const marks = {
      labels: { 'app.kubernetes.io/managed-by': 'Helm' },
      annotations: { 'meta.helm.sh/release-name': 'web', 'meta.helm.sh/release-namespace': 'flux-system' },
    };
    const older = object('v1', 'ConfigMap', 'older', {}, { namespace: 'flux-system', ...marks });
    const stored = { name: 'web', namespace: 'flux-system', version: 4, info: { status: 'deployed' } };
    const content = gzipSync(JSON.stringify({ ...stored, manifest: `---\n${JSON.stringify(older)}\n` }));
    const record = object(
      'v1',
      'Secret',
      'sh.helm.release.v1.web.v4',
      { type: 'helm.sh/release.v1', data: { release: btoa(content.toString('base64')) } },
      { namespace: 'flux-system', labels: { owner: 'helm', name: 'web', version: '4', status: 'deployed' } },
    );
    const files = { ...flux({ a: [release()] }), ...chart('chart', 'c') };
    const { lines } = await reviewed(files, chart('chart', 'c', '1.0.1'), { live: [older, record] });
    expect(lines).toEqual(['web: create web-c', 'web: delete older']);
  });

  test('a release under another name is uninstalled first', async () => {
    const { lines, web } = await reviewed(
      { ...flux({ a: [release()] }), ...chart('chart', 'c') },
      { 'a/all.yaml': release({ releaseName: 'new' }) },
    );
    expect([lines, codes(web.warnings)]).toEqual([
      ['a: update web', 'web: delete web-c', 'web: create new-c'],
      ['REINSTALLED'],
    ]);
  });
});

test("a respelling is no change, though Argo CD's annotation records it", async () => {
  const web = (memory) => deployment('web', { container: { resources: { limits: { memory } } } });
  const { a } = await reviewed(
    { 'cluster/a.yaml': application('a'), 'a/all.yaml': web('1Gi') },
    { 'a/all.yaml': web('1024Mi') },
  );
  expect(a).toMatchObject({ status: 'unchanged', files: ['a/all.yaml'] });
});

test("a row that leaves an ApplicationSet deletes its app's objects, in that cluster only", async () => {
  const set = (...names) => ({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: 'set', namespace: 'argocd' },
    spec: {
      generators: [{ list: { elements: names.map((name) => ({ name })) } }],
      template: {
        metadata: { name: '{{name}}' },
        spec: application('a', {}, { destination: { name: '{{name}}', namespace: 'shop' } }).spec,
      },
    },
  });
  const { lines, west } = await reviewed(
    { 'cluster/set.yaml': set('east', 'west'), 'a/all.yaml': map('a') },
    { 'cluster/set.yaml': set('east', 'north') },
  );
  expect(lines).toEqual([
    'set: update set',
    'set: create north',
    'set: delete west',
    'north: create a',
    'west: delete a',
  ]);
  expect(west.cluster).toBe('cluster@west');
});

test('a plain overlay is applied with kubectl, which prunes nothing', async () => {
  const base = {
    'cluster/kustomization.yaml': { resources: ['all.yaml'] },
    'cluster/all.yaml': [deployment('web'), map('gone')],
  };
  const { lines, cluster } = await reviewed(base, { 'cluster/all.yaml': deployment('web', { app: 'other' }) });
  expect([lines, cluster.leftBehind.map(({ name }) => name), cluster.caveats]).toEqual([
    ['cluster: invalid web'],
    ['gone'],
    [],
  ]);
});
