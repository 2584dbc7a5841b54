import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formatYamlStream } from '../../../src/model/yaml/write.ts';
import { generateConfigs } from '../../../src/workflows/config/generate.ts';
import { generatedFiles } from '../../../src/workflows/config/run.ts';
import { fieldwise, folder, runBuilt } from '../../support/cli.ts';
import { LATER, configMap, deployment, manifests, offline, standIn } from '../../workflows/config/support.ts';

const APP = formatYamlStream([configMap('server: {port: 80, prot: 1}'), deployment(), deployment({}, { name: 'b' })]);
const NAMES = ['config-app-Deployment-b.yaml', 'config-app-Deployment-mimir.yaml'];

/** A folder to run in. Nothing is on the PATH unless a test says so, so a real container engine is never reached. */
function workspace(app = APP, PATH = folder()) {
  const cwd = folder({ 'in/app.yaml': app, 'd.json': JSON.stringify(LATER) });
  const options = { cwd, env: { PATH } };
  return {
    cwd,
    config: (line) => fieldwise(['config', ...line.split(' ')], options),
    dropIn: (name, line) => runBuilt(name, line.split(' '), options),
    read: (name) => readFileSync(join(cwd, name), 'utf8'),
  };
}

test('generate and then defaults leave what was set, and each caveat is said once', async () => {
  const { cwd, config, read } = workspace();
  const generated = await config('generate -f in --output-dir out --descriptor d.json');
  expect(generated).toMatchObject({ code: 0, stdout: '' });
  expect(generated.stderr).toMatch(/^warning: Deployment metrics\/mimir and 1 more: the key server.prot [^\n]*\n$/);
  expect(readdirSync(join(cwd, 'out'))).toEqual(['.fieldwise-output', ...NAMES]);
  expect((await config('defaults -f out --output-dir out --descriptor d.json')).code).toBe(0);
  expect(read(`out/${NAMES[0]}`)).toBe('server:\n  port: 80\n  prot: 1\n');
});

test.each([
  ['generate -f in --output-dir in --descriptor d.json', 'will not replace in: it holds in/app.yaml'],
  ['generate -f d.json --descriptor d.json', 'no workload in the input runs Mimir'],
  ['generate -f in --output-dir out', 'neither docker nor podman is installed'],
  ['defaults -f in --output-dir in --descriptor d.json', 'in/app.yaml:1: ConfigMap config is a manifest'],
])('config %s exits 2 and changes nothing', async (line, words) => {
  const { cwd, config, read } = workspace();
  expect(await config(line)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(words) });
  expect(read('in/app.yaml')).toBe(APP);
  expect(readdirSync(cwd)).toEqual(['d.json', 'in']);
});

test('the drop-ins run the image, name files after their source, and mark in place', async () => {
  const docker = standIn('docker', `console.log('port: 80\\ntarget: ' + (file ? 'set' : 'all'))`);
  const { dropIn, read } = workspace(formatYamlStream([configMap('{}'), deployment()]), docker.dir);
  expect(await dropIn('config-generate', '-input-dir in --output-dir=out')).toEqual({
    code: 0,
    stdout: '',
    stderr: '',
  });
  const marked = await dropIn('config-defaults', '-input-dir out -output-dir out');
  expect(marked).toMatchObject({ code: 0, stderr: expect.stringContaining('those of grafana/mimir:2.0.0') });
  expect(read('out/config-app.yaml')).toBe('port: 80 (default)\ntarget: set\n');
  expect(docker.calls()[1].args.slice(-2)).toEqual(['grafana/mimir:2.0.0', '-print.config']);
});

test('a drop-in fails on stderr with exit 1, and writes nothing', async () => {
  const { cwd, dropIn } = workspace(formatYamlStream([deployment()]));
  const result = await dropIn('config-generate', '-input-dir in -output-dir out -descriptor d.json');
  expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('not in the input') });
  expect(existsSync(join(cwd, 'out'))).toBe(false);
});

test('an interrupted run removes its temporary file', async () => {
  // The parent of an orphan is init, which is not ours to signal.
  const interrupt = `if (process.ppid > 1) process.kill(process.ppid, 'SIGTERM'); setTimeout(() => {}, 5000)`;
  const program = standIn('mimir', interrupt);
  expect((await workspace().config(`generate -f in --exec ${program.path}`)).code).toBeNull();
  expect(existsSync(program.calls()[0].file.path)).toBe(false);
});

test('each container of a workload has a file', async () => {
  const workload = deployment({ args: [] });
  const { containers } = workload.spec.template.spec;
  containers.unshift({ ...containers[0], name: '../first' });
  const files = generatedFiles(await generateConfigs(manifests(workload), offline()));
  expect(files.map(({ name }) => name)).toEqual(['config-app-___first.yaml', 'config-app.yaml']);
});
