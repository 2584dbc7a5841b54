// Sources from elsewhere, with a chart repository, a git server and an OCI registry on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { makeCertificate } from '../../support/certificates.ts';
import { fieldwise, folder, run } from '../../support/cli.ts';
import {
  chart,
  commit,
  configMap,
  git,
  helmRelease,
  kustomization,
  render,
  repository,
  source,
  texts,
  useRenderers,
} from '../../support/repository.ts';
import { application } from '../../support/review.ts';

useRenderers();

const served = folder(texts({ 'map.yaml': configMap('file') }));
const requests: string[] = [];
let [http, oci] = ['', ''];
let registry;
let gitServer;
let gitUrl = '';

const server = createServer(({ url = '', headers }, response) => {
  requests.push(url);
  const file = join(served, url.replace('/private', ''));
  if (url.startsWith('/private') && headers.authorization !== `Basic ${btoa('me:secret')}`)
    response.writeHead(401).end();
  else if (existsSync(file)) response.end(readFileSync(file));
  else response.writeHead(404).end();
});

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as any;
  await new Promise((done) => probe.close(done));
  return port;
}

/** Starts a server, and waits for it to say these words. */
async function start(program, args, words) {
  const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  await new Promise((ready, fail) =>
    child
      .on('error', fail)
      .on('exit', fail)
      .stderr.on('data', (text) => String(text).includes(words) && ready(0)),
  );
  return child;
}

async function succeed(program, ...args) {
  const { code, stderr } = await run(program, args);
  if (code) throw new Error(stderr);
}

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  http = `http://127.0.0.1:${(server.address() as any).port}`;
  const addr = `127.0.0.1:${await freePort()}`;
  oci = `oci://${addr}`;
  const settings = { version: '0.1', storage: { inmemory: {} }, http: { addr } };
  registry = await start(
    'docker-registry',
    ['serve', join(folder(texts({ 'config.yaml': settings })), 'config.yaml')],
    'listening on',
  );

  // A path of more than 100 characters takes tar's prefix field.
  const long = { [`new/templates/${'d'.repeat(60)}/${'f'.repeat(50)}.yaml`]: configMap('long') };
  const charts = folder(
    texts({
      ...chart('old', 'shop', '1.0.0'),
      ...chart('new', 'shop', '1.1.0'),
      ...long,
      'plain/a.yaml': configMap('artifact'),
    }),
  );
  await succeed('helm', 'package', join(charts, 'old'), join(charts, 'new'), '-d', served);
  await succeed('helm', 'repo', 'index', served);
  await succeed('helm', 'push', '--plain-http', join(served, 'shop-1.0.0.tgz'), `${oci}/charts`);
  await succeed(
    'flux',
    'push',
    'artifact',
    `${oci}/manifests:1.2.0`,
    '--path',
    join(charts, 'plain'),
    '--source=test',
    '--revision=test',
    '--insecure-registry',
  );

  const upstream = repository({
    'base/kustomization.yaml': { resources: ['a.yaml'] },
    'base/a.yaml': configMap('git'),
  });
  git(upstream, 'tag', 'v1.4.0');
  git(upstream, 'checkout', '-qb', '1.x');
  writeFileSync(join(upstream, 'base/a.yaml'), JSON.stringify(configMap('branch')));
  commit(upstream);
  git(upstream, 'branch', '2.x');
  git(upstream, 'checkout', '-q', 'main');
  git(served, 'clone', '-q', '--bare', upstream, 'repo.git');
  const port = await freePort();
  const daemon = join(git(served, '--exec-path'), 'git-daemon');
  gitServer = await start(
    daemon,
    ['--verbose', '--export-all', '--listen=127.0.0.1', `--port=${port}`, `--base-path=${served}`],
    'Ready',
  );
  gitUrl = `git://127.0.0.1:${port}/repo.git`;
}, 60_000);

afterAll(() => {
  server.close();
  registry?.kill();
  gitServer?.kill();
});

const fromRepository = (name, version, repositoryName = 'charts') =>
  helmRelease(name, {
    chart: { spec: { chart: 'shop', version, sourceRef: { kind: 'HelmRepository', name: repositoryName } } },
  });
const cluster = (objects, more = {}) => repository({ 'cluster/all.yaml': objects, ...more });
const ONLINE = { offline: false };
const versionOf = (app) => app.error?.message ?? app.objects.find(({ data }) => data?.version).data.version;
const namesOf = (app) => app.error?.message ?? app.objects.map(({ metadata }) => metadata.name);

test('a chart is pulled once, and offline comes only from the cache', async () => {
  const dir = cluster([
    source('HelmRepository', 'charts', { url: http }),
    fromRepository('pinned', '1.0.0'),
    fromRepository('range', '1.x'),
    fromRepository('none', '9.0.0'),
  ]);
  expect((await render(dir)).pinned.error.code).toBe('OFFLINE');
  expect(requests).toEqual([]);

  const { pinned, range, none } = await render(dir, ONLINE);
  expect([pinned, range, none].map(versionOf)).toEqual(['1.0.0', '1.1.0', expect.stringContaining('it was not found')]);
  expect(namesOf(range)).toContain('long');

  requests.length = 0;
  const offline = await render(dir);
  expect([offline.pinned.caveats, offline.range.caveats]).toMatchObject([[], [{ code: 'SOURCE_MAY_BE_STALE' }]]);
  expect(versionOf((await render(dir, { ...ONLINE, wantsChart: ({ name }) => name === 'pinned' })).pinned)).toBe(
    '1.0.0',
  );
  expect(requests).toEqual([]);
});

test("a private repository is read with the credentials in the user's Helm settings", async () => {
  const dir = cluster([
    source('HelmRepository', 'charts', { url: `${http}/private/` }),
    fromRepository('web', '1.0.0'),
  ]);
  expect(versionOf((await render(dir, ONLINE)).web)).toContain('it needs credentials');
  await succeed('helm', 'repo', 'add', 'mine', `${http}/private`, '--username=me', '--password=secret');
  expect(versionOf((await render(dir, ONLINE)).web)).toBe('1.0.0');
});

test('charts and artifacts come from an OCI registry', async () => {
  const byRef = (name, ref) => [
    source('OCIRepository', name, { url: `${oci}/charts/shop`, insecure: true, ref }),
    helmRelease(name, { chartRef: { kind: 'OCIRepository', name } }),
  ];
  const answer = await fetch(`${oci.replace('oci', 'http')}/v2/charts/shop/manifests/1.0.0`, {
    headers: { accept: 'application/vnd.oci.image.manifest.v1+json' },
  });
  const digest = answer.headers.get('docker-content-digest')!;
  const apps = await render(
    cluster([
      source('HelmRepository', 'charts', { type: 'oci', url: `${oci}/charts`, insecure: true }),
      fromRepository('web', '1.0.0'),
      ...byRef('tag', { tag: '1.0.0' }),
      ...byRef('digest', { digest }),
      ...byRef('filtered', { semver: '*', semverFilter: '^1[.]0' }),
      source('OCIRepository', 'manifests', { url: `${oci}/manifests`, insecure: true, ref: { semver: '1.x' } }),
      kustomization('plain', './', { sourceRef: { kind: 'OCIRepository', name: 'manifests' } }),
    ]),
    ONLINE,
  );
  const withDigest = `1.0.0+${digest.slice(7, 19)}`;
  expect([apps.web, apps.tag, apps.digest, apps.filtered].map(versionOf)).toEqual([
    '1.0.0',
    withDigest,
    withDigest,
    withDigest,
  ]);
  expect(namesOf(apps.plain)).toEqual(['artifact']);
});

test("Argo CD's OCI source is an artifact or a chart, by its tag, a range or its digest", async () => {
  const answer = await fetch(`${oci.replace('oci', 'http')}/v2/manifests/manifests/1.2.0`, {
    headers: { accept: 'application/vnd.oci.image.manifest.v1+json' },
  });
  const digest = answer.headers.get('docker-content-digest');
  const from = (name, path, targetRevision) =>
    application(name, {}, { source: { repoURL: `${oci}/${path}`, path: '.', targetRevision } });
  const dir = cluster([
    from('tag', 'manifests', '1.2.0'),
    from('range', 'manifests', '1.x'),
    from('digest', 'manifests', digest),
    from('chart', 'charts/shop', '1.x'),
    from('none', 'manifests', '2.x'),
  ]);
  for (const options of [ONLINE, {}]) {
    const apps = await render(dir, options);
    expect([apps.tag, apps.range, apps.digest, apps.chart].map(namesOf)).toEqual([
      ['artifact'],
      ['artifact'],
      ['artifact'],
      ['chart-shop'],
    ]);
    expect(apps.none.status).toBe('unknown');
  }
});

test("other git repositories, remote bases, files and a chart's dependencies are pulled", async () => {
  const dir = cluster(
    [
      source('GitRepository', 'other', { url: gitUrl, ref: { semver: '>=1.0.0' } }),
      kustomization('other', './base', { sourceRef: { kind: 'GitRepository', name: 'other' } }),
      kustomization('app', './app'),
    ],
    {
      'app/kustomization.yaml': { resources: [`${gitUrl}//base?ref=main`, `${http}/map.yaml`] },
      ...chart('top', 'top', '1.0.0', { dependencies: [{ name: 'shop', version: '1.x', repository: http }] }),
      'top/Chart.lock': { dependencies: [{ name: 'shop', version: '1.0.0', repository: http }] },
    },
  );
  const { other, app, top } = await render(dir, ONLINE);
  expect([other, app, top].map(namesOf)).toEqual([['git'], ['git', 'file'], ['top-shop', 'top-top']]);
  expect(git(dir, 'status', '--porcelain', '--ignored')).toBe('');
});

// As `lsRemote` in Argo CD's util/git/client.go.
test("Argo CD's 1.x is the highest tag in that range, or else a branch of that name", async () => {
  const at = (name, targetRevision) =>
    application(name, {}, { source: { repoURL: gitUrl, path: 'base', targetRevision } });
  const clone = folder(texts({ 'apps.yaml': [at('one', '1.x'), at('two', '2.x')] }));
  const namesIn = async () => {
    const { one, two } = await render(clone, ONLINE);
    return [one, two].map(namesOf);
  };
  git(clone, 'init', '-qb', 'main');
  expect(await namesIn()).toEqual([['git'], ['branch']]);
  git(clone, 'remote', 'add', 'origin', gitUrl);
  git(clone, 'fetch', '-q', '--tags', 'origin');
  expect(await namesIn()).toEqual([['git'], ['branch']]);
});

test("helm plan --insecure-skip-tls-verify trusts a chart's server", async () => {
  const { cert, key } = makeCertificate('charts');
  const tls = createTlsServer({ cert, key }, (_, response) =>
    response.end(readFileSync(join(served, 'shop-1.0.0.tgz'))),
  );
  await once(tls.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${(tls.address() as any).port}/shop-1.0.0.tgz`;
  const cwd = folder(texts({ 'live.yaml': configMap('other') }));
  const plan = (...flags) =>
    fieldwise(['helm', 'plan', 'web', url, '--install', '--live', 'live.yaml', ...flags], { cwd });
  const [checked, trusted] = await Promise.all([plan(), plan('--insecure-skip-tls-verify')]).finally(() => tls.close());
  expect(checked).toMatchObject({ code: 2, stderr: expect.stringContaining("does not trust a server's certificate") });
  expect(trusted).toMatchObject({ code: 1, stdout: expect.stringContaining('ConfigMap default/web-shop') });
});

test('--source stands in for a URL in any of its spellings', async () => {
  const given = folder(texts({ 'base/a.yaml': configMap('given'), ...chart('shop', 'shop', '7.0.0') }));
  const dir = cluster([
    source('GitRepository', 'other', { url: 'ssh://git@example.invalid/org/other.git' }),
    kustomization('other', './base', { sourceRef: { kind: 'GitRepository', name: 'other' } }),
    source('HelmRepository', 'charts', { url: 'https://charts.example.invalid/' }),
    fromRepository('web', '1.0.0'),
  ]);
  const { other, web } = await render(dir, {
    source: [`https://example.invalid/org/other=${given}`, `https://charts.example.invalid=${given}`],
  });
  expect([namesOf(other), versionOf(web)]).toEqual([['given'], '7.0.0']);
});
