import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { connect } from '../../../src/io/cluster/client.ts';
import { makeCertificate } from '../../support/certificates.ts';
import { folder, run } from '../../support/cli.ts';
import { CONFIG_MAPS, configMap, errorOf, namesIn, whoAmI } from '../../support/client.ts';
import { freshNamespace } from '../../support/cluster.ts';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { kubeconfigFor, listen, startFaultProxy } from '../../support/fault-proxy.ts';
import { startConnectProxy, startSocksProxy } from '../../support/tunnel-proxy.ts';

const authority = makeCertificate('users');
const alice = makeCertificate('alice', authority);
let plane: ControlPlane;
let cluster: { server: string; 'certificate-authority'?: string };

beforeAll(async () => {
  const dir = mkdtempSync(join(tmpdir(), 'fieldwise-test-'));
  writeFileSync(join(dir, 'users.pem'), authority.cert);
  // Frequent compaction, with no cache to list from, makes continue tokens expire for real.
  const flags = [`--client-ca-file=${dir}/users.pem`, '--etcd-compaction-interval=500ms', '--watch-cache=false'];
  plane = await startControlPlane({ flags });
  cluster = { server: plane.url, 'certificate-authority': plane.caFile };
  return () => rmSync(dir, { recursive: true });
});
afterAll(() => plane.stop());

const identity = async (kubeconfig: string, options = {}) => whoAmI(await connect({ kubeconfig, ...options }));

describe('the server sees the same user as from kubectl', () => {
  const files = { 'me.pem': alice.cert, 'me.key': alice.key, token: 'viewer\n', empty: '\n' };
  const extra = { 'example.com/Scope (a)': ['x', 'y'] };
  test.each<[string, object, Record<string, any>?, string[]?]>([
    ['a token', { token: 'viewer' }],
    ['a relative token file', { tokenFile: 'token' }],
    ['an empty token file beside a token', { token: 'admin', tokenFile: 'empty' }],
    ['a token file beside a token', { token: 'admin', tokenFile: 'token' }],
    ['certificate files', { 'client-certificate': 'me.pem', 'client-key': 'me.key' }],
    ['certificate data', { 'client-certificate-data': btoa(alice.cert), 'client-key-data': btoa(alice.key) }],
    ['a token beside a plugin', { token: 'viewer', exec: plugin('./missing') }],
    [
      'impersonation',
      { token: 'admin', as: 'Zoë 李', 'as-uid': '7', 'as-groups': ['a', 'b, c'], 'as-user-extra': extra },
    ],
    ['--token', { token: 'admin' }, { token: 'viewer' }, ['--token=viewer']],
    ['--as', { token: 'admin', as: 'x', 'as-groups': ['old'] }, { as: 'jo' }, ['--as=jo']],
    ['--as-group', { token: 'admin', as: 'x', 'as-groups': ['old'] }, { asGroup: ['new'] }, ['--as-group=new']],
  ])('with %s', async (_name, user, options = {}, args = []) => {
    const kubeconfig = kubeconfigFor(cluster, user, files);
    const real = await plane.kubectl(['auth', 'whoami', '-o', 'json', `--kubeconfig=${kubeconfig}`, ...args]);
    expect(real.stderr).toBe('');
    expect(await identity(kubeconfig, options)).toEqual(JSON.parse(real.stdout).status.userInfo);
  });
});

test.each<[string, object]>([
  ['is empty', { tokenFile: 'empty', 'client-certificate': 'me.pem', 'client-key': 'me.key' }],
  [
    'both an auth-provider and an exec plugin',
    { token: 'admin', 'auth-provider': { name: 'oidc' }, exec: plugin('true') },
  ],
  ['has no name', { exec: plugin('true', { env: [{ value: 'x' }] }) }],
])('a user whom kubectl refuses is refused: %s', async (words, user) => {
  const kubeconfig = kubeconfigFor(cluster, user, { 'me.pem': alice.cert, 'me.key': alice.key, empty: '' });
  expect((await plane.kubectl(['get', '--raw=/version', `--kubeconfig=${kubeconfig}`])).code).toBe(1);
  expect((await errorOf(identity(kubeconfig))).message).toContain(words);
});

test('a password is sent as basic authentication', async () => {
  const proxy = await startFaultProxy(plane);
  await (await connect({ kubeconfig: kubeconfigFor(proxy.cluster, { username: 'jo', password: 'a:b' }) })).version();
  expect(proxy.requests[0]?.headers.authorization).toBe(`Basic ${btoa('jo:a:b')}`);
});

test('nothing secret is sent without TLS', async () => {
  const seen: unknown[] = [];
  const { host } = await listen(
    createServer(({ headers }, response) => {
      seen.push(headers.authorization);
      response.writeHead(401).end();
    }),
  );
  const error = await errorOf(identity(kubeconfigFor({ server: `http://${host}` })));
  expect([error.message, new Set(seen)]).toEqual([expect.stringContaining('without TLS'), new Set([undefined])]);
});

test('a request without TLS is handed to an HTTP proxy whole', async () => {
  const seen: unknown[] = [];
  const { host } = await listen(
    createServer(({ url, headers }, response) => {
      seen.push(url, headers['proxy-authorization']);
      response.writeHead(407).end();
    }),
  );
  const kubeconfig = kubeconfigFor({ server: `http://${host}/prefix`, 'proxy-url': `http://jo:pw@${host}` });
  expect((await errorOf((await connect({ kubeconfig })).version())).message).toContain('HTTP 407');
  expect(seen).toEqual([`http://${host}/prefix/version`, `Basic ${btoa('jo:pw')}`]);
});

test('a token file is read again after a 401', async () => {
  const kubeconfig = kubeconfigFor(cluster, { tokenFile: 'token' }, { token: 'stale' });
  const proxy = await startFaultProxy(plane);
  const client = await connect({
    kubeconfig: kubeconfigFor(proxy.cluster, { tokenFile: join(kubeconfig, '../token') }),
  });
  proxy.inject(/version/, { requestHeaders: { authorization: 'Bearer admin' } });
  await client.version();
  writeFileSync(join(kubeconfig, '../token'), 'viewer');
  expect(await whoAmI(client)).toMatchObject({ username: 'viewer' });
});

test('a pod uses its service account, unless a kubeconfig names a cluster', async () => {
  const serviceAccountDir = folder({ token: 'viewer', namespace: 'shop\n', 'ca.crt': readFileSync(plane.caFile) });
  const env = {
    HOME: folder(),
    KUBERNETES_SERVICE_HOST: '127.0.0.1',
    KUBERNETES_SERVICE_PORT: new URL(plane.url).port,
  };
  const inPod = await connect({ env, serviceAccountDir, requestTimeout: '30' });
  expect([inPod.namespace, (await whoAmI(inPod)).username]).toEqual(['shop', 'viewer']);
  const named = await connect({ env, serviceAccountDir, kubeconfig: plane.kubeconfig });
  expect([named.namespace, (await whoAmI(named)).username]).toEqual(['shop', 'admin']);
  const kubeconfig = join(folder(), 'config');
  for (const line of ['set-context ci --namespace=staging', 'use-context ci'])
    await plane.kubectl(['config', ...line.split(' '), `--kubeconfig=${kubeconfig}`]);
  const moved = await connect({ env, serviceAccountDir, kubeconfig });
  expect([moved.namespace, (await whoAmI(moved)).username]).toEqual(['staging', 'viewer']);
});

test('credentials that the server refuses are explained and never shown', async () => {
  const jwt = `eyJhbGciOiJub25lIn0.${Buffer.from('{"exp":1700000000}').toString('base64url')}.c2VjcmV0`;
  const old = makeCertificate('alice', authority, { expired: true });
  const pair = (cert: string, key: string) => ({ 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) });
  const messageFor = async (user: object) => (await errorOf(identity(kubeconfigFor(cluster, user)))).message;
  const refused = `the cluster at ${plane.url} refused your`;
  expect(await messageFor({ token: 'hunter2' })).toBe(`${refused} token, which is wrong or has expired`);
  expect(await messageFor({ token: jwt })).toBe(`${refused} token, which expired at 2023-11-14T22:13:20.000Z`);
  expect(await messageFor(pair(old.cert, old.key))).toContain(`${refused} client certificate, which expired at`);
  expect(await messageFor(pair(alice.cert, old.key))).toContain('not a pair');
  expect(await messageFor({ token: 'hunter2\nx: y' })).toMatch(/^(?!.*hunter2).*line break/);
});

function plugin(command: string, more = {}) {
  return { apiVersion: 'client.authentication.k8s.io/v1', command, interactiveMode: 'IfAvailable', ...more };
}

/** A kubeconfig whose plugin prints each status in turn, and then the last one for ever. */
function withPlugin(statuses: object[], exec = {}, clusterEntry: object = cluster) {
  const script = `#!${process.execPath}
    const fs = require('fs'), log = __dirname + '/runs', statuses = ${JSON.stringify(statuses)};
    const info = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
    const runs = fs.readFileSync(log, 'utf8').split('\\n').length - 1;
    fs.appendFileSync(log, JSON.stringify({ info, args: process.argv.slice(2), region: process.env.REGION }) + '\\n');
    const status = statuses[runs] ?? statuses.at(-1);
    console.log(status.print ?? JSON.stringify({ apiVersion: info.apiVersion, kind: 'ExecCredential', status }));
    process.exitCode = status.exit;`;
  const kubeconfig = kubeconfigFor(
    clusterEntry,
    { exec: plugin('./login.cjs', exec) },
    { 'login.cjs': script, runs: '' },
  );
  chmodSync(join(dirname(kubeconfig), 'login.cjs'), 0o755);
  const lines = () => readFileSync(join(dirname(kubeconfig), 'runs'), 'utf8').split('\n');
  return { kubeconfig, runs: () => lines().flatMap((line) => (line ? [JSON.parse(line)] : [])) };
}

describe('a credential plugin', () => {
  const many = async (kubeconfig: string) => {
    const client = await connect({ kubeconfig });
    const results = await Promise.allSettled(Array.from({ length: 20 }, () => whoAmI(client)));
    return [...new Set(results.map((each) => (each.status === 'fulfilled' ? each.value.username : each.reason.code)))];
  };

  test.each([
    ['runs once for parallel requests', [{ token: 'viewer' }], 'viewer', 1],
    ['runs again, once, after a 401', [{ token: 'stale' }, { token: 'viewer' }], 'viewer', 2],
    ['is not run for ever when its tokens are refused', [{ token: 'stale' }], 'CLUSTER_UNAUTHORIZED', 2],
    ['is not run again after it fails', [{ exit: 3 }], 'CREDENTIAL_PLUGIN_FAILED', 1],
  ])('%s', async (_name, statuses, outcome, count) => {
    const { kubeconfig, runs } = withPlugin(statuses);
    expect([await many(kubeconfig), runs().length]).toEqual([[outcome], count]);
  });

  test('runs again on expiry, and its new certificate is used', async () => {
    const pair = ({ cert, key } = alice) => ({ clientCertificateData: cert, clientKeyData: key });
    const first = { ...pair(), expirationTimestamp: '2020-01-01T00:00:00Z' };
    const { kubeconfig, runs } = withPlugin([first, pair(makeCertificate('bob', authority))]);
    const client = await connect({ kubeconfig });
    const names = [await whoAmI(client), await whoAmI(client), await whoAmI(client)].map(({ username }) => username);
    expect([names, runs().length]).toEqual([['alice', 'bob', 'bob'], 2]);
  });

  test.each([true, false])('is given what kubectl gives it (provideClusterInfo: %s)', async (provideClusterInfo) => {
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'x' } }];
    const exec = {
      provideClusterInfo,
      args: ['a b', '$c'],
      env: [{ name: 'REGION', value: 'north' }],
      interactiveMode: 'Never',
    };
    const { kubeconfig, runs } = withPlugin([{ token: 'admin' }], exec, {
      ...cluster,
      'tls-server-name': 'kubernetes',
      extensions,
    });
    await plane.kubectl(['get', '--raw=/version', `--kubeconfig=${kubeconfig}`]);
    await identity(kubeconfig);
    const [real, ours] = runs();
    expect(ours).toEqual(real);
  });

  const V1 = 'client.authentication.k8s.io/v1';
  test.each([
    ['YAML', { print: `apiVersion: ${V1}\nkind: ExecCredential\nstatus:\n  token: viewer` }, true],
    ['a byte order mark', { print: `\ufeff{"apiVersion":"${V1}","status":{"token":"viewer"}}` }, true],
    ['another kind', { print: `{"apiVersion":"${V1}","kind":"Token","status":{"token":"viewer"}}` }, false],
    ['another version', { print: `{"apiVersion":"${V1}beta1","status":{"token":"viewer"}}` }, false],
    ['a null expiry', { token: 'viewer', expirationTimestamp: null }, true],
    ['the zero time', { token: 'viewer', expirationTimestamp: '0001-01-01T00:00:00Z' }, true],
    ['an expiry in seconds', { token: 'viewer', expirationTimestamp: 1_900_000_000 }, false],
  ])('that prints %s is judged as kubectl judges it', async (_name, status, works) => {
    const { kubeconfig, runs } = withPlugin([status]);
    const client = await connect({ kubeconfig });
    const ours = await whoAmI(client).then(
      () => whoAmI(client),
      () => undefined,
    );
    expect([ours?.username === 'viewer', runs().length]).toEqual([works, 1]);
    expect((await plane.kubectl(['get', '--raw=/api', `--kubeconfig=${kubeconfig}`])).code === 0).toBe(works);
  });

  test('is looked up on our PATH, as by kubectl, and not on the one that it is given', async () => {
    const exec = { command: 'login.cjs', env: [{ name: 'PATH', value: folder() }] };
    const { kubeconfig } = withPlugin([{ token: 'viewer' }], exec);
    const env = { PATH: dirname(kubeconfig), HOME: folder() };
    const real = await run(plane.binaries.kubectl, ['get', '--raw=/api', `--kubeconfig=${kubeconfig}`], { env });
    expect([real.code, (await identity(kubeconfig, { env })).username]).toEqual([0, 'viewer']);
  });

  test.each([
    [{ print: 'hunter2' }, {}, 'printed no ExecCredential'],
    [{}, {}, 'neither a token nor a certificate'],
    [{ clientKeyData: 'hunter2' }, {}, 'only one of'],
    [{ token: 'hunter2', exit: 3 }, { args: ['hunter2'] }, 'exit code 3'],
    [{}, { interactiveMode: 'Always' }, 'needs a terminal'],
    [{}, { interactiveMode: null }, 'interactiveMode must be'],
    [{}, { command: './runs' }, 'could not be started'],
    [{}, { command: './missing', installHint: 'Ask the platform team.' }, 'was not found\nAsk the platform team.'],
  ])('that gives %j with %j is explained', async (status, exec, expected) => {
    const { message, hint } = await errorOf(identity(withPlugin([status], exec).kubeconfig));
    expect(`${message}\n${hint}`).toContain(expected);
    expect(message + hint).not.toContain('hunter2');
  });
});

describe("the server's certificate", () => {
  const stranger = { 'certificate-authority': undefined, 'certificate-authority-data': btoa(authority.cert) };
  test.each([
    [{ 'tls-server-name': 'kubernetes.default.svc' }, {}],
    [{ 'certificate-authority': undefined, 'insecure-skip-tls-verify': true }, {}],
    [stranger, { insecureSkipTlsVerify: true }],
  ])('is accepted with %j and %j', async (entry, options) => {
    expect(await identity(kubeconfigFor({ ...cluster, ...entry }), options)).toMatchObject({ username: 'admin' });
  });

  test.each([
    ['for another name', { 'tls-server-name': 'other' }],
    ['not signed by a trusted authority', stranger],
    ['not signed by a trusted authority', { 'certificate-authority': undefined }],
  ])('is refused when it is %s', async (reason, entry) => {
    const { message } = await errorOf(identity(kubeconfigFor({ ...cluster, ...entry })));
    expect(message).toBe(`the certificate of the cluster at ${plane.url} is ${reason}`);
  });

  test('is refused when it has expired, before any request is sent', async () => {
    const proxy = await startFaultProxy(plane, { certificate: makeCertificate('old', undefined, { expired: true }) });
    expect([(await errorOf(identity(proxy.kubeconfig))).message, proxy.requests]).toEqual([
      expect.stringContaining('has expired'),
      [],
    ]);
  });
});

describe.each(['http', 'https', 'socks5'])('a proxy-url of %s', (scheme) => {
  async function through(login: string) {
    const own = makeCertificate('tunnel');
    const proxy = await (scheme === 'socks5'
      ? startSocksProxy(plane.url, 'jo:p@ss')
      : startConnectProxy(plane.url, 'jo:p@ss', scheme === 'https' ? own : undefined));
    const authorities = btoa(readFileSync(plane.caFile, 'utf8') + own.cert);
    const entry = {
      server: plane.url,
      'certificate-authority-data': authorities,
      'proxy-url': `${scheme}://${login}@${proxy.host}`,
    };
    return { asked: proxy.asked, kubeconfig: kubeconfigFor(entry) };
  }

  test("carries kubectl's requests and ours alike, on one connection", async () => {
    const { asked, kubeconfig } = await through('jo:p%40ss');
    expect(await plane.kubectl(['get', '--raw=/version', `--kubeconfig=${kubeconfig}`])).toMatchObject({ code: 0 });
    const client = await connect({ kubeconfig });
    await client.version();
    expect(await whoAmI(client)).toMatchObject({ username: 'admin' });
    expect(asked).toEqual([new URL(plane.url).host, new URL(plane.url).host]);
  });

  test('does not keep the process alive', async () => {
    const { kubeconfig } = await through('jo:p%40ss');
    const script = `import('./src/io/cluster/client.ts').then(async ({ connect }) => {
      await (await connect()).version();
      setTimeout(() => process.exit(1), 5000).unref();
    })`;
    const ended = await run(process.execPath, ['--import=tsx', '-e', script], { env: { KUBECONFIG: kubeconfig } });
    expect(ended).toMatchObject({ code: 0, stderr: '' });
  });

  test('that refuses the login is named, without the password', async () => {
    const error = await errorOf(identity((await through('jo:hunter2')).kubeconfig));
    expect([error.code, error.message.includes('hunter2')]).toEqual(['PROXY_REFUSED', false]);
  });
});

test('a list goes on from where it was when the server expires its token', async () => {
  const namespace = await freshNamespace(plane);
  const path = `/api/v1/namespaces/${namespace}/configmaps`;
  for (const name of 'abcde') await plane.request('POST', path, configMap(name));
  const proxy = await startFaultProxy(plane);
  const pages = [];
  for await (const page of (await connect({ kubeconfig: proxy.kubeconfig })).list(CONFIG_MAPS, {
    namespace,
    pageSize: 2,
  })) {
    if (pages.push([...page]) > 1) continue;
    const token = (await plane.request('GET', `${path}?limit=1`)).body.metadata.continue;
    while ((await plane.request('GET', `${path}?limit=1&continue=${token}`)).code !== 410) await sleep(300);
  }
  expect([namesIn(pages).join(''), proxy.requests.length]).toEqual(['abcde', 4]);
});
