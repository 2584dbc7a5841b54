import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { parseYaml } from '../../../src/model/yaml/read.ts';
import { ROOT, folder, run, runBuilt } from '../../support/cli.ts';

const TOKEN = 'made-up-token';
const PLAN = 'plan -f "plan/app.yaml" --live plan/live.yaml';

/** The three endpoints of GitHub's API that the action uses, on loopback, as a workflow's own token sees them. */
async function github(comments: any[] = [], { readOnly = false, faults = [] as any[] } = {}) {
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, 'http://127.0.0.1');
    const reply = (code, body = {}) => void response.writeHead(code).end(JSON.stringify(body));
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return reply(401);
    if (faults[0]?.at === `${request.method} ${pathname.split('/').at(-1)}`) {
      const { status, headers, message } = faults.shift();
      return void response.writeHead(status, headers).end(JSON.stringify({ message }));
    }
    if (pathname === '/user' || (readOnly && request.method !== 'GET')) return reply(403);
    const route = `${request.method} ${pathname.replace('/repos/shop/web/issues', '')}`;
    const [size, page] = ['per_page', 'page'].map((name) => Number(searchParams.get(name)));
    if (route === 'GET /7/comments') return reply(200, comments.slice((page - 1) * size, page * size));
    const { body } = JSON.parse(await text(request));
    if (body.length > 65_536) return reply(422);
    if (route === 'POST /7/comments')
      return reply(201, comments[comments.push({ id: comments.length + 1, user: { type: 'Bot' }, body }) - 1]);
    const comment = comments.find(({ id }) => route === `PATCH /comments/${id}`);
    return comment ? reply(200, Object.assign(comment, { body })) : reply(404);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());

  return async (args, inputs = {}, script = '') => {
    const dir = folder({
      'event.json': '{"pull_request": {"number": 7, "head": {"sha": "c0ffee1"}}}',
      summary: '',
      output: '',
    });
    const env = {
      GITHUB_API_URL: `http://127.0.0.1:${(server.address() as any).port}`,
      GITHUB_REPOSITORY: 'shop/web',
      GITHUB_WORKSPACE: ROOT,
      GITHUB_EVENT_PATH: join(dir, 'event.json'),
      GITHUB_STEP_SUMMARY: join(dir, 'summary'),
      GITHUB_OUTPUT: join(dir, 'output'),
      INPUT_TOKEN: TOKEN,
      INPUT_ARGS: args,
      ...inputs,
    };
    const options = { cwd: join(ROOT, 'examples'), env };
    const result = await (script ? run('bash', ['-c', script], options) : runBuilt('github-action', [], options));
    expect(result.stdout + result.stderr).not.toContain(TOKEN);
    return {
      ...result,
      summary: readFileSync(env.GITHUB_STEP_SUMMARY, 'utf8'),
      output: readFileSync(env.GITHUB_OUTPUT, 'utf8'),
    };
  };
}

test('it annotates, writes the summary, and keeps one comment up to date', async () => {
  const comments = Array.from({ length: 150 }, (_, index) => ({
    id: index + 1,
    user: { type: 'User' },
    body: '<!-- fieldwise:fieldwise -->\nnot ours',
  }));
  const act = await github(comments);

  const refused = await act(PLAN);
  expect(refused).toMatchObject({
    code: 3,
    output: 'exit-code=3\n',
    summary: expect.stringContaining('#### Refused (1)'),
  });
  expect(refused.stdout).toContain('::error file=examples/plan/app.yaml,line=1,');
  expect(comments.slice(150)).toMatchObject([{ body: expect.stringMatching(/1 in conflict[^]*For commit c0ffee1/) }]);

  expect(await act(`${PLAN} --force-conflicts`)).toMatchObject({ code: 0, output: 'exit-code=1\n' });
  expect(comments.slice(150)).toMatchObject([{ body: expect.stringContaining('3 to update') }]);

  expect(await act('plan -f missing.yaml --live plan/live.yaml')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('missing.yaml'),
  });
  expect(comments.slice(150)).toMatchObject([{ body: expect.stringContaining('no report for this commit') }]);

  expect(
    await act('diff diff/before.yaml diff/after.yaml', { INPUT_COMMENT_KEY: 'other -->', INPUT_FAIL_ON: 'changes' }),
  ).toMatchObject({ code: 1 });
  expect(comments.slice(151)).toMatchObject([{ body: expect.stringMatching(/^<!-- [^>]+ -->\n### fieldwise diff/) }]);
});

test('a token that may not comment gives a warning, and the verdict stands', async () => {
  const act = await github([], { readOnly: true });
  expect(await act(`${PLAN} --force-conflicts`)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^::warning .*pull-requests: write/m),
  });
});

test('a short rate limit is waited for, and a long one is not blamed on permissions', async () => {
  const comments = [];
  const act = await github(comments, {
    faults: [
      {
        at: 'POST comments',
        status: 403,
        headers: { 'x-ratelimit-remaining': '0' },
        message: 'API rate limit exceeded',
      },
      { at: 'GET user', status: 502 },
      { at: 'POST comments', status: 429, headers: { 'retry-after': '0' } },
    ],
  });
  expect(await act(PLAN)).toMatchObject({ code: 3, stdout: expect.stringMatching(/^::warning .*rate limit/m) });
  // Not knowing who it is, it could not tell its own comment.
  expect((await act(PLAN)).stdout).toMatch(/^::warning .*answered 502/m);
  expect(comments).toEqual([]);
  expect((await act(PLAN)).stdout).not.toContain('not written');
  expect(comments).toHaveLength(1);
});

test("a huge report keeps within GitHub's limits, and the runner obeys nothing in it", async () => {
  const side = (value) =>
    [...Array(600).keys()]
      .map((index) => `---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c${index}}, data: {a: "${value}"}}\n`)
      .join('');
  const dir = folder({ left: side('古'.repeat(350)), right: side(`##[error]${'新'.repeat(350)}`) });
  const comments: any[] = [];
  const { stdout, summary } = await (await github(comments))(`diff "${dir}/left" "${dir}/right" -o json`);
  expect(comments).toMatchObject([{ body: expect.stringContaining('Left out') }]);
  expect(summary).toContain('Left out');
  expect(Buffer.byteLength(summary)).toBeLessThanOrEqual(2 ** 20);
  const obeyed = stdout.replace(/^::stop-commands::(\S+)\n[^]*\n::\1::\n/, '');
  expect(obeyed).not.toContain('##[');
  expect(obeyed.match(/^::notice /gm)).toHaveLength(10);
});

test('arguments that cannot be read replace the old report too', async () => {
  const comments = [];
  const act = await github(comments);
  expect(await act('plan -f "app')).toMatchObject({ code: 2, output: 'exit-code=2\n' });
  expect(comments).toMatchObject([{ body: expect.stringContaining('no report for this commit') }]);
});

test('action.yml hands each input to the program, and its step runs', async () => {
  const { inputs, runs }: any = parseYaml(readFileSync('action.yml', 'utf8'), 'action.yml');
  const step = runs.steps.find(({ id }) => id === 'fieldwise');
  const given = { args: PLAN, 'fail-on': 'error', token: TOKEN };
  const valueOf = (text) =>
    text.replace(/^\$\{\{ inputs\.(\S+) \}\}$/, (_, name) => given[name] ?? inputs[name].default);
  const env = Object.fromEntries(Object.entries(step.env).map(([name, text]) => [name, valueOf(text)]));
  const comments = [];
  const act = await github(comments);
  const result = await act('', { INPUT_TOKEN: '', ...env, PROGRAM: join(ROOT, 'dist/github-action.js') }, step.run);
  expect(result).toMatchObject({ code: 0, output: 'exit-code=3\n' });
  expect(comments).toMatchObject([{ body: expect.stringMatching(/^<!-- fieldwise:fieldwise -->/) }]);
});

test('no shell reads the arguments', async () => {
  const act = await github();
  expect(await act('diff $(echo) diff/after.yaml', { INPUT_COMMENT: 'false' })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('$(echo)'),
  });
});
