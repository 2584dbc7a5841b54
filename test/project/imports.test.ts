import { expect, test } from 'vitest';
import { folder, run } from '../support/cli.ts';

const check = (files) => run(process.execPath, ['scripts/check-imports.mjs', folder(files)]);

test('an import that points down the layers passes', async () => {
  const { code } = await check({
    'workflows/a.ts': "import { b } from '../cluster/b.ts';",
    'io/c.ts': "import 'node:fs';",
  });
  expect(code).toBe(0);
});

test.each([
  ['cluster/a.ts', "import type { B } from '../workflows/b.ts';", 'imports workflows/b.ts'],
  ['cluster/a.ts', "await import('../io/b.ts');", 'imports io/b.ts'],
  ['report/a.ts', "import { readFile } from 'fs/promises';", 'must run in a browser'],
  ['stray/a.ts', '', 'is in no layer'],
])('%s fails with: %s', async (file, text, message) => {
  expect(await check({ [file]: text })).toMatchObject({ code: 1, stdout: expect.stringContaining(message) });
});

test('a cycle fails, even if one of its imports is only of a type', async () => {
  const files = { 'cluster/a.ts': "import { b } from './b.ts';", 'cluster/b.ts': "import type { A } from './a.ts';" };
  expect(await check(files)).toMatchObject({ code: 1, stdout: expect.stringContaining('import cycle: cluster/') });
});
