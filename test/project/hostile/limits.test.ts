// Nothing here is timed. The inputs are so large that work which grew faster than they do would never end.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { savedObjectsState } from '../../../src/cluster/saved/objects.ts';
import { readText } from '../../../src/io/files/read.ts';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import { parseQuantity } from '../../../src/model/object/quantity.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { parseYaml } from '../../../src/model/yaml/read.ts';
import { why } from '../../../src/workflows/ownership/ownership.ts';
import { parseTemplate } from '../../../src/model/template/parse.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import { configMap, deployment, diffOf, object } from '../../workflows/diff/sets.ts';
import { PAST_LIMITS, REAL_INPUTS, keyed, times } from './large.ts';
import { applied, bundle, defaultsOf, diffReports, planOf, read } from './support.ts';

const custom = (spec: unknown) => object('Widget', 'w', { apiVersion: 'example.com/v1', spec });

test.each(Object.entries(PAST_LIMITS))('%s past the limit exits 2 in a small heap', async (_, past) => {
  const cwd = folder({ 'in.yaml': past.text() });
  const env = { NODE_OPTIONS: '--max-old-space-size=512' };
  const { code, stdout, stderr } = await fieldwise([...past.command, 'in.yaml'], { cwd, env });
  expect({ code, said: stdout + stderr }).toEqual({ code: 2, said: expect.stringMatching(past.words) });
});

const indented = (levels: number, last = '') => times(levels, (depth) => `${' '.repeat(depth)}a:`).join('\n') + last;
const bracketed = (levels: number, inner: string) => '['.repeat(levels) + inner + ']'.repeat(levels);

test.each<[string, (levels: number) => string]>([
  ['block maps', (levels) => indented(levels)],
  ['block maps around a word', (levels) => indented(levels, ' x')],
  ['block lists', (levels) => `${'- '.repeat(levels)}x`],
  ['flow lists', (levels) => `a: ${bracketed(levels - 1, 'x')}`],
  ['empty flow lists', (levels) => `a: ${bracketed(levels - 1, '')}`],
  ['flow lists in block lists', (levels) => '- '.repeat(500) + bracketed(levels - 500, 'x')],
  ['flow maps', (levels) => `a: ${'{a: '.repeat(levels - 1)}x${'}'.repeat(levels - 1)}`],
  ['pairs in flow lists', (levels) => `${'- '.repeat(levels - 998)}${'[a: '.repeat(499)}x${']'.repeat(499)}`],
  ['an alias', (levels) => `a: &a ${bracketed(500, 'x')}\nb: ${bracketed(levels - 501, '*a ')}`],
  ['JSON', (levels) => bracketed(levels, '1')],
])('%s may be nested 1,000 levels deep, and no more', (_, nested) => {
  const depthOf = (value: any): number =>
    value && typeof value === 'object' ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  expect(depthOf(parseYaml(nested(1000), 'in'))).toBe(1000);
  expect(() => parseYaml(nested(1001), 'in')).toThrow('more than 1000 levels');
});

test("a document's size is that of its bytes, and a stream may be larger", async () => {
  expect(() => parseYaml(`a: ${'李'.repeat(22 * 2 ** 20)}`, 'in')).toThrow('larger than 64 MiB');
  const text = 'é'.repeat(17 * 2 ** 20);
  for (const stream of [`a: ${text}\n---\nb: ${text}`, `{"a":"${text}"} {"b":"${text}"}`])
    expect(await readText(join(folder({ in: `\ufeff${stream}` }), 'in'))).toHaveLength(stream.length);
});

test('git goes on past a file that is too large', async () => {
  const cwd = folder({ old: 'a: 1\n', new: PAST_LIMITS['a large JSON document'].text() });
  const [id, mode] = ['0'.repeat(40), '100644'];
  const env = { GIT_DIFF_PATH_TOTAL: '1' };
  const run = await fieldwise(['diff', 'a.json', 'old', id, mode, 'new', id, mode], { cwd, env });
  expect(run).toEqual({ code: 0, stdout: '* a.json is too large to compare\n\n', stderr: '' });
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
  const objects = REAL_INPUTS['a CRD of 5 MB'].objects('old');
  const [, widget] = defaultsOf(parseManifests(JSON.stringify(objects), 'in'), 'fill');
  expect(widget?.object['spec']).toEqual({ k7: { size: 3 } });
});

test('why explains each of 20,000 keys, and says how many it has tried to drop', async () => {
  const objects = await applied(REAL_INPUTS['20,000 keys in one map'].objects('old'));
  const clusterState = savedObjectsState(objects, { bundle });
  const [{ fields, caveats }] = (await why({ objects, clusterState, field: parsePattern('.data.*') })).objects as any;
  expect(fields.filter(({ owners }) => owners[0].manager === 'kubectl')).toHaveLength(20_000);
  const tried = fields.filter(({ ifDropped }) => ifDropped?.outcome === 'removed').length;
  expect(caveats).toEqual([{ code: 'TOO_MANY_FIELDS', message: expect.stringContaining(`the first ${tried};`) }]);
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
