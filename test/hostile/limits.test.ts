// Nothing here is timed. The inputs are so large that work which grew faster than they do would never end.
import { expect, test } from 'vitest';
import { parsePattern } from '../../src/fields/pattern.ts';
import { parseQuantity } from '../../src/manifest/quantity.ts';
import { parseManifests } from '../../src/manifest/read.ts';
import { parseTemplate } from '../../src/rules/template/parse.ts';
import { configMap, deployment, diffOf, object } from '../diff/sets.ts';
import { fieldwise, folder } from '../support/cli.ts';
import { applied, defaultsOf, diffReports, planOf, read } from './support.ts';

const times = (count: number, make: (index: number) => any) => Array.from({ length: count }, (_, index) => make(index));
const keyed = (count: number, value: unknown) => Object.fromEntries(times(count, (index) => [`k${index}`, value]));
const custom = (spec: unknown) => object('Widget', 'w', { apiVersion: 'example.com/v1', spec });

const LAUGHS = times(12, (n) => `a${n}: &a${n} [${times(9, () => (n ? `*a${n - 1}` : 'x')).join()}]`).join('\n');

test.each([
  ['nested YAML', () => times(1010, (depth) => `${' '.repeat(depth)}a:`).join('\n'), /more than 1000 levels/],
  ['nested JSON', () => '['.repeat(1e6), /more than 1000 levels/],
  ['aliases', () => LAUGHS, /more than 100 times/],
  ['a large document', () => `a: ${'x'.repeat(64 * 2 ** 20)}`, /larger than 64 MiB/],
])('%s past the limit exits 2 in a small heap', async (_, text, message) => {
  const cwd = folder({ 'in.yaml': text() });
  const env = { NODE_OPTIONS: '--max-old-space-size=512' };
  const { code, stderr } = await fieldwise(['diff', 'in.yaml', 'in.yaml'], { cwd, env });
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(message) });
});

test.each<[string, (value: string) => object, number]>([
  ['999 levels', (value) => custom(times(998, () => 0).reduce((inner) => ({ a: inner }), value)), 1],
  ['20,000 keys in one map', (value) => configMap('c', { ...keyed(20_000, 'x'), k7: value }), 1],
  ['a string of 1 MB', (value) => configMap('c', { text: `${'a line\n'.repeat(145_000)}${value}` }), 1],
  ['a long list', (value) => deployment('d', { env: times(2000, (index) => ({ name: `E${index}`, value })) }), 2000],
])('%s can be compared, planned and stripped', async (_, make, count) => {
  const [left, right] = [read([make('old')]), read([make('new')])];
  expect(JSON.parse(diffReports(left, right, {}, ['json', 'text'])[0]!).objects[0].changes).toHaveLength(count);
  const live = (await applied([make('old')])).map((one) => ({ object: one }));
  expect((await planOf(right, live)).objects[0]?.changes).toHaveLength(count);
  expect(defaultsOf(right, 'strip')[0]?.object).toEqual(make('new'));
});

test('a CRD of 5 MB gives its custom resources their defaults', () => {
  const part = {
    type: 'object',
    description: 'word '.repeat(500),
    properties: { size: { type: 'integer', default: 3 } },
  };
  const schema = { type: 'object', properties: { spec: { type: 'object', properties: keyed(2000, part) } } };
  const crd = object('CustomResourceDefinition', 'widgets.example.com', {
    apiVersion: 'apiextensions.k8s.io/v1',
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: schema } }],
    },
  });
  const [, widget] = defaultsOf(parseManifests(JSON.stringify([crd, custom({ k7: {} })]), 'in'), 'fill');
  expect(widget?.object['spec']).toEqual({ k7: { size: 3 } });
});

test('20,000 keys that are indented too little are all kept', () => {
  const [filled] = defaultsOf(read([object('ConfigMap', 'c', keyed(20_000, 'x'))]), 'fill');
  expect(filled?.caveats).toHaveLength(20_000);
  expect(filled?.object).toMatchObject({ k0: 'x', k19999: 'x' });
});

test('--ignore finds an item of a long list by its index', () => {
  const make = (value: string) => deployment('d', { env: times(100, (index) => ({ name: `E${index}`, value })) });
  const ignore = [parsePattern('.spec.template.spec.containers[0].env[70]')];
  const { objects, hidden } = diffOf([make('a')], [make('b')], { ignore });
  expect(hidden.changes).toBe(1);
  expect(JSON.stringify(objects)).not.toContain('E70');
});

test('aliases do not multiply through documents that are held in documents', () => {
  const wrapped = (inner: string) => `a: &a ${JSON.stringify(inner)}\nb: [${times(50, () => '*a').join()}]\n`;
  const make = (value: string) => configMap('c', { text: times(6, () => 0).reduce(wrapped, value) });
  expect(diffOf([make('old')], [make('new')]).objects[0]?.changes[0]?.inside?.changes).toHaveLength(51);
});

test('a long run of one character is refused without a long search', () => {
  expect(() => parsePattern(`.a[b=${' '.repeat(100_000)}"c"d]`)).toThrow(/is not a field/);
  expect(() => parseTemplate(`{{${'('.repeat(100_000)}}}`)).toThrow(/more than 1000 words/);
  expect(parseQuantity(`${'0'.repeat(1_000_000)}x`)).toBeUndefined();
});
