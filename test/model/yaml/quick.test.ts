import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadRaw } from '../../../src/model/yaml/load.ts';
import { quickParse } from '../../../src/model/yaml/quick.ts';
import { resolveDocument } from '../../../src/model/yaml/resolve.ts';
import { formatYaml } from '../../../src/model/yaml/write.ts';
import { ROOT } from '../../support/cli.ts';
import { awkwardValue } from './probes.ts';

// For a longer hunt: FUZZ_RUNS=2000000 FUZZ_SEED=5 npx vitest run quick --testTimeout 0
const options = { numRuns: Number(process.env['FUZZ_RUNS'] ?? 8000), seed: Number(process.env['FUZZ_SEED'] ?? 1) };
const start = { file: 'f', line: 1 };
const full = (text) => resolveDocument(loadRaw(text, start, { traced: true }), text.length, start);

/** Runs the property, and gives the share of the texts that the quick reader took. */
function agrees(texts) {
  let taken = 0;
  fc.assert(
    fc.property(texts, (text: string) => {
      const quick = quickParse(text);
      if (quick === undefined) return;
      taken++;
      expect(quick).toStrictEqual(full(text));
    }),
    options,
  );
  return taken / options.numRuns;
}

const few = (...values) => fc.constantFrom(...values);
const ODD = [
  ...' \n#:-"\'\\|>[]{},?&*!%@`.~=+<é\u00a0\t'.split(''),
  ': ',
  ' #',
  '- ',
  '\n ',
  '\n  ',
  '\n\n',
  "''",
  '\\n',
  '\\ ',
  '\\"',
  '<<',
  '...',
  '1',
  'y',
  '0x1',
  '.inf',
];
const KEYS = [
  'a',
  'b c',
  'd ',
  '"q"',
  "'s'",
  'a/b.c',
  '__proto__',
  'on',
  '1',
  '""',
  'f:a',
  'k:{"a":1}',
  '.',
  '1:2',
  'a:',
];
const VALUES = [
  '',
  '',
  '',
  'x',
  'x y',
  '-1',
  '--f=a:b',
  '"d\\n"',
  "'s''t'",
  '"open',
  'close"',
  '\\ close"',
  "'open",
  "close'",
  '|',
  '|-',
  '|+',
  '|2',
  '|1-',
  '|2+',
  '>',
  '>-',
  '>+',
  '[]',
  '{}',
  '[a, "b"]',
  '{a: 1, b: [c]}',
  'null',
  '9223372036854775808',
  '# note',
  'x # note',
  'é',
];
const line = fc
  .tuple(
    few('', '', '', ' ', '  ', '  ', '    '),
    few('', '', '', '- ', '- ', '-', '- - ', '-   '),
    fc.oneof(
      few(''),
      few(...KEYS).map((key) => `${key}: `),
      few('a: ', 'b:'),
    ),
    few(...VALUES),
    few('', '', '', '', ' '),
  )
  .map((parts) => parts.join(''));

const edited = (texts) =>
  fc
    .tuple(texts, fc.array(fc.tuple(fc.nat(), fc.nat(2), few('', ...ODD)), { maxLength: 2 }))
    .map(([text, edits]: any) =>
      edits.reduce(
        (result, [at, cut, put]) =>
          result.slice(0, at % result.length) + put + result.slice((at % result.length) + cut),
        text,
      ),
    );

test('the quick reader agrees with the full one on lines put together at random', () => {
  const texts = fc
    .tuple(
      few('a:', 'a: |', 'a: |2', '- |1-', '- a: |2+', 'a: >', '- x', 'a: x', "a: 'x", 'a: "x', '-'),
      fc.array(line, { maxLength: 4 }),
    )
    .map(([first, rest]) => `${[first, ...rest].join('\n')}\n`);
  expect(agrees(edited(texts))).toBeGreaterThan(0.1);
});

test('a block that another document had is read by what stands around it here', () => {
  const blocks = few(
    '',
    '  a: |+\n    x\n\n',
    '- x\n',
    '  a: "x\n',
    '  x\n',
    '  a:\n',
    '  a: [1,\n',
    '-\n',
    '  |\n  x\n',
  );
  const after = few('', 'b: 1\n', 'y"\n', '2]\n', '-b: 1\n', '# note\n  c: 1\n', '- y\n', '...\n', 'one: 2\n');
  const entry = fc.tuple(few('one:\n', 'two:\n'), blocks, after).map((parts) => parts.join(''));
  expect(agrees(fc.array(entry, { minLength: 1, maxLength: 2 }).map((all) => all.join('')))).toBeGreaterThan(0.05);
});

test('it agrees on what kubectl would write, damaged or not', () => {
  expect(agrees(edited(awkwardValue().map((value) => formatYaml({ value }))))).toBeGreaterThan(0.1);
});

test('it takes ordinary manifests, and agrees on damaged ones', () => {
  const cases = join(ROOT, 'test/agreement/cases/fixtures');
  const files = readdirSync(cases, { recursive: true, encoding: 'utf8' }).filter((name) =>
    /(?:manifest|left)\.yaml$/.test(name),
  );
  const documents = files.flatMap((name) => readFileSync(join(cases, name), 'utf8').split(/^---\n/m));
  const spaced = documents.map((text) => text.replace(/^(?=kind:)/m, '\n  \n  # note\n'));
  expect([...documents, ...spaced].filter((text) => quickParse(text) === undefined)).toEqual([]);
  expect(agrees(edited(few(...documents)))).toBeGreaterThan(0.3);
});

test('it takes managedFields as kubectl prints them', () => {
  const fieldsV1 = { 'f:ports': { '.': {}, 'k:{"port":80,"protocol":"TCP"}': { 'f:port': {} } } };
  const text = 'f:ports:\n  .: {}\n  k:{"port":80,"protocol":"TCP"}:\n    f:port: {}\n';
  expect(quickParse(text)).toEqual(fieldsV1);
});
