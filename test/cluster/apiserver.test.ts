// FIELDWISE_TEST_VERSION=1.29.4 runs these against another version of Kubernetes.
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { formatQuantity, parseQuantity } from '../../src/manifest/quantity.ts';
import { DEFAULT_KUBE_VERSION, loadBundle } from '../../src/schema/bundle.ts';
import { deltaOf, formatBundle, readBundle } from '../../scripts/schema/bundle.ts';
import { record } from '../apiserver/record.ts';
import { fuzz } from '../fuzz/fuzz.ts';
import { quantityText } from '../fuzz/quantities.ts';
import { summarise } from '../fuzz/summary.ts';
import { type ControlPlane, startControlPlane } from '../support/control-plane.ts';
import { TOPICS, recordingOf, scenariosOf } from '../support/scenarios.ts';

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
  const file = new URL(`../../src/schema/generated/${bundle.kubeVersion}.json`, import.meta.url);
  const published = await readBundle(plane);
  const stored = isNewest ? published : deltaOf(published, await loadBundle());
  await expect(formatBundle(stored)).toMatchFileSnapshot(fileURLToPath(file));
});

test.each([...(isNewest ? TOPICS : []), 'versions'])('the server still answers as recorded: %s', async (topic) => {
  const lines = await Promise.all(scenariosOf(topic).map((one) => record(plane, bundle, one)));
  const name = topic === 'versions' ? bundle.kubeVersion : topic;
  await expect(lines.join('')).toMatchFileSnapshot(fileURLToPath(recordingOf(name)));
});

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

test('the model agrees with the server on random histories of every kind', async () => {
  const { writes, disagreements } = await fuzz(plane, { seed: 1, cases: 150 });
  expect(summarise(disagreements)).toEqual([]);
  expect(Math.min(writes.stored, writes.invalid)).toBeGreaterThan(400);
  expect(writes.conflict).toBeGreaterThan(30);
});
