import fc from 'fast-check';
import { expect, test } from 'vitest';
import { liveLookup, plannedState } from '../../../src/cluster/planned-state.ts';
import { savedObjectsState } from '../../../src/cluster/saved/objects.ts';
import { identityOf } from '../../../src/model/object/identity.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';

const SERVICE = { apiVersion: 'v1', kind: 'Service' };
const port = fc.nat(3);
const service = fc
  .tuple(fc.constantFrom('a', 'b'), fc.constantFrom('x', 'y', 'z'), fc.array(port, { maxLength: 2 }))
  .map(([namespace, name, ports]) => ({ ...SERVICE, metadata: { namespace, name }, ports }));
const valuesOf = (object) => object.ports;

test('after each write, a lookup by value finds what a search of the whole listing does', async () => {
  const bundle = await loadBundle();
  const saved = fc.uniqueArray(service, { selector: ({ metadata }) => JSON.stringify(metadata) });
  const property = fc.asyncProperty(saved, fc.array(fc.tuple(service, fc.boolean(), port)), async (objects, writes) => {
    const live = liveLookup(savedObjectsState(objects, { bundle }), []);
    await live.readAhead([SERVICE]);
    const state = plannedState(live);
    for (const [object, isDeleted, value] of writes) {
      state.record(identityOf(object), isDeleted ? undefined : object);
      const searched = state.lookup(SERVICE).objects.filter((one) => valuesOf(one).includes(value));
      expect(new Set(state.lookup({ ...SERVICE, holding: { by: 'port', valuesOf, value } }).objects)).toEqual(
        new Set(searched),
      );
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
