import { expect, test } from 'vitest';
import { helmRelease, HOME, useRenderers } from '../../support/repository.ts';
import { application, codes, crdOf, flux, release, reviewed } from '../../support/review.ts';

useRenderers();

const crd = crdOf({ size: { type: 'integer' } });
const chartOf = (dir, files) => ({
  [`${dir}/Chart.yaml`]: { apiVersion: 'v2', name: 'c', version: '1.0.0' },
  ...Object.fromEntries(Object.entries(files).map(([path, content]) => [`${dir}/${path}`, content])),
});
const disk = (condition) =>
  `{{ if ${condition} }}\napiVersion: example.com/v1\nkind: Disk\nmetadata: {name: disk}\nsize: {{ .Values.size }}\n{{ end }}\n`;
const HAS = '.Capabilities.APIVersions.Has';
const operator = helmRelease('operator', { chart: { spec: { chart: 'operator', sourceRef: HOME } } });

test.each([
  ['states', `${HAS} "example.com/v1"`],
  ['puts together', `${HAS} (printf "example.com/v1/%s" "Disk")`],
  ['takes from its values', `${HAS} .Values.api`],
  ['hands to a helper', 'include "has" (list . "example.com/v1/Disk")'],
])("another chart's CRD answers a question that a chart %s", async (_name, condition) => {
  const files = (size, ...others) => ({
    ...flux({ a: [release({ values: { size, api: 'example.com/v1' } }), ...others] }),
    ...chartOf('operator', { 'templates/crd.yaml': crd }),
    ...chartOf('chart', {
      'templates/disk.yaml': disk(condition),
      'templates/_has.tpl': `{{ define "has" }}{{ if (first .)${HAS} (last .) }}yes{{ end }}{{ end }}`,
    }),
  });
  expect((await reviewed(files(1, operator), files(2, operator))).web).toMatchObject({
    objects: [{ changes: [{ field: '.size' }] }],
    caveats: [],
  });
  const { web } = await reviewed(files(1), files(2));
  expect([web.status, codes(web.caveats)]).toEqual(['unchanged', ['CAPABILITIES_ASSUMED']]);
});

test('a group under k8s.io that is not built in is a caveat too', async () => {
  const files = (size) => ({
    ...flux({ a: [release({ values: { size } })] }),
    ...chartOf('chart', { 'templates/disk.yaml': disk(`${HAS} "autoscaling.k8s.io/v1"`) }),
  });
  expect(codes((await reviewed(files(1), files(2))).web.caveats)).toEqual(['CAPABILITIES_ASSUMED']);
});

test('a chart that makes a CRD only while it is absent keeps it', async () => {
  const template = `{{ if not (${HAS} "example.com/v1") }}\n${JSON.stringify(crd)}\n{{ end }}\n`;
  const change = { ...flux({ a: [release()] }), ...chartOf('chart', { 'templates/crd.yaml': template }) };
  expect((await reviewed(flux({}), change)).lines).toContain('web: create disks.example.com');
});

test.each([
  ['a chart', chartOf('web', { 'templates/disk.yaml': disk(`${HAS} "example.com/v1"`), 'values.yaml': 'size: 1' })],
  [
    'helmCharts',
    {
      'web/kustomization.yaml': { helmCharts: [{ name: 'c', releaseName: 'web', valuesInline: { size: 1 } }] },
      ...chartOf('web/charts/c', { 'templates/disk.yaml': disk(`${HAS} "example.com/v1"`), 'values.yaml': '{}' }),
    },
  ],
])('a new CRD reaches an Application with %s that asks for it', async (_name, web) => {
  const change = { 'cluster/operator.yaml': application('operator'), ...chartOf('operator', { 'crds/crd.yaml': crd }) };
  const { lines } = await reviewed({ 'cluster/web.yaml': application('web'), ...web }, change);
  expect(lines).toContain('web: create disk');
});
