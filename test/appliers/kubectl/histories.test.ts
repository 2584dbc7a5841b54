import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { kubectlClientSide } from '../../../src/appliers/kubectl/client-side.ts';
import { savedObjectsState } from '../../../src/cluster/saved/objects.ts';
import { expandPattern, parsePattern } from '../../../src/model/fields/pattern.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { offlinePlan } from '../../support/offline-plan.ts';
import { knowable } from '../../support/stored.ts';
import { HISTORIES, RECORDING, WIDGET_CRD, named, present } from './histories.ts';

const recordings = JSON.parse(readFileSync(RECORDING, 'utf8'));

test.each(HISTORIES)('$name', async ({ name, steps, action, values = {}, managers, ...listed }) => {
  const { live, stored } = recordings[name];
  const { object, client } = steps.at(-1);
  const [planned] = (await offlinePlan([named(object, name)], [WIDGET_CRD, ...(live ? [live] : [])], client)).objects;

  expect(planned.action).toBe(action);
  expect(knowable(planned.result)).toEqual(stored);
  for (const [field, wanted] of Object.entries(values)) {
    const value = expandPattern(parsePattern(field), stored)[0]?.value;
    expect(value, field).toEqual(
      wanted === present ? expect.anything() : wanted instanceof RegExp ? expect.stringMatching(wanted) : wanted,
    );
  }
  if (managers) expect(stored.metadata.managedFields.map((entry) => entry.manager).sort()).toEqual(managers);
  expect({
    conflicts: planned.conflicts.map(({ field, manager }) => `${field} ${manager}`),
    overwrites: planned.overwrites.map(({ field, manager }) => `${field} ${manager}`),
    retained: planned.retained.map(({ field, reason }) => `${field} ${reason}`),
    caveats: planned.caveats.map(({ code }) => code),
  }).toEqual({ conflicts: [], overwrites: [], retained: [], caveats: [], ...listed });
});

test('an item that is listed twice is not called dropped when the live object names no owners', async () => {
  const { name, steps } = HISTORIES.find((one) => one.name.includes('now lists twice'));
  const { live } = recordings[name];
  const { object, client } = steps.at(-1);
  const unowned = { ...live, metadata: { ...live.metadata, managedFields: undefined } };
  const [planned] = (await offlinePlan([named(object, name)], [unowned], client)).objects;

  expect(planned).toMatchObject({ action: 'update', retained: [] });
});

test.each([
  ['1.33', null, ['KUBECTL_VERSION_ASSUMED']],
  ['1.33', '', []],
  ['1.34', null, []],
])('on %s, a client-side apply of the annotation %j has the caveats %j', async (version, value, codes) => {
  const object = named({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { annotations: { a: 'a', b: value } } }, 'a');
  const clusterState = savedObjectsState([], { bundle: await loadBundle(version) });
  const [planned] = (await offlinePlan([object], [], kubectlClientSide('ci'), { clusterState })).objects;
  expect(planned.caveats.map(({ code }) => code)).toEqual(codes);
});

test('on 1.30, a null makes a client-side apply leave out all the annotations, as kubectl 1.30.3 does', async () => {
  const object = named({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { annotations: { a: 'a', b: null } } }, 'a');
  const clusterState = savedObjectsState([], { bundle: await loadBundle('1.30') });
  const [planned] = (await offlinePlan([object], [], kubectlClientSide('ci'), { clusterState })).objects;
  expect(Object.entries(planned.result.metadata.annotations)).toEqual([
    ['kubectl.kubernetes.io/last-applied-configuration', expect.stringContaining('"annotations":{}')],
  ]);
});

test.each([
  [13, 'B', [{ code: 'REPEATED_KEY', field: '.template.spec.containers[name="c"].env' }]],
  [12, 'B', []],
  [13, 'A', []],
])('a list of %i items that repeats A, where it had %s, has the caveats %j', async (length, former, caveats) => {
  const template = (last: string) => {
    const env = ['A', ...Array.from({ length: length - 2 }, (_, index) => `N${index}`), last].map((name) => ({ name }));
    const spec = { containers: [{ name: 'c', image: 'a', env }] };
    return named({ apiVersion: 'v1', kind: 'PodTemplate', template: { spec } }, 'a');
  };
  const client = kubectlClientSide('ci');
  const [created] = (await offlinePlan([template(former)], [], client)).objects;
  const [planned] = (await offlinePlan([template('A')], [created.result!], client)).objects;
  expect(planned.caveats).toMatchObject(caveats);
});
