// A release's files, and how the action gets its program from them. A shell script stands for the large program.
import { chmodSync, cpSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import packageJson from '../../package.json' with { type: 'json' };
import { parseYaml } from '../../src/model/yaml/read.ts';
import { ROOT, folder, run } from '../support/cli.ts';
import { listen } from '../support/fault-proxy.ts';

const TAG = `v${packageJson.version}`;
const release = folder();
const script = (...args) => run(process.execPath, ['scripts/release.mjs', ...args]);
let archive: string;

beforeAll(async () => {
  const from = folder({ fieldwise: '#!/bin/sh\necho "released as ${0##*/}"\n' });
  chmodSync(join(from, 'fieldwise'), 0o755);
  expect(await script('archive', from, release)).toMatchObject({ code: 0 });
  [archive] = readdirSync(release);
  writeFileSync(join(release, 'fieldwise-windows-amd64.tar.gz'), 'another');
  expect(await script('index', release, 'https://git.invalid/shop/fieldwise', TAG)).toMatchObject({ code: 0 });
});

test('the checksums and the krew manifest name each archive', async () => {
  const checked = await run('sha256sum', ['--check', 'checksums.txt'], { cwd: release });
  expect([checked.code, checked.stdout.match(/: OK$/gm)?.length]).toEqual([0, 2]);
  const { spec }: any = parseYaml(readFileSync(join(release, 'fieldwise.yaml'), 'utf8'), 'fieldwise.yaml');
  expect(spec.version).toBe(TAG);
  expect(spec.platforms.at(-1)).toEqual({
    selector: { matchLabels: { os: 'windows', arch: 'amd64' } },
    uri: `https://git.invalid/shop/fieldwise/releases/download/${TAG}/fieldwise-windows-amd64.tar.gz`,
    sha256: (await run('sha256sum', [], { input: 'another' })).stdout.slice(0, 64),
    bin: 'fieldwise.exe',
  });
});

test("a tag that is not the package's version is refused", async () => {
  expect(await script('index', release, 'https://git.invalid/shop/fieldwise', 'v99.0.0')).toMatchObject({ code: 2 });
});

/** One job on a runner, beside a server that has the release's files as `change` leaves them. */
async function job(change = (_name: string, content: Buffer): Buffer | undefined => content, action = ROOT) {
  const asked: string[] = [];
  const server = createServer(({ url = '' }, response) => {
    asked.push(url);
    const name = url.replace(`/shop/fieldwise/releases/download/${TAG}/`, '');
    const content = readdirSync(release).includes(name) ? change(name, readFileSync(join(release, name))) : undefined;
    response.writeHead(content ? 200 : 404).end(content);
  });
  const runner = {
    GITHUB_SERVER_URL: `http://${(await listen(server)).host}`,
    RUNNER_TEMP: folder(),
    RUNNER_OS: process.platform === 'darwin' ? 'macOS' : 'Linux',
    RUNNER_ARCH: process.arch.toUpperCase(),
    no_proxy: '127.0.0.1',
  };
  async function step(name, env = {}) {
    const file = join(folder({ output: '' }), 'output');
    const result = await run('bash', [join(action, 'scripts/action.sh'), name], {
      env: { ...runner, ...env, GITHUB_OUTPUT: file },
    });
    const outputs = [...readFileSync(file, 'utf8').matchAll(/^(\w+)=(.*)/gm)].map(([, key, value]) => [key, value]);
    return { ...result, outputs: Object.fromEntries(outputs) };
  }
  return { asked, step };
}
const released = { ACTION_REPOSITORY: 'shop/fieldwise', ACTION_REF: TAG };

test("at a release's tag the action downloads the program, once in a job", async () => {
  const { step, asked } = await job();
  const { outputs } = await step('find', released);
  expect(Object.keys(outputs)).toEqual(['program']);
  expect((await run(outputs.program, [])).stdout).toBe('released as github-action\n');
  expect([(await step('find', released)).outputs, asked.length]).toEqual([outputs, 2]);
});

test.each(['the archive', 'the checksums'])('the action fails when %s of a release changed', async (what) => {
  const changed = what === 'the archive' ? archive : 'checksums.txt';
  const { step } = await job((name, content) => (name === changed ? Buffer.from('other') : content));
  expect(await step('find', released)).toEqual({
    code: 2,
    stdout: expect.stringContaining('does not match'),
    stderr: '',
    outputs: {},
  });
});

test.each([
  ['a local action', { ACTION_REPOSITORY: '', ACTION_REF: '' }, 0],
  ['a branch', { ...released, ACTION_REF: 'main' }, 0],
  ['a tag without a release', released, 1],
])('%s takes a cached build', async (_name, env, requests) => {
  const { step, asked } = await job(() => undefined);
  const { code, outputs } = await step('find', env);
  expect([code, Object.keys(outputs), asked.length]).toEqual([0, ['key', 'folder', 'program'], requests]);
});

test('a build runs from its cached folder, and its key follows the source', async () => {
  // Only the build itself is left out: the package's test covers it.
  const action = folder({
    'src/a.ts': '1',
    'package.json': '{}',
    'package-lock.json': '{}',
    'scripts/prepare.mjs': '',
  });
  for (const path of ['scripts/action.sh', 'dist']) cpSync(join(ROOT, path), join(action, path), { recursive: true });
  const { step } = await job(undefined, action);
  const { key, folder: cached, program } = (await step('find')).outputs;
  expect(await step('build', { FOLDER: cached })).toMatchObject({ code: 0 });
  const env = {
    INPUT_ARGS: 'diff examples/diff/before.yaml examples/diff/after.yaml',
    INPUT_COMMENT: 'false',
    GITHUB_OUTPUT: '',
    GITHUB_STEP_SUMMARY: '',
  };
  expect(await run(program, [], { env })).toMatchObject({ code: 0, stdout: expect.stringContaining('2 changed') });
  expect((await step('find')).outputs).toEqual({ program });

  writeFileSync(join(action, 'src/a.ts'), '2');
  expect([undefined, key]).not.toContain((await step('find')).outputs.key);
});
