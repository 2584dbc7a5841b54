import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { selectContext } from '../../../src/io/cluster/kubeconfig.ts';
import { folder, run } from '../../support/cli.ts';
import { sharedCluster } from '../../support/cluster.ts';

const FIRST = `
clusters:
- {name: shared, cluster: {server: "https://127.0.0.1:1/first", certificate-authority: certs/ca.pem}}
users:
- {name: shared, user: {client-certificate: ../a/certs/me.pem, client-key: certs/me.key, as: jo, as-groups: [x, z]}}
contexts:
- {name: one, context: {cluster: shared, user: plugin, namespace: shop}}
- {name: two, context: {cluster: late, user: shared}}
`;
const SECOND = `
apiVersion: v1
kind: Config
current-context: two
preferences: {}
clusters:
- {name: shared, cluster: {server: "https://127.0.0.1:1/second", tls-server-name: loser}}
- {name: late, cluster: {server: "https://127.0.0.1:1/late", certificate-authority: ca.pem, proxy-url: "socks5://127.0.0.1:1"}}
users:
- {name: shared, user: {token: loser}}
- name: plugin
  user:
    exec: {apiVersion: client.authentication.k8s.io/v1, command: ./bin/login, args: [a], env: null, interactiveMode: Never, provideClusterInfo: false}
contexts:
- {name: one, context: {cluster: late, user: shared}}
`;
const FILES = {
  'a/config': FIRST,
  'a/certs/ca.pem': 'first authority',
  'a/certs/me.pem': 'certificate',
  'a/certs/me.key': 'key',
  'b/config': SECOND,
  'b/ca.pem': 'second authority',
  'b/windows': Buffer.from(`\ufeff${SECOND.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'b/two-documents': `${SECOND}---\ncurrent-context: one\n`,
  'c/config': 'current-context: one',
  'c/twice': `${SECOND}- {name: one, context: {cluster: shared}}\n`,
  'c/number': 'users: [{name: a, user: {token: 12345}}]',
  'c/later': 'apiVersion: v2\nkind: Config',
  'c/pod': 'apiVersion: v1\nkind: Pod',
  '.kube/config': `${FIRST}- {name: home, context: {cluster: shared, user: shared}}\ncurrent-context: home`,
  '.kube/certs/ca.pem': 'home authority',
  '.kube/certs/me.key': 'home key',
  empty: '',
};

/** What kubectl's --flatten does. */
const flatten = (entry: object) =>
  Object.fromEntries(
    Object.entries(entry).map(([key, value]) =>
      /^(certificate-authority|client-certificate|client-key)$/.test(key)
        ? [`${key}-data`, readFileSync(value, 'base64')]
        : [key, value],
    ),
  );

async function both(paths: string[], flags: { context?: string; kubeconfig?: string } = {}) {
  const dir = folder(FILES);
  const env = { HOME: dir, KUBECONFIG: paths.map((path) => path && join(dir, path)).join(delimiter) };
  const options = { ...flags, ...(flags.kubeconfig && { kubeconfig: join(dir, flags.kubeconfig) }) };
  const args = Object.entries(options).map(([name, value]) => `--${name}=${value}`);
  const view = ['config', 'view', '--raw', '--flatten', '--minify', '-o', 'json', ...args];
  return { dir, real: await run(sharedCluster().binaries.kubectl, view, { env }), ours: selectContext(options, env) };
}

test.each<[string, string[], object?]>([
  ['the first file to name an entry gives all of it', ['a/config', 'b/config']],
  ['the first current-context wins', ['c/config', 'a/config', 'b/config']],
  ['the order of files decides', ['b/config', 'a/config'], { context: 'one' }],
  ['missing, empty and repeated files are skipped', ['nowhere', '', 'empty', 'a/config', 'a/config', 'b/config']],
  ['--context picks another context', ['a/config', 'b/config'], { context: 'one' }],
  ['--kubeconfig replaces KUBECONFIG', ['a/config'], { kubeconfig: 'b/config', context: 'one' }],
  ['without KUBECONFIG the home folder is used', []],
  ['UTF-16 with CRLF reads the same', ['a/config', 'b/windows']],
  ['a second document is ignored', ['a/config', 'b/two-documents']],
])('as in kubectl, %s', async (_name, paths, flags) => {
  const { dir, real, ours } = await both(paths, flags);
  expect(real.stderr).toBe('');
  const { clusters, users, contexts } = JSON.parse(real.stdout);
  // kubectl resolves a plugin's path when it runs it, and shows it as written.
  if (users[0].user.exec) users[0].user.exec.command = join(dir, 'b/bin/login');
  const { context, namespace, cluster, user } = await ours;
  expect({ context, namespace, cluster: flatten(cluster), user: flatten(user) }).toEqual({
    context: contexts[0].name,
    namespace: contexts[0].context.namespace ?? '',
    cluster: clusters[0].cluster,
    user: users[0].user,
  });
});

test.each<[string, string[], object?]>([
  ['a name twice in one file', ['a/config', 'c/twice']],
  ['a token that is a number', ['a/config', 'b/config', 'c/number']],
  ['a file of another kind', ['a/config', 'b/config', 'c/pod']],
  ['a file of another version', ['a/config', 'b/config', 'c/later']],
  ['a folder', ['a/config', 'b/config', 'c']],
  ['a current context that does not exist', ['c/config']],
  ['a context whose cluster does not exist', ['a/config'], { context: 'two' }],
  ['a missing --kubeconfig', ['a/config', 'b/config'], { kubeconfig: 'nowhere' }],
])('as kubectl does, it refuses %s', async (_name, paths, flags) => {
  const { real, ours } = await both(paths, flags);
  await expect(ours).rejects.toMatchObject({ code: expect.stringMatching(/^KUBECONFIG_/) });
  expect(real.code).toBe(1);
});
