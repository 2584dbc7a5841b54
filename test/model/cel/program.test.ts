import { expect, test } from 'vitest';
import * as cel from '../../../src/model/cel/index.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';

const environment = cel.createEnvironment(
  { minor: 34, mutates: true },
  {
    object: cel.DYN,
    request: cel.DYN,
    authorizer: cel.AUTHORIZER,
    variables: cel.objectType('variables', { a: cel.INT, b: cel.INT }),
  },
);
const request = new cel.LazyObject([['userInfo', () => new cel.Unknown('request.userInfo')]]);

function evaluate(source: string, variables = {}, where = environment) {
  const program = cel.compile(source, where);
  if ('error' in program) throw new Error(program.error);
  return program.evaluate({
    object: cel.fromJson({ size: 2, ratio: 0.5 }),
    request,
    authorizer: new cel.Unknown('authorizer'),
    ...variables,
  }).value;
}

const MAY = "authorizer.group('').resource('pods').check('create').allowed()";

test.each([
  [`${MAY} || object.size == 2`, true],
  [`${MAY} && object.ratio > 1`, false],
  [`[1, 2].exists(n, n == 2 || ${MAY})`, true],
  [`object.absent || ${MAY}`, new cel.Unknown('authorizer')],
  [`${MAY} ? 1 : 1`, new cel.Unknown('authorizer')],
  [`has(request.userInfo.uid) && ${MAY}`, new cel.Unknown('request.userInfo', 'authorizer')],
  ["'ops' in request.userInfo.groups", new cel.Unknown('request.userInfo')],
])('an unknown decides nothing, and hides nothing that is decided: %s', (source, wanted) => {
  expect(evaluate(source)).toEqual(wanted);
});

test('an authorizer is asked what the expression has built up', () => {
  const asked: unknown[] = [];
  expect(evaluate(MAY, { authorizer: cel.authorizer((check) => asked.push(check) > 0) })).toBe(true);
  expect(asked).toEqual([{ group: '', resource: 'pods', verb: 'create' }]);
});

test('a lazy variable is worked out once, and only if it is read', () => {
  const read: string[] = [];
  const variables = new cel.LazyObject(['a', 'b'].map((name) => [name, () => BigInt(read.push(name))]));
  expect(evaluate('variables.a + variables.a == 2 || variables.b == 0', { variables })).toBe(true);
  expect(read).toEqual(['a']);
});

test("a mutation's literals become JSON", () => {
  const patch = evaluate(
    "[JSONPatch{op: 'add', path: '/' + jsonpatch.escapeKey('a/~'), value: Object.spec{size: object.size + 1, ?gone: object.?absent}}]",
  );
  expect(cel.toJson(patch)).toEqual([{ op: 'add', path: '/a~1~0', value: { size: 3 } }]);
  expect(cel.misnamedObjects(evaluate('Object{spec: Object.spec{ports: [Object.spec.ports{}]}}'))).toEqual([]);
  expect(cel.misnamedObjects(evaluate('Object{spec: Object.status{}}'))).toHaveLength(1);
  expect(() => evaluate('JSONPatch{op: 1}')).toThrow(
    "expected type of field 'op' is 'string' but provided type is 'int'",
  );
});

test('a built-in type gives types to the checker and to values', async () => {
  const schema = cel.schemaOfType(createCatalog(await loadBundle()).find({ apiVersion: 'v1', kind: 'Pod' })!.type);
  const typed = cel.createEnvironment({ minor: 34 }, { object: cel.typeOfSchema(schema, true)! });
  const object = cel.fromSchema({ metadata: { namespace: 'a', creationTimestamp: '2030-01-01T00:00:00Z' } }, schema);
  expect(
    evaluate('object.metadata.namespace + string(object.metadata.creationTimestamp.getFullYear())', { object }, typed),
  ).toBe('a2030');
  expect(() => evaluate('object.spec.replicas', {}, typed)).toThrow("undefined field 'replicas'");
});

test.each([
  ['nested loops', 'lists.range(999).all(a, lists.range(999).all(b, lists.range(999).all(c, true)))'],
  ['a huge range', 'lists.range(9223372036854775807)'],
  ['a list that doubles', `[[1]]${'.map(a, a + a)'.repeat(60)}`],
  ['a text that doubles', `[dyn('a')]${'.map(a, dyn(a + a))'.repeat(60)}`],
  ['a tree that doubles', `[dyn(1)]${'.map(a, dyn([a, a]))'.repeat(60)}.all(a, a == a)`],
])('a runaway expression is stopped: %s', (_name, source) => {
  expect(evaluate(source)).toBe(cel.COST_LIMIT_EXCEEDED);
});

test.each([
  ['brackets', `${'('.repeat(20_000)}1${')'.repeat(20_000)}`, 'recursion limit'],
  ['a chain', `1${' + 1'.repeat(20_000)}`, 'recursion depth'],
  ['length', ' '.repeat(100_001), 'size exceeds limit'],
  ['macros that double the tree', `optional.of(1)${'.optMap(a, a)'.repeat(60)}`, 'too complex'],
  ['a type that doubles', `[1]${'.map(a, {a: a})'.repeat(60)}`, 'too complex'],
])('an expression past a limit does not compile: %s', (_name, source, error) => {
  expect(() => evaluate(source)).toThrow(error);
});

test("what upstream's source changes in 1.37", () => {
  const [before, after] = [36, 37].map((minor) => cel.createEnvironment({ minor }, {}));
  expect(() => evaluate("{'a/b': 1}.`a/b`", {}, before)).toThrow('unsupported syntax');
  expect(evaluate("{'a/b': 1}.`a/b`", {}, after)).toBe(1n);
  expect([before, after].map((one) => evaluate("'ab'.indexOf('', 5)", {}, one))).toEqual([5n, 2n]);
  expect(() => evaluate('duration(size([]))', {}, after)).toThrow('no matching overload');
});
