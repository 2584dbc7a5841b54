import fc from 'fast-check';
import { kubectlClientSide } from '../../../src/appliers/kubectl/client-side.ts';
import { kubectlServerSide } from '../../../src/appliers/kubectl/server-side.ts';
import { apiClient } from '../../../src/appliers/requests.ts';
import { savedObjectsState } from '../../../src/cluster/saved/objects.ts';
import { FieldwiseError } from '../../../src/model/errors/errors.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { formatYamlStream } from '../../../src/model/yaml/write.ts';
import { render } from '../../../src/report/render.ts';
import { defaults } from '../../../src/workflows/defaults/defaults.ts';
import { diff } from '../../../src/workflows/diff/diff.ts';
import { plan } from '../../../src/workflows/plan/plan.ts';
import { redactDiff } from '../../../src/workflows/redact/diff.ts';

export const bundle = await loadBundle(undefined);
export const FORMATS = ['text', 'json', 'yaml', 'markdown', 'github', 'html'] as const;
export const CLIENTS = [kubectlServerSide('kubectl', false), apiClient('ci', true), kubectlClientSide('kubectl')];

/** FUZZ_SEED and FUZZ_SCALE make a longer search of the same properties. */
export const runs = (count: number) => ({
  seed: Number(process.env['FUZZ_SEED'] ?? 1),
  numRuns: count * Number(process.env['FUZZ_SCALE'] ?? 1),
});

/** What a call returns, or the words of its refusal. Any other error is a crash, and fails the test. */
export async function resultOrRefusal<T>(call: () => T | Promise<T>): Promise<T | string> {
  try {
    return await call();
  } catch (error) {
    if (!(error instanceof FieldwiseError)) throw error;
    return `${error.message}\n${error.hint}`;
  }
}

/** The call may refuse each input, but not crash on it. */
export const survives = <T>(inputs: fc.Arbitrary<T>, count: number, call: (input: T) => unknown) =>
  fc.assert(
    fc.asyncProperty(inputs, async (input) => {
      await resultOrRefusal(() => call(input));
    }),
    runs(count),
  );

/** A text of a few of these words. */
export const made = (words: readonly string[]) =>
  fc.array(fc.constantFrom(...words), { maxLength: 10 }).map((parts) => parts.join(''));

export const read = (objects: readonly any[]) => parseManifests(formatYamlStream(objects), 'in.yaml');

export function diffReports(left, right, options = {}, formats: readonly any[] = FORMATS) {
  const result = redactDiff(diff({ bundle, left, right, ...options }));
  return formats.map((format) => render(result, format));
}

export function planOf(manifests, live, client = CLIENTS[0]!, options = {}) {
  const objects = live.map(({ object }) => object);
  return plan({ manifests, clusterState: savedObjectsState(objects, { bundle }), client, ...options });
}

export async function planReports(manifests, live, client?, options = {}, formats: readonly any[] = FORMATS) {
  const result = await planOf(manifests, live, client, options);
  return formats.map((format) => render(result, format));
}

export function defaultsOf(manifests, mode: 'fill' | 'strip') {
  const objects = manifests.map(({ object }) => object);
  return defaults(manifests, createCatalog(bundle, objects), mode);
}

/** The objects as a server holds them after an apply, with their managedFields. */
export async function applied(objects: readonly any[], client = CLIENTS[0]): Promise<any[]> {
  return (await planOf(read(objects), [], client, { showSecrets: true })).objects.map(({ result }) => result);
}

const ODD_SCALARS = [
  null,
  '',
  'x',
  '*',
  '(',
  '\n',
  '1e999',
  '50%',
  true,
  0,
  -1,
  1.5,
  2 ** 31,
  1e300,
  9007199254740993n,
];
const ODD_LISTS = [[], [null], [[]], ['x', 'x'], [{}, {}], [{ name: 1 }]];
const ODD_MAPS = [{}, { a: null }, { name: {} }, { type: 'array' }];
const INHERITED = ['__proto__', 'constructor', 'toString'].flatMap((key) => [key, [key], JSON.parse(`{"${key}":{}}`)]);
const ODD_VALUES = [...ODD_SCALARS, ...ODD_LISTS, ...ODD_MAPS, ...INHERITED];

function placesIn(value: any, path: string[] = []): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.keys(value).flatMap((key) => [[...path, key], ...placesIn(value[key], [...path, key])]);
}

/** A copy with one place changed. `change` gets the entry, and gives those that take its place. */
function edited(value: any, [key, ...rest]: string[], change: (entry: [string, any]) => [string, any][]): any {
  const entries = Object.entries(value).flatMap((entry): [string, any][] => {
    if (entry[0] !== key) return [entry];
    return rest.length ? [[key, edited(entry[1], rest, change)]] : change(entry);
  });
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

const change = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom<any>(...ODD_VALUES).map((value) => ({ value })) },
  fc.constantFrom<any>({ times: 0 }, { times: 2 }, { key: '__proto__' }, { key: 'constructor' }, { key: '' }),
);

/** A value with a few of its parts removed, repeated, renamed or replaced by something of another type. */
export const damaged = (original: any) =>
  fc.array(fc.tuple(fc.noBias(fc.nat()), change), { minLength: 1, maxLength: 3 }).map((edits) =>
    edits.reduce((value, [pick, how]) => {
      const places = placesIn(value);
      if (!places.length) return value;
      return edited(value, places[pick % places.length]!, ([key, old]) =>
        Array.from({ length: how.times ?? 1 }, () => [how.key ?? key, 'value' in how ? how.value : old]),
      );
    }, original),
  );

/** A text with a few runs of characters cut out, and these words put in. */
export const garbled = (original: string, words: readonly string[]) =>
  fc
    .array(fc.tuple(fc.noBias(fc.nat(original.length)), fc.nat(4), fc.constantFrom('', ...words)), { maxLength: 4 })
    .map((edits) => edits.reduce((text, [at, cut, word]) => text.slice(0, at) + word + text.slice(at + cut), original));

export const YAML_WORDS = [
  '{}[],:-?|>&*!%@`#"\'\\ \t\n\r\0\u0085\u2028\ufeff'.split(''),
  ['&a ', '*a', '<<: ', '!!binary ', '!!int ', '!!map ', '!x ', '\n---\n', '\n...\n', '\n  ', '- ', ': ', '? '],
  ['|+9\n', '.nan', '0x', '1e999', '99999999999999999999', '__proto__: ', '\\u', '\\x', '{{ a }}', '%YAML 1.2\n'],
].flat();
