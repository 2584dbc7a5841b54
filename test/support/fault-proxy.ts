import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { createServer, request } from 'node:https';
import type { AddressInfo, Server, Socket } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { makeCertificate } from './certificates.ts';
import { folder } from './cli.ts';
import type { Address } from './control-plane.ts';

export interface Seen {
  readonly method: string;
  /** With its query, and without the prefix. */
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly at: number;
  /** Set once it has been read. */
  body?: Buffer;
  /** Set once the real server has answered. */
  responseHeaders?: IncomingHttpHeaders;
}

export type Fault =
  /** Answers in the server's place. A body that is not a string is sent as JSON. */
  | { readonly code: number; readonly headers?: Record<string, string>; readonly body?: unknown }
  /** Passes the request on late, or with other headers. */
  | { readonly delay?: number; readonly requestHeaders?: IncomingHttpHeaders }
  /** `cut` hangs up before the server sees the request, and `cut-response` halfway through the server's answer. */
  | 'cut'
  | 'cut-response'
  | 'hang';

/** The body of a failure as the API server writes it. */
export const failure = (code: number, reason: string, more: object = {}) => ({
  code,
  body: { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, reason, message: reason, ...more },
});

/** Listens on a free loopback port until the test ends. */
export async function listen(server: Server) {
  const sockets: Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, sockets };
}

/** Writes a kubeconfig with one context, beside any other files, and gives its path. */
export function kubeconfigFor(cluster: object, user: object = { token: 'admin' }, files: Record<string, string> = {}) {
  const config = {
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  };
  return join(folder({ ...files, config: JSON.stringify(config) }), 'config');
}

/** An HTTPS proxy in front of a real API server, for one test. It records requests and passes them on, until told otherwise. */
export async function startFaultProxy(upstream: Address, { prefix = '', certificate = makeCertificate('proxy') } = {}) {
  const requests: Seen[] = [];
  const rules: { match: RegExp; fault: Fault; times: number }[] = [];
  let [inFlight, mostInFlight] = [0, 0];

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const { method = '', url = '', headers } = incoming;
    if (!url.startsWith(`${prefix}/`)) return response.writeHead(404).end();
    const seen: Seen = { method, url: url.slice(prefix.length), headers, at: Date.now() };
    requests.push(seen);
    mostInFlight = Math.max(mostInFlight, ++inFlight);
    response.on('close', () => inFlight--);
    const body = await buffer(incoming);
    seen.body = body;
    const rule = rules.find(({ match, times }) => times > 0 && match.test(`${method} ${seen.url}`));
    if (rule) rule.times--;
    const fault = rule?.fault ?? {};
    if (fault === 'hang') return undefined;
    if (fault === 'cut') return response.destroy();
    if (typeof fault === 'object' && 'code' in fault) {
      const content = typeof fault.body === 'string' ? fault.body : JSON.stringify(fault.body);
      return response.writeHead(fault.code, fault.headers).end(content);
    }

    const { delay = 0, requestHeaders = {} } = fault === 'cut-response' ? {} : fault;
    await sleep(delay);
    const { host: _host, ...forwarded } = { ...headers, ...requestHeaders };
    const options = { method, path: seen.url, headers: forwarded, ca: readFileSync(upstream.caFile) };
    const [answer] = (await once(request(upstream.url, options).end(body), 'response')) as [IncomingMessage];
    const content = await buffer(answer);
    seen.responseHeaders = answer.headers;
    response.writeHead(answer.statusCode ?? 502, answer.headers);
    if (fault !== 'cut-response') return response.end(content);
    return response.write(content.subarray(0, content.length >> 1), () => response.destroy());
  }

  const { host, sockets } = await listen(
    createServer({ cert: certificate.cert, key: certificate.key }, (incoming, response) => {
      serve(incoming, response).catch(() => response.destroy());
    }),
  );
  const cluster = { server: `https://${host}${prefix}`, 'certificate-authority-data': btoa(certificate.cert) };
  return {
    /** A kubeconfig's cluster entry for the proxy, and a whole kubeconfig for the admin. */
    cluster,
    kubeconfig: kubeconfigFor(cluster),
    requests,
    connections: () => sockets.length,
    mostInFlight: () => mostInFlight,
    /** Makes the next requests whose `METHOD /path?query` matches meet a fault. Earlier rules go first. */
    inject: (match: RegExp, fault: Fault, times = Infinity) => void rules.push({ match, fault, times }),
  };
}
