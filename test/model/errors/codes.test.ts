import { readFileSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CODES } from '../../../src/model/errors/codes.ts';

const codes = Object.keys(CODES);
const sources = (readdirSync('src', { recursive: true }) as string[])
  .filter((file) => file.endsWith('.ts') && !/errors.codes\.ts$/.test(file))
  .map((file) => readFileSync(`src/${file}`, 'utf8'))
  .join('\n');

test('the table is sorted', () => {
  expect(codes).toEqual(codes.toSorted());
});

test('every code in the table is used', () => {
  expect(codes.filter((code) => !sources.includes(`'${code}'`))).toEqual([]);
});

test('the program imports only the type, so the descriptions are not bundled', () => {
  expect(sources).not.toMatch(/import \{[^}]*\} from '[^']*\/codes\.ts'/);
});

test('the JSON Schemas allow codes that the table lacks', () => {
  for (const file of readdirSync('schemas'))
    expect(readFileSync(`schemas/${file}`, 'utf8')).not.toContain('"NO_SCHEMA"');
});
