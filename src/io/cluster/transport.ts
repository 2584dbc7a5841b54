import type { Agent } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatJson } from '../../model/object/json-text.ts';
import { isTooDeep } from '../../model/object/limits.ts';
import { type Json, type JsonMap, at, isMap, stringAt } from '../../model/object/value.ts';
import { parseJson } from '../../model/yaml/json.ts';
import { createAgent } from './agent.ts';
import { type Credential, credentialsFor, impersonationHeaders, percentEncoded, unauthorized } from './credentials.ts';
import { type Deadline, type Incoming, type Outgoing, exchange } from './exchange.ts';
import { isPassing, nestedTooDeep, timedOut } from './faults.ts';
import { type ConnectOptions, type Environment, parseTimeout } from './options.ts';
import type { Target } from './target.ts';
import packageJson from '../../../package.json' with { type: 'json' };

export interface Request {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH';
  /** The path's segments, not yet escaped. */
  readonly path: readonly string[];
  /** Parameters that are undefined or empty are left out. */
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly accept?: string;
  readonly body?: Json;
  readonly contentType?: string;
  /** Set for a write that takes effect. It is sent again only when the server has surely not acted on it. */
  readonly persists?: boolean;
}

export interface Response {
  readonly code: number;
  readonly text: string;
  /** Undefined when the text is not a JSON object. */
  readonly body: JsonMap | undefined;
  readonly warnings: readonly string[];
}

export interface Transport {
  readonly server: string;
  /** Resolves with any response but a 401, once retries are spent. Rejects with a FieldwiseError. */
  send(request: Request): Promise<Response>;
}

const IN_FLIGHT = 8;
/** A list is heavy for both sides, and more at once would only add the cost of their connections. */
const LISTS_IN_FLIGHT = 4;
const BACKOFF_MS = [100, 300, 900];
const MAX_RETRIES_ON_REQUEST = 10;
const LONGEST_WAIT_MS = 60_000;
/** Without `--request-timeout`. An API server gives a request no longer itself. */
const SILENCE_LIMIT_MS = 60_000;
const STALL_NOTICE_MS = 5000;
/** After so many timeouts with no answer between them, the requests that still wait their turn are not sent. */
const MAX_TIMEOUTS_IN_A_ROW = 2 * IN_FLIGHT;

export function createTransport(target: Target, options: ConnectOptions, env: Environment): Transport {
  const timeout = parseTimeout(options.requestTimeout);
  const credentials = credentialsFor(target, env);
  const headers = {
    'user-agent': `fieldwise/${packageJson.version}`,
    ...(at(target.cluster, 'disable-compression') !== true && { 'accept-encoding': 'gzip' }),
    ...impersonationHeaders(target.user),
  };
  const [inTurn, listInTurn] = [limiter(IN_FLIGHT), limiter(LISTS_IN_FLIGHT)];
  const warned = new Set<string>();
  let pool: { readonly cert: string; readonly agent: Agent } | undefined;
  let [hasStalled, timeoutsInARow] = [false, 0];

  /** One exchange, with a word to the user if it stalls, and a limit if the user has set none. */
  async function watched(agent: Agent, outgoing: Outgoing, deadline: Deadline | undefined): Promise<Incoming> {
    const limit = options.requestTimeout === undefined ? SILENCE_LIMIT_MS : timeout;
    if (limit && timeoutsInARow >= MAX_TIMEOUTS_IN_A_ROW) throw timedOut(target.server, limit);
    const notice = setTimeout(() => {
      const end = limit ? `up to ${limit / 1000} s (--request-timeout)` : 'with no limit';
      if (!hasStalled) options.onStall?.(`the cluster at ${target.server} is slow to answer; waiting ${end}`);
      hasStalled = true;
    }, STALL_NOTICE_MS);
    try {
      const silence = limit ? { at: Date.now() + limit, allowed: limit, renews: true } : undefined;
      const incoming = await exchange(target, agent, outgoing, deadline ?? silence);
      timeoutsInARow = 0;
      return incoming;
    } catch (error) {
      if (isPassing(error) && error.code === 'CLUSTER_TIMEOUT') timeoutsInARow++;
      throw error;
    } finally {
      clearTimeout(notice);
    }
  }

  async function authenticated(outgoing: Outgoing, deadline: () => Deadline | undefined): Promise<Incoming> {
    for (let refusals = 0; ; refusals++) {
      const credential = await credentials.current();
      const { authorization, cert } = credential;
      // A connection keeps the certificate that it was opened with.
      if (pool?.cert !== cert) pool = { cert, agent: createAgent(target, credential, timeout) };
      const signed = {
        ...outgoing,
        headers: { ...headers, ...outgoing.headers, ...(authorization && { authorization }) },
      };
      const incoming = await watched(pool.agent, signed, deadline());
      const hasAnother = credentials.judged(credential, incoming.code !== 401);
      if (incoming.code !== 401) return withoutEcho(incoming, credential);
      if (!hasAnother || refusals === 2) throw unauthorized(target, credential);
    }
  }

  async function retried(request: Request): Promise<Response> {
    const outgoing = encode(request, timeout);
    let deadline: Deadline | undefined;
    // The clock starts once there is a credential, since a plugin may wait for a person.
    const started = (): Deadline | undefined =>
      timeout ? (deadline ??= { at: Date.now() + timeout, allowed: timeout }) : undefined;
    const inTime = (wait: number): boolean => wait <= LONGEST_WAIT_MS && Date.now() + wait < (deadline?.at ?? Infinity);
    for (let retries = 0; ; retries++) {
      let wait: number;
      try {
        const incoming = await authenticated(outgoing, started);
        const body = parseResponse(incoming.text);
        if (isTooDeep(body)) throw nestedTooDeep(target.server);
        wait = retryDelay(request, incoming, body, retries);
        if (!inTime(wait)) return { code: incoming.code, text: incoming.text, body, warnings: warningsOf(incoming) };
      } catch (error) {
        const wasCut = isPassing(error) && error.code === 'CLUSTER_CONNECTION_LOST';
        wait = wasCut && !request.persists ? backoff(retries) : Infinity;
        if (!inTime(wait)) throw error;
      }
      await sleep(wait);
    }
  }

  return {
    server: target.server,
    async send(request) {
      // A request keeps its place while it waits, so that a server that asks for patience gets fewer requests.
      const send = (): Promise<Response> => inTurn(() => retried(request));
      const response = await (request.query?.['limit'] ? listInTurn(send) : send());
      for (const warning of request.body === undefined ? response.warnings : []) {
        if (!warned.has(warning)) options.onWarning?.(warning);
        warned.add(warning);
      }
      return response;
    },
  };
}

/** A JSON object with its 64-bit integers exact, or undefined if the text is anything else. */
export function parseResponse(text: string): JsonMap | undefined {
  const value = parseJson({ text, start: { file: '<response>', line: 1 } });
  return isMap(value) ? value : undefined;
}

/** Whether a body is the API server's own account of a failure, which a proxy's error page is not. */
export function isStatus(body: JsonMap | undefined): body is JsonMap {
  return stringAt(body, 'kind') === 'Status' && stringAt(body, 'status') === 'Failure';
}

/** A path with each segment escaped, so that none is read as a separator, a query or a step upwards. */
export function escapePath(segments: readonly string[]): string {
  const escaped = segments.map(percentEncoded);
  return escaped.map((segment) => `/${/^\.\.?$/.test(segment) ? segment.replaceAll('.', '%2E') : segment}`).join('');
}

function encode({ method = 'GET', path, query, accept, body, contentType }: Request, timeout?: number): Outgoing {
  const parameters = Object.entries({ ...query, timeout: timeout ? `${timeout}ms` : undefined });
  const search = new URLSearchParams(parameters.filter((entry): entry is [string, string] => Boolean(entry[1])));
  return {
    method,
    path: escapePath(path) + (search.size ? `?${search.toString()}` : ''),
    headers: {
      accept: accept ?? 'application/json',
      ...(body !== undefined && { 'content-type': contentType ?? 'application/json' }),
    },
    body: body === undefined ? undefined : Buffer.from(requestJson(body)),
  };
}

/** JSON that also reads the same as YAML, which is how the server reads an apply. */
export function requestJson(body: unknown): string {
  return formatJson(body).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** How long to wait before sending a request again. Infinity when it must not be. */
function retryDelay(request: Request, { code, headers }: Incoming, body: JsonMap | undefined, retries: number): number {
  // A 429 comes before the server acts. After a 5xx, a write may have been stored.
  if (code !== 429 && (code < 500 || request.persists)) return Infinity;
  const after = headers['retry-after'] ?? '';
  const asked = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  if (!Number.isNaN(asked)) return retries < MAX_RETRIES_ON_REQUEST ? Math.max(asked, 0) : Infinity;
  // The server refuses some manifests, such as one with a field of the wrong type, with a 500.
  const isVerdict = code === 500 && request.body !== undefined && isStatus(body);
  return isVerdict ? Infinity : backoff(retries);
}

function backoff(retries: number): number {
  return (BACKOFF_MS[retries] ?? Infinity) * (1 + Math.random() / 4);
}

function warningsOf({ headers }: Incoming): string[] {
  const header = Buffer.from(headers.warning ?? '', 'latin1').toString();
  return [...header.matchAll(/(\d{3}) \S+ "((?:[^"\\]|\\.)*)"/g)]
    .filter(([, code, text]) => code === '299' && text)
    .map(([, , text = '']) => text.replace(/\\(.)/g, '$1'));
}

/** Gateways sometimes quote the request's headers in an error. A short secret would match ordinary words. */
function withoutEcho(incoming: Incoming, { authorization }: Credential): Incoming {
  const secret = authorization.slice(authorization.indexOf(' ') + 1);
  if (incoming.code < 300 || secret.length < 12) return incoming;
  return { ...incoming, text: incoming.text.replaceAll(secret, '(credential)') };
}

/** Runs tasks in the order given, no more than `limit` at a time. */
function limiter(limit: number): <T>(task: () => Promise<T>) => Promise<T> {
  const waiting = new Set<() => void>();
  let free = limit;
  return async (task) => {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiting.add(resolve));
    try {
      return await task();
    } finally {
      const [next] = waiting;
      if (next) waiting.delete(next);
      else free++;
      next?.();
    }
  };
}
