import { setTimeout as sleep } from 'node:timers/promises';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { type Json, at, isList, stringAt } from '../../model/object/value.ts';

interface PullRequest {
  /** The root of GitHub's API. */
  readonly api: string;
  /** `owner/name` */
  readonly repository: string;
  readonly number: number;
  readonly token: string;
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
  const wait = Number(response.headers.get('retry-after') ?? Infinity);
  if ((await isRateLimit(response)) && wait <= MAX_WAIT_SECONDS) {
    await sleep(wait * 1000);
    response = await send(pull, method, path, body);
  }
  if (await isRateLimit(response)) fail("the token has reached GitHub's rate limit");
  if (response.status === 403) fail('the token needs "pull-requests: write", which a fork does not get', FORBIDDEN);
  if (!response.ok) fail(`GitHub answered ${response.status}`);
  return (await response.json().catch(() => fail('GitHub answered with something other than JSON'))) as Json;
}

function send({ api, token }: PullRequest, method: string, path: string, body?: object): Promise<Response> {
  return fetch(api + path, {
    method,
    headers: {
      accept: 'application/vnd.github+json',
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      'user-agent': 'fieldwise',
    },
    ...(body && { body: JSON.stringify(body) }),
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => fail('GitHub could not be reached'));
}

/** GitHub also answers 403 for a rate limit, and then only its message is sure to say so. */
async function isRateLimit(response: Response): Promise<boolean> {
  if (response.status !== 403) return response.status === 429;
  return /rate limit/i.test(
    await response
      .clone()
      .text()
      .catch(() => ''),
  );
}

function fail(why: string, code = 'GITHUB'): never {
  throw new FieldwiseError(code, `The comment was not written: ${why}`);
}
