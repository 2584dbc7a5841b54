import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseSelector, selects } from '../../../src/model/object/selector.ts';
import { configMap } from '../../support/client.ts';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { apply } from '../../support/live-plan.ts';

test('a label selector selects what the server selects', async () => {
  const [cluster, namespace] = [sharedCluster(), await freshNamespace()];
  const labels = [{}, { a: '1' }, { a: '' }, { a: 'x', 'b.io/c': '2' }, { a: '3', 'b.io/c': 'x' }];
  const objects = labels.map((one, index) => configMap(`map-${index}`, {}, one));
  await apply(cluster, namespace, objects);
  const forms = ['K', '!K', 'K=1', 'K==x', 'K != x', 'K=', 'K!=', 'K in (1, x)', 'K notin (x,)', 'K>1', 'K<3'];
  const term = fc
    .tuple(fc.constantFrom(...forms), fc.constantFrom('a', 'b.io/c'))
    .map(([form, key]) => form.replace('K', key));
  const property = fc.asyncProperty(fc.array(term, { maxLength: 3 }), async (terms) => {
    const text = terms.join(',');
    const { body } = await cluster.request(
      'GET',
      `/api/v1/namespaces/${namespace}/configmaps?labelSelector=${encodeURIComponent(text)}`,
    );
    const names = (list: any[]) => list.map(({ metadata }) => metadata.name);
    expect(names(objects.filter((object) => selects(parseSelector(text), object)))).toEqual(names(body.items));
  });
  await fc.assert(property, { seed: 1, numRuns: 80 });
  expect(() => parseSelector('a in b')).toThrow('is not a label selector');
});
