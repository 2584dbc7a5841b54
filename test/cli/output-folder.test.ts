import { chmodSync, lstatSync, readFileSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, folder, run, runBuilt } from '../support/cli.ts';
import { filesIn, outputIn } from '../support/files.ts';

const map = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  a: "1"\n`;
const APP = `# do not raise\n${map('a')}---\n${map('b')}`;
const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  p: hunter2\n';
const ENCRYPTED = `apiVersion: v1
kind: Secret
metadata:
  name: so
stringData:
  z: ENC[AES256_GCM,data:abc=,iv:abc=,tag:abc=,type:str]
  p: ENC[AES256_GCM,data:def=,iv:abc=,tag:abc=,type:str]
sops:
  mac: ENC[AES256_GCM,data:abc]
`;
const TREE = {
  'd/base/app.yaml': APP,
  'd/base/disabled.yaml': '# disabled for now\n',
  'd/base/kustomization.yaml': 'resources: [app.yaml, secret.yaml]\n',
  'd/base/secret.yaml': SECRET,
  'd/overlays/prod/kustomization.yaml': 'resources: [../../base]\n',
};
const BESIDE = {
  'one.yaml': map('one'),
  'empty/README': '',
  'error/out.yaml': 'Error: chart not found\n',
  'rules.yaml':
    'patch_rules:\n- {/metadata/name: [a, s, so], steps: [{op: add, path: /metadata/namespace, value: x}]}\n',
};

function workspace(files = TREE) {
  const cwd = folder({ ...BESIDE, ...files });
  const env = { XDG_STATE_HOME: folder() };
  const call = (line, input = '') => {
    const [program, ...args] = line.split(' ');
    return runBuilt(program, args, { cwd, env, input });
  };
  const shell = (script) => run('bash', ['-c', script, process.execPath, join(ROOT, 'dist/cli.js')], { cwd });
  const path = (name) => join(cwd, name);
  return { cwd, call, shell, path, modeOf: (name) => statSync(path(name)).mode & 0o777 };
}

test.each([
  ['cli defaults -f one.yaml --output-dir d', 2, 'base/app.yaml, base/disabled.yaml'],
  ['cli rewrite -f one.yaml --output-dir d', 2, 'add --overwrite'],
  [
    'cli rewrite -f d --output-dir d --output-template {{.kind}}{{.metadata}}{{.resources}}',
    2,
    'comment would be lost',
  ],
  ['cli rewrite -f error --output-dir d --overwrite', 2, 'is an error message'],
  ['cli defaults -f error --output-dir d --overwrite', 2, 'is an error message'],
  ['cli rewrite -f empty --output-dir d --overwrite', 2, 'no objects'],
  ['yaml-patch -input-dir one.yaml -output-dir d', 1, 'add -overwrite'],
  ['k8s-defaults -input-dir one.yaml -output-dir d', 1, 'add -overwrite'],
  ['yaml-patch -input-dir error -output-dir d -overwrite', 1, 'is an error message'],
  ...['yaml-patch', 'k8s-defaults', 'config-generate', 'config-defaults'].map((name) => [
    `${name} -input-dir empty -output-dir d -overwrite`,
    1,
    'the input holds no objects',
  ]),
])('%s leaves a hand-written tree alone', async (line, code, message) => {
  const { cwd, call } = workspace();
  const result = await call(line);
  expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringContaining(message)]);
  expect(filesIn(cwd)).toEqual({ ...BESIDE, ...TREE });
});

test('in place, a file that does not change is not written', async () => {
  const { call, path } = workspace();
  const { ino } = statSync(path('d/base/app.yaml'));
  expect((await call('cli rewrite -f d --output-dir d')).code).toBe(0);
  expect(statSync(path('d/base/app.yaml')).ino).toBe(ino);
  expect(filesIn(path('.'))).toEqual({ ...BESIDE, ...TREE });
});

test('in place, objects keep their files, comments, modes and links, and the tree does not become output', async () => {
  const { call, path, modeOf } = workspace({ ...TREE, 'd/README.md': 'words', 'd/so.yaml': ENCRYPTED });
  chmodSync(path('d/base/secret.yaml'), 0o600);
  chmodSync(path('d/base/app.yaml'), 0o664);
  symlinkSync('base/app.yaml', path('d/link.yaml'));
  const before = filesIn(path('d'));
  const { code, stderr } = await call('cli rewrite -f d --output-dir d --rules rules.yaml');
  expect([code, stderr]).toEqual([0, expect.stringContaining('d/so.yaml: it is encrypted with SOPS')]);
  const app = APP.replace('name: a\n', 'name: a\n  namespace: x\n');
  const secret = SECRET.replace('name: s\n', 'name: s\n  namespace: x\n');
  expect(filesIn(path('d'))).toEqual({ ...before, 'base/app.yaml': app, 'link.yaml': app, 'base/secret.yaml': secret });
  expect(['d/base/secret.yaml', 'd/base/app.yaml'].map(modeOf)).toEqual([0o600, 0o664]);
  expect(lstatSync(path('d/link.yaml')).isSymbolicLink()).toBe(true);
});

test.each([
  ['UTF-8 with a mark', (text) => Buffer.from(`\ufeff${text}`)],
  ['UTF-16LE with CRLF', (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
])('defaults in place keeps %s', async (_, encode) => {
  const text = 'apiVersion: v1\nkind: Secret # é\nmetadata:\n  name: s\n';
  const { call, path } = workspace({ 'd/s.yaml': encode(text) });
  expect((await call('cli defaults -f d --output-dir d')).code).toBe(0);
  expect(readFileSync(path('d/s.yaml'))).toEqual(encode(`${text}type: Opaque\n`));
});

test('commands and drop-ins run again into one folder, also after an edit in place', async () => {
  const { call, path } = workspace({ 'in/a.yaml': map('a'), 'two.yaml': map('two') });
  for (const line of [
    'yaml-patch -input-dir in -output-dir in/out',
    'cli rewrite -f in/out --output-dir in/out --rules rules.yaml',
    'cli defaults -f in --output-dir in/out',
    'cli rewrite -f in/out --output-dir in/out --rules rules.yaml',
    'k8s-defaults -input-dir one.yaml -output-dir in/out',
    'yaml-patch -input-dir two.yaml -output-dir in/out',
  ])
    expect([line, (await call(line)).code]).toEqual([line, 0]);
  expect(Object.keys(filesIn(path('in')))).toEqual(['a.yaml', 'out/two.yaml']);
});

test('a drop-in flattens in place without loosening a mode, and does not take the result for output', async () => {
  const { call, path, modeOf } = workspace({ 'd/sub/s.yaml': SECRET, 'd/private/a.yaml': map('a') });
  chmodSync(path('d/sub/s.yaml'), 0o600);
  chmodSync(path('d/private'), 0o700);
  expect((await call('yaml-patch -input-dir d -output-dir d')).code).toBe(0);
  expect(readdirSync(path('d'))).toEqual(['a.yaml', 's.yaml']);
  expect(['d/a.yaml', 'd/s.yaml'].map(modeOf)).toEqual([0o600, 0o600]);
  expect((await call('yaml-patch -input-dir one.yaml -output-dir d')).code).toBe(1);
  expect((await call('cli defaults -f d --output-dir out')).code).toBe(0);
  expect(modeOf('out/s.yaml')).toBe(0o600);
});

test('SOPS ciphertext is left as written, in the order that its checksum covers', async () => {
  const { call, path } = workspace({ 'd/so.yaml': ENCRYPTED });
  for (const line of ['cli defaults -f d', 'cli defaults --strip -f d', 'cli rewrite -f d'])
    expect(await call(line)).toMatchObject({ code: 0, stdout: ENCRYPTED });
  expect((await call('k8s-defaults -input-dir d -output-dir out')).code).toBe(0);
  expect(outputIn(path('out'))).toEqual({ 'so.yaml': ENCRYPTED });
});

test('a signal while the files are written leaves them as they were, and no temporary folder', async () => {
  const hook = `const fs = require('node:fs'), make = fs.mkdtempSync;
    fs.mkdtempSync = (...args) => { const made = make(...args); process.kill(process.pid, 'SIGTERM'); return made; };`;
  const { shell, path } = workspace({ 'd/app.yaml': APP, 'hook.cjs': hook });
  const { stdout } = await shell('"$0" -r ./hook.cjs "$1" rewrite -f d --output-dir d --rules rules.yaml; echo $?');
  expect(stdout).toBe('143\n');
  expect(readdirSync(path('d'))).toEqual(['app.yaml']);
  expect(filesIn(path('d'))).toEqual({ 'app.yaml': APP });
});

test.each(['rewrite -f big.yaml', 'defaults -f big.yaml', 'diff one.yaml big.yaml -o json'])(
  '%s exits 2 when stdout takes only a part',
  async (line) => {
    const { shell } = workspace({ 'big.yaml': `${map('one')}  b: ${'x'.repeat(5000)}\n` });
    const result = await shell(`ulimit -f 1; "$0" "$1" ${line} > out.txt`);
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('cannot write to standard output') });
  },
);

test.each([
  ['-f one.yaml --output-file ./one.yaml', 'an input of this run'],
  ['-f d --output-file d/base/app.yaml', 'an input of this run'],
  ['-f - --output-file one.yaml < one.yaml', 'an input of this run'],
  ['--output-file link', 'a kubeconfig'],
  ['--output-file token', 'a certificate, key or token'],
])('snapshot %s is refused', async (line, message) => {
  const config = `current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {}}]
users: [{name: u, user: {tokenFile: token}}]\n`;
  const { cwd, shell, path } = workspace({ ...TREE, config, token: 't' });
  symlinkSync('config', path('link'));
  const before = filesIn(cwd);
  const result = await shell(`KUBECONFIG=none:config "$0" "$1" snapshot ${line}`);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(`it is ${message}`) });
  expect(filesIn(cwd)).toEqual(before);
});
