import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, fieldwise, folder, run } from '../support/cli.ts';

// A command that reaches into one more pack still works, but starts 5 ms later. scripts/packs.mjs lists what each holds.
test.each([
  ['diff examples/diff/before.yaml examples/diff/after.yaml', 1],
  ['plan -f examples/plan/app.yaml --live examples/plan/live.yaml', 3],
  ['validate test/agreement/fixtures/shop.yaml', 3],
])('%s does without pack %i', async (line, pack) => {
  const dist = folder();
  cpSync(join(ROOT, 'dist'), dist, { recursive: true });
  rmSync(join(dist, `packs/${pack}.js`));
  const args = line.split(' ');
  expect(await run(process.execPath, [join(dist, 'cli.js'), ...args])).toEqual(await fieldwise(args));
});
