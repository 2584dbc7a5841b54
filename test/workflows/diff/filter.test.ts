import { expect, test } from 'vitest';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import type { Json } from '../../../src/model/object/value.ts';
import { changesBetween } from '../../../src/workflows/diff/changes/changes.ts';
import { lookInside } from '../../../src/workflows/diff/changes/embedded.ts';
import { filterChanges } from '../../../src/workflows/diff/changes/filter.ts';

function filtered(before: Json, after: Json, ignore: string[], preset?: 'packaging') {
  const changes = lookInside(changesBetween(before, after, undefined));
  return filterChanges(changes, { ignore: ignore.map(parsePattern), preset }, before, after);
}

test('a field hides the changes at and below it', () => {
  const result = filtered({ a: { b: 1, c: 1 }, ab: 1 }, { a: { b: 2, c: 2 }, ab: 2 }, ['.a']);
  expect(result).toMatchObject({ hidden: 2, changes: [{ field: '.ab' }] });
});

test('a field is taken out of a value that is added whole, and the change goes with the last one', () => {
  const after = { spec: { items: [{ name: 'a', image: 'x' }], port: 1 } };
  expect(filtered({}, after, ['.spec.items[name="a"].image']).changes[0]?.after).toEqual({
    items: [{ name: 'a' }],
    port: 1,
  });
  expect(filtered(after, {}, ['/spec/items/*', '.spec.port'])).toEqual({ changes: [], hidden: 2 });
});

test('an item is not hidden for standing where an ignored one stood', () => {
  const [a, b] = [{ key: 'a' }, { key: 'b' }];
  expect(filtered({ list: [a] }, { list: [b, a] }, ['.list[key="a"]']).changes).toHaveLength(1);
  expect(filtered({ list: [b, a] }, { list: [a] }, ['.list[key="a"]']).changes).toHaveLength(1);
  expect(filtered({ list: [a, b] }, { list: [b] }, ['.list[key="a"]']).changes).toEqual([]);
});

test('a field reaches a flag, and into a document in a string', () => {
  const pod = (n: number) => ({
    containers: [{ name: 'a', args: [`--log.level=${n}`] }],
    'c.yaml': `a: ${n}\nb: ${n}\n`,
  });
  const { changes } = filtered(pod(1), pod(2), ['.containers[*].args.--log.level', '.c.yaml.a']);
  expect(changes).toMatchObject([{ field: '.c.yaml', inside: { changes: [{ field: '.b' }] } }]);
  expect(filtered(pod(1), pod(2), ['.containers', '.c.yaml.a', '.c.yaml.b']).changes).toEqual([]);
});

test('the packaging preset reaches pod templates, but no selector and no claim template', () => {
  const set = (version: string) => {
    const labels = { 'app.kubernetes.io/version': version };
    const spec = {
      selector: { matchLabels: labels },
      template: { metadata: { labels } },
      volumeClaimTemplates: [{ metadata: { labels } }],
    };
    return { metadata: { labels, annotations: { 'meta.helm.sh/release-name': version } }, spec };
  };
  const { changes, hidden } = filtered(set('1'), set('2'), [], 'packaging');
  expect([changes.map(({ path }) => path[1]), hidden]).toEqual([['selector', 'volumeClaimTemplates'], 3]);
});
