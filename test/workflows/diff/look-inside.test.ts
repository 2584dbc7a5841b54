import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changesBetween } from '../../../src/workflows/diff/changes/changes.ts';
import { lookInside } from '../../../src/workflows/diff/changes/embedded.ts';

const inside = (before: string, after: string, key = 'app.yaml') =>
  lookInside(changesBetween(before, after, undefined, ['data', key]))[0]?.inside;
const argChanges = (before: string[], after: string[]) =>
  changesBetween(before, after, undefined, ['containers', { name: 'a' }, 'args']);

test('a string keeps its own change, and gains those of the data in it', () => {
  const [before, after] = ['{"a": {"b": 1}}', '{"a": {"b": 2}}'];
  expect(lookInside(changesBetween({ text: before }, { text: after }, undefined))).toEqual([
    {
      field: '.text',
      path: ['text'],
      type: 'changed',
      before,
      after,
      inside: { format: 'json', changes: [{ field: '.a.b', path: ['a', 'b'], type: 'changed', before: 1, after: 2 }] },
    },
  ]);
});

test('an empty last item does not draw the next one into its list', () => {
  expect(inside('a:\n- b:\n  -\n- c\n', 'a:\n- b: [null]\n- c\n')).toEqual({ format: 'yaml', changes: [] });
});

test('layout and comments alone leave no inner change', () => {
  expect(inside('a: 1\nb: [x]\n', '# why\nb:\n  - x\na: 1\n')).toEqual({ format: 'yaml', changes: [] });
});

test.each([
  ['a.css', 'body { background: #ffffff; }\nh1 { margin: 0; }\n', 'body { background: #000000; }\nh1 { margin: 0; }\n'],
  ['theme', ':root {\n  --brand: #ff0000;\n}\n', ':root {\n  --brand: #00ff00;\n}\n'],
  ['e.properties', 'slack.channel: #alerts\nretries: 3\n', 'slack.channel: #dev\nretries: 3\n'],
  ['settings', 'channel: #alerts\nretries: 3\n', 'channel: #dev\nretries: 3\n'],
  ['settings', 'channel: #alerts\nretries: 3\n', 'channel: #dev\nretries: 4\n'],
  ['settings', 'a: x\nb: y\n', 'a: "x"\nb: y\n'],
  ['rule', '{ color: #fff\n}', '{ color: #000\n}'],
])('%s is not known to be YAML, so no part of its change passes for layout: %j', (key, before, after) =>
  expect(inside(before, after, key)).toBeUndefined(),
);

test('JSON is known by its syntax, and the data of other text is compared if its comments are the same', () => {
  expect(inside('{"a":1}', '{ "a": 1 }', 'settings')).toEqual({ format: 'json', changes: [] });
  expect(inside('a: 1 # x\n', 'a: 2 # x\n', 'settings')?.changes).toMatchObject([{ field: '.a' }]);
});

test('a repeated key has its last value, and an edit of an earlier one is shown as text', () => {
  const values = (first, last, tag) =>
    `workers: {count: ${first}}\nimage:\n  tag: v0\n  tag: ${tag}\nworkers:\n  count: ${last}\n`;
  expect(inside(values(1, 2, 'v1'), values(1, 3, 'v2'), 'settings')?.changes).toMatchObject([
    { field: '.image.tag', before: 'v1', after: 'v2' },
    { field: '.workers.count', before: 2, after: 3 },
  ]);
  expect(inside(values(1, 2, 'v1'), values(5, 2, 'v2'))).toBeUndefined();
  expect(inside('{a: 1, a: 2}', '{a: 3, a: 2}')).toBeUndefined();
});

test("an Application's Helm values are known to be YAML", () => {
  const changes = changesBetween('tag: v1 # old\n', 'tag: v2 # new\n', undefined, ['spec', 'source', 'helm', 'values']);
  expect(lookInside(changes)[0]?.inside?.changes).toMatchObject([{ field: '.tag' }]);
});

test('several documents count as a list', () => {
  expect(inside('a: 1\n---\nb: 1\n', 'a: 1\n---\nb: 2\n')?.changes).toMatchObject([{ path: [1, 'b'] }]);
});

test.each([
  ['a sentence', 'note: one', 'note: two'],
  ['a script', 'set -e\necho 1\n', 'set -e\necho 2\n'],
  ['an INI file', '[a]\nb = 1\n', '[a]\nb = 2\n'],
  ['a document that breaks', 'a: 1\n', 'a: [1\n'],
])('%s is text', (_, before, after) => expect(inside(before, after)).toBeUndefined());

test('arguments pair up by their flag', () => {
  expect(argChanges(['--a=1', '--b=1', '--port', '80'], ['--new', '--b=2', '--port', '81'])).toMatchObject([
    { type: 'removed', flag: '--a', before: '--a=1' },
    { type: 'added', flag: '--new' },
    { type: 'changed', flag: '--b', before: '--b=1', after: '--b=2' },
    { type: 'changed', flag: '--port', before: '80', after: '81' },
  ]);
});

test('the changes to a command line rebuild it, unless they say that its order changed', () => {
  const words = fc.array(fc.constantFrom('--a=1', '--a=2', '--b', '-c', 'x', 'y', '--'), { maxLength: 6 });
  const property = fc.property(words, words, (before, after) => {
    const changes = argChanges(before, after);
    fc.pre(changes.every(({ type }) => type !== 'reordered'));
    const gone = changes.filter(({ type }) => type === 'removed').map(({ path }) => path.at(-1));
    const list: unknown[] = before.filter((_, index) => !gone.includes(index));
    for (const { type, path, after: word } of changes)
      if (type !== 'removed') list.splice(Number(path.at(-1)), type === 'changed' ? 1 : 0, word);
    expect(list).toEqual(after);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
