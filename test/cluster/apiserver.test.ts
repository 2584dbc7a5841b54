import { fileURLToPath } from 'node:url';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { canonicalJson } from '../../src/manifest/json-text.ts';
import { formatQuantity, parseQuantity } from '../../src/manifest/quantity.ts';
import { loadBundle } from '../../src/schema/bundle.ts';
import { formatBundle, readBundle } from '../../scripts/schema/bundle.ts';
import { fuzz } from '../fuzz/fuzz.ts';
import { quantityText } from '../fuzz/quantities.ts';
import { summarise } from '../fuzz/summary.ts';
import { type ControlPlane, startControlPlane } from '../support/control-plane.ts';
import {
  type Recorded,
  type Scenario,
  TOPICS,
  edited,
  patchBetween,
  recordingOf,
  requestOf,
  scenariosOf,
} from '../support/scenarios.ts';
import { installCrds, send } from '../support/writes.ts';

// These tests leave CRDs and cluster-wide objects behind, so they do not use the shared control plane.
let plane: ControlPlane;
beforeAll(async () => {
  plane = await startControlPlane();
});
afterAll(() => plane.stop());

const bundle = await loadBundle('1.34');

/** An object with what differs from one run to the next replaced. */
function steady(stored: any, version: number) {
  const { uid, managedFields } = stored.metadata;
  const rank = (entry: any) =>
    [entry.manager, entry.operation, entry.subresource, entry.apiVersion, !!entry.time].join();
  const sorted = managedFields?.toSorted((left: any, right: any) => (rank(left) < rank(right) ? -1 : 1));
  const metadata = { ...stored.metadata, resourceVersion: String(100 + version), managedFields: sorted };
  const text = canonicalJson({ ...stored, metadata })
    .replaceAll(uid, 'the-uid')
    .replace(/20(?!24)\d\d-[\d-]+T[\d:]+Z/g, '2030-01-01T00:00:00Z')
    .replace(/"10\.96\.\d+\.\d+"/g, '"10.96.9.9"')
    .replace(/"nodePort":\d+/g, '"nodePort":31000')
    .replace(/"healthCheckNodePort":\d+/g, '"healthCheckNodePort":31001');
  return JSON.parse(text);
}

async function record(scenario: Scenario): Promise<string> {
  await installCrds(plane, scenario.crds);
  const answers: Recorded[] = [];
  let version = 0;
  let live: any;
  let shown: any;
  for (const step of scenario.steps) {
    if (step.crd) {
      await installCrds(plane, [edited(scenario.crds[0], { set: step.crd })]);
      // The server gives no sign of when a changed schema is in use.
      await sleep(2000);
      continue;
    }
    const { write, target, start } = requestOf(step, scenario, live, bundle);
    const answer = await send(plane, write, target);
    if (answer.status !== 'stored') {
      answers.push(answer.status === 'invalid' ? 'invalid' : { conflicts: [...answer.conflicts] });
      continue;
    }
    live = answer.object;
    // Whether a write that changes only a time gets a new resourceVersion depends on the clock.
    if (!shown || patchBetween(shown, steady(live, version)).length) version++;
    const next = steady(live, version);
    answers.push(patchBetween(shown ?? start, next));
    shown = next;
  }
  return `${JSON.stringify([scenario.name, answers])}\n`;
}

test('the bundle is what the server publishes', async () => {
  const file = new URL('../../src/schema/generated/1.34.json', import.meta.url);
  await expect(formatBundle(await readBundle(plane))).toMatchFileSnapshot(fileURLToPath(file));
});

test.each(TOPICS)('the server still answers as recorded: %s', async (topic) => {
  const lines = await Promise.all(scenariosOf(topic).map(record));
  await expect(lines.join('')).toMatchFileSnapshot(fileURLToPath(recordingOf(topic)));
});

test('quantities are respelled as the server respells them', async () => {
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
