import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { typeName } from '../../../src/model/object/value.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { parseYaml } from '../../../src/model/yaml/read.ts';
import { createRewriter } from '../../../src/workflows/rewrite/rewrite.ts';
import { parseRules } from '../../../src/workflows/rules/load.ts';
import schema from '../../../schemas/rules.schema.json' with { type: 'json' };

const SAMPLE = readFileSync(new URL('fixtures/version-1.yaml', import.meta.url), 'utf8');

test('a file of format version 1 loads and does what it did', () => {
  const input = `
kind: Job
---
kind: Deployment
metadata: {name: shop-web, labels: {helm.sh/chart: a, app: web}}
spec: {containers: [{name: web, image: old, pull: Always}, {name: side}]}`;
  expect(
    createRewriter(parseRules(SAMPLE, 'rules'))
      .rewrite(parseManifests(input, 'in'))
      .map(({ object }) => object),
  ).toEqual([
    {
      kind: 'Deployment',
      metadata: { name: 'web', labels: { app: 'web' } },
      spec: { c: {}, d: 1, containers: [{ name: 'web', image: 'web', imagePullPolicy: 'Always' }, { name: 'side' }] },
    },
  ]);
});

test('every document is read, an empty file has no rules, and lists of values multiply in order', () => {
  const rules = parseRules('ignore_rules:\n---\npatch_rules:\n- {/a: [1, 2], /b: [x, z]}\n- {/a: []}', 'f');
  expect(rules.map(({ match }) => match.map(({ value }) => value).join(''))).toEqual(['1x', '1z', '2x', '2z']);
  expect(parseRules('# none yet', 'f')).toEqual([]);
});

test.each([
  ['patch_rule: []', 'f:1: unknown key "patch_rule"', 'Did you mean patch_rules?'],
  ['kind: Pod', 'f:1: unknown key "kind"', 'The keys here are'],
  ['formatVersion: 2', 'f:1: this fieldwise reads only formatVersion 1', 'newer'],
  ['patch_rules:\n- name: a\n  step: []', 'f:3: unknown key "step"', 'Did you mean steps?'],
  ['patch_rules:\n- steps:\n  - path: /a\n    op: remvoe', 'f:4: unknown op "remvoe"', 'Did you mean remove?'],
  ['patch_rules:\n- steps:\n  - {op: add, path: /a, vaule: 1}', 'f:3: unknown key "vaule"', 'Did you mean value?'],
  ['patch_rules:\n- steps:\n  - {op: move, path: /a}', 'f:3: from is missing', ''],
  ['patch_rules:\n- remove_field: spec/a', 'f:2: a path must start with /', '/spec/replicas'],
  ['patch_rules:\n- remove_field: .a[b', 'f:2: ".a[b" is not a field', 'Write it as'],
  ['patch_rules:\n- /kind: Pod', 'f:2: /kind must be a list, but is a string', ''],
  ['patch_rules:\n- rename_field: {from: /a/*/b, to: /c}', 'f:2: a * in "from" must be in the target too', ''],
  ['ignore_rules:\n- remove_field: /a', 'f:2: an ignore rule drops whole objects', 'patch_rules'],
  ['ignore_rules:\n-\n', 'f:1: an item of ignore_rules must be a map, but is empty', ''],
  [
    `patch_rules:\n- ${'abcdefghi'.replace(/./g, '/$&: [1, 2, 3]\n  ')}`,
    'more than 10000 combinations',
    'several rules',
  ],
])('%j is refused', (text, message, hint) => {
  const details = { message: expect.stringContaining(message), hint: hint ? expect.stringContaining(hint) : undefined };
  expect(() => parseRules(text, 'f')).toThrow(expect.objectContaining(details));
});

/** The keywords of JSON Schema that the schema uses. Any other fails the test. */
function conforms(value, node) {
  const type = { map: 'object', list: 'array' }[typeName(value)] ?? typeName(value);
  const entries = type === 'object' ? Object.entries(value) : [];
  const patterned = (key) => Object.entries(node.patternProperties ?? {}).find(([re]) => new RegExp(re).test(key))?.[1];
  const keywords = {
    $ref: (ref) => conforms(value, schema.definitions[ref.split('/').at(-1)]),
    type: (types) => [types].flat().includes(type),
    enum: (values) => values.includes(value),
    pattern: (re) => type !== 'string' || new RegExp(re).test(value),
    items: (item) => type !== 'array' || value.every((child) => conforms(child, item)),
    required: (keys) => type !== 'object' || keys.every((key) => key in value),
    properties: (known) => entries.every(([key, child]) => conforms(child, known[key] ?? patterned(key) ?? {})),
    additionalProperties: () => entries.every(([key]) => node.properties[key] ?? patterned(key)),
    if: (condition) => !conforms(value, condition) || conforms(value, node.then),
  };
  const passive = ['$schema', 'title', 'description', 'definitions', 'patternProperties', 'then'];
  return Object.entries(node).every(([keyword, detail]) => passive.includes(keyword) || keywords[keyword](detail));
}

/** Every value that differs from this one in one place. */
function* mutations(value, depth = 0) {
  yield* [null, true, 2, 'word', [], {}];
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries())
      for (const other of mutations(item, depth + 1)) yield value.with(index, other);
  } else if (typeName(value) === 'map') {
    if (depth > 0) for (const key of ['extra', 'steps', 'name', '/x']) yield { ...value, [key]: [] };
    for (const [key, child] of Object.entries(value)) {
      yield { ...value, [key]: undefined };
      for (const other of mutations(child, depth + 1)) yield { ...value, [key]: other };
    }
  }
}

test('the JSON Schema accepts just what the loader accepts', () => {
  const loads = (text) => {
    try {
      return Boolean(parseRules(text, 'f'));
    } catch (error) {
      expect(error.code).toBe('BAD_RULE');
      return false;
    }
  };
  const texts = [...mutations(parseYaml(SAMPLE, 'f'))].map((value) => JSON.stringify(value));
  expect(texts.filter((text) => loads(text) !== conforms(JSON.parse(text), schema))).toEqual([]);
  expect(new Set(texts.map(loads))).toEqual(new Set([true, false]));
});
