import { setTimeout as sleep } from 'node:timers/promises';
import { createAgent } from '../../io/cluster/agent.ts';
import { type Incoming, exchange } from '../../io/cluster/exchange.ts';
import type { Environment } from '../../io/cluster/options.ts';
import { chooseProxy } from '../../io/cluster/proxy-choice.ts';
import type { Code } from '../../model/errors/codes.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type Json, at, isList, stringAt } from '../../model/object/value.ts';

interface PullRequest {
  /** The root of GitHub's API. */
  readonly api: string;
  /** `owner/name` */
  readonly repository: string;
  readonly number: number;
  readonly token: string;
  /** Has the runner's proxy settings. */
  readonly env: Environment;
}

const PAGE = 100;
const MAX_PAGES = 50;
const TIMEOUT_MS = 30_000;
/** A rate limit that ends within so many seconds is waited for, once for each request. */
const MAX_WAIT_SECONDS = 60;
const FORBIDDEN = 'GITHUB_FORBIDDEN';

/** Rewrites our comment that starts with the marker, or else adds one. */
export async function upsertComment(pull: PullRequest, marker: string, text: string): Promise<void> {
  const issues = `/repos/${pull.repository}/issues`;
  const body = { body: marker + text };
  const id = await findComment(pull, `${issues}/${pull.number}/comments`, marker);
  if (id === undefined) await request(pull, 'POST', `${issues}/${pull.number}/comments`, body);
  else await request(pull, 'PATCH', `${issues}/comments/${id}`, body);
}

/** Anybody can write the marker into a comment, so its author counts too. A workflow's own token is a bot with no user. */
async function findComment(pull: PullRequest, path: string, marker: string): Promise<number | undefined> {
  const user = await request(pull, 'GET', '/user').catch((error: unknown) => {
    if (error instanceof FieldwiseError && error.code === FORBIDDEN) return null;
    throw error;
  });
  const me = stringAt(user, 'login');
  const isMine = (comment: Json): boolean =>
    me ? at(comment, 'user', 'login') === me : at(comment, 'user', 'type') === 'Bot';
  for (let page = 1; page <= MAX_PAGES; page++) {
    const reply = await request(pull, 'GET', `${path}?per_page=${PAGE}&page=${page}`);
    const comments = isList(reply) ? reply : [];
    const id = at(
      comments.find((one) => isMine(one) && stringAt(one, 'body').startsWith(marker)),
      'id',
    );
    if (typeof id === 'number') return id;
    if (comments.length < PAGE) break;
  }
  return undefined;
}

async function request(pull: PullRequest, method: string, path: string, body?: object): Promise<Json> {
  let response = await send(pull, method, path, body);
  const wait = Number(response.headers['retry-after'] ?? Infinity);
  if (isRateLimit(response) && wait <= MAX_WAIT_SECONDS) {
    await sleep(wait * 1000);
    response = await send(pull, method, path, body);
  }
  if (isRateLimit(response)) fail("the token has reached GitHub's rate limit");
  if (response.code === 403) fail('the token needs "pull-requests: write", which a fork does not get', FORBIDDEN);
  if (response.code >= 300) fail(`GitHub answered ${response.code}`);
  try {
    return JSON.parse(response.text) as Json;
  } catch {
    return fail('GitHub answered with something other than JSON');
  }
}

async function send({ api, token, env }: PullRequest, method: string, path: string, body?: object): Promise<Incoming> {
  if (!URL.canParse(api)) fail('GITHUB_API_URL is not a URL');
  const url = new URL(api);
  const route = { url, server: url.href.replace(/\/$/, ''), proxy: chooseProxy(url, '', env) };
  const headers = {
    accept: 'application/vnd.github+json',
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    'user-agent': 'fieldwise',
  };
  const outgoing = { method, path, headers, body: body && Buffer.from(JSON.stringify(body)) };
  const agent = createAgent(route);
  try {
    return await exchange(route, agent, outgoing, { at: Date.now() + TIMEOUT_MS, allowed: TIMEOUT_MS });
  } catch {
    return fail(`GitHub could not be reached${route.proxy ? ` through the proxy ${route.proxy.host}` : ''}`);
  } finally {
    agent.destroy();
  }
}

/** GitHub also answers 403 for a rate limit, and then only its message is sure to say so. */
function isRateLimit({ code, text }: Incoming): boolean {
  return code === 429 || (code === 403 && /rate limit/i.test(text));
}

function fail(why: string, code: Code = 'GITHUB'): never {
  throw new FieldwiseError(code, `The comment was not written: ${why}`);
}
