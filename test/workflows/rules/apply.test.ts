import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { describe, expect, test } from 'vitest';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { parseYaml } from '../../../src/model/yaml/read.ts';
import { createRewriter, reportOnRules } from '../../../src/workflows/rewrite/rewrite.ts';
import { applyRules } from '../../../src/workflows/rules/apply.ts';
import { parseRules } from '../../../src/workflows/rules/load.ts';

function run(input, rules, options) {
  const rewriter = createRewriter(parseRules(rules, 'rules'), { printTodo: true, ...options });
  return { manifests: rewriter.rewrite(parseManifests(input, 'in')), ...rewriter.report() };
}
const patched = (input, step) => run(input, `patch_rules: [{steps: [${step}]}]`).manifests[0].object;

describe('operations', () => {
  test.each([
    ['a: [1, 2]', '{op: add, path: /a/-2, value: x}', 'a: [1, x, 2]'],
    ['a: [1, 2]', '{op: remove, path: /a/-1}', 'a: [1]'],
    ['a: {}', '{op: replace, path: /a/b, value: {c: 1}}', 'a: {b: {c: 1}}'],
    ['a: {}', '{op: copy, from: /a/gone, path: /b}', '{a: {}, b: null}'],
    ['a: {}', '{op: test, path: /a/gone, value: null}', 'a: {}'],
    [
      'a: 9007199254740993',
      '{op: copy, from: /a, path: /__proto__}',
      '{a: 9007199254740993, __proto__: 9007199254740993}',
    ],
    ['a: [1, 2, 3]', '{op: remove, path: /a/*}', 'a: []'],
    ['a: 1', '{op: remove, path: /b/*}', 'a: 1'],
    ['a: [{b: 1}, {}]', '{op: add, path: /a/*/b, value: 2}', 'a: [{b: 2}, {b: 2}]'],
    ['a: [{b: 1}, {}]', '{op: replace, path: /a/*/b, value: 2}', 'a: [{b: 2}, {}]'],
    ['a: [{b: 1}, {}]', '{op: move, from: /a/*/b, path: /a/*/c}', 'a: [{c: 1}, {}]'],
    ['{a: [{}, {}], b: 1}', '{op: copy, from: /b, path: /a/*/b}', '{a: [{b: 1}, {b: 1}], b: 1}'],
    ['a: [{k: p}, {k: q}]', '{op: remove, path: ".a[k=p]"}', 'a: [{k: q}]'],
    ['a: [{k: p}]', '{op: add, path: ".a[k=p]", value: {k: p, v: 1}}', 'a: [{k: p, v: 1}]'],
    ['a: [{k: p}]', '{op: add, path: ".a[k=q]", value: {k: q}}', 'a: [{k: p}, {k: q}]'],
    ['labels: {}', '{op: add, path: .labels.a.io/b, value: c}', 'labels: {a.io/b: c}'],
    ['other: {a.b: 1}', '{op: add, path: .other.a.b, value: 2}', 'other: {a.b: 2}'],
  ])('on %s, %s', (input, step, output) => expect(patched(input, step)).toEqual(parseYaml(output, 'f')));

  test.each([
    '{op: add, path: /b/c, value: 1}',
    '{op: add, path: .labels.team, value: 1}',
    '{op: add, path: /a/2, value: 1}',
    '{op: replace, path: /a/-, value: 1}',
    '{op: remove, path: /toString}',
    '{op: move, from: /a, path: /a/0}',
    '{op: test, path: /a/0, value: "1"}',
    '{op: test, path: /b/c, value: null}',
    '{op: replace, path: "", value: 1}',
  ])('%s fails, naming the rule and the object', (step) => {
    expect(() => patched('{kind: A, a: [1]}', step)).toThrow(
      /^rules:1: the rule cannot .* in A \(no name\) \(in:1\): /,
    );
  });

  test('an item cannot move into itself, where its neighbour would take it in', () => {
    expect(() => patched('a: [{b: 1}, {c: 2}]', '{op: move, from: /a/0, path: /a/0/d}')).toThrow('into itself');
  });

  test('a patch that an RFC 6902 library computes gives the same result here', () => {
    const key = fc.constantFrom('a', 'b/c', '~1', '0', '');
    const { map } = fc.letrec((tie) => ({
      map: fc.dictionary(key, tie('value'), { noNullPrototype: true }),
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(null, 1, 'x'),
        fc.array(tie('value'), { maxLength: 3 }),
        tie('map'),
      ),
    }));
    const check = (before, after) => {
      const rules = parseRules(
        JSON.stringify({ patch_rules: [{ steps: jsonPatch.compare(before, after, true) }] }),
        'f',
      );
      const object = structuredClone(before);
      expect(applyRules(rules, { object, source: { file: 'f', line: 1 } }).output.object).toEqual(after);
      expect(object).toEqual(before);
    };
    fc.assert(fc.property(map, map, check), { seed: 1, numRuns: 300 });
  });
});

test('ignore rules run first, and each patch rule sees the one before', () => {
  const { manifests, hidden } = run(
    'metadata: {name: a, x: 1, z: 1}\n---\nmetadata: {name: b}',
    `patch_rules: [{rename_object: {from: a, to: b}}, {/metadata/name: [b], remove_field: /metadata/*}]
---
ignore_rules: [{/metadata/name: [b]}]`,
  );
  expect(manifests.map(({ object }) => object)).toEqual([{ metadata: {} }]);
  expect(hidden).toEqual({ ignoredObjects: 1, patchedObjects: 1, patchedFields: 4 });
});

test('a rule is stale only if it did nothing on any side', () => {
  const rules = parseRules(
    `patch_rules:
- remove_field: /left
- {name: match, /kind: [A], /right: [2]}
- {name: step, steps: [{op: add, path: /new}, {op: copy, from: /kind, path: /kind}]}`,
    'rules',
  );
  const inputs = [...parseManifests('{kind: A, left: 1}', 'l'), ...parseManifests('{kind: B, right: 2}', 'r')];
  const { staleRules } = reportOnRules(
    rules,
    inputs.map((input) => applyRules(rules, input)),
    false,
  );
  expect(staleRules).toMatchObject([
    {
      name: 'match',
      phase: 'match',
      index: 1,
      files: ['l'],
      source: { line: 3 },
      operation: { path: '/right', value: 2 },
    },
    { name: 'step', phase: 'step', index: 1, files: ['l', 'r'], operation: { op: 'copy', from: '/kind' } },
  ]);
});

test('todos of one name show the first values, under every key', () => {
  const rule = (path, value) => `{name: t, todo: true, steps: [{op: add, path: ${path}, value: ${value}}]}`;
  const { todos } = run('a: {b: 1, c: 1}', `patch_rules: [${rule('/a/b', 2)}, ${rule('/a/d', 2)}, ${rule('/a/b', 3)}]`);
  expect(todos.map(({ changes }) => changes.map(({ undo }) => undo))).toEqual([[{ a: { b: 1, d: null } }]]);
});

test.each([
  '{steps: [{op: replace, path: /data/key, value: hunter2}]}',
  '{match: [{op: test, path: /*, value: {other: hunter2}}]}',
  '{match: [{op: test, path: /metadata, value: {annotations: hunter2}}]}',
  '{steps: [{op: replace, path: /kind, value: ConfigMap}]}, {todo: true, remove_field: /data}',
  '{rename_field: {from: /data, to: /moved}}, {todo: true, remove_field: /moved}',
  '{rename_field: {from: /data, to: /moved}}, {steps: [{op: add, path: /moved/key, value: hunter2}]}',
])("a Secret's values stay out of the reports on %s", (rules) => {
  const reports = (options) => {
    const { staleRules, todos } = run('{kind: Secret, data: {key: hunter2}}', `patch_rules: [${rules}]`, options);
    return JSON.stringify([staleRules, todos]);
  };
  expect(reports()).not.toContain('hunter2');
  expect(reports({ showSecrets: true })).toContain('hunter2');
});
