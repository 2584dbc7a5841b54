// Another implementation of JSON patch is the oracle.
import fc from 'fast-check';
import patches from 'fast-json-patch';
import { expect, test } from 'vitest';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { differencesOf } from '../../../src/workflows/drift/differences.ts';
import { patchFor } from '../../../src/workflows/drift/patch.ts';

const { type } = createCatalog(await loadBundle()).find({ apiVersion: 'v1', kind: 'Pod' })!;
const name = fc.constantFrom('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h');
const value = fc.constantFrom('1', '2');
const named = (item: fc.Arbitrary<any>) =>
  fc.uniqueArray(item, { selector: (one) => one.name, minLength: 1, maxLength: 8 });
const some = (fields) =>
  fc.record<any>(fields, { requiredKeys: 'name' in fields ? ['name'] : [], noNullPrototype: true });
const pod = fc.record({
  metadata: some({ name: fc.constant('a'), labels: fc.dictionary(name, value, { minKeys: 1 }) }),
  spec: fc.record({ initContainers: named(some({ name, image: value, env: named(some({ name, value })) })) }),
});

test('a patch with many moves, removals and additions in nested lists gives the wanted object', () =>
  fc.assert(
    fc.property(pod, pod, (...sides) => {
      const [live, wanted] = JSON.parse(JSON.stringify(sides));
      const { patch, patched } = patchFor(differencesOf({ live, wanted }, type), live, wanted, () => true);
      expect(patches.applyPatch(structuredClone(live), structuredClone(patch) as any, true).newDocument).toEqual(
        wanted,
      );
      expect(patched).toEqual(wanted);
    }),
    { seed: 1, numRuns: 200 },
  ));
