import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { diff } from '../../../src/workflows/diff/diff.ts';
import { suggestRules } from '../../../src/workflows/diff/suggest/rules.ts';
import { parseRules } from '../../../src/workflows/rules/load.ts';
import {
  CLIENTS,
  applied,
  bundle,
  damaged,
  defaultsOf,
  diffReports,
  planReports,
  read,
  resultOrRefusal,
  runs,
} from './support.ts';
import fc from 'fast-check';

const objects: any[] = parseManifests(readFileSync(new URL('objects.yaml', import.meta.url), 'utf8'), 'in').map(
  ({ object }) => object,
);
const stored = [await applied(objects), await applied(objects, CLIENTS[2])];
const pick = (from: any[], set: number[]) => set.map((index) => from[index]);
/** One damaged object. The CRD and its custom resource come together. */
const damagedSet = (from: any[]) =>
  fc.constantFrom(...objects.keys()).chain((index) => {
    const set = index <= 1 ? [0, 1] : [index];
    const broken = damaged(from[index]).map((one) => set.map((at) => (at === index ? one : from[at])));
    return fc.record({ whole: fc.constant(pick(objects, set)), broken, set: fc.constant(set) });
  });
const client = fc.constantFrom(...CLIENTS);

test('the undamaged objects are all accepted', () => {
  expect(stored.flat().map((object) => object?.kind)).toEqual([...objects, ...objects].map(({ kind }) => kind));
});

test.each(['constructor', '__proto__'])('no value fits a schema whose type is %s', (type) => {
  const crd = structuredClone(objects[0]);
  crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.size.type = type;
  const [, widget] = defaultsOf(read([crd, { ...objects[1], spec: { size: 1 } }]), 'fill');
  expect(widget?.errors).toContainEqual(expect.objectContaining({ field: '.spec.size' }));
});

test('a damaged manifest gets a report or a refusal from diff, defaults and plan', async () => {
  const property = fc.asyncProperty(damagedSet(objects), client, async ({ whole, broken, set }, applier) => {
    await resultOrRefusal(() => diffReports(read(whole), read(broken)));
    await resultOrRefusal(() => defaultsOf(read(broken), 'fill'));
    await resultOrRefusal(() => planReports(read(broken), [], applier, {}, ['text']));
    await resultOrRefusal(() => planReports(read(broken), read(pick(stored[0]!, set)), applier));
  });
  await fc.assert(property, runs(100));
});

test('a damaged live object gets a report or a refusal from plan', async () => {
  const live = fc.oneof(damagedSet(stored[0]!), damagedSet(stored[1]!), damagedSet(objects));
  const property = fc.asyncProperty(live, client, async ({ whole, broken }, applier) => {
    await resultOrRefusal(() => planReports(read(whole), read(broken), applier, {}, ['text', 'json']));
  });
  await fc.assert(property, runs(150));
});

test('whatever the damage, stripping defaults changes nothing and the suggested rules close the diff', async () => {
  const property = fc.asyncProperty(damagedSet(objects), async ({ whole, broken }) => {
    const [left, right] = [read(whole), await resultOrRefusal(() => read(broken))];
    fc.pre(typeof right !== 'string' && right.length > 0);
    expect(diff({ bundle, left: right, right: defaultsOf(right, 'strip') }).objects).toEqual([]);
    const rules = parseRules(suggestRules({ bundle, left, right }), 'rules.yaml');
    expect(diff({ bundle, left, right, rules }).objects).toEqual([]);
  });
  await fc.assert(property, runs(60));
});
