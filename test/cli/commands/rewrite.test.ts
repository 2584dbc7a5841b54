import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fieldwise, folder, run, ROOT } from '../../support/cli.ts';
import { outputIn } from '../../support/files.ts';

const WEB = 'kind: Service\nmetadata:\n  name: web\n';
const FILES = {
  'in/app.yaml': `${WEB}status: {}\n---\nkind: Job\nmetadata: {name: hook}\n`,
  'rules.yaml':
    'ignore_rules:\n- /kind: [Job]\npatch_rules:\n- {remove_field: .status, todo: true}\n- remove_field: /gone\n',
};

test('manifests go to stdout, and the reports to stderr', async () => {
  const result = await fieldwise(['rewrite', '-f', 'in', '--rules', 'rules.yaml', '--print-todo'], {
    cwd: folder(FILES),
  });
  expect(result).toMatchObject({ code: 0, stdout: WEB });
  expect(result.stderr.split('\n')).toEqual([
    'warning: rules.yaml:5: rule "Remove /gone" is stale: no object got past remove /gone',
    'todo: Remove .status',
    '  Service web (in/app.yaml:1) had:',
    '    status: {}',
    'Rules dropped 1 object and changed 1 field in 1 object.',
    '',
  ]);
});

test('--strict exits 1 on a stale rule, and still writes the files', async () => {
  const cwd = folder(FILES);
  const output = ['--output-dir', 'out', '--output-template', '{{.kind}}/{{.metadata.name}}.yaml'];
  const result = await fieldwise(['rewrite', '-f', 'in', '--rules', 'rules.yaml', '--strict', ...output], { cwd });
  expect(result).toMatchObject({ code: 1, stdout: '' });
  expect(outputIn(join(cwd, 'out'))).toEqual({ 'Service/web.yaml': WEB });
});

test('standard input and pipes are sources', async () => {
  const script = `"$0" "$1" rewrite -f - -f <(echo '{"kind": "B"}')`;
  const result = await run('bash', ['-c', script, process.execPath, join(ROOT, 'dist/cli.js')], { input: 'kind: A' });
  expect(result).toEqual({ code: 0, stdout: 'kind: A\n---\nkind: B\n', stderr: '' });
});

test.each([
  [['-f', '-'], 'there are no objects in standard input'],
  [['-f', '-', '--rules', '-'], 'standard input (-) is named twice'],
  [['-f', 'in', '--output-dir', '.', '--output-template', '{{.kind}}.yaml'], 'it is the working directory'],
  [['-f', 'in', '--output-template', 'x'], 'needs --output-dir'],
])('%j exits 2', async (args, message) => {
  const result = await fieldwise(['rewrite', ...args], { cwd: folder(FILES) });
  expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('a stream of many batches comes out whole, and a fault late in it has its line and prints nothing', async () => {
  const documents = Array.from(
    { length: 20_000 },
    (_, index) => `kind: A\nname: é-${index}\npad: ${'x'.repeat(900)}\n`,
  );
  const text = documents.join('---\n');
  const cwd = folder({ 'good.yaml': text.replaceAll('\n', '\r\n'), 'bad.yaml': `${text}---\nkind: [\n` });
  expect((await fieldwise(['rewrite', '-f', 'good.yaml'], { cwd })).stdout === text).toBe(true);
  expect(await fieldwise(['rewrite', '-f', 'bad.yaml'], { cwd })).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('bad.yaml:80001: '),
  });
});

test('an edit of one object does not show in another that has the same block of text', async () => {
  const twin = (name: string) => `kind: A\nmetadata:\n  name: ${name}\nspec:\n  list:\n  - a: 1\n  - b: 2\n`;
  const steps = '[{op: replace, path: /spec/list/0/a, value: 3}, {op: remove, path: /spec/list/1}]';
  const cwd = folder({
    'in.yaml': ['one', 'two', 'three'].map(twin).join('---\n'),
    'rules.yaml': `patch_rules:\n- {/metadata/name: [two], steps: ${steps}}\n`,
  });
  const { stdout } = await fieldwise(['rewrite', '-f', 'in.yaml', '--rules', 'rules.yaml'], { cwd });
  expect(stdout).toBe([twin('one'), twin('two').replace('1\n  - b: 2', '3'), twin('three')].join('---\n'));
});

test('the copies of a rule that go stale in the same way get one warning', async () => {
  const rules = 'patch_rules:\n- {/kind: [A, B], remove_field: /absent}\n- {/kind: [B, C], remove_field: /x}\n';
  const cwd = folder({ 'rules.yaml': rules });
  const { stderr } = await fieldwise(['rewrite', '-f', '-', '--rules', 'rules.yaml'], {
    cwd,
    input: 'kind: A\nx: 1\n',
  });
  expect(stderr.match(/(?<=got past ).*/g)).toEqual(['remove /absent', 'test /kind: "B"', 'test /kind: "C"']);
});
