import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  type FieldSet,
  difference,
  has,
  intersection,
  isSubset,
  members,
  outside,
  setOf,
  union,
} from '../../../src/model/fields/field-set.ts';
import { formatFieldsV1, keyOf, parseFieldsV1, stepOf } from '../../../src/model/fields/fields-v1.ts';

const step = fc.constantFrom(
  'a',
  'b',
  '.',
  '__proto__',
  0,
  { name: 'a<b' },
  { port: 80, protocol: 'TCP' },
  { '=': 'a' },
);
const paths = fc.array(fc.array(step.map(keyOf), { minLength: 1, maxLength: 3 }), { maxLength: 12 });
const listed = (list: readonly (readonly string[])[]) => [...new Set(list.map((keys) => keys.join('\n')))].sort();
const contents = (set: FieldSet) => listed(members(set));
const options = { seed: 1, numRuns: 300 };

test('path sets behave as plain sets of their paths', () => {
  const property = fc.property(paths, paths, (left, right) => {
    const [a, b] = [setOf(left), setOf(right)];
    const inRight = (keys: string[]) => listed(right).includes(keys.join('\n'));
    const belowRight = (keys: string[]) => keys.some((_key, index) => inRight(keys.slice(0, index + 1)));
    expect(contents(union(a, b))).toEqual(listed([...left, ...right]));
    expect(contents(intersection(a, b))).toEqual(listed(left.filter(inRight)));
    expect(contents(difference(a, b))).toEqual(listed(left.filter((keys) => !inRight(keys))));
    expect(contents(outside(a, b))).toEqual(listed(left.filter((keys) => !belowRight(keys))));
    expect(isSubset(a, b)).toBe(left.every(inRight));
    expect(left.map((keys) => has(b, keys))).toEqual(left.map(inRight));
  });
  fc.assert(property, options);
});

test('a set comes back from FieldsV1 as it was', () => {
  const property = fc.property(paths, (list) => {
    const text = JSON.stringify(formatFieldsV1(setOf(list)));
    expect(contents(parseFieldsV1(JSON.parse(text))!)).toEqual(listed(list));
  });
  fc.assert(property, options);
});

test('a step comes back from its key as it was', () => {
  fc.assert(
    fc.property(step, (one) => {
      expect(stepOf(keyOf(one))).toEqual(one);
    }),
    options,
  );
});

test.each([[{ 'x:a': {} }], [{ 'k:{': {} }], [{ 'i:a': {} }], [{ 'f:a': 1 }], [[]]])('%j is not FieldsV1', (value) => {
  expect(parseFieldsV1(value)).toBeUndefined();
});
