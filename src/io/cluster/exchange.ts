import { type Agent, type IncomingHttpHeaders, type IncomingMessage, request } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { isForwarded } from './agent.ts';
import { explainFault, timedOut } from './faults.ts';
import type { Route } from './target.ts';
import { proxyHeaders } from './tunnel.ts';

export interface Outgoing {
  readonly method: string;
  /** Escaped, with its query, and without the server's path prefix. */
  readonly path: string;
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly body: Buffer | undefined;
}

export interface Incoming {
  readonly code: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
}

/** When a request's time is up, and how long it was given. Both in milliseconds. */
export interface Deadline {
  readonly at: number;
  readonly allowed: number;
  /** Whether the time starts again with each part of the response, so that only silence uses it up. */
  readonly renews?: boolean;
}

// A little under the longest string that Node can hold.
const MAX_BYTES = 500 * 2 ** 20;
const MAX_HEADER_BYTES = 2 ** 20;

/** One request and its whole response. A redirect is a response like any other, and is never followed. */
export async function exchange(
  target: Route,
  agent: Agent,
  outgoing: Outgoing,
  deadline?: Deadline,
): Promise<Incoming> {
  const forwarder = isForwarded(target) ? target.proxy : undefined;
  const sending = request({
    agent,
    method: outgoing.method,
    path: (forwarder ? target.server : target.server.slice(target.url.origin.length)) + outgoing.path,
    headers: { host: target.url.host, ...(forwarder && proxyHeaders(forwarder)), ...outgoing.headers },
    maxHeaderSize: MAX_HEADER_BYTES,
  });
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<Incoming>((resolve, reject) => {
      if (deadline)
        timer = setTimeout(() => reject(timedOut(target.server, deadline.allowed)), deadline.at - Date.now());
      sending.on(
        'response',
        (response) => void receive(response, () => deadline?.renews && timer?.refresh()).then(resolve, reject),
      );
      sending.on('error', reject).end(outgoing.body);
    });
  } catch (error) {
    sending.destroy();
    throw explainFault(error, target);
  } finally {
    clearTimeout(timer);
  }
}

async function receive(response: IncomingMessage, onData: () => void): Promise<Incoming> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    onData();
    size += chunk.length;
    if (size > MAX_BYTES) throw Object.assign(new RangeError('too large'), { code: 'ERR_BUFFER_TOO_LARGE' });
    chunks.push(chunk);
  }
  const { statusCode: code = 0, headers } = response;
  const sent = Buffer.concat(chunks);
  const isGzip = headers['content-encoding'] === 'gzip' && size > 0;
  const bytes = isGzip ? await promisify(gunzip)(sent, { maxOutputLength: MAX_BYTES, chunkSize: 2 ** 18 }) : sent;
  return { code, headers, text: bytes.toString() };
}
