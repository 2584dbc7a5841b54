// YAML and what kubectl makes of it. test/model/yaml/yaml.cluster.test.ts holds every row to the real kubectl.
import fc from 'fast-check';

export const REFUSED = Symbol('refused');

/** Each text is the value of a key in the first column. */
export const PROBES: [string, unknown][] = [
  ['\n- -\n- a', [[null], 'a']],
  // An anchor sends a document to the full parser.
  ['&r\n- -\n- a', [[null], 'a']],
  ['&r\n- args:\n  - # none\n\n# next\n- name: b', [{ args: [null] }, { name: 'b' }]],
  ['&r\n- - - \n  - a\n-\n- b', [[[null], 'a'], null, 'b']],
  ['&r\n- |\n  -\n- >\n  - # a\n- b\n  -\n- "c\n  -\n - d"', ['-\n', '- # a\n', 'b -', 'c - - d']],
  ['&r\n    -\n  - a', REFUSED],
  ['[y, Yes, ON, true, n, No, OFF, False]', [true, true, true, true, false, false, false, false]],
  ['[yEs, tRUE, "on", nil, None]', ['yEs', 'tRUE', 'on', 'nil', 'None']],
  ['[~, null, Null, NULL, nUll]', [null, null, null, null, 'nUll']],
  ['', null],
  ['[0644, 0o644, 0O17, 08, 0x1F, 0X1f, 0b1, 0b-11, 1_000, 00, -0]', [420, 420, 15, 8, 31, 31, 1, -3, 1000, 0, 0]],
  ['[+1, -0x10, -017, 1__0_, -_1]', [1, -16, -15, 10, -1]],
  ['[1e3, 12e03, 1.0, 1.10, .5, 1_0.5, 1., -.5e1, .5_5]', [1000, 12000, 1, 1.1, 0.5, 10.5, 1, -5, 0.55]],
  [
    '[1:30, =, _1, 1e400, 0x, 0o8, 1.2.3, ._5, +, 0x1p3]',
    ['1:30', '=', '_1', '1e400', '0x', '0o8', '1.2.3', '._5', '+', '0x1p3'],
  ],
  ['[2024-02-03, 2024-02-03T04:05:06Z, !!timestamp 2024-02-03]', ['2024-02-03', '2024-02-03T04:05:06Z', '2024-02-03']],
  ['[9007199254740993, 9223372036854775807, -9223372036854775808]', [9007199254740993n, 2n ** 63n - 1n, -(2n ** 63n)]],
  ['[9223372036854775808, 99999999999999999999, 1e18, 1e21]', [2 ** 63, 1e20, 10n ** 18n, 1e21]],
  ['0xFFFFFFFFFFFFFFFFF', '0xFFFFFFFFFFFFFFFFF'],
  ['[!!binary aGk=, !foo 1, !foo {a: 1}, !!str 1, !!int "7", !!float 1, ! 1]', ['hi', '1', { a: 1 }, '1', 7, 1, '1']],
  [
    '{on: a, 0644: b, 1.10: c, 1e7: d, 10000000: e, "no": f}',
    { true: 'a', 420: 'b', 1.1: 'c', '1e+07': 'd', 10000000: 'e', no: 'f' },
  ],
  ['{3.14159265358979: a, .inf: b}', { 3.1415927: 'a', '.inf': 'b' }],
  ['{a: {x: 1}, a: {z: 2}}', { a: { z: 2 } }],
  ['{a: 1, 7: 1, <<: {a: 2, 7: 2, b: 2}, b: 3}', { a: 2, 7: 2, b: 3 }],
  ['[&a {k: 1}, &b {k: 2, m: 2}, {<<: [*a, *b]}]', [{ k: 1 }, { k: 2, m: 2 }, { k: 1, m: 2 }]],
  ['{<<: {a: 1}, a: 2, <<: {a: 3}}', { a: 3 }],
  ['{"<<": 1, a: <<, b: cat <<EOF}', { '<<': 1, a: '<<', b: 'cat <<EOF' }],
  ['[&s word, {*s : 1}, &n 5, *n]', ['word', { word: 1 }, 5, 5]],
  ['{__proto__: {a: 1}, constructor: 2}', JSON.parse('{"__proto__": {"a": 1}, "constructor": 2}')],
  ['{"[object Object]": 1}', { '[object Object]': 1 }],
  ['\n  a:\n    b: 1\n  :c: 2\n  ? d\n  : 3', { a: { b: 1 }, ':c': 2, d: 3 }],
  ['[\n1,\n]', [1]],
  ['"a\nb"', 'a b'],
  ['|\n  no final line break', 'no final line break\n'],
  ['>-\n  a\n  b\n\n  c', 'a b\nc'],
  ['[host:, 80:, {a:}, {"b":}]', ['host:', '80:', { 'a:': null }, { b: null }]],
  ['[-f, -, -]', ['-f', '-', '-']],
  [`["it\\'s \\'\\\\'", it\\'s]`, ["it's '\\'", "it\\'s"]],
  ['"a\x85b \u2028 c"', 'a b\u2028c'],
  ['|\n  a \u2028  b\u2029   c', 'a \u2028b\u2029 c\n'],
  ['.inf', REFUSED],
  ['[.NaN]', REFUSED],
  ['{~: 1}', REFUSED],
  ['{[a]: 1}', REFUSED],
  ['{{ .Values.name }}', REFUSED],
  ['&a [*a]', REFUSED],
  ['*nothing', REFUSED],
  ['{<<: 1}', REFUSED],
  ['!!int abc', REFUSED],
  ['!!binary "*"', REFUSED],
  ['a: b', REFUSED],
  ['"open', REFUSED],
  ['\n\ta: 1', REFUSED],
];

const PIECES = [
  ...' -?:,[]{}#&*!|>\'"%@`\\.~=_+/01789aZeExo\n\n\t\r\0\x7f\x85\xa0é\ufffd'.split(''),
  ...' | |  |😀|: | #|- |---|...|yes|null|1:30|0x1F|1e3|2024-02-03|2024-02-30|T4:05:06Z| 04:05:06|word |a few more words '.split(
    '|',
  ),
];
const pieces = (maxLength: number) =>
  fc.array(fc.constantFrom(...PIECES), { maxLength, size: 'max' }).map((parts) => parts.join(''));
const prose = fc.array(
  fc.oneof({ weight: 12, arbitrary: fc.constantFrom('one ', 'three ', 'é ', "it's ") }, pieces(1)),
  { maxLength: 60, size: 'max' },
);

/** Strings that reach every rule of quoting and folding. */
export const awkwardString = fc.oneof(
  pieces(3),
  pieces(30),
  prose.map((words) => words.join('').trimEnd()),
);

export const awkwardValue = (string = awkwardString, key = string) =>
  fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      string,
      string,
      fc.constantFrom(
        null,
        true,
        false,
        2n ** 63n - 1n,
        -(2n ** 53n) - 1n,
        1e19,
        1e20,
        1e21,
        1234567.5,
        0.0001,
        0.00001,
      ),
      fc.integer(),
      fc.double({ min: -1e15, max: 1e15, noNaN: true }).map((number) => number + 0),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
    ),
  })).value;
