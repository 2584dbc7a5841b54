// The hostile text and the secret of formats.test.ts, through the other commands that have every format.
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { createApiServer } from '../../src/library/api-server.ts';
import { stringify } from '../../src/library/input.ts';
import { fieldwise, folder } from '../support/cli.ts';
import { HOSTILE, SECRET } from './hostile.ts';

const MANAGERS = ['<img src=x> @octocat', '`` ::error::x ##[error] [a](https://example.invalid)'];
const objectsWith = (word) => [
  { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, data: { password: btoa(SECRET + word) } },
  ...HOSTILE.map((text) => ({
    apiVersion: 'example.com/v1',
    kind: 'Thing',
    metadata: { name: text.replace(/[/%]/g, '') },
    spec: { [text]: text + word },
  })),
];
const live = await (async () => {
  const server = await createApiServer();
  const [secret, ...things] = objectsWith('old');
  for (const fieldManager of MANAGERS) server.apply(secret, { fieldManager });
  const entries = (key) =>
    MANAGERS.map((manager) => ({
      manager,
      operation: 'Apply',
      apiVersion: 'example.com/v1',
      fieldsType: 'FieldsV1',
      fieldsV1: { 'f:spec': { [`f:${key}`]: {} } },
    }));
  const owned = things.map((thing, index) => ({
    ...thing,
    metadata: { ...thing.metadata, managedFields: entries(HOSTILE[index]) },
  }));
  return stringify([...server.list(), ...owned]);
})();

test.each(['diff live.yaml new.yaml', 'blame -f live.yaml', 'audit --live live.yaml'])(
  '%s keeps text as text, and a secret out, in every format',
  async (line) => {
    const cwd = folder({ 'live.yaml': live, 'new.yaml': stringify(objectsWith('new')) });
    const reports = await Promise.all(
      ['text', 'markdown', 'github', 'html'].map(
        async (format) => (await fieldwise([...line.split(' '), '-o', format], { cwd })).stdout,
      ),
    );
    for (const report of reports) {
      expect(report).toMatch(/Secret \S*login[^]*octocat|octocat[^]*Secret \S*login/);
      expect(report).not.toMatch(new RegExp(`${SECRET}|${btoa(SECRET).slice(0, 16)}|(?!\\n)\\p{Cc}|##\\[`, 'u'));
    }
    const [text, markdown, github, html] = reports;
    expect(text).not.toMatch(/^\s*::/m);
    expect((marked.parse(markdown) as string).replace(/<code[^>]*>[^]*?<\/code>/g, '')).not.toMatch(
      /<img|<a |<h1|@octocat/,
    );
    for (const one of github.trimEnd().split('\n'))
      expect(one).toMatch(/^::(?:error|warning|notice) [^:]*title=[^:,]+::/);
    expect(html.match(/<img|<\/script>/g)).toEqual(['</script>']);
  },
);

test('--max-length shortens the Markdown, which says what it left out', async () => {
  const cwd = folder({ 'live.yaml': live, 'new.yaml': stringify(objectsWith('new')) });
  const markdown = (...flags) => fieldwise(['diff', 'live.yaml', 'new.yaml', '-o', 'markdown', ...flags], { cwd });
  expect((await markdown()).stdout.length).toBeGreaterThan(1000);
  const { code, stdout } = await markdown('--max-length', '1000');
  expect(code).toBe(1);
  expect(stdout.length).toBeLessThanOrEqual(1000);
  expect(stdout).toMatch(/left out/i);
});
