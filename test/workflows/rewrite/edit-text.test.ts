import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { formatYaml } from '../../../src/model/yaml/write.ts';
import { editText } from '../../../src/workflows/rewrite/edit-text.ts';

const read = (text) => parseManifests(text.replaceAll('\r\n', '\n'), 'f.yaml');
const edited = (text, change) =>
  editText(
    text,
    'f.yaml',
    read(text).map((before) => ({ before, after: change(before.object) })),
  );
const setA = (object) => (object.a === 1 ? { ...object, a: 2 } : object);
const dropA = (object) => (object.a === 1 ? undefined : object);
const item = (rest) => `{apiVersion: v1, kind: A, ${rest}}`;

test.each([
  ['comments and key order', '# top\nz: 0 # last\n\n# why\na: 1 # one\n# end\n'],
  ['spellings', `a: 1\nmode: 0644\nflag: yes\nq: 'x'\nd: "y"\nnone:\ntilde: ~\nf: 1.0\nt: |\n  # text\n`],
  ['indented lists', 'a: 1\nl:\n  - x # c\n  - {k: v}\n'],
  ['flush lists', 'a: 1\nl:\n- x\n- k: v\n'],
  ['an uneven layout away from it', 'a: 1\nb: 2\nl:\n- x\nm:\n    - y   # c\nt: one\n  two\n\n\n'],
  ['four spaces', 'a: 1\nm:\n    k: v\n'],
  ['the other documents', 'b:    [ 1,2 ]   # odd\n--- # two\n# head\na: 1\n---\n\nc:   3'],
  ['CRLF and a byte order mark', '\ufeff# c\r\na: 1 # d\r\n---\r\nb:  1\r\n'],
  ['anchors', 'a: 1\nb: &x\n  k: v\nc: *x\n'],
  ['a List', `kind: List\nitems:\n- ${item('b: 1')} # b\n- ${item('a: 1')}\n`],
])('an edit keeps %s', (_, text) => expect(edited(text, setA)).toBe(text.replace('a: 1', 'a: 2')));

test('JSON stays JSON, in its order', () => {
  expect(edited('{\n    "z": 0,\n    "a": 1\n}\n', setA)).toBe('{\n    "z": 0,\n    "a": 2\n}\n');
  expect(edited('{"a":1}\n{"b":1}\n', setA)).toBe('{"a":2}\n{"b":1}\n');
});

test('a dropped object leaves its comments, and a file with nothing left goes', () => {
  expect(edited('b: 1\n---\na: 1\n---\nc: 1\n', dropA)).toBe('b: 1\n---\nc: 1\n');
  expect(edited('# head\na: 1 # why\n---\nc: 1\n', dropA)).toBe('# head\n# why\n---\nc: 1\n');
  expect(edited('---\na: 1\n---\n', dropA)).toBeUndefined();
});

test('a comment follows its list item', () => {
  const text = 'l:\n- name: a\n- name: b\n  v: 1 # of b\n';
  expect(edited(text, () => ({ l: [{ name: 'b', v: 'no' }] }))).toBe('l:\n- name: b\n  v: "no" # of b\n');
});

test('a comment that would be lost refuses the edit, with its line', () => {
  expect(() => edited('c: 1\n---\n# h\nb: 1\na: 1 # why\n', (object) => (object.a ? { b: 1 } : object))).toThrow(
    'f.yaml:5: this comment would be lost',
  );
});

test('an edit below an anchor does not reach its aliases', () => {
  const change = (object) => ({ ...object, b: { k: 2 } });
  expect(edited('b: &x {k: 1}\nc: *x\n', change)).toBe('b:\n  k: 2\nc:\n  k: 1\n');
  expect(() => edited('b: &x {k: 1} # c\nc: *x\n', change)).toThrow('without losing its comments');
});

test('any new value reads back, beside a comment that stays', () => {
  const word = fc.oneof(fc.constantFrom('no', '0644', '', '~', 'a: b', '# x', 'x\ny\n', ' x', '1e3'), fc.string());
  const leaf = fc.oneof(word, fc.integer(), fc.boolean(), fc.constant(null));
  const value = fc.oneof(leaf, fc.array(leaf), fc.dictionary(fc.constantFrom('name', 'on', 'k'), leaf));
  const property = fc.property(value, value, (from, to) => {
    const text = edited(`kind: A # stays\n${formatYaml({ v: from })}`, () => ({ kind: 'A', v: to }));
    expect(text).toMatch(/^kind: A # stays\n/);
    expect(read(text)[0].object).toEqual({ kind: 'A', v: to });
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
