import { describe, expect, test } from 'vitest';
import { useRenderers } from '../../support/repository.ts';
import {
  application,
  claim,
  codes,
  crdOf,
  deployment,
  flux,
  map,
  namespace,
  object,
  reviewed,
} from '../../support/review.ts';

useRenderers();

describe('the model cluster', () => {
  test("another app's namespace, CRD and quota count, and what no app defines is not missing", async () => {
    const guards = [
      namespace({ 'pod-security.kubernetes.io/enforce': 'baseline' }),
      object('v1', 'ResourceQuota', 'q', { spec: { hard: { pods: '2' } } }),
    ];
    const base = flux({
      a: [map('a')],
      busy: [deployment('busy', { spec: { replicas: 2 } })],
      z: [...guards, crdOf({ size: { type: 'integer' } })],
    });
    const { lines, report } = await reviewed(base, {
      'a/all.yaml': [
        map('a'),
        deployment('one-more'),
        object('example.com/v1', 'Disk', 'wrong', { size: 'big' }),
        object('example.com/v1', 'Disk', 'newer', { zone: 'a' }),
        object('other.example.com/v1', 'Thing', 'thing'),
        {
          ...deployment('elsewhere', { pod: { serviceAccountName: 'unseen' } }),
          metadata: { name: 'elsewhere', namespace: 'unseen' },
        },
      ],
      'z/all.yaml': [...guards, crdOf({ size: { type: 'integer' }, zone: { type: 'string' } })],
    });
    expect(lines).toEqual([
      'a: create one-more, no pods',
      'a: invalid wrong',
      'a: create newer',
      'a: create thing',
      'a: create elsewhere',
      'z: update disks.example.com',
    ]);
    expect(codes(report.caveats)).toEqual(['NO_SCHEMA']);
  });

  test("a quota's use follows each app's change, in their order", async () => {
    const quota = object('v1', 'ResourceQuota', 'q', { spec: { hard: { pods: '5', configmaps: '2' } } });
    const scaled = (name, replicas) => deployment(name, { spec: { replicas } });
    const base = flux({ a: [scaled('a', 3), map('a')], b: [scaled('b', 1)], c: [scaled('c', 1)], z: [quota] });
    const { lines } = await reviewed(base, {
      'a/all.yaml': [scaled('a', 1), map('a')],
      'b/all.yaml': [scaled('b', 3), map('b')],
      'c/all.yaml': [scaled('c', 2), map('c')],
    });
    expect(lines).toEqual(['a: update a', 'b: update b', 'b: create b', 'c: update c, no pods', 'c: invalid c']);
  });

  test('a node port is free once an earlier app has given it up', async () => {
    const service = (name, nodePort) =>
      object('v1', 'Service', name, { spec: { type: 'NodePort', ports: [{ port: 80, nodePort }] } });
    const base = flux({ a: [service('a', 30_001)], b: [service('b', 30_002)], c: [service('c', 30_003)] });
    const { lines } = await reviewed(base, {
      'a/all.yaml': service('a', 30_004),
      'b/all.yaml': service('b', 30_001),
      'c/all.yaml': service('c', 30_004),
    });
    expect(lines).toEqual(['a: update a', 'b: update b', 'c: invalid c']);
  });

  test('a claim may grow, and not shrink', async () => {
    const to = async (size) => (await reviewed(flux({ a: [claim('2Gi')] }), { 'a/all.yaml': claim(size) })).lines;
    expect([await to('3Gi'), await to('1Gi')]).toEqual([['a: update data'], ['a: invalid data']]);
  });

  test('a fault of the base is not blamed on the change, and hides nothing', async () => {
    const bad = (more = {}) => deployment('bad', { spec: { replicas: 'many' }, ...more });
    const host = (image) => deployment('host', { image, pod: { hostNetwork: true } });
    const base = flux({
      a: [bad(), host('web:1'), map('gone')],
      z: [namespace({ 'pod-security.kubernetes.io/enforce': 'baseline' })],
    });
    const { lines, a, report } = await reviewed(base, { 'a/all.yaml': [bad(), host('web:2')] });
    expect(lines).toEqual(['a: update host', 'a: delete gone']);
    expect([a.baseFaults.map(({ name }) => name), report.summary.invalid, report.summary.podsRefused]).toEqual([
      ['bad', 'host'],
      0,
      0,
    ]);
    const worse = await reviewed(base, {
      'a/all.yaml': [bad({ container: { name: 'Not_A_Name' } }), host('web:1'), map('gone')],
    });
    expect(worse.a.objects).toMatchObject([
      { action: 'invalid', errors: [{ field: expect.stringMatching(/containers.*name$/) }] },
    ]);
  });

  test('an unknown variable is no refusal, and an encrypted Secret changes only with its ciphertext', async () => {
    const ingress = (host) => object('networking.k8s.io/v1', 'Ingress', 'web', { spec: { rules: [{ host }] } });
    const secret = (name, data) =>
      object('v1', 'Secret', name, {
        stringData: { key: `ENC[AES256_GCM,data:${data},type:str]` },
        sops: { mac: data },
      });
    const spec = {
      decryption: { provider: 'sops' },
      postBuild: { substituteFrom: [{ kind: 'Secret', name: 'unseen' }] },
    };
    const { lines, a } = await reviewed(
      flux({ a: [ingress('a.${DOMAIN}'), secret('same', 'a'), secret('new', 'a')] }, spec),
      {
        'a/all.yaml': [ingress('b.${DOMAIN}'), secret('same', 'a'), secret('new', 'b')],
      },
    );
    expect(lines).toEqual(['a: update web', 'a: update new']);
    expect(a.objects[0].changes).toMatchObject([{ after: 'b.${DOMAIN}' }]);
  });
});

test('with saved objects, the head is planned against them', async () => {
  const live = [deployment('web', { app: 'older' })];
  const { lines } = await reviewed(
    flux({ a: [deployment('web')] }),
    { 'a/all.yaml': deployment('web', { image: 'web:2' }) },
    { live },
  );
  expect(lines).toEqual(['a: invalid web']);
});

test('with saved objects and no inventory, each app prunes only what has its own mark', async () => {
  const owned = (name, app) => {
    const annotations = { 'argocd.argoproj.io/tracking-id': `${app}:/ConfigMap:shop/${name}` };
    return object('v1', 'ConfigMap', name, {}, { annotations });
  };
  const { lines } = await reviewed(
    { 'cluster/all.yaml': [application('a'), application('b')], 'a/all.yaml': map('a'), 'b/all.yaml': map('b') },
    { 'a/all.yaml': map('a', { new: '1' }), 'b/all.yaml': map('b', { new: '1' }) },
    { live: [owned('a', 'a'), owned('b', 'b'), owned('old-a', 'a'), owned('old-b', 'b'), owned('other', 'c')] },
  );
  expect(lines.toSorted()).toEqual(['a: delete old-a', 'a: update a', 'b: delete old-b', 'b: update b']);
});

test('a new version of a kind is a change, unless its CRD shows that the same is stored', async () => {
  const disk = (version) => object(`example.com/${version}`, 'Disk', 'disk');
  const moved = (crds) => reviewed(flux({ a: [disk('v1')], b: [map('b'), ...crds] }), { 'a/all.yaml': disk('v2') });
  const { a, report } = await moved([]);
  expect(a.objects).toMatchObject([{ action: 'update', changes: [{ path: ['apiVersion'] }] }]);
  expect(codes(report.caveats)).toEqual(['NO_SCHEMA']);
  expect((await moved([crdOf({}, ['v1', 'v2'])])).lines).toEqual([]);
});
