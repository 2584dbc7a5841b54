import fc from 'fast-check';
import { expect, test } from 'vitest';
import { groupKind, identityOf, objectKey } from '../../../src/model/object/identity.ts';
import { CRD_KEYS } from '../../../src/model/schema/crd-state.ts';
import { createStore } from '../../../src/workflows/repository/store.ts';
import { crdFor } from '../../support/crd.ts';

const word = fc.constantFrom('a', 'b', 'c');
const plain = fc
  .tuple(fc.constantFrom('ConfigMap', 'Secret'), word, fc.constantFrom('', 'a', 'b'), word)
  .map(([kind, name, namespace, app]) => ({ apiVersion: 'v1', kind, metadata: { name, namespace, labels: { app } } }));
const crd = fc
  .tuple(word, fc.subarray(['v1', 'v2'], { minLength: 1 }))
  .map(([group, versions]) => crdFor(`${group}.example.com`, 'Disk', {}, { versions }));
const history = fc.array(fc.tuple(fc.constantFrom('put', 'put', 'remove'), fc.oneof(plain, plain, crd)), {
  size: 'medium',
});

const keysOf = (objects) => objects.map(objectKey).sort();

test('a CRD that is created again comes after another for its kind', () => {
  const first = crdFor('example.com', 'Disk', {});
  const second = { ...first, metadata: { name: 'discs.example.com' } };
  const store = createStore([first, second]);
  store.remove(objectKey(first));
  store.put(first);
  expect(store.crds('kind', 'Disk.example.com')).toEqual([second, first]);
});

test('after any writes, each lookup finds what a search of all the objects does', () => {
  const property = fc.property(history, word, (steps, asked) => {
    const [store, byKey] = [createStore([]), new Map<string, any>()];
    for (const [verb, object] of steps) {
      if (verb === 'put') store.put(object);
      else store.remove(objectKey(object));
      if (verb === 'put') byKey.set(objectKey(object), object);
      else byKey.delete(objectKey(object));
    }
    const all = [...byKey.values()];
    const secrets = { apiVersion: 'v1', kind: 'Secret' };
    const search = (keeps) => keysOf(all.filter(({ kind, metadata }) => kind === 'Secret' && keeps(metadata)));
    const isThere = ({ namespace }) => namespace === '' || namespace === asked;

    expect(keysOf(store.select(secrets))).toEqual(search(() => true));
    expect(keysOf(store.select({ ...secrets, namespace: asked }))).toEqual(search(isThere));
    expect(keysOf(store.select({ ...secrets, namespace: asked, name: 'a' }))).toEqual(
      search((one) => isThere(one) && one.name === 'a'),
    );
    expect(keysOf(store.select({ ...secrets, labelSelector: `app=${asked},app!=c` }))).toEqual(
      search(({ labels }) => labels.app === asked && asked !== 'c'),
    );
    // A search by mark may also give objects that have lost it.
    const marked = store.select({ ...secrets, namespace: asked, markedFor: ['a'], labelSelector: 'app=a' });
    expect(keysOf(marked)).toEqual(search((one) => isThere(one) && one.labels.app === 'a'));
    const holding = { by: 'app', valuesOf: ({ metadata }: any) => [metadata.labels.app], value: 'a' };
    for (const namespace of [asked, undefined])
      expect(keysOf(store.select({ ...secrets, namespace, holding }))).toEqual(
        search((one) => (!namespace || isThere(one)) && one.labels.app === 'a'),
      );

    const kindsOf = (objects) => [...new Set<string>(objects.map(identityOf).map(groupKind))].sort();
    expect(store.kinds().map(groupKind).sort()).toEqual(kindsOf(all));
    expect(store.kinds([asked]).map(groupKind)).toEqual(
      expect.arrayContaining(kindsOf(all.filter(({ metadata }) => metadata.labels?.app === asked))),
    );

    for (const [by, key] of [
      ['kind', `Disk.${asked}.example.com`],
      ['apiVersion', `${asked}.example.com/v2`],
    ] as const)
      expect(store.crds(by, key)).toEqual(all.filter((one) => one.spec && CRD_KEYS[by](one).includes(key)));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
