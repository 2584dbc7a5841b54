// Drift of rendered apps, whose values may be encrypted or random. The live objects come from the model.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createApiServer, drift, plan, render } from '../../../src/library/index.ts';
import { driftFrom } from '../../../src/library/node.ts';
import { fieldwise } from '../../support/cli.ts';
import { application } from '../../support/gitops/plan.ts';
import { asText } from '../../support/live-plan.ts';
import { HOME, configMap, helmRelease, kustomization, repository, useRenderers } from '../../support/repository.ts';

useRenderers();

const inShop = (name: string, data = {}) => configMap(name, data, 'shop');
const secret = (stringData: object) => ({ ...inShop('db'), kind: 'Secret', data: undefined, stringData });

/** The live objects after an apply with these options, and then the editor's patches to the objects with these names. */
async function applied(
  manifests: any[],
  options: object,
  edits: Record<string, object> = {},
  editor = 'ann',
): Promise<any[]> {
  const server = await createApiServer();
  for (const { result, ...name } of (await plan(manifests, { ...options, live: [], showSecrets: true })).objects) {
    server.create(result, { fieldManager: 'none' });
    const { managedFields } = result.metadata as any;
    server.patch(name, { metadata: { managedFields } }, { fieldManager: 'none' });
    if (edits[name.name]) server.patch(name, edits[name.name], { fieldManager: editor });
  }
  return server.list();
}

const ofRelease = (object: any, labels = {}) => ({
  ...object,
  metadata: {
    ...object.metadata,
    labels: { ...object.metadata.labels, ...labels, 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'shop' },
  },
});

const found = ({ objects }) =>
  objects.flatMap(({ name, status, reason, fields }) =>
    fields.length
      ? fields.map(({ field, manager, nextApply }) => `${name} ${field} ${manager} ${nextApply}`)
      : `${name} ${reason ?? status}`,
  );

test.each([
  ['argocd', application({ destination: { namespace: 'shop' } })],
  ['flux', kustomization('shop', './shop')],
] as const)("an object with the marks of %s's app is extra, and one of another app is not", async (client, app) => {
  const other = { ...app, metadata: { ...app.metadata, name: 'other' } };
  // A controller may own more of an object than its applier does.
  const filled = { old: { data: { b: '1', c: '1', d: '1', e: '1' } } };
  const live = [
    ...(await applied([inShop('web'), inShop('old', { a: '1' })], { client, appFile: app }, filled, 'istiod')),
    ...(await applied([inShop('foreign', { a: '1' })], { client, appFile: other })),
  ];
  const report = await drift(inShop('web'), { live, client, appFile: app });
  expect(found(report)).toEqual(['old marked']);
  expect(report.objects[0].command).toContain('kubectl delete configmap/old -n shop');
});

test("Flux's encrypted values are drift only once somebody else has written them, and are never patched", async () => {
  const encrypted = 'ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]';
  const app = kustomization('shop', './shop', {
    decryption: { provider: 'sops' },
    postBuild: { substituteFrom: [{ kind: 'Secret', name: 'vars' }] },
  });
  const sops = { mac: encrypted, version: '3.9.0' };
  const vars = { ...secret({ WORD: encrypted }), metadata: { name: 'vars', namespace: 'flux-system' }, sops };
  const dir = repository({
    'clusters/prod/apps.yaml': [app, vars],
    'shop/all.yaml': [
      { ...secret({ password: encrypted, user: encrypted }), sops },
      inShop('web', { line: 'say ${WORD}', size: 'big' }),
    ],
  });
  const decrypted = [secret({ password: 'hunter2-a', user: 'a' }), inShop('web', { line: 'say hunter2', size: 'big' })];
  const after = async (edits: Record<string, object>, showSecrets = false) => {
    const live = await applied(decrypted, { client: 'flux', appFile: kustomization('shop', './shop') }, edits);
    return driftFrom({ paths: [join(dir, 'clusters/prod')] }, { live, app: 'shop', offline: true, showSecrets });
  };
  const untouched = await after({});
  expect(found(untouched)).toEqual([]);
  expect(untouched.caveats.map(({ code }) => code)).toContain('SOPS_ENCRYPTED');

  const edits = {
    db: { data: { password: btoa('hunter2-b') } },
    web: { data: { line: 'shout hunter2', size: 'small' } },
  };
  const report = await after(edits);
  expect(found(report).sort()).toEqual([
    'db .data.password ann reverts',
    'web .data.line ann reverts',
    'web .data.size ann reverts',
  ]);
  expect(render(report, 'json')).not.toMatch(/hunter2|aHVudGVy/);
  const writes = (await after(edits, true)).objects.flatMap(({ revert }) => revert.filter(({ op }) => op !== 'test'));
  expect(writes).toEqual([{ op: 'replace', path: '/data/size', value: 'big' }]);
});

const CHART = {
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
  'chart/templates/all.yaml': `
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: {{ randAlphaNum 12 | quote }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: run-{{ randAlpha 5 | lower }}}
data: {size: big, color: red}
`,
};
const installed = [secret({ password: 'hunter2-a' }), inShop('run-abcde', { size: 'big', color: 'red' })];

test('what a chart draws at random is no drift, be it a value or a name', async () => {
  const crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', metadata: { name: 'a.b.c' } };
  const cwd = repository({ ...CHART, 'chart/crds/a.yaml': crd });
  const objects = [...installed, inShop('old-abcde', { a: '1' })].map((one) => ofRelease(one));
  const live = await applied(objects, { fieldManager: 'helm' }, { 'run-abcde': { data: { size: 'small' } } });
  const args = ['drift', '-f', 'chart', '-n', 'shop', '--live', '-', '-o', 'json'];
  const { stdout, stderr } = await fieldwise(args, { cwd, input: asText(live) });
  expect(stderr).toBe('');
  expect(found(JSON.parse(stdout))).toEqual(['run-abcde .data.size ann conflicts', 'old-abcde marked']);
});

test("a HelmRelease's driftDetection says what is ignored, and when the next apply is", async () => {
  const labels = { 'helm.toolkit.fluxcd.io/name': 'shop', 'helm.toolkit.fluxcd.io/namespace': 'flux-system' };
  const live = await applied(
    installed.map((one) => ofRelease(one, labels)),
    { fieldManager: 'helm-controller' },
    { 'run-abcde': { data: { size: 'small', color: 'blue' } } },
  );
  const under = (driftDetection: object | undefined, objects = live) => {
    const spec = {
      releaseName: 'shop',
      targetNamespace: 'shop',
      chart: { spec: { chart: './chart', sourceRef: HOME } },
    };
    const dir = repository({ ...CHART, 'clusters/prod/shop.yaml': helmRelease('shop', { ...spec, driftDetection }) });
    return driftFrom({ paths: [join(dir, 'clusters/prod')] }, { live: objects, app: 'shop', offline: true });
  };
  const off = await under(undefined);
  expect(found(off)).toEqual(['run-abcde .data.color ann reverts', 'run-abcde .data.size ann reverts']);
  expect(off.appliers.join()).toContain('only at the next upgrade');

  const ignore = [{ paths: ['/data/size'] }, { paths: [''], target: { kind: 'Secret' } }];
  const on = await under(
    { mode: 'enabled', ignore },
    live.filter(({ kind }) => kind !== 'Secret'),
  );
  expect(found(on)).toEqual(['run-abcde .data.color ann reverts']);
  expect(on.summary).toMatchObject({ hiddenFields: 1, hiddenObjects: 1 });
  expect(on.appliers.join()).toContain('next reconciliation');
});
