import { describe, expect, test } from 'vitest';
import { patch, widget } from '../../../support/flux-apps.ts';
import { HOME, chart, configMap, helmRelease, render, repository, useRenderers } from '../../../support/repository.ts';
import { codes } from '../../../support/review.ts';

useRenderers();

describe('a HelmRelease', () => {
  const release = (spec, chartSpec = {}) =>
    helmRelease('web', { chart: { spec: { chart: './chart', sourceRef: HOME, ...chartSpec } }, ...spec });
  const rendered = async (objects, files = {}, options = {}) =>
    (await render(repository({ ...chart('chart', 'shop'), 'cluster/all.yaml': objects, ...files }), options)).web;

  test('takes its values in order, and passes through its post-renderers', async () => {
    const web = await rendered(
      [
        configMap('values', { 'values.yaml': 'a: {b: 1, c: 1}\nlist: [1, 2]', port: '80' }),
        release(
          {
            targetNamespace: 'shop',
            valuesFrom: [
              { kind: 'ConfigMap', name: 'values' },
              { kind: 'ConfigMap', name: 'values', valuesKey: 'port', targetPath: 'ports[0].a\\.b' },
              { kind: 'Secret', name: 'none', optional: true },
            ],
            values: { a: { c: 2 }, list: [3] },
            postRenderers: [
              {
                kustomize: {
                  patches: [patch([{ op: 'add', path: '/data/patched', value: 'yes' }], { kind: 'ConfigMap' })],
                },
              },
            ],
          },
          { valuesFiles: ['prod.yaml'], reconcileStrategy: 'Revision' },
        ),
      ],
      {
        'prod.yaml': 'size: 3\n',
        'chart/crds/w.yaml': {
          apiVersion: 'apiextensions.k8s.io/v1',
          kind: 'CustomResourceDefinition',
          metadata: { name: 'w' },
        },
      },
    );
    const [crd, map] = web.objects;
    expect(crd.kind).toBe('CustomResourceDefinition');
    expect(map).toMatchObject({
      metadata: { name: 'shop-web-shop', labels: { 'helm.toolkit.fluxcd.io/name': 'web' } },
      data: { patched: 'yes', version: expect.stringMatching(/^1\.0\.0\+[\da-f]{12}\.1$/) },
    });
    expect(JSON.parse(map.data.values)).toEqual({ size: 3, a: { b: 1, c: 2 }, list: [3], ports: [{ 'a.b': 80 }] });
    expect(web.manifests[1].source.file).toMatch(/chart\/templates\/map.yaml$/);
  });

  test('tells the fields that are drawn at random, and the APIs that the cluster has', async () => {
    const template =
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: more}\ndata:\n  key: {{ randAlpha 20 }}\n' +
      '  has: "{{ .Capabilities.APIVersions.Has "example.com/v1" }} {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }} {{ .Capabilities.APIVersions.Has "other.com/v1" }}"\n';
    const web = await rendered([release({}), widget({})], { 'chart/templates/more.yaml': template });
    expect(web.varying).toMatchObject([
      { manifest: { object: { data: { has: 'true true false' } } }, path: ['data', 'key'] },
    ]);
    expect(codes(web.caveats)).toEqual(['CAPABILITIES_ASSUMED', 'RENDER_VARIES']);
  });

  test('can be left unrendered, and still knows its inputs', async () => {
    const programs: string[] = [];
    const web = await rendered(
      [release({})],
      {},
      { wantsChart: () => false, onRun: ({ program }) => programs.push(program) },
    );
    expect([web.status, programs, web.inputs.has('chart/templates/map.yaml')]).toEqual(['deferred', [], true]);
    expect(web.fingerprint).toEqual((await rendered([release({})])).fingerprint);
  });

  test('is unknown without its values', async () => {
    expect((await rendered([release({ valuesFrom: [{ kind: 'Secret', name: 'outside' }] })])).error.code).toBe(
      'VALUES_UNKNOWN',
    );
  });
});
