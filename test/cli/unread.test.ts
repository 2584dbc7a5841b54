// Input that is empty, unread or passed over is never "nothing to report".
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { storedRendering } from '../../src/appliers/helm/rendering.ts';
import { blame, createApiServer, diff, plan, readFiles } from '../../src/library/node.ts';
import { parseDocuments } from '../../src/model/yaml/read.ts';
import { fieldwise, folder, runBuilt } from '../support/cli.ts';
import { filesIn } from '../support/files.ts';
import { recordOf } from '../support/helm/records.ts';
import { revision } from '../workflows/helm/fleet.ts';

const map = (name, value = 'a') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  key: ${value}\n`;
const inFolder = (files) => {
  const cwd = folder({ 'none.yaml': '', 'a.yaml': map('a'), ...files });
  return (line, input = '') => fieldwise(line.split(' '), { cwd, input });
};
const codes = ({ caveats }) => caveats.map(({ code }) => code);
const failure = (words) => ({ code: 2, stdout: '', stderr: expect.stringContaining(words) });

describe('a folder with an overlay or a chart below it', () => {
  const files = {
    'overlay/deep/prod/kustomization.yaml': 'resources: [../../../base]\n',
    'overlay/a.yaml': map('a'),
    'chart/web/Chart.yaml': 'name: web\n',
    'chart/web/templates/a.yaml': '{{ include "a" . }}: [\n',
    'bare/deep/Kustomization': '',
    'flux/kustomization.yaml': 'apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a}\n',
  };

  test.each([
    ['diff overlay overlay', 'overlay/deep/prod/kustomization.yaml'],
    ['diff a.yaml bare', 'bare/deep/Kustomization'],
    ['plan -f chart --live none.yaml', 'chart/web/Chart.yaml'],
    ['plan -f a.yaml --previous overlay --live none.yaml', 'kustomize build'],
    ['audit -f overlay', 'kustomize build'],
    ['audit --live a.yaml --manifest chart', 'helm template'],
    ['helm plan web --manifest chart --live none.yaml', 'helm template'],
  ])('is refused by %s', async (line, words) => expect(await inFolder(files)(line)).toMatchObject(failure(words)));

  test.each(['rewrite -f overlay', 'plan -f a.yaml --live overlay --fail-on refused', 'diff flux flux'])(
    'is plain files to %s',
    async (line) => expect((await inFolder(files)(line)).code).toBe(0),
  );

  test('is refused by the library', async () => {
    const texts = await readFiles(join(folder(files), 'overlay'));
    await expect(diff(texts, texts)).rejects.toMatchObject({ code: 'NOT_RENDERED' });
    await expect(plan(texts, { live: [] })).rejects.toMatchObject({ code: 'NOT_RENDERED' });
  });
});

describe('subfolders', () => {
  const files = {
    'left/a.yaml': map('a'),
    'right/a.yaml': map('a'),
    'right/.base/b.yaml': map('b'),
    'right/sub/c.yaml': map('c'),
    'right/.git/d.yaml': map('d'),
    'right/..data/a.yaml': map('a'),
    'right/.github/workflows/ci.yaml': `on: push\nrun: |\n${map('e').replace(/^/gm, '  ')}`,
    'right/.github/kind.yaml': 'apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n',
    'right/.vscode/settings.json': '{ // apiVersion\n "a": [ }',
  };

  test('that are hidden give their manifests, and nothing else', async () => {
    const { objects, caveats } = JSON.parse((await inFolder(files)('diff -R left right -o json')).stdout);
    expect([objects.map(({ status, name }) => `${status} ${name}`), caveats]).toEqual([['added b', 'added c'], []]);
  });

  test('that are hidden do not hide a broken manifest', async () => {
    const command = inFolder({ ...files, 'right/.base/b.yaml': map('b', '[') });
    expect(await command('diff left right')).toMatchObject(failure('right/.base/b.yaml'));
  });

  test.each(['rewrite', 'defaults'])('of other tools are left alone by %s in place', async (command) => {
    const cwd = folder({ ...files, 'right/.base/b.yaml': 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: b\n' });
    const before = filesIn(cwd);
    expect((await fieldwise([command, '-R', '-f', 'right', '--output-dir', 'right'], { cwd })).code).toBe(0);
    const filled = command === 'defaults' && { 'right/.base/b.yaml': expect.stringContaining('type: Opaque') };
    expect(filesIn(cwd)).toEqual({ ...before, ...filled });
  });

  test('are named once in a plan without -R', async () => {
    const command = inFolder(files);
    const notes = async (flags) =>
      JSON.parse((await command(`plan --live none.yaml -o json ${flags}`)).stdout).caveats.filter(
        ({ code }) => code === 'SUBFOLDERS_INCLUDED',
      );
    expect(await notes('-f right/')).toMatchObject([
      { message: expect.stringContaining('(right/.base/b.yaml:1, right/sub/c.yaml:1)') },
    ]);
    expect([await notes('-f right -R'), await notes('-f ./left -f right/sub/c.yaml')]).toEqual([[], []]);
  });
});

test('a plan for kubectl names the objects that its -n would refuse', async () => {
  const command = inFolder({ 'b.yaml': map('b').replace('name: b', 'name: b\n  namespace: other') });
  const notes = async (flags) =>
    JSON.parse((await command(`plan -f a.yaml -f b.yaml --live none.yaml -o json${flags}`)).stdout).caveats.filter(
      ({ code }) => code === 'NAMESPACE_DIFFERS',
    );
  expect(await notes(' -n shop')).toMatchObject([{ message: expect.stringContaining('(b.yaml:1)') }]);
  for (const flags of ['', ' -n other', ' -n shop --client api']) expect(await notes(flags)).toEqual([]);
});

describe('a repeated key', () => {
  const joined = map('one') + map('two');

  test.each([
    'diff two.yaml two.yaml',
    'plan -f two.yaml --live none.yaml',
    'plan -f a.yaml --live two.yaml',
    'rewrite -f two.yaml',
  ])('that is the top-level kind stops %s', async (line) =>
    expect(await inFolder({ 'two.yaml': `# two\n${joined}` })(line)).toMatchObject(failure('two.yaml:9: ')),
  );

  test('that is the top-level kind stops a drop-in', async () => {
    const cwd = folder({ 'in/two.yaml': joined });
    const { code, stdout, stderr } = await runBuilt('k8s-defaults', ['-input-dir', 'in', '-output-dir', 'out'], {
      cwd,
    });
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('two.yaml:8: ')]);
  });

  test('does not make a stored Helm release unreadable', () => {
    const { objects } = storedRendering({ content: { manifest: joined }, record: 'web' } as any);
    expect(objects).toMatchObject([{ object: { metadata: { name: 'two' } } }]);
  });

  test.each([
    ['a: 1\nb: 1\na: 2\n', [2]],
    ['x:\n- {b: 1, b: 2}\na: 2\n', [1]],
    ['"a": 1\n\na: 2\n', [2]],
    ['{"a": 1,\n "b": "c:d",\n "a": 2}', [2]],
    ['x: &x {a: 1}\n<<: *x\na: 2\n', []],
    ['{"x": [{"a": 1}, {"a": 1}], "a": 2}', []],
  ])('is found in %j, and the last value counts', (text, offsets) => {
    const [document] = parseDocuments(text, 'f');
    expect([document?.value, document?.repeats?.map(({ offset }) => offset) ?? []]).toMatchObject([{ a: 2 }, offsets]);
  });

  test('is one caveat of each report, with its lines', async () => {
    const text = `${map('a')}  key: b\n`;
    const caveat = { code: 'DUPLICATE_YAML_KEY', message: expect.stringContaining('(left:7, right:7)') };
    expect((await diff(text, text)).caveats).toEqual([caveat]);
    expect(codes(await plan(text, { live: [] }))).toContain(caveat.code);
    expect(codes(await plan(map('a'), { live: text }))).toContain(caveat.code);
    const { stdout } = await inFolder({ 'b.yaml': text })('helm plan web --manifest b.yaml --live none.yaml');
    expect(stdout).toContain('b.yaml:7');
    for (const command of ['rewrite', 'defaults'])
      expect((await inFolder({ 'b.yaml': text })(`${command} -f b.yaml`)).stderr).toContain('b.yaml:7');
  });
});

describe('an empty pipe', () => {
  test.each([
    'audit -f -',
    'audit -f a.yaml -f -',
    'blame -f a.yaml -f -',
    'helm status --check --live -',
    'helm plan web --manifest a.yaml --manifest - --live none.yaml',
    'plan -f a.yaml -f - --live none.yaml',
    'rewrite -f a.yaml -f -',
    'defaults -f - -f a.yaml',
    'diff a.yaml - --suggest-rules',
    'config generate -f a.yaml -f -',
  ])('stops %s', async (line) =>
    expect(await inFolder({})(line, '---\n# none\n')).toMatchObject(failure('no objects in standard input')),
  );

  test('is a cluster without these objects to a plan, and an empty List is an answer', async () => {
    expect((await inFolder({})('plan -f a.yaml --live -')).code).toBe(1);
    expect((await inFolder({})('plan -f a.yaml -f - --live none.yaml', 'kind: List\nitems: []')).code).toBe(1);
  });

  test.each(['audit -f a.yaml -n misspelt', 'helm status --check --live a.yaml'])(
    'is like a file with nothing for %s',
    async (line) => expect((await inFolder({})(line)).code).toBe(2),
  );
});

describe('what a snapshot could not read', () => {
  const [header, ...saved] = readFileSync('test/workflows/plan/fixtures/snapshot-version-1.jsonl', 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const secret = 'apiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: shop}\n';

  /** A snapshot of the namespace shop, by a user who may not read one kind, or one object of it. */
  function lacking(kind, name = '', more: any[] = []) {
    const objects = [...saved.filter((one) => one.kind !== kind || (name && one.metadata.name !== name)), ...more];
    const kinds = ['Secret', 'ConfigMap', 'HorizontalPodAutoscaler.autoscaling'].filter((one) => one !== kind);
    const byName = header.scope.filter((one) => one.kind !== kind || (name && one.name !== name));
    const scope = [...byName, ...kinds.map((one) => ({ kind: one, namespace: 'shop', name: '' }))];
    const unreadable = [{ kind, namespace: 'shop', name, reason: 'it is forbidden' }];
    return [{ ...header, objectCount: objects.length, scope, unreadable }, ...objects]
      .map((one) => JSON.stringify(one))
      .join('\n');
  }
  const record = recordOf(revision('web', 1, 'deployed', { namespace: 'shop' }));

  test.each([
    ['blame', lacking('Secret'), 'Secret', 0],
    ['blame secret,cm', lacking('Secret'), 'secrets', 0],
    ['why .data', lacking('Secret'), 'all', 0],
    ['extract --clean', lacking('Secret', 'db'), 'Secret', 0],
    ['audit --fail-on error', lacking('Secret'), 'Pod,secret', 0],
    ['plan -f secret.yaml', lacking('Secret'), 'Secret', 0],
    ['helm status -A', lacking('Secret', 'db'), 'Secret', 0],
    ['helm status -A', lacking('ConfigMap'), 'ConfigMap', 0],
    ['helm status -A', lacking('ConfigMap', '', [record]), 'ConfigMap', 0],
    ['helm plan web -n shop --manifest secret.yaml --take-ownership', lacking('ConfigMap'), 'ConfigMap', 1],
  ])('is said by %s, which exits 2 unless it is allowed', async (line, snapshot, kind, code) => {
    const command = inFolder({ 'live.json': snapshot, 'secret.yaml': secret });
    const [refused, allowed] = await Promise.all(
      ['Service', kind].map((one) => command(`${line} --live live.json --allow-unreadable ${one}`)),
    );
    expect([refused?.code, allowed?.code]).toEqual([2, code]);
    for (const result of [refused, allowed])
      expect(`${result?.stdout}${result?.stderr}`).toMatch(/forbidden|may not list/);
  });

  test('does not concern a command about another kind', async () => {
    expect((await inFolder({ 'live.json': lacking('Secret') })('blame cm --live live.json')).code).toBe(0);
  });

  test('is not taken for an object that does not exist', async () => {
    expect(await inFolder({ 'live.json': lacking('Secret', 'db') })('blame secret db --live live.json')).toMatchObject(
      failure('forbidden'),
    );
  });

  test('includes the values that it masks', async () => {
    const command = inFolder({ 'live.json': lacking('ConfigMap'), 'secret.yaml': `${secret}data: {password: YQ==}\n` });
    const line = 'plan -f secret.yaml --live live.json --field-manager other --fail-on refused';
    expect([(await command(line)).code, (await command(`${line} --allow-unreadable Secret`)).code]).toEqual([2, 0]);
  });

  test('may be allowed in the project file', async () => {
    const cwd = folder({
      'live.json': lacking('Secret'),
      'secret.yaml': secret,
      '.fieldwise.yaml': 'plan:\n  allow-unreadable: [Secret]\n',
    });
    expect((await fieldwise(['plan', '-f', 'secret.yaml', '--live', 'live.json'], { cwd })).code).toBe(0);
  });

  test('may be allowed in the library', async () => {
    const [live, allowUnreadable] = [lacking('Secret'), ['Secret']];
    await expect(blame(live)).rejects.toThrow('could not read Secret');
    expect(codes(await blame(live, { allowUnreadable }))).toContain('UNREADABLE_ALLOWED');
    const { objects } = await plan(secret, { live, allowUnreadable });
    expect(objects).toMatchObject([{ action: 'unknown', caveats: [{ code: 'UNREADABLE_ALLOWED' }] }]);
  });
});

test("the library's server hands over the model's caveats", async () => {
  const server = await createApiServer();
  const gadget = { apiVersion: 'example.com/v1', kind: 'Gadget', metadata: { name: 'a' } };
  server.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } }, { fieldManager: 'ci' });
  expect(server.caveats()).toEqual([]);
  for (const fieldManager of ['ci', 'ops']) server.apply(gadget, { fieldManager });
  expect(server.caveats()).toMatchObject([{ code: 'NO_SCHEMA', object: { kind: 'Gadget', name: 'a' } }]);
  expect(server.caveats({ ...gadget, name: 'a' })).toHaveLength(1);
  expect(server.caveats({ ...gadget, name: 'b' })).toEqual([]);
});
