// The fixture was saved from a real server. test/workflows/ownership/advice.cluster.test.ts follows such advice on one.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { kubectlServerSide } from '../../../src/appliers/kubectl/server-side.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { renderPlanText } from '../../../src/report/kinds/plan.ts';
import { deployment } from '../../support/helm/objects.ts';
import { offlinePlan } from '../../support/offline-plan.ts';

const read = (name: string): any =>
  parseManifests(readFileSync(`test/workflows/plan/fixtures/cede/${name}.yaml`, 'utf8'), name)[0].object;
const ci = kubectlServerSide('ci', false);
const createdBy = async (manager: string, object: any) =>
  (await offlinePlan([object], [], kubectlServerSide(manager, false))).objects[0].result!;

test('ceding a field of a client-side apply resets it, and the plan says so', async () => {
  expect(renderPlanText(await offlinePlan([read('manifest')], [read('live')], ci))).toContain(`
    Ways out:
      force it: add --force-conflicts
        .spec.replicas changes from 3 to 4
      cede it:  remove the field from the manifest
        .spec.replicas is reset from 3 to its default, 1
      share it: put the live value in the manifest
        .spec.replicas keeps its live value
`);
});

test('a way after which every apply fails is not offered', async () => {
  const manifest = read('manifest');
  manifest.spec.template.spec.containers[0].image = 'w:2';
  const text = renderPlanText(await offlinePlan([manifest], [read('live')], ci));
  expect(text).toContain('Not a way out: ceding it is refused');
  expect(text).not.toContain('cede it:');
});

test('a port is found in a manifest that leaves its protocol to the default', async () => {
  const withPort = (name: string) => deployment({}, { ports: [{ containerPort: 80, name }] });
  const { objects } = await offlinePlan([withPort('new')], [await createdBy('other', withPort('old'))], ci);
  expect(objects[0].waysOut?.map(({ outcome, changes }) => [outcome, changes.map(({ after }) => after)])).toEqual([
    ['accepted', ['new']],
    ['accepted', []],
    ['accepted', []],
  ]);
});

test('forcing an immutable field is no way out', async () => {
  const frozen = (mode: string) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'a' },
    immutable: true,
    data: { mode },
  });
  const { objects } = await offlinePlan([frozen('new')], [await createdBy('other', frozen('old'))], ci);
  expect(objects[0].waysOut?.map(({ outcome }) => outcome)).toEqual(['refused', 'accepted', 'accepted']);
});

test.each([
  [
    'a Secret',
    (text: string) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'a' }, data: { key: btoa(text) } }),
  ],
  ['a password in env', (value: string) => deployment({}, { env: [{ name: 'DB_PASSWORD', value }] })],
])('the ways out mask %s', async (_name, make) => {
  const plan = await offlinePlan([make('hunter-new')], [await createdBy('other', make('hunter-old'))], ci, {
    showSecrets: false,
  });
  expect(plan.objects[0].waysOut?.[0].changes).toHaveLength(1);
  expect(JSON.stringify(plan) + renderPlanText(plan)).not.toMatch(/hunter|aHVudGVy/);
});

test('a way out shows where two long values differ', async () => {
  const settings = (tag: string) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'settings', namespace: 'default' },
    data: { image: `europe-west4-docker.pkg.example.com/shop-production/services/storefront:${tag}` },
  });
  const plan = await offlinePlan([settings('1.5')], [await createdBy('ops', settings('1.4'))], ci);
  expect(renderPlanText(plan)).toContain('.data.image changes from …rvices/storefront:1.4" to …rvices/storefront:1.5"');
});
