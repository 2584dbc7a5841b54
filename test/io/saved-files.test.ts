// Each kind of file that is read, as Windows and editors save it.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { credentialsFor } from '../../src/io/cluster/credentials.ts';
import { findTarget } from '../../src/io/cluster/target.ts';
import { readRecord } from '../../src/io/files/undo-records.ts';
import { formatYaml, formatYamlStream } from '../../src/model/yaml/write.ts';
import { makeCertificate } from '../support/certificates.ts';
import { ROOT, fieldwise, folder } from '../support/cli.ts';
import { kubeconfigFor } from '../support/fault-proxy.ts';
import { kustomization } from '../support/gitops/plan.ts';
import { LATER, configMap, deployment } from '../workflows/config/support.ts';

const windows = (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
const FORMS: ((text: string) => string | Buffer)[] = [
  windows,
  (text) => Buffer.from(windows(text), 'utf16le'),
  (text) => Buffer.from(windows(text), 'utf16le').swap16(),
  (text) => text.trimEnd(),
];

const sample = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
const SETTINGS = { ...configMap('café\nbar\n'), metadata: { name: 'settings', namespace: 'shop' } };
const { cert, key } = makeCertificate('me');

/** Every file of a folder is saved in each form in turn, and what is read from them must stay the same. */
async function inEveryForm(files: Record<string, string>, read: (dir: string) => Promise<unknown>) {
  const dir = folder(files);
  const expected = await read(dir);
  for (const form of FORMS) {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), form(text));
    expect(await read(dir)).toEqual(expected);
  }
  return expected;
}

const MANIFESTS = { 'a.yaml': formatYaml(SETTINGS), 'b.json': json(configMap('é')), 'none.yaml': '' };
const PLAN = { 'app.yaml': sample('examples/plan/app.yaml'), 'live.yaml': sample('examples/plan/live.yaml') };

test.each<[string, Record<string, string>, string]>([
  ['defaults -f a.yaml -f b.json', MANIFESTS, 'café'],
  [
    'rewrite -f a.yaml -f b.json --rules r',
    { ...MANIFESTS, r: 'patch_rules:\n- rename_object: {from: settings, to: é}\n' },
    'name: é',
  ],
  ['plan -f app.yaml --live live.yaml', { ...PLAN, '.fieldwise.yaml': 'plan:\n  force-conflicts: true\n' }, '5 -> 2'],
  [
    'plan -f a.yaml --live s',
    { ...MANIFESTS, s: sample('test/workflows/plan/fixtures/snapshot-version-1.jsonl') },
    '(a.yaml:1): update',
  ],
  [
    'plan -f a.yaml --live none.yaml --client flux --app-file k',
    { ...MANIFESTS, k: formatYaml(kustomization({ targetNamespace: 'moved' })) },
    'moved/settings',
  ],
  [
    'blame -f live.yaml --managers m -o json',
    {
      'live.yaml': sample('test/workflows/ownership/fixtures/live.yaml'),
      m: sample('test/workflows/ownership/fixtures/managers-version-1.yaml'),
    },
    'Acme',
  ],
  [
    'helm plan web --manifest m --live none.yaml',
    { ...MANIFESTS, m: `---\n# Source: app/templates/a.yaml\n${formatYaml(SETTINGS)}` },
    'shop/settings',
  ],
  [
    'config generate -f a.yaml --descriptor d.json',
    { 'a.yaml': formatYamlStream([configMap('server:\n  port: 81\n'), deployment()]), 'd.json': json(LATER) },
    'port: 81',
  ],
])('%s', async (line, files, words) => {
  const said = await inEveryForm(files, async (cwd) => {
    const { stdout, ...rest } = await fieldwise(line.split(' '), { cwd });
    return { ...rest, stdout: stdout.replace(/\d+ \w+ ago/, 'some time ago') };
  });
  expect(said).toMatchObject({ stdout: expect.stringContaining(words) });
});

test('a kubeconfig, and the token and certificate files that it names', async () => {
  const cluster = { server: 'https://127.0.0.1:1', 'certificate-authority': 'cert' };
  const user = { tokenFile: 'token', 'client-certificate': 'cert', 'client-key': 'key' };
  const config = formatYaml(JSON.parse(readFileSync(kubeconfigFor(cluster, user), 'utf8')));
  const read = await inEveryForm({ config, token: 'abc\n', cert, key }, async (dir) => {
    const target = (await findTarget({ kubeconfig: join(dir, 'config') }, {}))!;
    const credential = await credentialsFor(target, {}).current();
    return [target.server, credential.authorization, String(target.ca), credential.cert, credential.key].map((text) =>
      text.trim(),
    );
  });
  expect(read).toEqual([cluster.server, 'Bearer abc', cert.trim(), cert.trim(), key.trim()]);
});

test('an undo record', async () => {
  const record = json(JSON.parse(sample('test/workflows/ownership/fixtures/undo-version-1.json')));
  const read = await inEveryForm({ record }, (dir) => readRecord(join(dir, 'record')));
  expect(read).toMatchObject({ objects: [{ name: 'login' }] });
});

test.each([
  ['something other than objects', 'replicas: 3\n'],
  ['a misspelt kind', 'apiVersion: apps/v1\nkind: Deploymnet\nmetadata: { name: web }\n'],
])('a --live that holds %s is not taken for an empty cluster without a word', async (_, text) => {
  const cwd = folder({ ...MANIFESTS, 'values.yaml': text });
  const { stdout } = await fieldwise(['plan', '-f', 'a.yaml', '--live', 'values.yaml'], { cwd });
  expect(stdout).toContain('is not used as a live object (values.yaml:1)');
});
