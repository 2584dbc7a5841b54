import { EventEmitter } from 'node:events';
import type { ClientRequest } from 'node:http';
import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import type { ConnectionOptions } from 'node:tls';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { endpointOf } from './proxy-choice.ts';

/** How to connect to a proxy. */
interface TunnelOptions {
  readonly tcp: { readonly autoSelectFamilyAttemptTimeout: number };
  /** For an HTTPS proxy. */
  readonly tls: ConnectionOptions;
  /** Aborts when `limit` milliseconds are up. */
  readonly signal: AbortSignal;
  readonly limit: number;
}

export function isSocks(proxy: URL): boolean {
  return proxy.protocol.startsWith('socks');
}

/** The header that logs in to an HTTP proxy, if its URL has a user. */
export function proxyHeaders({ username, password }: URL): Record<string, string> {
  const login = Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64');
  return username || password ? { 'proxy-authorization': `Basic ${login}` } : {};
}

/**
 * A plain connection to the server through a proxy. The caller pools it and adds TLS, so the agents only connect, and
 * an emitter stands in for the request that they report to. They are loaded here, since few runs have a proxy.
 */
export function openTunnel(proxy: URL, server: URL, options: TunnelOptions): Promise<Socket> {
  return (isSocks(proxy) ? throughSocks : throughHttp)(proxy, server, options);
}

async function throughHttp(proxy: URL, server: URL, { tcp, tls, signal }: TunnelOptions): Promise<Socket> {
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  // The login goes in a header, since the agent logs its URL when DEBUG is set.
  const agent = new HttpsProxyAgent(proxy.origin, {
    ...tcp,
    ...tls,
    signal,
    keepAlive: true,
    headers: proxyHeaders(proxy),
  });
  let status = 0;
  const request = new EventEmitter().once(
    'proxyConnect',
    ({ statusCode }: { statusCode: number }) => (status = statusCode),
  );
  const socket = await agent.connect(request as ClientRequest, { ...endpointOf(server), secureEndpoint: false });
  if (status === 200) return socket;
  throw refused(proxy, server, `HTTP ${status}`);
}

async function throughSocks(proxy: URL, server: URL, { tcp, limit }: TunnelOptions): Promise<Socket> {
  const { SocksProxyAgent } = await import('socks-proxy-agent');
  // As in kubectl, the proxy resolves the server's name, which the agent calls socks5h.
  const url = new URL(proxy.href.replace(/^socks5:/, 'socks5h:'));
  const agent = new SocksProxyAgent(url, { timeout: limit, socketOptions: tcp });
  try {
    const socket = await agent.connect(new EventEmitter() as ClientRequest, {
      ...endpointOf(server),
      secureEndpoint: false,
    });
    // The agent would go on to close the connection whenever it is quiet for as long.
    return socket.removeAllListeners('timeout').setTimeout(0);
  } catch (error) {
    // Of a socket's error, it keeps only the message.
    const { message } = error as Error;
    const code = /\bE[A-Z_]{4,}\b/.exec(message)?.[0];
    throw code
      ? Object.assign(new Error(message), { code })
      : refused(proxy, server, message || 'it cannot be reached');
  }
}

function refused(proxy: URL, server: URL, reason: string): FieldwiseError {
  return new FieldwiseError(
    'PROXY_REFUSED',
    `the proxy ${proxy.host} would not connect to ${server.host} (${reason})`,
    {
      hint: "Check the proxy's address, user and password in proxy-url or HTTPS_PROXY, or add the cluster to NO_PROXY.",
    },
  );
}
