// The standalone program, on a PATH without Node. FIELDWISE_STANDALONE names the folder of one that is built already.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import packageJson from '../../package.json' with { type: 'json' };
import { makeCertificate } from '../support/certificates.ts';
import { ROOT, folder, run } from '../support/cli.ts';
import { type ControlPlane, startControlPlane } from '../support/control-plane.ts';
import { kubeconfigFor } from '../support/fault-proxy.ts';
import { helmBin } from '../support/helm/programs.ts';
import { testPrograms, writeInputs } from '../support/installed.ts';
import { startConnectProxy, startSocksProxy } from '../support/tunnel-proxy.ts';

const given = process.env['FIELDWISE_STANDALONE'];
const [home, bin, cwd] = [given ? resolve(given) : folder(), folder(), folder()];
const program = join(home, 'fieldwise');
const call = (line, env = {}) => run(line.split(' ')[0], line.split(' ').slice(1), { cwd, env: { ...env, PATH: bin } });
const authority = makeCertificate('authority');
let cluster: ControlPlane;

beforeAll(async () => {
  const flags = [`--client-ca-file=${join(folder({ 'ca.pem': authority.cert }), 'ca.pem')}`];
  const building = given ? undefined : run(process.execPath, ['scripts/standalone.mjs', home]);
  cluster = await startControlPlane({ flags });
  if (building) expect(await building).toMatchObject({ code: 0, stderr: '' });
  for (const name of [...Object.keys(packageJson.bin), 'github-action']) symlinkSync(program, join(bin, name));
  writeInputs(cwd);
});
afterAll(() => cluster?.stop());

test('there is no Node to find, and the program needs only the libraries of C and C++', async () => {
  await expect(call('node --version')).rejects.toMatchObject({ code: 'ENOENT' });
  expect(await call('fieldwise --version')).toEqual({ code: 0, stdout: `${packageJson.version}\n`, stderr: '' });
  if (process.platform !== 'linux') return;
  const libraries = (await run('ldd', [program])).stdout.match(/lib[\w+-]+(?=\.so\S* =>)/g) ?? [];
  expect(libraries).toContain('libc');
  expect(libraries.filter((name) => !/^lib(?:c|m|dl|rt|pthread|gcc_s|stdc\+\+)$/.test(name))).toEqual([]);
});

testPrograms(cwd, call);

test("it carries Node's licence and those of the bundled packages", () => {
  const licences = readFileSync(join(home, 'THIRD-PARTY-LICENSES.txt'), 'utf8');
  expect(licences).toMatch(/^js-yaml \d[^]*^Node\.js is licensed/m);
});

test('it is the step of the action', async () => {
  const env = { INPUT_ARGS: 'plan -f plan/app.yaml --live plan/live.yaml', INPUT_COMMENT: 'false' };
  const result = await call('github-action', { ...env, GITHUB_OUTPUT: '', GITHUB_STEP_SUMMARY: '' });
  expect(result).toMatchObject({ code: 3, stdout: expect.stringContaining('::error ') });
});

test('it serves the playground from inside itself', async () => {
  const child = spawn('fieldwise', ['playground'], { cwd, env: { PATH: bin } });
  onTestFinished(() => void child.kill());
  const [url] = /http:\S+/.exec(String(await once(child.stdout, 'data')))!;
  for (const name of readdirSync(join(ROOT, 'dist/playground'))) {
    const served = await (await fetch(url + name.replace('index.html', ''))).text();
    expect(served === readFileSync(join(ROOT, 'dist/playground', name), 'utf8'), name).toBe(true);
  }
});

describe('with a cluster', () => {
  const { cert, key } = makeCertificate('reader', authority);
  const kubeconfig = (more = {}) =>
    kubeconfigFor(
      { server: cluster.url, 'certificate-authority': cluster.caFile, ...more },
      { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) },
    );
  const plan = (more?) => call('fieldwise plan -f plan/app.yaml', { KUBECONFIG: kubeconfig(more) });

  beforeAll(async () => {
    for (const line of [
      'create namespace shop',
      'create secret generic payments -n shop --from-literal=other=1',
      'create clusterrolebinding reader --clusterrole=cluster-admin --user=reader',
    ])
      expect(await cluster.kubectl(line.split(' '))).toMatchObject({ code: 0 });
  });
  const planned = { code: 1, stdout: expect.stringContaining('2 to create, 1 to update') };

  test("it plans with a client certificate, and the cluster's own authority", async () => {
    expect(await plan()).toMatchObject(planned);
  });

  test('it refuses a server that another authority signed', async () => {
    const more = { 'certificate-authority': undefined, 'certificate-authority-data': btoa(authority.cert) };
    expect(await plan(more)).toMatchObject({ code: 2, stderr: expect.stringContaining('certificate') });
  });

  test.each(['http', 'socks5'])('it goes through a proxy of %s', async (scheme) => {
    const proxy = await (scheme === 'http' ? startConnectProxy : startSocksProxy)(cluster.url, 'jo:pw');
    expect(await plan({ 'proxy-url': `${scheme}://jo:pw@${proxy.host}` })).toMatchObject(planned);
    expect(proxy.asked).toContain(new URL(cluster.url).host);
  });

  test('its folder is a Helm plugin', async () => {
    const [helm, env] = [await helmBin(3), { HELM_DATA_HOME: folder(), KUBECONFIG: kubeconfig(), PATH: bin }];
    expect(await run(helm, ['plugin', 'install', home], { env })).toMatchObject({ code: 0 });
    const { stdout } = await run(helm, ['fieldwise', 'status', '-A', '-o', 'json'], { env });
    expect(JSON.parse(stdout)).toMatchObject({ kind: 'helm-status', releases: [] });
  });
});
