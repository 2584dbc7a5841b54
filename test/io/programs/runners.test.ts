import { existsSync } from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { runProcess } from '../../../src/io/programs/child-process.ts';
import { containerRunner, localRunner } from '../../../src/io/programs/runners.ts';
import { folder } from '../../support/cli.ts';
import { configMap, deployment, generate, standIn, store } from '../../workflows/config/support.ts';

afterEach(() => vi.unstubAllEnvs());

const FILE = '-config.file=/etc/mimir/mimir.yaml';
const local = (program) => ({ kind: 'program', runner: localRunner(program.path) });

/** The container runner, with nothing on the PATH but this folder: a real engine is never reached. */
function engineIn({ dir }, timeoutSeconds?) {
  vi.stubEnv('PATH', dir);
  return { kind: 'image', runner: containerRunner(timeoutSeconds) };
}

test.each([
  ['docker', 'ro'],
  ['podman', 'ro,Z'],
])('%s gets no network, one private file, and the arguments after the image', async (name, mode) => {
  const engine = standIn(name, `console.error('a warning'); console.log('target: printed')`);
  const args = ['--privileged', FILE, '-target=a; touch b', '-print.config=false'];
  const { config } = await generate([configMap('target: x'), deployment({ args })], engineIn(engine));
  expect(config).toEqual({ target: 'printed' });
  const [call] = engine.calls();
  expect(call.args).toEqual([
    'run',
    '--rm',
    '--network=none',
    '--hostname=docker',
    expect.stringMatching(/^--name=fieldwise-/),
    '--read-only',
    '--cap-drop=ALL',
    '--security-opt=no-new-privileges',
    '--volume',
    `${call.file.path}:/etc/fieldwise/config.yaml:${mode}`,
    'grafana/mimir:2.13.0',
    '-config.file=/etc/fieldwise/config.yaml',
    '-print.config',
    '--privileged',
    '-target=a; touch b',
  ]);
  expect(call.file).toMatchObject({ text: 'target: x', folderMode: 0o700 });
  expect(existsSync(call.file.path)).toBe(false);
});

test.each(['--volume=/:/grafana/mimir', 'oci-archive:/grafana/mimir', 'a b/grafana/mimir'])(
  'the image %j never reaches the engine',
  async (image) => {
    const engine = standIn('docker');
    await expect(generate([deployment({ image, args: [] })], engineIn(engine))).rejects.toThrow(
      'not a valid reference',
    );
    expect(engine.calls()).toEqual([]);
  },
);

test('a missing or stopped engine is an error that names the other ways', async () => {
  const hint = expect.stringContaining('--descriptor');
  const attempt = (engine) => generate([deployment({ args: [] })], engineIn(engine));
  await expect(attempt({ dir: folder() })).rejects.toMatchObject({ code: 'PROGRAM_NOT_FOUND', hint });
  const stopped = standIn('docker', `console.error('Cannot connect to the Docker daemon'); process.exit(1)`);
  await expect(attempt(stopped)).rejects.toMatchObject({ code: 'ENGINE_FAILED', hint });
});

test('a container that does not end is removed', async () => {
  const engine = standIn('docker', `if (args[0] === 'run') setInterval(() => {}, 1000)`);
  await expect(generate([deployment({ args: [] })], engineIn(engine, 0.3))).rejects.toThrow('did not end within');
  expect(engine.calls().at(-1).args).toEqual(['rm', '--force', expect.stringMatching(/^fieldwise-/)]);
});

test("the manifest's variables reach the file, and no process's environment", async () => {
  const env = ['LD_PRELOAD', 'NODE_OPTIONS', 'DOCKER_HOST'].map((name) => ({ name, value: 'from-manifest' }));
  const objects = [configMap('target: ${LD_PRELOAD}'), deployment({ env, args: [FILE, '-config.expand-env'] })];
  const [program, engine] = [standIn('mimir'), standIn('docker')];
  await generate(objects, local(program));
  await generate(objects, engineIn(engine));
  for (const [call] of [program.calls(), engine.calls()]) {
    expect(call.file.text).toBe('target: from-manifest');
    expect(JSON.stringify([call.env, call.args])).not.toMatch(/from-manifest|expand-env/);
  }
});

test('with no file none is passed, and printing comes before any stray word', async () => {
  const program = standIn('mimir');
  const { codes } = await generate([deployment({ args: ['-verbose', 'a', 'b', '-target=c'] })], local(program));
  expect(program.calls()[0].args).toEqual(['-print.config', '-verbose', 'a']);
  expect(codes).toEqual(['STRAY_ARGUMENT']);
});

const secret = store('Secret', 's', { stringData: { KEY: 'hunter2-long-key' } });
const envFrom = [{ secretRef: { name: 's' } }];

test('a secret flag is masked in the arguments; another flag with a Secret in it is a caveat', async () => {
  const program = standIn('mimir');
  const args = ['-s3.secret-access-key=$(KEY)', '-etcd.password', '-literal', '-s3.access-key-id', '$(KEY)'];
  const { codes, said } = await generate([secret, deployment({ args, envFrom })], local(program));
  expect(program.calls()[0].args.slice(1, 4)).toEqual(['-s3.secret-access-key=********', '-etcd.password', '********']);
  expect(codes).toEqual(['SECRET_IN_ARGUMENTS']);
  expect(said).toMatch(/^-s3.access-key-id holds/);
});

test("the program's complaint is passed on without values", async () => {
  const complaint = [
    'line 2: field http_port not found in type server.Config',
    'line 3: cannot unmarshal !!str `hunter2...` into int',
    'invalid value "hunter3" for flag -a',
    'bad key hunter2-long-key, bad address u:hunter4@host.',
  ].join('\n');
  const program = standIn('mimir', `console.error(${JSON.stringify(complaint)}); process.exit(1)`);
  const workload = deployment({ args: [FILE, '-a=hunter3', '-b=$(KEY)'], envFrom });
  const file = configMap('server:\n  http_port: 2\n  address: u:hunter4@host');
  const error = await generate([secret, file, workload], local(program)).catch((caught) => caught);
  expect(error.message).toContain('container main: Mimir did not print its configuration (exit 1)');
  expect(error.hint).toContain('line 2: field http_port not found');
  expect(error.hint).not.toContain('hunter');
  expect(existsSync(program.calls()[0].file.path)).toBe(false);
});

test('output that is not a configuration is an error', async () => {
  const program = standIn('mimir', `console.log('Mimir, version 2')`);
  await expect(generate([deployment({ args: [] })], local(program))).rejects.toThrow('other than a configuration');
});

test('a program that cannot start is a plain error', async () => {
  const attempt = (program, ...args) => runProcess(program, args, { timeoutSeconds: 5 });
  await expect(attempt(`${folder()}/absent`)).rejects.toMatchObject({ code: 'PROGRAM_NOT_FOUND' });
  await expect(attempt(folder())).rejects.toThrow('not an executable file');
  await expect(attempt(process.execPath, 'hunter2\0')).rejects.toThrow(/holds a NUL character$/);
});
