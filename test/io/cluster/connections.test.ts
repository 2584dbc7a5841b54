import dns from 'node:dns';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:https';
import { createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../../src/io/cluster/client.ts';
import { makeCertificate } from '../../support/certificates.ts';
import { ROOT, fieldwise, folder, run, runBuilt } from '../../support/cli.ts';
import { kubeconfigFor, listen } from '../../support/fault-proxy.ts';
import { startConnectProxy, startSocksProxy } from '../../support/tunnel-proxy.ts';

const own = makeCertificate('server');
const trust = { 'certificate-authority-data': btoa(own.cert) };
const version = (_request, response) => void response.end('{"gitVersion": "v1.34.0"}');
const serve = async (handler = version) =>
  `https://${(await listen(createServer({ cert: own.cert, key: own.key }, handler))).host}`;
const ask = async (cluster, options = {}) =>
  (await connect({ kubeconfig: kubeconfigFor(cluster), env: {}, ...options })).version();

test('the first of two addresses may take longer than 250 ms', async () => {
  const { port } = new URL(await serve());
  const second = createHttpServer().listen(Number(port), '127.0.0.2');
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation(((_name, _options, done) => {
    setImmediate(() => {
      done(
        null,
        ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 })),
      );
      // Timers run before the connection is seen, so to Node it has taken this long.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 400);
    });
  }) as any);
  onTestFinished(() => {
    lookup.mockRestore();
    second.close();
  });
  expect(await ask({ ...trust, server: `https://server.invalid:${port}` })).toMatchObject({ kubeVersion: '1.34' });
});

test('an IPv6 address is checked against the certificate, in any spelling', async () => {
  const server = await serve();
  for (const name of ['::1', '0:0:0:0:0:0:0:1'])
    expect(await ask({ ...trust, server, 'tls-server-name': name })).toMatchObject({ kubeVersion: '1.34' });
  await expect(ask({ ...trust, server, 'tls-server-name': '::2' })).rejects.toThrow('is for another name');
});

test('a server that stalls is mentioned once, and given up after a minute', async () => {
  let arrive = () => {};
  const arrived = new Promise<void>((resolve) => (arrive = resolve));
  const server = await serve(() => arrive());
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const onStall = vi.fn();
  const failure = ask({ ...trust, server }, { onStall }).catch((error) => error.message);
  await arrived;
  await vi.advanceTimersByTimeAsync(5000);
  expect(onStall.mock.calls).toEqual([[expect.stringContaining('waiting up to 60 s')]]);
  await vi.advanceTimersByTimeAsync(55_000);
  expect(await failure).toContain('did not answer in 60 s');
});

test('after many timeouts in a row, the waiting requests are not sent', async () => {
  const received = vi.fn();
  const kubeconfig = kubeconfigFor({ ...trust, server: await serve(received) });
  const client = await connect({ kubeconfig, env: {}, requestTimeout: '200ms' });
  const resource = { apiVersion: 'v1', kind: 'Node', plural: 'nodes' } as any;
  const reads = await Promise.all(
    Array.from({ length: 100 }, (_, n) => client.get(resource, { namespace: '', name: `n${n}` })),
  );
  expect(new Set(reads.map((read: any) => read.error.code))).toEqual(new Set(['CLUSTER_TIMEOUT']));
  expect(received.mock.calls.length).toBeLessThan(30);
});

test.each(['http', 'https', 'socks5'])('the built program and library go through a proxy of %s', async (scheme) => {
  const server = await serve((_request, response) => void response.writeHead(401).end('{}'));
  const proxy = await (scheme === 'socks5'
    ? startSocksProxy(server, 'jo:hunter2')
    : startConnectProxy(server, 'jo:hunter2', scheme === 'https' ? own : undefined));
  const env = {
    DEBUG: '*',
    KUBECONFIG: kubeconfigFor({ ...trust, server, 'proxy-url': `${scheme}://jo:hunter2@${proxy.host}` }),
  };
  const script = `import { connect, plan } from './dist/lib/node.js';
    await plan({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'a' } }, { live: await connect() }).catch((error) => console.log(error.code));`;
  const library = await run(process.execPath, ['--input-type=module', '-e', script], { env });
  const program = await fieldwise(['audit'], { env });
  expect([library.stdout, program.code]).toEqual(['CLUSTER_UNAUTHORIZED\n', 2]);
  expect(program.stderr).toMatch(/^error: .*token/m);
  expect(library.stderr + program.stderr).not.toContain('hunter2');
  expect(new Set(proxy.asked)).toEqual(new Set([new URL(server).host]));
});

test.each(['http', 'socks5'])('a proxy of %s that stalls is given up in time', async (scheme) => {
  const { host } = await listen(createTcpServer());
  const cluster = { ...trust, server: await serve(), 'proxy-url': `${scheme}://${host}` };
  await expect(ask(cluster, { requestTimeout: '100ms' })).rejects.toThrow('did not answer in 0.1 s');
});

test("the action writes its comment through the runner's proxy", async () => {
  const posted: string[] = [];
  const server = await serve(async (request, response) => {
    if (request.method === 'POST') posted.push(await text(request));
    response.end('[]');
  });
  const proxy = await startConnectProxy(server, 'jo:pw');
  const dir = folder({ 'event.json': '{"pull_request": {"number": 7}}', 'ca.pem': own.cert });
  const env = {
    HTTPS_PROXY: '',
    NO_PROXY: '',
    no_proxy: '',
    https_proxy: `http://jo:pw@${proxy.host}`,
    NODE_EXTRA_CA_CERTS: join(dir, 'ca.pem'),
    GITHUB_API_URL: 'https://server.invalid/api/v3',
    GITHUB_REPOSITORY: 'shop/web',
    GITHUB_EVENT_PATH: join(dir, 'event.json'),
    INPUT_ARGS: 'plan -f plan/app.yaml --live plan/live.yaml',
  };
  await runBuilt('github-action', [], { cwd: join(ROOT, 'examples'), env });
  expect(posted).toEqual([expect.stringContaining('1 in conflict')]);
  expect(proxy.asked[0]).toBe('server.invalid:443');
});
