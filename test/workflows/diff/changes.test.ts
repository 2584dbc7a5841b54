import fc from 'fast-check';
import { expect, test } from 'vitest';
import { normalize } from '../../../src/model/apiserver/normalize.ts';
import { isItem } from '../../../src/model/fields/path.ts';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import { groupBy } from '../../../src/model/object/group-by.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { type Change, changesBetween } from '../../../src/workflows/diff/changes/changes.ts';
import { deployment } from '../../support/arbitrary.ts';
import { configMap, diffOf, object, rulesIn, suggest } from './sets.ts';

const catalog = createCatalog(await loadBundle());
const { type } = catalog.find({ apiVersion: 'apps/v1', kind: 'Deployment' })!;

/** What a reader of the report would do with it, by the rules that the docs give. It knows no schema. */
function replay(before, changes: readonly Change[], depth = 0) {
  const here = changes.find(({ path }) => path.length === depth);
  if (here && here.type !== 'reordered') return here.after;
  const below = [
    ...groupBy(
      changes.filter((one) => one !== here),
      ({ path, type }) => JSON.stringify([path[depth], type === 'removed' && path.length === depth + 1]),
    ).values(),
  ];
  if (!changes.length) return before;
  const stepOf = (group) => group[0].path[depth];
  const is = (kind) => (group) => group[0].type === kind && group[0].path.length === depth + 1;

  if (typeof changes[0].path[depth] === 'string') {
    const entries = new Map(Object.entries(before ?? {}));
    for (const group of below) {
      const value = replay(entries.get(stepOf(group)), group, depth + 1);
      if (value === undefined) entries.delete(stepOf(group));
      else entries.set(stepOf(group), value);
    }
    return Object.fromEntries(entries);
  }
  const named = (step, item, index) => (typeof step === 'number' ? step === index : isItem(item, step));
  const items = (before ?? []).filter(
    (item, index) => !below.filter(is('removed')).some((group) => named(stepOf(group), item, index)),
  );
  const added = below
    .filter(is('added'))
    .map(([{ index, path, after }]) => ({ at: Number(index ?? path[depth]), after }));
  for (const { at, after } of added.sort((left, right) => left.at - right.at)) items.splice(at, 0, after);
  for (const group of below.filter((one) => !is('added')(one) && !is('removed')(one))) {
    const index = items.findIndex((item, place) => named(stepOf(group), item, place));
    items[index] = replay(items[index], group, depth + 1);
  }
  if (!here) return items;
  const byKey = (step) =>
    step !== null && typeof step === 'object' ? items.find((item) => isItem(item, step)) : undefined;
  return (here.after as any[]).map((step) =>
    below.length || JSON.stringify(before) !== JSON.stringify(here.before) ? (byKey(step) ?? step) : step,
  );
}

test("a report's changes turn its before into its after, for plain data", () => {
  const key = fc.constantFrom('a', 'b', 'name', '__proto__');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 0, 1, 'x', 'y', true),
      fc.array(tie('value'), { maxLength: 4 }),
      fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
    ),
  }));
  fc.assert(
    fc.property(value, value, (before: any, after: any) => {
      expect(replay(before, changesBetween(before, after, undefined))).toEqual(after);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test("a report's changes turn its before into its after, for stored objects", () => {
  const stored = (object) => normalize(object, catalog).object;
  fc.assert(
    fc.property(deployment, deployment, (left, right) => {
      const [before, after] = [stored(left), stored(right)];
      // The server drops a list or a map of this kind when its last item goes.
      expect(stored(replay(before, changesBetween(before, after, type)))).toEqual(after);
    }),
    { seed: 2, numRuns: 500 },
  );
});

const pod = (container) => ({ spec: { template: { spec: { containers: [{ name: 'c', ...container }] } } } });
const C = '.spec.template.spec.containers[name="c"]';

test.each([
  [
    'the first label is a change of its own',
    { metadata: {} },
    { metadata: { labels: { a: '1' } } },
    ['added .metadata.labels.a'],
  ],
  ['an empty struct is a value', pod({}), pod({ lifecycle: {} }), [`added ${C}.lifecycle`]],
  [
    'ports are told apart by number and protocol',
    pod({ ports: [{ containerPort: 53, protocol: 'TCP' }] }),
    pod({
      ports: [
        { containerPort: 53, protocol: 'UDP' },
        { containerPort: 53, protocol: 'TCP' },
      ],
    }),
    [`added ${C}.ports[containerPort=53,protocol="UDP"]`],
  ],
  [
    'a move in a keyed list is one change',
    pod({ env: [{ name: 'A' }, { name: 'B' }] }),
    pod({ env: [{ name: 'B' }, { name: 'A' }] }),
    [`reordered ${C}.env`],
  ],
  [
    'duplicate keys fall back to positions',
    pod({ env: [{ name: 'A' }] }),
    pod({ env: [{ name: 'A' }, { name: 'A', value: '1' }] }),
    [`added ${C}.env[1]`],
  ],
  [
    'one amount in two spellings is equivalent',
    pod({ resources: { limits: { memory: '1Gi' } } }),
    pod({ resources: { limits: { memory: '1073741824' } } }),
    [`equivalent ${C}.resources.limits.memory`],
  ],
  [
    'a member of a set goes by its value',
    { metadata: { finalizers: ['a/b', 'c/d'] } },
    { metadata: { finalizers: ['c/d'] } },
    ['removed .metadata.finalizers[="a/b"]'],
  ],
])('%s', (_name, before, after, expected) => {
  expect(changesBetween(before, after, type).map((change) => `${change.type} ${change.field}`)).toEqual(expected);
});

test('an object that is there twice differs if another one comes last', () => {
  const [one, other] = [configMap('c', { a: '1' }), configMap('c', { a: '2' })];
  expect(diffOf([one, other], [one, other]).objects).toEqual([]);
  expect(diffOf([one, other], [other, one]).objects.at(-1)?.changes).toMatchObject([{ before: '2', after: '1' }]);
});

test.each([
  ['tag: 1.10\nport: 1\n', 'tag: 1.1\nport: 2\n'],
  ['country: NO\nport: 1\n', 'country: off\nport: 2\n'],
  ['host: a\nhost: c\nport: 1\n', 'host: b\nhost: c\nport: 2\n'],
])('a difference that only the text of %j shows is not hidden with another', (before, after) => {
  const ignore = [parsePattern('.data.text.port')];
  const { objects } = diffOf([configMap('c', { text: before })], [configMap('c', { text: after })], { ignore });
  expect(objects[0]?.changes).toEqual([
    { field: '.data.text', path: ['data', 'text'], type: 'changed', before, after },
  ]);
});

test('ignoring a label does not hide that a network rule loses its only peer', () => {
  const policy = (rule: object) =>
    object('NetworkPolicy', 'n', { apiVersion: 'networking.k8s.io/v1', spec: { podSelector: {}, ingress: [rule] } });
  const ignore = [parsePattern('.spec.ingress[*].from[*].podSelector.matchLabels.release')];
  const narrow = policy({ from: [{ podSelector: { matchLabels: { release: 'a' } } }] });
  expect(diffOf([narrow], [policy({})], { ignore }).objects[0]?.changes).toMatchObject([{ type: 'removed' }]);
});

test('two files of plain data are compared, whatever their names', () => {
  const [left, right] = [parseManifests('port: 1', 'old.yaml'), parseManifests('port: 2', 'new.yaml')];
  expect(diffOf([], [], { left, right }).objects).toMatchObject([{ status: 'changed', changes: [{ field: '.port' }] }]);
  expect(diffOf([], [], { left, right, rules: rulesIn(suggest([], [], { left, right })) }).objects).toEqual([]);
});
