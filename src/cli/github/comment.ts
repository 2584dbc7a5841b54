import { FieldwiseError } from '../../manifest/errors.ts';
import { type Json, at, isList, stringAt } from '../../manifest/value.ts';

export interface PullRequest {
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
  const me = stringAt(await request(pull, 'GET', '/user').catch(() => null), 'login');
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

async function request({ api, token }: PullRequest, method: string, path: string, body?: object): Promise<Json> {
  const fail = (why: string): never => {
    throw new FieldwiseError('GITHUB', `The comment was not written: ${why}`);
  };
  const response = await fetch(api + path, {
    method,
    headers: {
      accept: 'application/vnd.github+json',
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
    },
    ...(body && { body: JSON.stringify(body) }),
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => fail('GitHub could not be reached'));
  if (response.status === 403) fail('the token needs "pull-requests: write", which a fork does not get');
  if (!response.ok) fail(`GitHub answered ${response.status}`);
  return (await response.json().catch(() => fail('GitHub answered with something other than JSON'))) as Json;
}
