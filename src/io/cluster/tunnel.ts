import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { type Socket, isIPv4 } from 'node:net';
import { unescape } from 'node:querystring';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { endpointOf } from './proxy-choice.ts';

export function isSocks(proxy: URL): boolean {
  return proxy.protocol.startsWith('socks');
}

/** The header that logs in to an HTTP proxy, if its URL has a user. */
export function proxyHeaders({ username, password }: URL): Record<string, string> {
  const login = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64');
  return username || password ? { 'proxy-authorization': `Basic ${login}` } : {};
}

/** Asks the proxy at the other end of a socket to connect it to the server. */
export async function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const refusal = await (isSocks(proxy) ? askSocks : askHttp)(socket, proxy, server);
  if (refusal === undefined) return;
  throw new FieldwiseError(
    'PROXY_REFUSED',
    `the proxy ${proxy.host} would not connect to ${server.host} (${refusal})`,
    {
      hint: "Check the proxy's address, user and password in proxy-url or HTTPS_PROXY, or add the cluster to NO_PROXY.",
    },
  );
}

async function askHttp(socket: Socket, proxy: URL, server: URL): Promise<string | undefined> {
  const path = `${server.hostname}:${endpointOf(server).port}`;
  const headers = { host: path, connection: 'keep-alive', ...proxyHeaders(proxy) };
  const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
  const [{ statusCode }] = (await once(asking, 'connect')) as [IncomingMessage];
  return statusCode === 200 ? undefined : `HTTP ${statusCode}`;
}

const SOCKS = { version: 5, noLogin: 0, login: 2, loginVersion: 1, connect: 1, ipv4: 1, name: 3, ipv6: 4 };

/** RFC 1928, with the login of RFC 1929. The proxy resolves the server's name. */
async function askSocks(socket: Socket, proxy: URL, server: URL): Promise<string | undefined> {
  const counted = (text: string): number[] => [Buffer.byteLength(text), ...Buffer.from(text)];
  const ask = (bytes: readonly number[], replyLength: number): Promise<Buffer> => {
    socket.write(Buffer.from(bytes));
    return take(socket, replyLength);
  };

  const methods = proxy.username ? [SOCKS.noLogin, SOCKS.login] : [SOCKS.noLogin];
  const [version, method = -1] = await ask([SOCKS.version, methods.length, ...methods], 2);
  if (version !== SOCKS.version) return 'it does not speak SOCKS5';
  if (!methods.includes(method)) return 'it wants a login';
  if (method === SOCKS.login) {
    const login = [...counted(unescape(proxy.username)), ...counted(unescape(proxy.password))];
    const [, failed] = await ask([SOCKS.loginVersion, ...login], 2);
    if (failed) return 'it refused the login';
  }

  const { host, port } = endpointOf(server);
  const address = isIPv4(host) ? [SOCKS.ipv4, ...host.split('.').map(Number)] : [SOCKS.name, ...counted(host)];
  const [, failure, , type, first = 0] = await ask(
    [SOCKS.version, SOCKS.connect, 0, ...address, port >> 8, port & 0xff],
    5,
  );
  if (failure) return `SOCKS error ${failure}`;
  // The reply ends with the rest of an address and a port, which must not be taken for the server's first bytes.
  await take(socket, (type === SOCKS.ipv4 ? 3 : type === SOCKS.ipv6 ? 15 : first) + 2);
  return undefined;
}

function take(socket: Socket, length: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const cut = (): void => reject(Object.assign(new Error('the proxy hung up'), { code: 'ECONNRESET' }));
    const read = (): void => {
      const bytes = socket.read(length) as Buffer | null;
      if (!bytes) return;
      socket.off('readable', read).off('close', cut);
      if (bytes.length < length) cut();
      else resolve(bytes);
    };
    socket.on('readable', read).on('close', cut);
    read();
  });
}
