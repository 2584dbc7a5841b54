import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatPath, valueAt } from '../../../src/model/fields/path.ts';
import { covers, expandPattern, parsePattern } from '../../../src/model/fields/pattern.ts';

const POD = {
  labels: { app: 1, 'app.kubernetes.io/name': 2, 'app.kubernetes.io/part-of': 3, '*': 4 },
  data: { '.dockerconfigjson': 5 },
  finalizers: ['a.b/c'],
  containers: [
    { name: 'web', image: 6, ports: [{ port: 80, protocol: 'TCP', id: 7 }] },
    { name: 'a,b]"', image: 8 },
  ],
};

test.each([
  ['.containers[name="web"].image', [6]],
  ['containers[name=web].ports[port=80,protocol="TCP"].id', [7]],
  ['.containers[name="a,b]\\""].image', [8]],
  ['.containers[*].image', [6, 8]],
  ['/containers/*/image', [6, 8]],
  ['.containers[-1].image', [8]],
  ['/containers/0/image', [6]],
  ['.finalizers[="a.b/c"]', ['a.b/c']],
  ['.labels.app', [1]],
  ['.labels.app.kubernetes.io/name', [2]],
  ['/labels/app.kubernetes.io~1name', [2]],
  ['.labels.app.kubernetes.io/*', [2, 3]],
  ['/labels/*name', [2]],
  ['.labels.*', [1, 2, 3, 4]],
  ['.labels["*"]', [4]],
  ['.data..dockerconfigjson', [5]],
  ['.containers[0].ports[port="80"]', []],
  ['/containers/-', []],
  ['/constructor', []],
])('%s', (text, values) => {
  const pattern = parsePattern(text);
  const matches = expandPattern(pattern, POD);
  expect(matches.map(({ value }) => value)).toEqual(values);
  for (const { path, location, value } of matches) {
    expect([valueAt(POD, path), valueAt(POD, location)]).toEqual([value, value]);
    expect([covers(pattern, path, [POD]), covers(pattern, location, [POD])]).toEqual([true, true]);
  }
});

test.each([
  ['.containers', true],
  ['.containers[*].ports[port=80]', true],
  ['/containers/*/ports/*/id', true],
  ['.containers[name="db"]', false],
  ['.containers[*].ports[*].id.deeper', false],
  ['.container', false],
  ['/containers/1', false],
  ['/containers/0', true],
])('whether %s covers a change is %s', (text, expected) => {
  const path = ['containers', { name: 'web' }, 'ports', { port: 80, protocol: 'TCP' }, 'id'];
  expect(covers(parsePattern(text), path, [undefined, POD])).toBe(expected);
});

test.each(['', '.a.', '.a[', '.a[]', '.a[b]', '.a[b="c]', '.a[b=1,]', '.a[0]b'])('%j is not a field', (text) => {
  expect(() => parsePattern(text)).toThrow('is not a field');
});

test('a field as a report prints it covers its own path', () => {
  const key = fc.stringMatching(/^\.?[a-c/-]{1,3}(\.[a-c/-]{1,3}){0,2}$/);
  const item = fc.dictionary(fc.constantFrom('name', 'port'), fc.oneof(fc.string(), fc.integer()), { minKeys: 1 });
  const path = fc.array(fc.oneof(key, fc.nat(), item, fc.record({ '=': fc.string() })), { minLength: 1 });
  fc.assert(
    fc.property(path, (steps) => covers(parsePattern(formatPath(steps)), steps)),
    { seed: 1, numRuns: 500 },
  );
});
