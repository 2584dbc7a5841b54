import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { Agent } from 'node:http';
import { type Socket, connect, isIP } from 'node:net';
import {
  type ConnectionOptions,
  type PeerCertificate,
  type SecureContext,
  checkServerIdentity,
  connect as connectTls,
  createSecureContext,
} from 'node:tls';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { stringAt } from '../../model/object/value.ts';
import type { Credential } from './credentials.ts';
import { explainFault, timedOut } from './faults.ts';
import { endpointOf } from './proxy-choice.ts';
import type { Route } from './target.ts';
import { isSocks, openTunnel } from './tunnel.ts';

const DIAL_LIMIT_MS = 30_000;
// Node's own 250 ms for each of a name's addresses is too little over a VPN, and it never returns to one that it gave up.
const ADDRESS_LIMIT_MS = 5000;
// Load balancers drop idle connections without a word, and a write that is sent into one has no known outcome.
const IDLE_LIMIT_MS = 15_000;

/** Whether requests are handed to an HTTP proxy whole, as those without TLS are, rather than sent through a tunnel. */
export function isForwarded({ url, proxy }: Route): boolean {
  return url.protocol === 'http:' && proxy !== undefined && !isSocks(proxy);
}

/** A pool of connections to the server that present this credential's certificate, if it has one. */
export function createAgent(target: Route, credential?: Credential, timeout = DIAL_LIMIT_MS): Agent {
  const context = target.url.protocol === 'https:' ? secureContext(target, credential) : undefined;
  return Object.assign(new Agent({ keepAlive: true, timeout: IDLE_LIMIT_MS }), {
    createConnection(_options: unknown, done: (error: unknown, socket?: Socket) => void): void {
      dial(target, context, Math.min(timeout, DIAL_LIMIT_MS)).then((socket) => done(null, socket), done);
    },
  });
}

function secureContext({ ca }: Route, credential?: Credential): SecureContext {
  const { cert, key } = credential ?? {};
  try {
    // As in Go, whatever the kubeconfig names is trusted, even when it is not a root.
    return createSecureContext({ ca, allowPartialTrustChain: Boolean(ca), ...(cert && { cert, key }) });
  } catch {
    throw new FieldwiseError('CLUSTER_CERTIFICATE', 'the client certificate and its key are damaged, or not a pair', {
      hint: 'Get a new kubeconfig for this cluster. The key must not be encrypted.',
    });
  }
}

async function dial(target: Route, context: SecureContext | undefined, limit: number): Promise<Socket> {
  const { url, proxy } = target;
  let peer: 'cluster' | 'proxy' = proxy ? 'proxy' : 'cluster';
  const tcp = { autoSelectFamilyAttemptTimeout: Math.ceil(Math.min(ADDRESS_LIMIT_MS, limit / 2)) };
  const expiry = new AbortController();
  const { signal } = expiry;
  const timer = setTimeout(() => expiry.abort(), limit);
  // Each step below hears of its own errors. This listener keeps one between two steps from ending the process.
  const quiet = (opened: Socket): Socket => opened.on('error', () => {});
  let socket: Socket | undefined;
  const secure = async (options: ConnectionOptions): Promise<void> => {
    socket = quiet(connectTls({ socket, ...options }));
    await once(socket, 'secureConnect', { signal });
  };
  try {
    if (proxy && !isForwarded(target)) {
      socket = quiet(await openTunnel(proxy, url, { tcp, tls: proxyTrust(target, proxy), signal, limit }));
    } else {
      socket = quiet(connect({ ...endpointOf(proxy ?? url), ...tcp }));
      await once(socket, 'connect', { signal });
    }
    socket.setNoDelay().setKeepAlive(true, 30_000);
    if (proxy?.protocol === 'https:' && isForwarded(target)) await secure(proxyTrust(target, proxy));
    peer = 'cluster';
    const name = stringAt(target.cluster, 'tls-server-name') || endpointOf(url).host;
    if (context) await secure({ ...expecting(name), secureContext: context, rejectUnauthorized: !target.insecure });
    return socket;
  } catch (error) {
    const fault = signal.aborted
      ? timedOut(target.server, limit)
      : explainFault(socket?.errored ?? error, target, peer);
    socket?.destroy();
    throw fault;
  } finally {
    clearTimeout(timer);
  }
}

/** The TLS options that accept only a certificate for this name or address. */
function expecting(name: string): ConnectionOptions {
  if (!isIP(name)) return { servername: name, checkServerIdentity: (_host, peer) => checkServerIdentity(name, peer) };
  // `checkServerIdentity` refuses every IPv6 address in Node 24.18.
  const check = (_host: string, { raw }: PeerCertificate): Error | undefined =>
    new X509Certificate(raw).checkIP(name)
      ? undefined
      : Object.assign(new Error('the certificate is for another address'), { code: 'ERR_TLS_CERT_ALTNAME_INVALID' });
  return { checkServerIdentity: check };
}

/** kubectl checks an HTTPS proxy against the cluster's own authority, when the kubeconfig names one. */
function proxyTrust({ ca, insecure }: Route, proxy: URL): ConnectionOptions {
  return { ...expecting(endpointOf(proxy).host), ca, rejectUnauthorized: !insecure };
}
