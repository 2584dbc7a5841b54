// Nothing here dials: a client connects at its first request, and none is made.
import { join } from 'node:path';
import { Command } from 'commander';
import { expect, test } from 'vitest';
import { addClusterFlags } from '../../../src/cli/flags.ts';
import { connect } from '../../../src/io/cluster/client.ts';
import { impersonationHeaders } from '../../../src/io/cluster/credentials.ts';
import { selectContext } from '../../../src/io/cluster/kubeconfig.ts';
import { parseTimeout } from '../../../src/io/cluster/options.ts';
import { chooseProxy } from '../../../src/io/cluster/proxy-choice.ts';
import { findTarget } from '../../../src/io/cluster/target.ts';
import { escapePath } from '../../../src/io/cluster/transport.ts';
import { folder } from '../../support/cli.ts';
import { errorOf } from '../../support/client.ts';
import { kubeconfigFor } from '../../support/fault-proxy.ts';
import fc from 'fast-check';

const server = 'https://cluster.invalid';

test('with no kubeconfig, or none with a current context, there is no cluster', async () => {
  for (const HOME of [folder(), folder({ '.kube/config': '' }), folder({ '.kube/config': 'clusters: null' })]) {
    expect(await findTarget({}, { HOME })).toBeUndefined();
    expect((await errorOf(connect({ env: { HOME } }))).hint).toContain('--live');
  }
});

test('a broken kubeconfig is an error, not a missing cluster', async () => {
  const HOME = folder({ '.kube/config': 'current-context: prd\ncontexts: [{name: prod}]' });
  expect((await errorOf(connect({ env: { HOME } }))).hint).toBe('Did you mean "prod"?');
});

test.each([
  [
    'users:\n- name: a\n  user:\n    token: [hunter2]',
    ':4: not a valid kubeconfig: users.0.user.token must be a string',
  ],
  ['users:\n- name: a\n  user: hunter2', ':3: not a valid kubeconfig: users.0.user must be a map'],
  ['hunter2', ':1: not a valid kubeconfig: the file must be a map'],
  ['- hunter2', ':1: not a valid kubeconfig: the file must be a map'],
])('a fault in %j is placed, and no value is quoted', async (config, message) => {
  const kubeconfig = join(folder({ config }), 'config');
  expect((await errorOf(connect({ kubeconfig }))).message).toBe(kubeconfig + message);
});

test.each<[object, object, string]>([
  [{ server: 'ftp://jo:hunter2@cluster.invalid' }, {}, 'not an http or https URL'],
  [{}, {}, 'has no server'],
  [{ server, 'proxy-url': 'socks4://jo:hunter2@proxy.invalid' }, {}, 'not an http, https or socks5 URL'],
  [{ server, 'certificate-authority': 'missing.pem' }, {}, 'missing.pem (ENOENT)'],
  [{ server, 'certificate-authority': '-----BEGIN hunter2' }, {}, 'must be the path of a file'],
  [{ server, 'certificate-authority-data': 'hunter2' }, {}, 'not PEM'],
  [{ server }, { 'as-groups': ['admins'] }, 'without a user'],
  [{ server }, { as: 'a\r\nb: c' }, 'control character'],
])('the cluster %j with the user %j is refused', async (cluster, user, expected) => {
  const { message } = await errorOf(connect({ kubeconfig: kubeconfigFor(cluster, user) }));
  expect([message, message.includes('hunter2')]).toEqual([expect.stringContaining(expected), false]);
});

test('a kubeconfig that is given in place of its path is not printed', async () => {
  const { message } = await errorOf(connect({ env: { KUBECONFIG: 'users:\n- user: {token: hunter2}' } }));
  expect(message).toBe('KUBECONFIG is not a path');
});

test('every flag takes effect, over what the kubeconfig says', async () => {
  const kubeconfig = kubeconfigFor(
    { server, 'certificate-authority-data': 'old', 'tls-server-name': 'old' },
    { tokenFile: 'old', 'client-certificate-data': 'old', 'client-key-data': 'old' },
  );
  const args = `--context test --cluster test --user test -s https://new.invalid --tls-server-name name --token t
    --certificate-authority /ca --insecure-skip-tls-verify --client-certificate /cert --client-key /key
    --as jo --as-uid 1 --as-group a --as-group b --request-timeout 5s`.split(/\s+/);
  const flags = addClusterFlags(new Command())
    .parse([...args, '--kubeconfig', kubeconfig], { from: 'user' })
    .opts();
  expect(parseTimeout(flags['requestTimeout'])).toBe(5000);
  expect(await selectContext(flags, {})).toEqual({
    context: 'test',
    namespace: '',
    cluster: {
      server: 'https://new.invalid',
      'tls-server-name': 'name',
      'certificate-authority': '/ca',
      'insecure-skip-tls-verify': true,
    },
    user: {
      token: 't',
      'client-certificate': '/cert',
      'client-key': '/key',
      as: 'jo',
      'as-uid': '1',
      'as-groups': ['a', 'b'],
    },
  });
});

test('any key of as-user-extra makes a header name', () => {
  const headers = impersonationHeaders({ as: 'jo', 'as-user-extra': { '\ud800/': ['x'] } });
  expect(Object.keys(headers)).toContain('impersonate-extra-%EF%BF%BD%2F');
});

test('a timeout is whole seconds or a Go duration', () => {
  expect(['0', '0s', '7', '1m30s', '1.5h', '250ms'].map(parseTimeout)).toEqual([
    undefined,
    undefined,
    7000,
    90_000,
    5_400_000,
    250,
  ]);
  for (const bad of ['1.5', '-1s', '5 s', '1d', 's']) expect(() => parseTimeout(bad)).toThrow('not a duration');
});

test.each([
  ['api.example.com', '', true],
  ['localhost:6443', '', false],
  ['127.0.0.2', '', false],
  ['[::1]', '', false],
  ['api.example.com', '*', false],
  ['api.example.com', 'other, EXAMPLE.com', false],
  ['badexample.com', 'example.com', true],
  ['example.com', '.example.com', true],
  ['api.example.com', '*.example.com', false],
  ['example.com', 'example.com:443', false],
  ['example.com:6443', 'example.com:443', true],
  ['192.0.2.7', '192.0.2.0/24', false],
  ['192.0.2.7', '192.0.2.0/30,2.7,192.0.2.0/99', true],
  ['[2001:db8::1]', '[2001:db8:0::1]:443', false],
  ['[2001:db8::1]', '2001:db8::/32', false],
])('%s with NO_PROXY=%s goes through the proxy: %s', (host, no_proxy, proxied) => {
  const env = { HTTPS_PROXY: 'proxy.invalid:3128', HTTP_PROXY: 'wrong.invalid', no_proxy };
  const url = new URL(`https://${host}`);
  expect(chooseProxy(url, '', env)?.href).toBe(proxied ? 'http://proxy.invalid:3128/' : undefined);
  expect(chooseProxy(url, 'socks5://own.invalid', env)?.host).toBe('own.invalid');
});

test('any segments come back out of an escaped path', () => {
  const segment = fc.oneof(fc.constantFrom('.', '..', 'a/b', '?', '%2E'), fc.string({ unit: 'binary', minLength: 1 }));
  const property = fc.property(fc.array(segment), (segments) => {
    const path = escapePath(segments);
    expect(path).not.toMatch(/[^!-~]|[?#]|\/\.\.?(\/|$)/);
    expect(path.split('/').slice(1).map(decodeURIComponent)).toEqual(segments);
  });
  fc.assert(property, { seed: 1 });
});
