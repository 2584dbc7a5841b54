// kubectl is the oracle for reading and writing YAML. `--local` keeps every object off the server.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatJson } from '../../../src/model/object/json-text.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { parseYaml } from '../../../src/model/yaml/read.ts';
import { formatYaml, formatYamlStream } from '../../../src/model/yaml/write.ts';
import { PROBES, REFUSED, awkwardValue } from './probes.ts';
import { sharedCluster } from '../../support/cluster.ts';

const seed = Number(process.env['SEED'] ?? 1);
const HEAD = 'apiVersion: example.com/v1\nkind: Probe\nmetadata: {name: probe}\n';
const probe = (value) => ({
  apiVersion: 'example.com/v1',
  kind: 'Probe',
  metadata: { name: 'probe', labels: { a: 'b' } },
  value,
});
const kubectl = (input, output) =>
  sharedCluster().kubectl(['label', '--local', '-f', '-', '--overwrite', 'a=b', '-o', output], input);
const valuesIn = (text) => parseManifests(text, 'probe').map(({ object }) => object['value']);

test.each(PROBES)('kubectl reads %j as the table says', async (text, expected) => {
  const { code, stdout } = await kubectl(`${HEAD}value: ${text}`, 'json');
  expect(code === 0 ? parseYaml(stdout, 'kubectl').value : REFUSED).toEqual(expected);
});

test('random words are read as kubectl reads them', async () => {
  const letters = fc.constantFrom(...'0011789+-._eExXoObBaf'.split(''));
  const words = fc.sample(fc.string({ unit: letters, minLength: 2, maxLength: 6 }), { seed, numRuns: 20_000 });
  const text = `${HEAD}value:\n${words.map((word) => `- ${word}\n`).join('')}`;
  expect(valuesIn(text)).toEqual(valuesIn((await kubectl(text, 'json')).stdout));
});

test('random values are written as kubectl writes them', async () => {
  // On its way out, kubectl reads its own JSON as YAML, which mangles or refuses these two characters.
  const objects = fc
    .sample(awkwardValue(), { seed, numRuns: 5000 })
    .map(probe)
    .filter((object) => !/[\x7f\x85]/.test(formatJson(object)));
  const { stdout, stderr } = await kubectl(objects.map((object) => formatJson(object)).join('\n'), 'yaml');
  expect(stderr).toBe('');
  const theirs = stdout.split(/^(?=apiVersion:)/m);
  expect(theirs).toHaveLength(objects.length);
  objects.forEach((object, index) => expect(formatYaml(object)).toBe(theirs[index]));
});

test('keys are in the order that kubectl gives them', async () => {
  const key = fc.string({ unit: fc.constantFrom(...'0019aBé_-.'.split('')), maxLength: 5 });
  // Only pairs: over three keys or more the order is not always transitive, and then kubectl's own varies.
  const object = probe(
    fc
      .sample(fc.tuple(key, key, key), { seed, numRuns: 5000 })
      .map(([stem, a, b]) => ({ [stem + a]: 1, [stem + b]: 2 })),
  );
  expect(formatYaml(object)).toBe((await kubectl(formatJson(object), 'yaml')).stdout);
});

test('kubectl reads back what is written', async () => {
  const values = [...fc.sample(awkwardValue(), { seed, numRuns: 2000 }), { '<<': 'a\u2028b', '\ufeff': '\ufeffa' }];
  const { stdout } = await kubectl(formatYamlStream(values.map(probe)), 'json');
  expect(valuesIn(stdout)).toEqual(values);
});
