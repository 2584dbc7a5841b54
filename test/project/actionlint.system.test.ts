import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, run } from '../support/cli.ts';
import { condaBin } from '../support/control-plane.ts';

const workflow = /^```yaml\n(on: [^]*?)^```/m.exec(readFileSync('docs/pull-requests.md', 'utf8'))![1];

/** actionlint checks an action through a workflow that uses it. */
async function lint(text) {
  const cwd = folder({
    '.git/HEAD': '',
    'tools/fieldwise/action.yml': readFileSync('action.yml'),
    '.github/workflows/plan.yml': text,
  });
  return run(join(await condaBin('actionlint'), 'actionlint'), [], { cwd });
}

test('the action, and the workflow of the docs, pass actionlint', async () => {
  expect(await lint(workflow)).toMatchObject({ code: 0, stdout: '' });
  expect((await lint(workflow.replace('args:', 'arguments:'))).stdout).toContain('input "arguments" is not defined');
});

test.each(readdirSync('.github/workflows'))("the project's own %s passes actionlint", async (name) => {
  expect(await lint(readFileSync(`.github/workflows/${name}`, 'utf8'))).toMatchObject({ code: 0, stdout: '' });
});
