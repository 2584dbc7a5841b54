// What the recordings cannot show: the table against the servers' dropped fields, the gates that each later version turns
// on, and those that are read only, whose expected values come from upstream's source.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { normalize } from '../../../src/model/apiserver/normalize.ts';
import { write } from '../../../src/model/apiserver/write.ts';
import { BUNDLED_VERSIONS, loadBundle, minorOf } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { clusterCatalog } from '../../../src/model/schema/cluster-catalog.ts';
import { FEATURE_GATES, type GateOverrides, gatesOf } from '../../../src/model/schema/feature-gates.ts';
import { CRDS, SEEDS } from '../../agreement/fuzz/fixtures.ts';
import { edited, recordingOf, valueAt } from '../../support/scenarios.ts';

function objectOf(of: string, set = {}) {
  const [kind, place = 1] = of.split(' ');
  const seed = SEEDS.filter((one) => one.kind === kind)[Number(place) - 1];
  return edited({ ...seed, metadata: { name: 'a', namespace: 'default' } }, { set });
}

async function apply(version: string, object: any, live?: any, gates?: GateOverrides): Promise<any> {
  const catalog = createCatalog(await loadBundle(version, gates), CRDS);
  return write({ verb: 'apply', manager: 'ci', object, force: true }, live, { catalog, now: '2030-01-01T00:00:00Z' });
}

const probed = JSON.parse(readFileSync(new URL('gated-fields.json', recordingOf('gates')), 'utf8'));

test.each(Object.keys(probed))('each field that a real %s server dropped has a gate that is off there', (version) => {
  const gates = gatesOf(minorOf(version));
  const gated = FEATURE_GATES.flatMap(([name, { fields = [] }]) => (gates[name] ? [] : fields));
  const dropped = Object.entries<string[]>(probed[version]).flatMap(([type, fields]) =>
    fields.map((field) => `${type}.${field.split('.').at(-1)}`),
  );
  expect(dropped.filter((field) => !gated.includes(field))).toEqual([]);
});

test('each field and kind in the table is in a bundle', async () => {
  const bundles = await Promise.all(BUNDLED_VERSIONS.map((version) => loadBundle(version)));
  const isKnown = (field: string) => {
    const dot = field.lastIndexOf('.');
    return bundles.some(({ definitions }) => definitions[field.slice(0, dot)]?.properties?.[field.slice(dot + 1)]);
  };
  const served = bundles.flatMap(({ resources }) => resources.map(({ kind }) => kind));
  const unknown = FEATURE_GATES.flatMap(([, { fields = [], values = {}, kinds = [] }]) => [
    ...[...fields, ...Object.keys(values)].filter((field) => !isKnown(field)),
    ...kinds.filter((kind) => !served.includes(kind)),
  ]);
  expect(unknown).toEqual([]);
});

const ipBlocks = (...cidrs: string[]) =>
  objectOf('NetworkPolicy', { 'spec.ingress': [{ from: cidrs.map((cidr) => ({ ipBlock: { cidr } })) }] });
const THREESCALE = objectOf('Service', { 'metadata.name': '3scale' });
const QUEUE = { type: 'External', external: { metric: { name: 'a' }, target: { type: 'Value', value: 1 } } };
const TO_ZERO = objectOf('HorizontalPodAutoscaler 2', { 'spec.minReplicas': 0, 'spec.metrics': [QUEUE] });
const inTemplate = (set: object) =>
  objectOf('PodTemplate', Object.fromEntries(Object.entries(set).map(([key, one]) => [`template.spec.${key}`, one])));
const RESTART_ALL = [{ action: 'RestartAllContainers', exitCodes: { operator: 'In', values: [1] } }];
const RESIZED = [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }];

test.each([
  ['a Service named 3scale', THREESCALE, ['1.36', '1.37']],
  ['a CIDR with host bits', ipBlocks('10.1.2.3/16'), ['1.34', '1.35']],
  ['an autoscaler that scales to zero', TO_ZERO, ['1.37']],
  [
    'a sidecar that restarts all containers',
    inTemplate({
      initContainers: [{ name: 'i', image: 'i', restartPolicy: 'Always', restartPolicyRules: RESTART_ALL }],
    }),
    // 1.34 drops the rules.
    ['1.34', '1.36', '1.37'],
  ],
  [
    'an init container that restarts on a resize',
    inTemplate({ initContainers: [{ name: 'i', image: 'i', resizePolicy: RESIZED }] }),
    ['1.34', '1.35'],
  ],
  ['an int32 of a custom resource that is too large', objectOf('Gauge', { 'status.size': 2 ** 31 }), ['1.34', '1.35']],
])('%s is accepted by some versions', async (_name, object, accepting) => {
  const versions = ['1.34', '1.35', '1.36', '1.37'];
  const outcomes = await Promise.all(versions.map((version) => apply(version, object)));
  expect(versions.filter((_version, index) => outcomes[index].status === 'stored')).toEqual(accepting);
});

test.each(['1.35', '1.36', '1.37'])('%s takes every ordinary object, with no caveat', async (version) => {
  const bundle = await loadBundle(version);
  const catalog = createCatalog(bundle, CRDS);
  const ordinary = SEEDS.filter(({ kind }) => kind !== 'APIService' && kind !== 'CustomResourceDefinition');
  const nameOf = ({ kind }) => (kind === 'IPAddress' ? '192.0.2.7' : 'a');
  const results = ordinary.map((seed) => normalize({ ...seed, metadata: { name: nameOf(seed) } }, catalog));
  expect(results.flatMap(({ errors, caveats }) => [...errors, ...caveats])).toEqual([]);
  const cluster = { kubeVersion: version, resources: [], unavailable: [], types: {}, definitions: {}, crds: [] };
  expect(clusterCatalog(bundle, cluster)([])).toMatchObject({ catalog: { newer: false }, caveats: [] });
});

test.each([
  ['1.34', THREESCALE, 'RelaxedServiceNameValidation', true],
  ['1.36', ipBlocks('10.1.2.3/16'), 'StrictIPCIDRValidation', false],
  ['1.29', TO_ZERO, 'HPAScaleToZero', true],
  [
    '1.35',
    inTemplate({ tolerations: [{ key: 'a', operator: 'Gt', value: '-5' }] }),
    'TaintTolerationComparisonOperators',
    true,
  ],
  ['1.35', inTemplate({ hostUsers: false, hostNetwork: true }), 'UserNamespacesHostNetworkSupport', true],
  ['1.37', objectOf('StatefulSet', { 'spec.updateStrategy.type': 'Recreate' }), 'StatefulSetRecreateStrategy', true],
])('a refusal on %s names the gate that lifts it: %#', async (version, object, gate, isOn) => {
  const advice = expect.stringContaining(`a cluster with --feature-gates ${gate}=${isOn} accepts this`);
  expect((await apply(version, object)).errors).toContainEqual(expect.objectContaining({ message: advice }));
  expect(normalize(object, createCatalog(await loadBundle(version))).errors[0]!.message).toEqual(advice);
  expect((await apply(version, object, undefined, { [gate]: isOn })).status).toBe('stored');
});

test.each([
  ['the version lacks the gate', '1.33', THREESCALE],
  ['the gate would bring another refusal', '1.36', objectOf('HorizontalPodAutoscaler 2', { 'spec.minReplicas': 0 })],
  ['no gate has to do with it', '1.36', inTemplate({ hostname: 'Not_Valid' })],
])('a refusal names no gate if %s', async (_why, version, object) => {
  expect((await apply(version, object)).errors).toMatchObject([{ message: expect.not.stringContaining('gate') }]);
});

test('an update may keep an ambiguous CIDR, in any place, but may not add one', async () => {
  const { object: live } = await apply('1.35', ipBlocks('10.1.2.3/16'));
  expect((await apply('1.36', ipBlocks('10.0.0.0/8', '10.1.2.3/16'), live)).status).toBe('stored');
  expect((await apply('1.36', ipBlocks('10.1.2.4/16'), live)).status).toBe('invalid');
});

const MORE_CPU = { 'spec.template.spec.containers.0.resources.limits.cpu': 2 };
const ELSEWHERE = { 'spec.template.spec.nodeSelector.zone': 'b' };
const STOPPED = { startTime: '2024-01-01T00:00:00Z', conditions: [{ type: 'Suspended', status: 'True' }] };

test.each([
  ['1.35', {}, MORE_CPU, 'invalid'],
  ['1.36', {}, MORE_CPU, 'stored'],
  ['1.36', { ...STOPPED, active: 1 }, MORE_CPU, 'invalid'],
  ['1.36', {}, { 'spec.template.spec.containers.0.image': 'other' }, 'invalid'],
  ['1.35', STOPPED, ELSEWHERE, 'invalid'],
  ['1.36', STOPPED, ELSEWHERE, 'stored'],
])('on %s, a suspended Job with the status %j and the change %j is %s', async (version, status, set, expected) => {
  const { object: live } = await apply(version, objectOf('Job 2'));
  expect((await apply(version, objectOf('Job 2', set), { ...live, status })).status).toBe(expected);
});

const LIMITED = { 'spec.resources.requests.cpu': 1, 'spec.containers.0.resources.limits': { cpu: 1, memory: '1Gi' } };

test.each([
  ['HorizontalPodAutoscaler', {}, 'metadata.generation', undefined, 1],
  ['CSIDriver', {}, 'spec.preventPodSchedulingIfMissing', undefined, false],
  ['StatefulSet', {}, 'spec.updateStrategy.rollingUpdate.maxUnavailable', undefined, 1],
  ['Pod', LIMITED, 'spec.resources.limits', undefined, { cpu: '1', memory: '1Gi' }],
  [
    'Pod',
    { 'spec.resources': {}, 'spec.containers.0.resources.requests.cpu': 1 },
    'status.qosClass',
    'BestEffort',
    'Burstable',
  ],
])('1.37 gives a %s with %j another %s', async (kind, set, path, before, after) => {
  expect(valueAt((await apply('1.36', objectOf(kind, set))).object, path)).toEqual(before);
  expect(valueAt((await apply('1.37', objectOf(kind, set))).object, path)).toEqual(after);
});

test('a dropped field names its gate, and stays with that gate on', async () => {
  const object = inTemplate({ 'volumes.0.emptyDir.mode': 0o700 });
  const path = 'template.spec.volumes.0.emptyDir.mode';
  const dropped = await apply('1.37', object);
  expect(valueAt(dropped.object, path)).toBeUndefined();
  expect(dropped.caveats).toMatchObject([
    { code: 'FEATURE_GATED', message: expect.stringContaining('EmptyDirVolumeMode=true') },
  ]);
  expect(valueAt((await apply('1.37', object, undefined, { EmptyDirVolumeMode: true })).object, path)).toBe(0o700);
});

test.each([
  ['1.34', undefined, 'served by default from 1.36'],
  ['1.36', { MutatingAdmissionPolicy: false }, 'needs the feature gate MutatingAdmissionPolicy'],
])('%s with the gates %j says when a gated kind is served', async (version, gates, advice) => {
  const policy = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingAdmissionPolicy',
    metadata: { name: 'a' },
  };
  expect((await apply(version, policy, undefined, gates)).errors).toMatchObject([
    { code: 'NOT_SERVED', message: expect.stringContaining(advice) },
  ]);
});

test('a new kind of which the model has only the schema says so', async () => {
  const object = {
    apiVersion: 'certificates.k8s.io/v1',
    kind: 'ClusterTrustBundle',
    metadata: { name: 'example.test:a:b' },
    spec: { trustBundle: 'a' },
  };
  expect(await apply('1.37', object)).toMatchObject({ status: 'stored', caveats: [{ code: 'KIND_NOT_MODELLED' }] });
  expect((await apply('1.36', object)).errors).toMatchObject([{ code: 'NOT_SERVED' }]);
});

test.each([
  ['1.34', { ImageVolumes: true }, { code: 'UNKNOWN_FEATURE_GATE', hint: 'Did you mean ImageVolume?' }],
  ['1.34', { OptionalListKeys: false }, { code: 'UNKNOWN_FEATURE_GATE' }],
  ['1.30', { ImageVolume: true }, { code: 'UNKNOWN_FEATURE_GATE', hint: expect.stringContaining('1.31') }],
  ['1.36', { ImageVolume: false }, { code: 'USAGE', message: expect.stringContaining('cannot be turned off') }],
  ['1.34', { ImageVolume: 'false' as any }, { code: 'USAGE' }],
])('%s refuses the gates %j', async (version, gates, error) => {
  await expect(loadBundle(version, gates)).rejects.toMatchObject(error);
});
