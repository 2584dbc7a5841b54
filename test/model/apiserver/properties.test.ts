import { expect, test } from 'vitest';
import { normalize } from '../../../src/model/apiserver/normalize.ts';
import { write } from '../../../src/model/apiserver/write.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { edit } from '../../agreement/fuzz/edits.ts';
import { CRDS, SEEDS, named } from '../../agreement/fuzz/fixtures.ts';
import { random } from '../../agreement/fuzz/random.ts';

const bundle = await loadBundle('1.34');
const catalog = createCatalog(bundle, CRDS);
const NOW = '2030-01-01T00:00:00Z';
const apply = (object: any, live?: any) => write({ verb: 'apply', manager: 'ci', object }, live, { catalog, now: NOW });
const manifestOf = (seed: any) => named(seed, catalog.find(seed)!, 1).object;

function frozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

test('every stored kind has a seed', () => {
  const unseeded = bundle.resources.filter(
    ({ stored, apiVersion, kind }) =>
      stored && !SEEDS.some((seed) => seed.apiVersion === apiVersion && seed.kind === kind),
  );
  expect(unseeded).toEqual([]);
});

test('applying twice changes nothing, and neither write changes what it is given', () => {
  let applied = 0;
  for (let number = 0; number < 6 * SEEDS.length; number++) {
    const seed = SEEDS[number % SEEDS.length];
    const manifest = frozen(edit(manifestOf(seed), catalog.find(seed)!.type, random(number), 2));
    const first = apply(manifest);
    if (first.status !== 'stored') continue;
    const second = apply(manifest, frozen(first.object));
    // A new Pod gets more than its manifest states, which it may then not lose.
    if (second.status !== 'stored' && seed.kind === 'Pod') continue;
    const values = ({ metadata, status: _status, ...rest }: any) => ({ ...rest, labels: metadata.labels });
    expect(second.status === 'stored' && values(second.object), `${seed.kind} ${number}`).toEqual(values(first.object));
    applied++;
  }
  expect(applied).toBeGreaterThan(200);
});

const seedOf = (kind: string) => manifestOf(SEEDS.find((seed) => seed.kind === kind));
const codes = (object: any, live?: any) => apply(object, live).caveats.map(({ code }) => code);

test('an ordinary object has no caveat', () => {
  const noisy = SEEDS.filter((seed) => codes(manifestOf(seed)).length).map(({ kind }) => kind);
  expect(noisy).toEqual([]);
});

test.each([
  ['FEATURE_GATED', 'Lease', { spec: { strategy: 'OldestEmulationVersion' } }],
  ['IP_FAMILIES_ASSUMED', 'Service', { spec: { ports: [{ port: 80 }], ipFamilyPolicy: 'PreferDualStack' } }],
  ['SET_BY_CONTROLLER', 'ClusterRole', { aggregationRule: { clusterRoleSelectors: [{}] } }],
  ['NO_SCHEMA', 'Gadget', { kind: 'Unheard' }],
])('%s is said of a %s', (code, kind, changes) => {
  expect(codes({ ...seedOf(kind), ...changes })).toEqual([code]);
});

test('a gated field that the live object has is kept without a caveat', () => {
  const lease = { ...seedOf('Lease'), spec: { strategy: 'OldestEmulationVersion' } };
  expect(apply(lease, lease)).toMatchObject({ object: { spec: lease.spec }, caveats: [] });
});

test('an object that is being deleted gets a caveat, and no new finalizer', () => {
  const map = seedOf('ConfigMap');
  const withMetadata = (more: object) => ({ ...map, metadata: { ...map.metadata, ...more } });
  const live = withMetadata({ deletionTimestamp: NOW, finalizers: ['example.test/a'] });
  expect(codes(map, live)).toEqual(['BEING_DELETED']);
  expect(apply(withMetadata({ finalizers: ['example.test/b'] }), live)).toMatchObject({
    errors: [{ field: '.metadata.finalizers' }],
  });
});

test('a refusal names the field by its keys, and does not quote its value', () => {
  const pod = { ...seedOf('Pod'), spec: { containers: [{ name: 'web', image: 'app', imagePullPolicy: 'hunter2' }] } };
  expect(apply(pod)).toMatchObject({
    errors: [
      {
        code: 'INVALID_VALUE',
        field: '.spec.containers[name="web"].imagePullPolicy',
        message: 'must be Always or IfNotPresent or Never',
      },
    ],
  });
});

test("a pod's spec that objects share means to each what a copy would", () => {
  const container = { name: 'a', image: 'a', volumeMounts: [{ name: 'data', mountPath: '/data' }] };
  const specs = [{ containers: [container] }, { containers: [{ name: 'a', image: 'a' }], restartPolicy: 'Never' }];
  const labels = { app: 'a' };
  const claims = [
    { metadata: { name: 'data' }, spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1' } } } },
  ];
  const objects = specs.flatMap((spec) =>
    [
      ['StatefulSet', { volumeClaimTemplates: claims }],
      ['StatefulSet', {}],
      ['Deployment', {}],
    ].map(([kind, more]: any) => ({
      apiVersion: 'apps/v1',
      kind,
      metadata: { name: 'a' },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec }, ...more },
    })),
  );
  const normalizePair = objects.map((object) => normalize(object, catalog));
  expect(normalizePair).toEqual(objects.map((object) => normalize(structuredClone(object), catalog)));
  expect(normalizePair.map(({ errors }) => errors.length > 0)).toEqual([false, true, true, true, true, true]);
});

test('a kind that is only a question to the server cannot be applied', () => {
  const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenReview', metadata: { name: 'a' }, spec: {} };
  expect(apply(review)).toMatchObject({ status: 'invalid', errors: [{ code: 'NOT_STORED' }] });
});

// The server's own controllers write a CRD's status, so this cannot be recorded. The fuzzer has seen it on 1.34.
test('an apply leaves a CRD with an empty list of conditions as it is', () => {
  const manifest = manifestOf(SEEDS.find(({ kind }) => kind === 'CustomResourceDefinition'));
  const { object }: any = apply(manifest);
  const live = { ...object, status: { ...object.status, conditions: [] } };
  expect(apply(manifest, live)).toMatchObject({ object: { status: { conditions: [] } } });
});
