import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, fieldwise, folder, run } from '../support/cli.ts';

// A command that reaches into one more pack still works, but starts 5 ms later. scripts/packs.mjs lists what each holds.
test.each([
  ['diff examples/diff/before.yaml examples/diff/after.yaml', [1, 2, 3]],
  ['plan -f examples/plan/app.yaml --live examples/plan/live.yaml', [2, 3]],
  ['validate test/agreement/fixtures/shop.yaml', [2, 3]],
])('%s does without packs %j', async (line, packs) => {
  const dist = folder();
  cpSync(join(ROOT, 'dist'), dist, { recursive: true });
  for (const pack of packs) rmSync(join(dist, `packs/${pack}.js`));
  const args = line.split(' ');
  expect(await run(process.execPath, [join(dist, 'cli.js'), ...args])).toEqual(await fieldwise(args));
});

/** Whether V8 has declined the first pack's bytecode; null if it was given none. */
async function isDeclined(change: string) {
  const script = `${change};
    const { scripts } = require('./dist/launcher.js').load();
    console.log(scripts.get('packs/0.js').cachedDataRejected ?? null)`;
  return JSON.parse((await run(process.execPath, ['-e', script])).stdout);
}

test('the saved bytecode is given only to the Node that made it', async () => {
  const other = (name) =>
    `Object.defineProperty(process.versions, '${name}', { value: process.versions.${name} + '1' })`;
  expect(await Promise.all(['', other('node'), other('v8')].map(isDeclined))).toEqual([false, null, null]);
});
