import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { folder, run } from '../support/cli.ts';

const FIELDWISE = `"${process.execPath}" dist/cli.js`;
const PLAN = 'plan -f examples/plan/app.yaml --live examples/plan/live.yaml';
const WHY = 'why deployment/web .spec.replicas -f examples/plan/live.yaml';
const ESCAPE = '\u001b[';
const PLAIN_ENV = { TERM: 'xterm', NO_COLOR: undefined, FORCE_COLOR: undefined };

/** What a shell's line writes to a pseudo-terminal of this width. */
async function onTerminal(line, columns = 200, env = {}) {
  const args = ['-qec', `stty cols ${columns}; ${FIELDWISE} ${line}`, '/dev/null'];
  return (await run('script', args, { env: { ...PLAIN_ENV, SHELL: '/bin/sh', ...env } })).stdout.replaceAll('\r', '');
}

test('colour is for a terminal, unless NO_COLOR or FORCE_COLOR says otherwise', async () => {
  expect(await onTerminal(PLAN)).toContain(ESCAPE);
  expect(await onTerminal(PLAN, 200, { NO_COLOR: '1' })).not.toContain(ESCAPE);
  expect(await onTerminal(PLAN, 200, { TERM: 'dumb' })).not.toContain(ESCAPE);
  expect(await onTerminal(`${PLAN} | cat`)).not.toContain(ESCAPE);
  expect(await onTerminal(`${PLAN} | cat`, 200, { FORCE_COLOR: '1' })).toContain(ESCAPE);
});

test.each(['--help', 'plan --help', PLAN, WHY])(
  'in 50 columns, %s breaks all but values and commands',
  async (line) => {
    const [narrow, wide] = [
      await onTerminal(line, 50, { NO_COLOR: '1' }),
      await onTerminal(line, 500, { NO_COLOR: '1' }),
    ];
    expect(narrow.split(/\s+/)).toEqual(wide.split(/\s+/));
    const toBeCopied = (text) =>
      text.split('\n').filter((one) => /^ +(?:~ |fieldwise |kubectl |kustomize )\S/.test(one));
    expect(toBeCopied(narrow)).toEqual(expect.arrayContaining(toBeCopied(wide)));
    expect(narrow.split('\n').filter((one) => one.length > 50 && !toBeCopied(wide).includes(one))).toEqual([]);
  },
);

test('a closed pipe makes no noise, and leaves the exit code', async () => {
  const dir = folder({ 'rules.yaml': 'patch_rules:\n- remove_field: /nothing\n' });
  for (const [line, code] of [
    [PLAN, 3],
    [`rewrite -f examples/plan/app.yaml --rules "${dir}/rules.yaml" 2>&1`, 0],
    ['plan -f missing.yaml --live missing.yaml 2>&1', 2],
  ]) {
    expect(await run('bash', ['-o', 'pipefail', '-c', `${FIELDWISE} ${line} | true`])).toMatchObject({
      code,
      stderr: '',
    });
  }
});

test('Ctrl-C ends a command without a word', async () => {
  const child = spawn(process.execPath, ['dist/cli.js', 'playground']);
  await once(child.stdout, 'data');
  child.kill('SIGINT');
  const [[, signal], stderr] = await Promise.all([once(child, 'exit'), text(child.stderr)]);
  expect({ signal, stderr }).toEqual({ signal: 'SIGINT', stderr: '' });
});
