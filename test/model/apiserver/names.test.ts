// The name of an object whose kind has no schema at hand. unmodelled.cluster.test.ts asks a real server.
import { expect, test } from 'vitest';
import { write } from '../../../src/model/apiserver/write.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { CRDS } from '../../agreement/fuzz/fixtures.ts';

const catalog = createCatalog(await loadBundle('1.38'), CRDS);
const apply = (apiVersion: string, name: string, live?: any): any => {
  const object = { apiVersion, kind: 'Novel', metadata: { name, namespace: 'default' } };
  return write({ verb: 'apply', manager: 'ci', object }, live, { catalog, now: '2030-01-01T00:00:00Z' });
};
const codes = ({ status, caveats }: any) => [status, ...caveats.map(({ code }: any) => code).sort()];

test.each([
  ['other.test/v1', 'my.widget', ['stored', 'NO_SCHEMA']],
  ['other.test/v1', 'My_Widget', ['stored', 'NAME_MAY_BE_REFUSED', 'NO_SCHEMA']],
  ['other.test/v1', 'a%b', ['invalid', 'NO_SCHEMA']],
  ['example.test/v1', 'My_Widget', ['invalid', 'NO_SCHEMA']],
  ['example.test/v9', 'My_Widget', ['stored', 'NAME_MAY_BE_REFUSED', 'NO_SCHEMA']],
  ['certificates.k8s.io/v1beta1', 'example.com:a:b', ['stored', 'NO_SCHEMA']],
])('in %s, the name %s gives %j', (apiVersion, name, expected) => {
  expect(codes(apply(apiVersion, name))).toEqual(expected);
});

test('a doubtful name is quoted, until a live object shows that the server takes it', () => {
  const { object, caveats } = apply('other.test/v1', 'My_Widget');
  const message = expect.stringMatching(/^"My_Widget" is refused if Novel.other.test comes from a CRD/);
  expect(caveats).toContainEqual({ code: 'NAME_MAY_BE_REFUSED', field: '.metadata.name', message });
  expect(codes(apply('other.test/v1', 'My_Widget', object))).toEqual(['stored', 'NO_SCHEMA']);
});
