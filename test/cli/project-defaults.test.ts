import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, fieldwise, folder } from '../support/cli.ts';

const PLAN = [
  'plan',
  '-f',
  join(ROOT, 'examples/plan/app.yaml'),
  '--live',
  join(ROOT, 'examples/plan/live.yaml'),
  '-o',
  'json',
];

test('the sample of format version 1 sets flags from a folder below it, and the command line wins', async () => {
  const dir = folder({
    '.fieldwise.yaml': readFileSync('test/cli/fixtures/project-v1.yaml'),
    'rules/secrets.yaml': 'ignore_rules: [{match: [{op: test, path: /kind, value: Secret}]}]',
    'deep/er/.keep': '',
  });
  const cwd = join(dir, 'deep/er');
  const { code, stdout, stderr } = await fieldwise(PLAN, { cwd });
  expect(code).toBe(0);
  expect(JSON.parse(stdout).summary).toMatchObject({ conflict: 0, update: 1, hiddenObjects: 1, hiddenChanges: 1 });
  expect(stderr).toMatch(/^note: using --field-manager, .* from \.\.\/\.\.\/\.fieldwise\.yaml\n$/);

  expect((await fieldwise([...PLAN, '--fail-on', 'changes'], { cwd })).code).toBe(1);
  expect((await fieldwise(PLAN, { cwd, env: { FIELDWISE_NO_PROJECT: '1' } })).code).toBe(3);
  const diff = await fieldwise(
    ['diff', join(ROOT, 'examples/diff/before.yaml'), join(ROOT, 'examples/diff/after.yaml')],
    { cwd },
  );
  expect(diff.stdout).toContain('500m');
});

test('the search ends at the root of a checkout', async () => {
  const dir = folder({ '.fieldwise.yaml': 'plan: {force-conflicts: true}', 'repo/.git/HEAD': '' });
  expect((await fieldwise(PLAN, { cwd: join(dir, 'repo') })).code).toBe(3);
});

test.each([
  ['plan:\n  show-secrets: true', /:2: "show-secrets" is not a flag of "plan" that this file may set/],
  ['plan:\n  server: https://127.0.0.1:1', /:2: "server" is not a flag/],
  ['plna: {}', /:1: "plna" is not a section.*\nDid you mean "plan"\?/],
  ['diff:\n  strict: true\n  preset: nope', /:3: "preset" has a value.*\n.*packaging/],
  ['plan: {kube-version: 1.30}', /Put it in quotes/],
  ['plan: {field-manager: [a, b]}', /one value/],
  ['formatVersion: 2', /Upgrade fieldwise/],
])('%j is refused', async (text, message) => {
  const result = await fieldwise(PLAN, { cwd: folder({ '.fieldwise.yaml': text }) });
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});
