import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatJson } from '../../../src/model/object/json-text.ts';
import { parseDocuments, parseYaml } from '../../../src/model/yaml/read.ts';
import { formatYaml, formatYamlStream } from '../../../src/model/yaml/write.ts';
import { PROBES, REFUSED, awkwardString, awkwardValue } from './probes.ts';

const read = (text) => parseDocuments(text, 'f').map(({ value, source }) => [source.line, value]);

describe('reading', () => {
  test('a stream of JSON that breaks off is blamed on its last document', () => {
    expect(() => read('{"a": 1}\n{"b": 2}\n{"c":\n  "d')).toThrow(/^f:3: not valid JSON: .* does not end/);
  });

  test.each(PROBES)('%j', (text, expected) => {
    const parse = () => parseYaml(`value: ${text}`, 'f').value;
    if (expected === REFUSED) expect(parse).toThrow(/^f:\d+: not valid YAML/);
    else expect(parse()).toEqual(expected);
  });

  test.each([
    [
      'comments and empty documents',
      '# a\n---\n--- # b\n\n# c\na: 1\n---\n# d\n---\nb: 2\n...\n',
      [
        [6, { a: 1 }],
        [10, { b: 2 }],
      ],
    ],
    [
      'a byte order mark and CRLF',
      '\ufeffa: |\r\n  x\r\n---\r\n\r\nb: 2\r\n',
      [
        [1, { a: 'x\n' }],
        [5, { b: 2 }],
      ],
    ],
    [
      'files with byte order marks joined',
      '\ufeffa: 1\n---\n\ufeff# b\nb: 2\n',
      [
        [1, { a: 1 }],
        [4, { b: 2 }],
      ],
    ],
    [
      'a stream of JSON',
      '\n{"a": "}\\""}{"b":\n2}\n[3]',
      [
        [2, { a: '}"' }],
        [2, { b: 2 }],
        [4, [3]],
      ],
    ],
    [
      'JSON between separators',
      '{"a": 1}\n---\n{"b": 2}',
      [
        [1, { a: 1 }],
        [3, { b: 2 }],
      ],
    ],
    [
      'JSON files that were joined with their byte order marks',
      '\ufeff{"a": 1}\n\ufeff{"b": 2}',
      [
        [1, { a: 1 }],
        [2, { b: 2 }],
      ],
    ],
    ['flow style', '{a: yes}', [[1, { a: true }]]],
    [
      'large numbers in JSON',
      '[9007199254740993, 1e18, ":9007199254740993"]',
      [[1, [9007199254740993n, 10n ** 18n, ':9007199254740993']]],
    ],
    ['nothing', ' \n# only this', []],
  ])('%s', (_, text, expected) => expect(read(text)).toEqual(expected));

  const bomb = Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n');
  const tower = Array.from({ length: 3 }, (_, n) => `a${n + 1}: &a${n + 1} ${'['.repeat(400)}*a${n}${']'.repeat(400)}`);
  test.each([
    ['a: 1\n---\n# c\nb: hunter2\n c: 1\n', /^f:5: not valid YAML: bad indentation/],
    ['a: *hunter2', /^f:1: .*names no anchor/],
    ['a: !hunter2!x b', /^f:1: .*a tag/],
    ['a: 1\n--- {b: hunter2}', /^f:2: .*only a comment may follow/],
    ['a: 1\n...\nb: hunter2', /^f:2: .*kubectl would drop it/],
    ['{"a": 1}\n{"b":\n"hunter2" "c"}', /^f:3: /],
    ['{"a": 1e999}', /^f:1: .*out of range/],
    [`a0: &a0 hunter2\n${bomb}`, /^f:1: aliases make the document more than 100 times as large/],
    [`a0: &a0 x\n${tower.join('\n')}`, /more than 1000 levels/],
    ['['.repeat(1001) + ']'.repeat(1001), /more than 1000 levels/],
    [`a: ${'['.repeat(100_000)}`, /more than 1000 levels/],
    [`a: ${'x'.repeat(2 ** 26)}`, /larger than 64 MiB/],
  ])('bad input %# gets its line and cause, and is not quoted', (text, message) => {
    expect(() => read(text)).toThrow(message);
    expect(() => read(text)).not.toThrow(/hunter2/);
  });

  test('a template that was not rendered gets a hint', () => {
    for (const text of [
      'a: {{ .Values.a }}',
      'a: 1\n{{- if .Values.b }}\nb: 2\n{{- end }}',
      '{{- if .x }}\na: 1\n{{- end }}',
    ])
      expect(() => read(text)).toThrow(expect.objectContaining({ hint: expect.stringContaining('helm template') }));
  });

  test('a cache gives both readers the very same value, each with its own source', () => {
    const byLength = new Map();
    const [left] = parseDocuments('# left\na: {b: 1}\n---\nc: 1\n', 'left', { byLength, side: 'left' });
    const [, right] = parseDocuments('c: 2\n---\na: {b: 1}\n', 'right', { byLength, side: 'right' });
    expect(right.value).toBe(left.value);
    expect(right.source).toEqual({ file: 'right', line: 3 });
  });

  test('the line of a path is found, or else that of the nearest thing above it', () => {
    const [, { lineOf }] = parseDocuments('a: 1\n---\nb:\n  # c\n  - x: 1\n\n    on: 2\n  - {z: 1}\n', 'f');
    const paths = [[], ['b', 0], ['b', 0, 'true'], ['b', 1, 'z'], ['b', 1, 'missing', 'deeper']];
    expect(paths.map(lineOf)).toEqual([3, 5, 7, 8, 8]);
  });

  test('one document means one', () => {
    expect(parseYaml('# none', 'f')).toBeNull();
    expect(() => parseYaml('a: 1\n---\nb: 2', 'f')).toThrow(/^f:3: a second document/);
  });

  test('any text gives values or a FieldwiseError', () => {
    const check = (text) => {
      try {
        for (const { lineOf } of parseDocuments(text, 'f')) lineOf([0]);
      } catch (error) {
        expect(error.name).toBe('FieldwiseError');
      }
    };
    fc.assert(fc.property(awkwardString, check), { seed: 1, numRuns: 2000 });
  });
});

describe('writing', () => {
  test('the layout is that of kubectl', () => {
    const long = 'word '.repeat(17).trim();
    const value = { b: [[1], { c: [] }, {}], a10: 'x\n', a2: '0X1F', B: '*', _: `${long} end`, 10: 1234567.5, 9: '😀' };
    expect(formatYamlStream([value, { z: null }])).toBe(
      `_: ${'word '.repeat(16).trim()}\n  word end\n"9": "\\U0001F600"\n"10": 1.2345675e+06\nB: '*'\na2: "0X1F"\na10: |\n  x\n` +
        'b:\n- - 1\n- c: []\n- {}\n---\nz: null\n',
    );
  });

  test('what is written, as YAML or as JSON, reads back the same', () => {
    const key = fc.oneof(awkwardString, fc.constantFrom('<<', '__proto__', '\u2028', '\ufeff'));
    const check = (value) => {
      expect(parseYaml(formatYaml({ value }), 'f')).toEqual({ value });
      expect(parseYaml(formatJson({ value }), 'f')).toEqual({ value });
    };
    fc.assert(fc.property(awkwardValue(awkwardString, key), check), { seed: 1, numRuns: 1500 });
  });

  test('the deepest value allowed is written and read', () => {
    const text = `${'{"a":'.repeat(1000)}1${'}'.repeat(1000)}`;
    expect(formatJson(parseYaml(formatYaml(parseYaml(text, 'f')), 'f'))).toBe(text);
  });
});
