import { describe, expect, test } from 'vitest';
import { chart, useRenderers } from '../../support/repository.ts';
import { codes, crdOf, deployment, flux, map, namespace, object, release, reviewed } from '../../support/review.ts';

useRenderers();

const policy = (expression) => [
  {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name: 'p' },
    spec: {
      matchConstraints: {
        resourceRules: [
          { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['deployments'] },
        ],
      },
      validations: [{ expression }],
    },
  },
  {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: { name: 'p' },
    spec: { policyName: 'p', validationActions: ['Deny'] },
  },
];
const TRUSTED = "object.spec.template.spec.containers.all(c, c.image.startsWith('trusted/'))";

describe('the impact on apps that no changed file reaches', () => {
  const size = { size: { type: 'integer' } };
  const disk = (rest, version = 'v1') => object(`example.com/${version}`, 'Disk', 'disk', rest);
  const host = (hostNetwork) => deployment('web', { pod: { hostNetwork } });
  const baseline = namespace({ 'pod-security.kubernetes.io/enforce': 'baseline' });
  const limited = (memory) => deployment('web', { container: { resources: { limits: { memory } } } });
  const range = object('v1', 'LimitRange', 'r', { spec: { limits: [{ type: 'Container', max: { memory: '1Gi' } }] } });

  test.each([
    ['loses-field', [crdOf({ ...size, zone: { type: 'string' } })], [crdOf(size)], disk({ zone: 'a' }), disk({})],
    ['pods-refused', [namespace()], [baseline], host(true), host(false)],
    ['pods-refused', [map('z')], [map('z'), range], limited('2Gi'), limited('1Gi')],
    [
      'denied',
      [map('z')],
      [map('z'), ...policy(TRUSTED)],
      deployment('web'),
      deployment('web', { image: 'trusted/a' }),
    ],
  ])('%s is reported, unless the change mends the object too (%#)', async (effect, old, now, hurt, mended) => {
    const effects = async (change) =>
      (await reviewed(flux({ a: [hurt], z: old }), { 'z/all.yaml': now, ...change })).z.objects
        .flatMap(({ impact = [] }) => impact)
        .map((one) => one.effect);
    expect([await effects({}), await effects({ 'a/all.yaml': mended })]).toEqual([[effect], []]);
  });

  test('a field is lost although the change edits another field of its object', async () => {
    const zoned = crdOf({ ...size, zone: { type: 'string', default: 'a' } });
    const { z } = await reviewed(flux({ a: [disk({ size: 1 })], z: [zoned] }), {
      'z/all.yaml': [crdOf(size)],
      'a/all.yaml': disk({ size: 2 }),
    });
    expect(z.objects[0].impact).toMatchObject([{ effect: 'loses-field', field: expect.stringContaining('.zone') }]);
  });

  test('a quota hurts the pods that state no amount, and those that it has no room for', async () => {
    const web = (replicas) => deployment('web', { spec: { replicas } });
    const linesWith = async (hard, change = {}) =>
      (
        await reviewed(flux({ a: [web(3)], z: [map('z')] }), {
          'z/all.yaml': [map('z'), object('v1', 'ResourceQuota', 'q', { spec: { hard } })],
          ...change,
        })
      ).lines.at(-1);
    expect(await linesWith({ 'limits.memory': '1Gi' })).toBe('z: create q, HURTS_LIVE_OBJECTS');
    expect(await linesWith({ pods: '2' })).toBe('z: create q, QUOTA_BELOW_USE');
    expect(await linesWith({ pods: '2' }, { 'a/all.yaml': web(2) })).toBe('z: create q');
  });

  test("a quota counts the claims that controllers have made for the base's pods", async () => {
    const request = (storage) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } });
    const claim = (storage) => object('v1', 'PersistentVolumeClaim', 'more', { spec: request(storage) });
    const quota = object('v1', 'ResourceQuota', 'q', { spec: { hard: { 'requests.storage': '3Gi' } } });
    const set = (image) => ({
      ...deployment('db', {
        image,
        spec: { replicas: 2, volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: request('1Gi') }] },
      }),
      kind: 'StatefulSet',
    });
    const scratch = (image) => {
      const web = deployment('web', { image, spec: { replicas: 2 } });
      web.spec.template.spec.volumes = [{ name: 's', ephemeral: { volumeClaimTemplate: { spec: request('1Gi') } } }];
      return web;
    };
    for (const workload of [set, scratch]) {
      const { name } = workload('a:1').metadata;
      const lineWith = async (change) =>
        (await reviewed(flux({ a: [workload('a:1')], z: [quota] }), change)).lines.at(-1);
      expect(await lineWith({ 'z/all.yaml': [quota, claim('1Gi')] })).toBe('z: create more');
      expect(await lineWith({ 'z/all.yaml': [quota, claim('2Gi')] })).toMatch(/^z: invalid more/);
      expect(await lineWith({ 'a/all.yaml': workload('a:2') })).toBe(`a: update ${name}`);
    }
  });

  test("a CRD's version that another app still uses is named", async () => {
    const { text } = await reviewed(flux({ a: [disk({}, 'v1beta1')], z: [crdOf(size, ['v1', 'v1beta1'])] }), {
      'z/all.yaml': crdOf(size),
    });
    expect(text).toContain('stops serving example.com/v1beta1, so Kustomization flux-system/a can no longer sync');
  });
});

describe('an unknown variable', () => {
  const spec = { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'unseen' }] } };

  test("is no refusal by a policy, nor in a release's values", async () => {
    const template = JSON.stringify(map('NAME')).replace('NAME', '{{ .Values.name }}');
    const base = { ...flux({ a: [map('a')], z: policy(TRUSTED) }, spec), ...chart('chart', 'c') };
    const { lines, web } = await reviewed(
      { ...base, 'chart/templates/map.yaml': template },
      {
        'a/all.yaml': [
          map('a'),
          deployment('new', { image: '${REGISTRY}/a' }),
          release({ values: { name: 'a-${ENV}' } }),
        ],
      },
    );
    expect(lines.toSorted()).toEqual(['a: create new', 'a: create web', 'web: create a-${ENV}']);
    expect(codes(web.caveats)).toContain('VALUES_ASSUMED');
  });

  test('hides no refusal of another field', async () => {
    const web = (app) => deployment('web', { app, spec: { replicas: '${N}' } });
    expect((await reviewed(flux({ a: [web('a')] }, spec), { 'a/all.yaml': web('b') })).lines).toEqual([
      'a: invalid web',
    ]);
  });
});
