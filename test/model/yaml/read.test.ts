import { expect, test } from 'vitest';
import { stringAt } from '../../../src/model/object/value.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { fileNames } from '../../../src/workflows/rewrite/file-names.ts';

const object = (kind) => `{apiVersion: v1, kind: ${kind}}`;
const found = (text) =>
  parseManifests(text, 'f').map(
    ({ object, source }) =>
      `${stringAt(object, 'apiVersion') || '-'} ${stringAt(object, 'kind') || '-'} ${source.line}`,
  );

test.each([
  [
    'a List, nested too',
    `kind: List\nitems:\n- ${object('A')}\n# b\n- kind: List\n  items:\n  - ${object('B')}`,
    ['v1 A 3', 'v1 B 7'],
  ],
  [
    'a typed list',
    '{"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [\n{},\n{"kind": "X"}]}',
    ['apps/v1 Deployment 2', '- X 3'],
  ],
  ['empty lists', 'kind: List\n---\nkind: PodList\nitems:\n---\n[]', []],
  ['a custom kind that ends in List', 'apiVersion: a/v1\nkind: AllowList\nspec: {}', ['a/v1 AllowList 1']],
  ['Jsonnet', `web:\n  svc: ${object('A')}\n  off: null\n  none: {}\nall:\n- ${object('B')}`, ['v1 A 2', 'v1 B 6']],
  ['a list at the top', `- ${object('A')}\n- {a: 1}`, ['v1 A 1', '- - 2']],
  ['a plain map', 'a: {b: 1}\n---\n{}', ['- - 1', '- - 3']],
  ['objects mixed with other data', `replicas: 3\nsvc: ${object('A')}`, ['- - 1']],
  ['an object that lacks its kind', `apiVersion: v1\nspec: {target: ${object('A')}}`, ['v1 - 1']],
])('%s', (_, text, expected) => expect(found(text)).toEqual(expected));

test('a Secret is marked wherever it is found', () => {
  const text = `kind: SecretList\nitems: [{}]\n---\na: [${object('Secret')}, ${object('Pod')}]`;
  expect(parseManifests(text, 'f').map(({ sensitive }) => sensitive)).toEqual([true, true, false]);
});

test('a scalar is not an object', () => {
  expect(() => found('kind: A\n---\nhunter2')).toThrow(/^f:3: expected a Kubernetes object, but found a string$/);
  expect(() => found('kind: List\nitems: [5]')).toThrow(/^f:2: .* found a number$/);
});

test.each([
  [
    'an object alone keeps the name of its file',
    ['a/x.yml A n', 'y.json A n', '<stdin> A n'],
    ['x.yml', 'y.yaml', 'stdin.yaml'],
  ],
  ['objects that share one get kind and name', ['a/x.yaml A n', 'b/X.yaml B ../n'], ['x-A-n.yaml', 'X-B-.._n.yaml']],
  ['then the namespace', ['x.yaml A n one', 'x.yaml A n two'], ['x-A-n-one.yaml', 'x-A-n-two.yaml']],
  [
    'then a number that is free',
    ['x.yaml A n', 'x.yaml A n', 'x-A-n-1.yaml A n'],
    ['x-A-n-2.yaml', 'x-A-n-3.yaml', 'x-A-n-1.yaml'],
  ],
])('file names: %s', (_, rows, expected) => {
  const manifests = rows
    .map((row) => row.split(' '))
    .map(([file, kind, name, namespace]) => ({
      object: { kind, metadata: { name, namespace } },
      source: { file, line: 1 },
    }));
  expect(fileNames(manifests)).toEqual(expected);
});
