import { expect, test } from 'vitest';
import { savedObjectsState } from '../../../src/cluster/saved/objects.ts';
import { normalize } from '../../../src/model/apiserver/normalize.ts';
import { write } from '../../../src/model/apiserver/write.ts';
import {
  BUNDLED_VERSIONS,
  loadBundle,
  minorOf,
  resourceKey,
  standInCaveats,
} from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { removalOf } from '../../../src/model/schema/removed.ts';
import { diff } from '../../../src/workflows/diff/diff.ts';

const catalogOf = async (version: string) => createCatalog(await loadBundle(version));
const pod = (container: object) => ({
  apiVersion: 'v1',
  kind: 'PodTemplate',
  metadata: { name: 'a', namespace: 'default' },
  template: { spec: { containers: [{ name: 'a', image: 'a:1', ...container }] } },
});
const apply = async (version: string, object: any, live?: any): Promise<any> =>
  write({ verb: 'apply', manager: 'ci', object }, live, {
    catalog: await catalogOf(version),
    now: '2030-01-01T00:00:00Z',
  });

test.each(BUNDLED_VERSIONS)('%s has a bundle of its own, with every type that it refers to', async (version) => {
  const bundle = await loadBundle(`v${version}.2-eks-1`);
  expect([bundle.kubeVersion, standInCaveats(bundle)]).toEqual([version, []]);
  const names = [...JSON.stringify(bundle).matchAll(/"\$ref":"(.*?)"/g)].map(([, name]) => name!);
  expect([...names, ...bundle.resources.map(({ type }) => type)].filter((one) => !bundle.definitions[one])).toEqual([]);
});

test.each([
  ['1.24', '1.29'],
  ['1.38', '1.37'],
])('for %s, %s stands in, and a plan and a diff say so', async (version, nearest) => {
  const bundle = await loadBundle(version);
  const caveats = [{ code: 'VERSION_NOT_MODELLED', message: expect.stringContaining(`of ${nearest} were used`) }];
  const side = [{ object: pod({}), source: { file: 'a.yaml', line: 1 } }] as any;
  expect(diff({ left: side, right: side, bundle })).toMatchObject({ kubeVersion: version, caveats });
  expect(await savedObjectsState([], { bundle }).schemasFor([])).toMatchObject({ caveats });
});

test.each(['latest', '1', '1.3', '2.0', '1.034'])('%s is not a version', async (version) => {
  await expect(loadBundle(version)).rejects.toMatchObject({ code: 'UNKNOWN_KUBE_VERSION' });
});

test('on a newer version, an unknown field is kept, owned and pruned, with a caveat', async () => {
  const object = pod({ novel: { depth: 1 } });
  const caveats = [{ code: 'FIELD_NOT_MODELLED', field: '.template.spec.containers[name="a"].novel' }];
  const created = await apply('1.38', object);
  expect(created).toMatchObject({ status: 'stored', object, caveats });
  expect(normalize(object, await catalogOf('1.38'))).toMatchObject({ object, errors: [], dropped: [], caveats });
  expect((await apply('1.38', pod({}), created.object)).object.template.spec.containers[0].novel).toBeUndefined();
  for (const version of ['1.34', '1.24']) expect((await apply(version, object)).errors[0].code).toBe('UNKNOWN_FIELD');
});

test('what a newer version let through is not remembered for 1.34', async () => {
  const object = pod({ novel: 1 });
  normalize(object, await catalogOf('1.38'));
  expect(normalize(object, await catalogOf('1.34')).dropped).toMatchObject([{ value: 1 }]);
});

test('on a newer version, an unknown field may stand for one that is required', async () => {
  const object = pod({ env: [{ name: 'A', valueFrom: { novelRef: 'a' } }], livenessProbe: { novel: {} } });
  expect((await apply('1.38', object)).caveats).toMatchObject(Array(2).fill({ code: 'FIELD_NOT_MODELLED' }));
  expect((await apply('1.38', object)).status).toBe('stored');
  expect((await apply('1.38', pod({ livenessProbe: { periodSeconds: 1 } }))).errors[0].code).toBe('REQUIRED');
});

const withSpec = (spec: object) => ({ ...pod({}), template: { spec: { ...pod({}).template.spec, ...spec } } });
const tolerating = (operator: string) => withSpec({ tolerations: [{ key: 'a', operator, value: '-5' }] });

test.each([
  ['tolerations[0].operator', tolerating('Novel')],
  ['os.name', withSpec({ os: { name: 'novel' } })],
  ['containers[name="a"].resources.limits.novel', pod({ resources: { limits: { novel: '1' } } })],
  [
    'containers[name="a"].env[name="A"].valueFrom.fieldRef.fieldPath',
    pod({ env: [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'status.novel' } } }] }),
  ],
])('on a newer version, an unknown value of %s is kept, with a caveat', async (path, object) => {
  const field = `.template.spec.${path}`;
  const caveats = [{ code: 'VALUE_NOT_MODELLED', field }];
  const created = await apply('1.38', object);
  expect(created).toMatchObject({ status: 'stored', object, caveats });
  expect(normalize(object, await catalogOf('1.38'))).toMatchObject({ object, errors: [], caveats });
  // The live object shows that the server takes it.
  expect(await apply('1.38', object, created.object)).toMatchObject({ status: 'stored', caveats: [] });
  for (const version of ['1.34', '1.24']) {
    expect((await apply(version, object)).errors[0]).toMatchObject({ code: 'INVALID_VALUE', field });
  }
});

test('on a newer version, a known value is still refused where it makes no sense', async () => {
  const job = ({ template, metadata }: any) => ({ apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { template } });
  expect((await apply('1.38', job(tolerating('Novel')))).errors).toMatchObject([
    { field: '.spec.template.spec.restartPolicy' },
  ]);
  expect((await apply('1.38', job(withSpec({ restartPolicy: 'Novel' })))).status).toBe('stored');
});

const service = (spec: object) => ({ apiVersion: 'v1', kind: 'Service', metadata: pod({}).metadata, spec });

test.each([
  [['name', 'image'], pod({ name: 'BAD_NAME', image: '', imagePullPolicy: 'Novel' })],
  [['port'], service({ ports: [{ port: 99_999, targetPort: 80, protocol: 'Novel' }] })],
  [['key'], withSpec({ tolerations: [{ key: 'not valid', operator: 'Novel', value: '-5' }] })],
  [['cpu'], pod({ resources: { limits: { novel: '1', cpu: '-1' } } })],
  [[], withSpec({ tolerations: [{ operator: 'Exists', effect: 'Novel', tolerationSeconds: 1 }] })],
  [[], withSpec({ securityContext: { seccompProfile: { type: 'Novel', localhostProfile: 'a' } } })],
  [[], service({ type: 'Novel', loadBalancerClass: 'a' })],
])('on a newer version, an unknown value excuses only what depends on it, and not %j', async (fields, object) => {
  const { errors = [], caveats } = await apply('1.38', object);
  expect(errors.map(({ field }: any) => field.split('.').at(-1))).toEqual(fields);
  expect(caveats).toMatchObject([{ code: 'VALUE_NOT_MODELLED' }]);
});

test.each([
  ['imagePullPolicy', pod({ imagePullPolicy: 'always' })],
  ['protocol', service({ ports: [{ port: 80, protocol: 'tcp' }] })],
  ['type', service({ type: 'Nodeport', ports: [{ port: 80 }] })],
  ['ipFamilies', service({ ipFamilies: ['ipv4'], ports: [{ port: 80 }] })],
  ['os.name', withSpec({ os: { name: 'Linux' } })],
  ['limits.CPU', pod({ resources: { limits: { CPU: '1' } } })],
  ['fieldPath', pod({ env: [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'status.podIp' } } }] })],
])('on a newer version, a known value of %s in another case is refused', async (field, object) => {
  expect((await apply('1.38', object)).errors).toContainEqual(
    expect.objectContaining({ code: 'INVALID_VALUE', field: expect.stringContaining(field) }),
  );
});

test('on an older version, a kind that has since been removed is not taken for a custom resource', async () => {
  const { caveats } = await apply('1.24', { ...pod({}), apiVersion: 'batch/v1beta1', kind: 'CronJob' });
  expect(caveats).toEqual([{ code: 'NO_SCHEMA', message: expect.not.stringContaining('CRD') }]);
});

test('the table of removed APIs agrees with what each version serves', async () => {
  const bundles = await Promise.all(BUNDLED_VERSIONS.map((version) => loadBundle(version)));
  for (const [index, { kubeVersion, resources }] of bundles.entries()) {
    const served = new Set(resources.map(resourceKey));
    for (const one of resources) expect(removalOf(one)?.minor ?? Infinity).toBeGreaterThan(minorOf(kubeVersion));
    const lost = bundles[index - 1]?.resources.filter((one) => !served.has(resourceKey(one))) ?? [];
    for (const one of lost) expect(removalOf(one)?.minor, resourceKey(one)).toBe(minorOf(kubeVersion));
  }
});

test('on a newer version, values are still checked and a gated field is kept', async () => {
  expect((await apply('1.38', pod({ name: 'Not Valid' }))).status).toBe('invalid');
  const object = withSpec({ ...pod({ lifecycle: { stopSignal: 'SIGINT' } }).template.spec, os: { name: 'linux' } });
  expect(await apply('1.38', object)).toMatchObject({ object, caveats: [{ code: 'FEATURE_GATED' }] });
});

test.each([
  ['1.34', 'batch/v1beta1', 'CronJob', /removed in 1\.25\); use batch\/v1$/],
  ['1.34', 'extensions/v1beta1', 'Ingress', /removed in 1\.22\); use networking\.k8s\.io\/v1$/],
  ['1.34', 'autoscaling/v2beta2', 'HorizontalPodAutoscaler', /removed in 1\.26\); use autoscaling\/v2$/],
  ['1.34', 'resource.k8s.io/v1beta1', 'DeviceClass', /unless a cluster has turned it on; use resource\.k8s\.io\/v1$/],
  ['1.38', 'policy/v1beta1', 'PodSecurityPolicy', /removed in 1\.25\); use Pod Security Admission/],
  ['1.32', 'flowcontrol.apiserver.k8s.io/v1beta3', 'FlowSchema', /use flowcontrol\.apiserver\.k8s\.io\/v1$/],
  ['1.29', 'admissionregistration.k8s.io/v1', 'ValidatingAdmissionPolicy', /by Kubernetes 1\.29$/],
  ['1.31', 'flowcontrol.apiserver.k8s.io/v1beta3', 'FlowSchema', /^served$/],
  ['1.24', 'batch/v1beta1', 'CronJob', /^served$/],
  ['1.38', 'admissionregistration.k8s.io/v1', 'MutatingAdmissionPolicy', /^served$/],
])('on %s, %s %s', async (version, apiVersion, kind, message) => {
  expect((await catalogOf(version)).whyNotServed({ apiVersion, kind })?.message ?? 'served').toMatch(message);
});

test.each([
  ['1.30', ['volumeMounts', 'resources']],
  ['1.32', ['resources']],
  ['1.33', []],
])("on %s, the gated fields in a Pod's status are kept, each with a caveat", async (version, gated) => {
  const object = { apiVersion: 'v1', kind: 'Pod', metadata: pod({}).metadata, spec: pod({}).template.spec };
  const reported = { name: 'a', resources: {}, volumeMounts: [{ name: 'a', mountPath: '/a' }] };
  const live = { ...(await apply(version, object)).object, status: { containerStatuses: [reported] } };
  const { object: stored, caveats } = await apply(version, object, live);
  expect(stored.status.containerStatuses).toMatchObject([reported]);
  expect(caveats.map(({ code, field }) => `${code} ${field.split('.').at(-1)}`).sort()).toEqual(
    gated.map((key) => `STATUS_GATED ${key}`).sort(),
  );
});
