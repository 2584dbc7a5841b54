import { once } from 'node:events';
import { Agent } from 'node:http';
import { type Socket, connect, isIP } from 'node:net';
import {
  type ConnectionOptions,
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
import type { Target } from './target.ts';
import { isSocks, openTunnel } from './tunnel.ts';

const DIAL_LIMIT_MS = 30_000;
// Load balancers drop idle connections without a word, and a write that is sent into one has no known outcome.
const IDLE_LIMIT_MS = 15_000;

/** Whether requests are handed to an HTTP proxy whole, as those without TLS are, rather than sent through a tunnel. */
export function isForwarded({ url, proxy }: Target): boolean {
  return url.protocol === 'http:' && proxy !== undefined && !isSocks(proxy);
}

/** A pool of connections to the server that present this credential's certificate, if it has one. */
export function createAgent(target: Target, credential: Credential, timeout = DIAL_LIMIT_MS): Agent {
  const context = target.url.protocol === 'https:' ? secureContext(target, credential) : undefined;
  return Object.assign(new Agent({ keepAlive: true, timeout: IDLE_LIMIT_MS }), {
    createConnection(_options: unknown, done: (error: unknown, socket?: Socket) => void): void {
      dial(target, context, Math.min(timeout, DIAL_LIMIT_MS)).then((socket) => done(null, socket), done);
    },
  });
}

function secureContext({ ca }: Target, { cert, key }: Credential): SecureContext {
  try {
    // As in Go, whatever the kubeconfig names is trusted, even when it is not a root.
    return createSecureContext({ ca, allowPartialTrustChain: Boolean(ca), ...(cert && { cert, key }) });
  } catch {
    throw new FieldwiseError('CLUSTER_CERTIFICATE', 'the client certificate and its key are damaged, or not a pair', {
      hint: 'Get a new kubeconfig for this cluster. The key must not be encrypted.',
    });
  }
}

async function dial(target: Target, context: SecureContext | undefined, limit: number): Promise<Socket> {
  const { url, proxy } = target;
  let peer: 'cluster' | 'proxy' = proxy ? 'proxy' : 'cluster';
  // Each step below hears of its own errors. This listener keeps one between two steps from ending the process.
  const quiet = (opened: Socket): Socket => opened.on('error', () => {});
  let socket = quiet(
    connect({ ...endpointOf(proxy ?? url), noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 }),
  );
  const timer = setTimeout(() => socket.destroy(timedOut(target.server, limit)), limit);
  const secure = async (name: string, options?: ConnectionOptions): Promise<void> => {
    socket = quiet(
      connectTls({
        socket,
        servername: isIP(name) ? undefined : name,
        checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
        rejectUnauthorized: true,
        ...options,
      }),
    );
    await once(socket, 'secureConnect');
  };
  try {
    await once(socket, 'connect');
    if (proxy?.protocol === 'https:') await secure(endpointOf(proxy).host, proxyTrust(target));
    if (proxy && !isForwarded(target)) await openTunnel(socket, proxy, url);
    peer = 'cluster';
    const name = stringAt(target.cluster, 'tls-server-name') || endpointOf(url).host;
    if (context) await secure(name, { secureContext: context, rejectUnauthorized: !target.insecure });
    return socket;
  } catch (error) {
    const fault = explainFault(socket.errored ?? error, target, peer);
    socket.destroy();
    throw fault;
  } finally {
    clearTimeout(timer);
  }
}

/** kubectl checks an HTTPS proxy against the cluster's own authority, when the kubeconfig names one. */
function proxyTrust({ ca, insecure }: Target): ConnectionOptions {
  return { ca, rejectUnauthorized: !insecure };
}
