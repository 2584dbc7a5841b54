import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { applyRules } from '../../../src/workflows/rules/apply.ts';
import { thirdPartyOrSkip } from '../../support/third-party.ts';
import { configMap, deployment, diffOf, object, rulesIn, service, suggest } from './sets.ts';
import fc from 'fast-check';

const RUNS = Number(process.env['PROPERTY_RUNS'] ?? 60);

/** The suggested rules, checked to close the diff with none stale. */
function closing(left: object[], right: object[], options: Parameters<typeof diffOf>[2] = {}) {
  const text = suggest(left, right, options);
  const rules = [...(options.rules ?? []), ...rulesIn(text)];
  expect(diffOf(left, right, { ...options, rules })).toMatchObject({ objects: [], staleRules: [] });
  return { text, rules };
}

const job = (image: string) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { generateName: 'migrate-' },
  spec: { template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image }] } } },
});
const crd = (size: number) =>
  object('CustomResourceDefinition', 'pools.example.com', {
    apiVersion: 'apiextensions.k8s.io/v1',
    spec: {
      group: 'example.com',
      scope: 'Namespaced',
      names: { kind: 'Pool', plural: 'pools' },
      versions: [
        {
          name: 'v1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', properties: { size: { type: 'integer', default: size } } } },
        },
      ],
    },
  });
const pool = (rest: object = {}) => object('Pool', 'p', { apiVersion: 'example.com/v1', ...rest });

const SET = [
  deployment(
    'web',
    {
      args: ['--a=1', '--b', 'x'],
      env: ['A', 'B', 'C'].map((name) => ({ name, value: name })),
      ports: [{ containerPort: 53 }, { containerPort: 53, protocol: 'UDP' }],
      resources: { limits: { cpu: '500m' } },
    },
    { tolerations: [{ key: 'a' }, { key: 'b' }], volumes: [{ name: 'v', emptyDir: {} }] },
  ),
  service('web'),
  configMap('web', { 'a.yaml': 'a: 1\nb: 2\n', a: 'x', '*': 'y' }, { labels: { 'helm.sh/chart': 'a' } }),
  configMap('web', { a: 'x' }, { namespace: 'other' }),
  object('Widget', 'w', { apiVersion: 'example.com/v1', spec: { a: { b: 1 }, 'a.b': null, list: [[1], [2]] } }),
  job('a'),
  job('b'),
];
const VALUES = [
  'x',
  'demo-web',
  'shop:latest',
  'default',
  '',
  ' a\n\n b \n',
  'é\u2028\u0085"\'',
  0.5,
  2,
  true,
  null,
  {},
  [],
];

/** Every place in a value, as its parent and its key. */
const placesIn = (value: any): [any, string][] =>
  typeof value === 'object' && value
    ? Object.keys(value).flatMap((key): [any, string][] => [[value, key], ...placesIn(value[key])])
    : [];

const mutation = fc.record({
  at: fc.noBias(fc.nat(9999)),
  how: fc.constantFrom('set', 'set', 'delete', 'insert', 'swap'),
  value: fc.constantFrom<unknown>(...VALUES),
});

function mutated(set: object[], mutations: { at: number; how: string; value: unknown }[]): object[] {
  const copy = structuredClone(set);
  for (const { at, how, value } of mutations) {
    const places = placesIn(copy);
    const [parent, key] = places[at % places.length]!;
    if (how === 'set') parent[key] = parent === copy ? parent[key] : structuredClone(value);
    else if (!Array.isArray(parent)) {
      if (how === 'delete') delete parent[key];
      else parent[how === 'swap' ? 'namespace' : 'extra'] = structuredClone(value);
    } else if (how === 'delete') parent.splice(+key, 1);
    else if (how === 'insert') parent.push(structuredClone(parent[+key]));
    else parent.push(...parent.splice(+key, 1));
  }
  return copy;
}

test('the rules close any diff, and any one new value opens it again', () => {
  const edits = fc.array(mutation, { maxLength: 8 });
  const property = fc.property(edits, edits, fc.noBias(fc.nat(9999)), fc.boolean(), (one, other, at, onLeft) => {
    const [left, right] = [mutated(SET, one), mutated(SET, other)];
    const { rules } = closing(left, right);
    const side = onLeft ? left : right;
    const unpaired = diffOf(left, right).objects.filter(({ status }) => status === (onLeft ? 'removed' : 'added'));
    const lines = unpaired.map(({ sources }) => (sources.left ?? sources.right)?.line);
    const changed = structuredClone(side);
    const places = changed.filter((_, index) => !lines.includes(index + 1)).flatMap(placesIn);
    const [parent, key] = places[at % places.length]!;
    parent[key] = typeof parent[key] === 'number' ? 4711 : 'novel';
    if (!diffOf(side, changed).objects.length) return;
    const after = diffOf(onLeft ? changed : left, onLeft ? right : changed, { rules });
    expect(after.objects).not.toEqual([]);
  });
  fc.assert(property, { seed: 3, numRuns: RUNS });
}, 120_000);

test('only real differences get a rule marked todo, and a spelling gets none', () => {
  const app = (prefix: string, cpu: unknown, image: string) => [
    deployment('web', { image, resources: { limits: { cpu } } }, { serviceAccountName: `${prefix}web` }),
    object('ServiceAccount', `${prefix}web`, {}, { labels: { chart: `${prefix}1` } }),
  ];
  const { rules } = closing(app('demo-', 0.5, 'shop:latest'), app('', '500m', 'shop:2'));
  expect(rules.map(({ todo, steps }) => [steps[0]?.path.text.split('.').at(-1), todo])).toEqual([
    ['image', true],
    ['serviceAccountName', false],
    ['/metadata/name', false],
    ['chart', false],
  ]);
});

test('a todo goes stale whichever side is fixed', () => {
  const [left, right] = [[configMap('a', { x: '1' })], [configMap('a', { x: '2', y: '2' })]];
  const { rules } = closing(left, right);
  const phases = (both: object[]) =>
    diffOf(both, structuredClone(both), { rules }).staleRules.map(({ phase }) => phase);
  expect([phases(left), phases(right)]).toEqual([
    ['match', 'done'],
    ['match', 'done'],
  ]);
});

test('moving an item that only one side has is a new difference', () => {
  const withEnv = (...names: string[]) => [deployment('a', { env: names.map((name) => ({ name })) })];
  const { rules } = closing(withEnv('A', 'B'), withEnv('B', 'X', 'A'));
  expect(diffOf(withEnv('A', 'B'), withEnv('B', 'A', 'X'), { rules }).objects).toHaveLength(1);
});

test("no rule holds a Secret's value, and its other keys still count", () => {
  const note = { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': 'hush' } };
  const left = [object('Secret', 's', { data: { a: btoa('hush1'), b: btoa('hush'), c: btoa('hush2') } }, note)];
  const right = (b: string) => [
    object('Secret', 's', { data: { c: btoa('hush3') }, stringData: { a: 'hush4', b } }),
    object('Secret', 'only', { stringData: { z: 'hush5' } }),
  ];
  const { text, rules } = closing(left, right('hush'), { showSecrets: true });
  expect(text).not.toMatch(/hush|aHVza/);
  expect(diffOf(left, right('other'), { rules }).objects).toHaveLength(1);
  expect(closing(left, right('hush'), { defaults: false }).text).not.toMatch(/hush|aHVza/);
});

test.each([
  ['a default that two CRDs disagree on', [crd(1), pool()], [crd(2), pool({ size: 1 })]],
  ['a CRD that only one side has', [crd(1), pool()], [pool({ size: 1 })]],
  ['generated names', [job('a'), job('a'), job('b')], [job('a'), job('c')]],
  ['documents without a kind', [{ a: 1 }], [{ a: 2 }, { b: 1 }]],
  ['no difference', SET, SET],
])('the rules close %s', (_, left, right) => expect(closing(left, right).text).toContain('formatVersion: 1'));

test('the rules add to those given, and leave out what --ignore hides', () => {
  const options = { rules: rulesIn('patch_rules: [{remove_field: /data/a}]'), ignore: [parsePattern('.data.b')] };
  const side = (value: string) => [configMap('x', { a: value, b: value, c: value })];
  expect(closing(side('1'), side('2'), options).rules.map(({ steps }) => steps[0]?.path.text)).toEqual([
    '/data/a',
    '.data.c',
  ]);
});

const PAIRS = thirdPartyOrSkip('corpus/pairs');

describe.skipIf(!PAIRS)('one application from Helm and from another tool', () => {
  const sides = (pair: string) =>
    ['left', 'right'].map((side) =>
      parseManifests(readFileSync(join(PAIRS, pair, `${side}.yaml`), 'utf8'), side).map((one): any => one.object),
    ) as [any[], any[]];

  test.each([
    ['exporters-helm-vs-jsonnet', 9],
    ['metrics-server-helm-vs-kustomize', 0],
    ['online-boutique-helm-vs-kustomize', 0],
    ['podinfo-helm-vs-kustomize', 2],
  ])('%s', (pair, renamed) => {
    const [left, right] = sides(pair);
    const main = diffOf(left, right).objects.filter(({ kind }) =>
      /^(?:Deployment|DaemonSet|Service|ServiceAccount)$/.test(kind),
    );
    expect(main.filter(({ status }) => status === 'added')).toEqual([]);
    expect(main.filter(({ from }) => from).map(({ from, name }) => from?.endsWith(`-${name}`))).toEqual(
      Array(renamed).fill(true),
    );

    const { rules } = closing(left, right);
    right.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0].image = 'novel';
    expect(diffOf(left, right, { rules }).objects).toHaveLength(1);
  });
});

test('a text that ends in blank lines is the same text in its rule', () => {
  const [left, right] = ['old', 'new'].map((word) => [configMap('c', { a: `${word}\n\n`, b: `${word}\n`, c: word })]);
  const rules = rulesIn(suggest(left!, right!));
  expect(diffOf(left!, right!, { rules })).toMatchObject({ objects: [], staleRules: [] });
});

describe('a value that differs in thousands of places gets one rule', () => {
  const names = Array.from({ length: 3000 }, (_, index) => `N${index}`);
  const keyed = (value: string) => Object.fromEntries(names.map((name) => [name, value]));
  const labelled = (value: string) => [configMap('c', {}, { labels: keyed(value) })];
  const withEnv = (value: string, order = names) => [deployment('a', { env: order.map((name) => ({ name, value })) })];

  test.each([
    ['changed items', withEnv('1'), withEnv('2'), withEnv('3')],
    ['moved items', withEnv('1'), withEnv('1', names.toReversed()), withEnv('2', names.toReversed())],
    ['keys', [configMap('c', keyed('1'))], [configMap('c', keyed('2'))], [configMap('c', { ...keyed('2'), N7: '3' })]],
    ['labels', labelled('1'), labelled('2'), labelled('3')],
  ])('%s', (_, left, right, later) => {
    const { rules } = closing(left, right);
    expect(rules).toMatchObject([{ name: expect.stringContaining('too many places'), todo: true }]);
    expect(diffOf(left, later, { rules }).objects).toHaveLength(1);
  });

  test('which holds no secret', () => {
    const secret = (value: string) => [object('Secret', 's', { stringData: keyed(value) })];
    const { text, rules } = closing(secret('hush1'), secret('hush2'));
    expect([rules.length, /hush/.test(text)]).toEqual([1, false]);
  });
});

describe('under the packaging preset', () => {
  const options = { preset: 'packaging' } as const;
  const chart = (version: string) => {
    const labels = { 'helm.sh/chart': `shop-${version}`, 'app.kubernetes.io/version': version, team: 'a' };
    const image = `shop:${version}`;
    const web = deployment('web', { name: 'server', image }, { initContainers: [{ name: 'migrate', image }] });
    web.metadata.labels = labels;
    web.spec.selector.matchLabels = { 'app.kubernetes.io/name': 'web' };
    web.spec.template.metadata = {
      labels: { ...labels, ...web.spec.selector.matchLabels },
      annotations: { 'checksum/config': version },
    };
    return [web];
  };
  const plain = (version: string) => [deployment('web', { image: `shop:${version}` })];

  test('the rules hold when both sides take one version bump, and fail when only one does', () => {
    const { rules } = closing(chart('1.0'), plain('1.0'), options);
    expect(diffOf(chart('1.1'), plain('1.1'), { ...options, rules })).toMatchObject({ objects: [], staleRules: [] });
    expect(diffOf(chart('1.1'), plain('1.0'), { ...options, rules }).objects).toHaveLength(1);
  });

  test('no rule empties a selector', () => {
    const { rules } = closing(chart('1.0'), plain('1.0'), options);
    const selectors = [...chart('1.0'), ...plain('1.0')].map(
      (object) =>
        (applyRules(rules, { object, source: { file: '', line: 0 }, sensitive: false }).output as any).object.spec
          .selector,
    );
    expect(selectors).toEqual([{ matchLabels: { app: 'app' } }, { matchLabels: { app: 'app' } }]);
  });
});

test('no rule holds a credential, and the values around one still count', () => {
  const side = (password: string, port: string, env: object[] = []) => [
    deployment('web', { args: ['--password', password, '--port', port], env }),
  ];
  const left = side('hush1', '1', [{ name: 'API_TOKEN', value: 'hush2' }]);
  const { text, rules } = closing(left, side('hush3', '2'));
  expect(text).not.toContain('hush');
  expect(diffOf(left, side('hush4', '2'), { rules }).objects).toEqual([]);
  expect(diffOf(left, side('hush3', '3'), { rules }).objects).toHaveLength(1);
});

test.each([
  ['a', 'a'],
  [undefined, 'default'],
  [undefined, undefined],
])('a rule for namespaces %s and %s hides no later difference in another namespace', (before, after) => {
  const side = (value, namespace) => configMap('c', { key: value }, namespace ? { namespace } : {});
  const { rules } = closing([side('1', before)], [side('2', after)]);
  const later = diffOf([side('1', before), side('1', 'b')], [side('2', after), side('2', 'b')], { rules });
  expect(later.objects).toMatchObject([{ namespace: 'b' }]);
});
