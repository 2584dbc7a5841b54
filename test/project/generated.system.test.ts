import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { folder, run } from '../support/cli.ts';
import { filesIn } from '../support/files.ts';

const script = (...args) => run(process.execPath, ['--import', 'tsx', ...args]);

test('the reference is what npm run generate:docs writes', async () => {
  expect(readFileSync('docs/reference.md', 'utf8')).toBe((await script('scripts/reference.ts')).stdout);
});

test('the table of codes is what npm run generate:docs writes', async () => {
  expect(readFileSync('docs/codes.md', 'utf8')).toBe((await script('scripts/codes.ts')).stdout);
});

test('the JSON Schemas are what npm run generate:schemas writes', async () => {
  const dir = folder();
  expect(await script('scripts/json-schemas.ts', dir)).toMatchObject({ code: 0 });
  expect(filesIn('schemas')).toMatchObject(filesIn(dir));
});
