// FIELDWISE_TEST_VERSION=1.29.4 runs these against another version of Kubernetes.
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { deltaOf, formatBundle, readBundle } from '../../../scripts/schema/bundle.ts';
import type { Write } from '../../../src/model/apiserver/requests.ts';
import { type Identity, identityOf } from '../../../src/model/object/identity.ts';
import { formatQuantity, parseQuantity } from '../../../src/model/object/quantity.ts';
import { type JsonMap, omit } from '../../../src/model/object/value.ts';
import { DEFAULT_KUBE_VERSION, loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { fuzz } from '../../agreement/fuzz/fuzz.ts';
import { quantityText } from '../../agreement/fuzz/quantities.ts';
import { summarise } from '../../agreement/fuzz/summary.ts';
import { record } from './record.ts';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { predict } from '../../support/judge.ts';
import { widget, widgetCrd } from '../../support/live-plan.ts';
import { TOPICS, recordingOf, scenariosOf } from '../../support/scenarios.ts';
import { installCrds, read, send } from '../../support/writes.ts';
import fc from 'fast-check';

const version = process.env['FIELDWISE_TEST_VERSION'];
const bundle = await loadBundle(version);
const isNewest = bundle.kubeVersion === DEFAULT_KUBE_VERSION;

// These tests leave CRDs and cluster-wide objects behind, so they do not use the shared control plane.
let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane({ version });
});
afterAll(() => plane.stop());

test('the bundle is what the server publishes', async () => {
  const file = new URL(`../../../src/model/schema/generated/${bundle.kubeVersion}.json`, import.meta.url);
  const published = await readBundle(plane);
  const stored = isNewest ? published : deltaOf(published, await loadBundle());
  await expect(formatBundle(stored)).toMatchFileSnapshot(fileURLToPath(file));
});

test.each([...(isNewest ? [...TOPICS, 'gates'] : []), 'versions'])(
  'the server still answers as recorded: %s',
  async (topic) => {
    const lines = await Promise.all(scenariosOf(topic).map((one) => record(plane, bundle, one)));
    const name = topic === 'versions' ? bundle.kubeVersion : topic;
    await expect(lines.join('')).toMatchFileSnapshot(fileURLToPath(recordingOf(name)));
  },
);

test.runIf(isNewest)('quantities are respelled as the server respells them', async () => {
  const texts = fc.sample(quantityText, { seed: 1, numRuns: 2000 });
  const capacity = Object.fromEntries(texts.map((text, index) => [`q${index}`, { value: text }]));
  const devices = Array.from({ length: 125 }, (_, index) => ({
    name: `d${index}`,
    capacity: Object.fromEntries(Object.entries(capacity).slice(16 * index, 16 * index + 16)),
  }));
  const spec = { driver: 'a', nodeName: 'a', pool: { name: 'a', generation: 1, resourceSliceCount: 1 }, devices };
  const path = '/apis/resource.k8s.io/v1/resourceslices?dryRun=All';
  const { body } = await plane.request('POST', path, { metadata: { name: 'quantities' }, spec });
  const stored = Object.assign({}, ...body.spec.devices.map((device: any) => device.capacity));
  // A write reads and writes each quantity more than once.
  const respell = (text: string) => formatQuantity(parseQuantity(text)!);
  expect(texts.map((text) => respell(respell(text)))).toEqual(texts.map((_text, index) => stored[`q${index}`].value));
});

test("a CRD's bounds hold as the server rounds them", async () => {
  const big = 2n ** 53n;
  const properties = {
    fractions: { type: 'number', minimum: 0.5, maximum: 2.5, exclusiveMaximum: true },
    below: { type: 'number', minimum: -1.5, exclusiveMinimum: true, maximum: -0.5 },
    large: { type: 'integer', maximum: big + 3n },
    open: { type: 'integer', maximum: big + 4n, exclusiveMaximum: true },
    thirds: { type: 'number', multipleOf: 3 },
  };
  const crd = widgetCrd('bounds.example.com', properties);
  await installCrds(plane, [crd]);
  const catalog = createCatalog(bundle, [crd]);
  for (const key of Object.keys(properties)) {
    for (const value of [-1.25, -1, 0, 0.25, 1, 2, 2.25, 3, big + 1n, big + 3n, big + 4n, big + 5n]) {
      const object = { ...widget(crd.spec.group, { [key]: value }), metadata: { name: 'a', namespace: 'default' } };
      const write: Write = { verb: 'create', manager: 'ci', object };
      const answer = await send(plane, write, identityOf(object), true);
      expect(predict(write, undefined, answer, catalog).status, `${key} ${value}`).toBe(answer.status);
    }
  }
});

test.each([
  ['undeclared', undefined],
  ['declared', { type: 'string' }],
  ['nullable', { type: 'string', nullable: true }],
  ['defaulted', { type: 'string', default: 'Pod' }],
])("an embedded object's null kind is read as the server reads it: %s", async (name, kind) => {
  const inner = {
    type: 'object',
    'x-kubernetes-embedded-resource': true,
    'x-kubernetes-preserve-unknown-fields': true,
  };
  const crd = widgetCrd(`${name}.example.com`, { inner: { ...inner, ...(kind && { properties: { kind } }) } });
  await installCrds(plane, [crd]);
  const object = { ...widget(crd.spec.group), metadata: { name: 'a', namespace: 'default' } };
  const target = identityOf(object);
  await send(plane, { verb: 'create', manager: 'ci', object }, target);
  const live = await read(plane, target);
  const changed = { ...live, spec: { inner: { apiVersion: 'v1', kind: null } } };
  for (const subresource of [undefined, 'status'] as const) {
    const write: Write = { verb: 'update', manager: 'ci', object: changed, subresource };
    const answer = await send(plane, write, target, true);
    expect(predict(write, live, answer, createCatalog(bundle, [crd])).status, subresource).toBe(answer.status);
  }
});

test("a CRD's scope and kind are fixed once it is established", async () => {
  const crd = widgetCrd('established.example.com');
  const rival = {
    ...crd,
    metadata: { name: `rivals.${crd.spec.group}` },
    spec: { ...crd.spec, names: { kind: 'Widget', plural: 'rivals' } },
  };
  const [target, other] = [identityOf(crd), identityOf(rival)];
  const once = async (name: Identity, established: string) => {
    const condition = expect.objectContaining({ type: 'Established', status: established });
    await expect
      .poll(async () => (await read(plane, name)).status.conditions, { timeout: 60_000 })
      .toContainEqual(condition);
    return read(plane, name);
  };
  const agrees = async (live: any, status: string, caveats: string[]) => {
    for (const spec of [{ scope: 'Cluster' }, { names: { kind: 'Other' } }] as JsonMap[]) {
      const write: Write = { verb: 'patch', type: 'merge', manager: 'ci', target: identityOf(live), patch: { spec } };
      const answer = await send(plane, write, write.target, true);
      const outcome = predict(write, live, answer, createCatalog(bundle));
      expect([answer.status, outcome.status, outcome.caveats.map(({ code }) => code)]).toEqual([
        status,
        status,
        caveats,
      ]);
    }
  };

  await installCrds(plane, [crd]);
  const established = await once(target, 'True');
  await agrees(established, 'invalid', []);
  await agrees(omit(established, 'status'), 'invalid', ['ESTABLISHMENT_ASSUMED']);

  await send(plane, { verb: 'create', manager: 'ci', object: rival }, other);
  await agrees(await once(other, 'False'), 'stored', []);

  // The server's controllers do not look again at a CRD whose names they have accepted.
  const patch = { status: { conditions: null } };
  await send(plane, { verb: 'patch', type: 'merge', manager: 'ci', subresource: 'status', target, patch }, target);
  await agrees(await read(plane, target), 'stored', ['ESTABLISHMENT_ASSUMED']);
});

test('the model agrees with the server on random histories of every kind', async () => {
  const { writes, disagreements } = await fuzz(plane, { seed: 1, cases: 150 });
  expect(summarise(disagreements)).toEqual([]);
  expect(Math.min(writes.stored, writes.invalid)).toBeGreaterThan(400);
  expect(writes.conflict).toBeGreaterThan(30);
});
