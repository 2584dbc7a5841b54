import { cpSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folder, runBuilt } from '../../support/cli.ts';
import { thirdPartyOrSkip } from '../../support/third-party.ts';
import { filesIn } from '../../support/files.ts';

const RECORDINGS = thirdPartyOrSkip('compat/yaml-patch');
const IN_OUT = ['-input-dir', 'in', '-output-dir', 'out'];
const yamlPatch = (cwd, ...args) => runBuilt('yaml-patch', args, { cwd });

describe.skipIf(!RECORDINGS)("the original's recorded runs", () => {
  const names = RECORDINGS ? readdirSync(RECORDINGS).filter((name) => /^\d/.test(name)) : ['none'];
  test.each(names)('%s', async (name) => {
    const dir = folder();
    cpSync(join(RECORDINGS, name), dir, { recursive: true });
    const recorded = (file) => readFileSync(join(dir, file), 'utf8');
    const { code, stdout, stderr } = await yamlPatch(dir, ...recorded('args').trimEnd().split('\n'));
    expect(code).toBe(Number(recorded('exit')));
    expect(filesIn(join(dir, 'out'))).toEqual(filesIn(join(dir, 'expected')));
    // Errors are in our own words, and the original prints a `test` as `replace`.
    if (code !== 0) return expect([!stdout, !stderr]).toEqual([!recorded('stdout.txt'), !recorded('stderr.txt')]);
    expect(stdout.replaceAll('\t test ', '\t replace ')).toBe(recorded('stdout.txt'));
    expect(stderr).toBe(recorded('stderr.txt'));
  });
});

test('every document of every YAML file gets a file of its own', async () => {
  const dir = folder({
    'in/all.yml': '---\n---\n{kind: A, metadata: {name: one}}\n---\n{kind: B, metadata: {name: "a/b"}}\n',
    'in/empty.yaml': '# nothing\n',
    'in/list.yaml': 'kind: List\nitems: [{big: 18446744073709551615}]\n',
    'in/README.md': 'words',
  });
  expect(await yamlPatch(dir, ...IN_OUT)).toEqual({
    code: 0,
    stdout: '',
    stderr: 'in/README.md: skipping non-yaml file\n',
  });
  expect(filesIn(join(dir, 'out'))).toEqual({
    'all-A-one.yml': 'kind: A\nmetadata:\n  name: one\n',
    'all-B-a_b.yml': 'kind: B\nmetadata:\n  name: a/b\n',
    'list.yaml': 'items:\n- big: 18446744073709551615\nkind: List\n',
  });
});

test('stale rules and todos are reported in the format that scripts read, with Secrets masked', async () => {
  const dir = folder({
    'in/s.yaml': 'kind: Secret\nstringData: {key: hunter2}\nmetadata: {name: s}\n',
    'rules.yaml': `patch_rules:
    - {name: later, todo: true, remove_field: /stringData, rename_object: {from: s, to: t}}
    - {name: typo, match: [{op: tset, path: /kind}]}
    - {name: map, match: [{op: test, path: /spec, value: {b: [1.5, null], a: x}}]}`,
  });
  const { code, stdout } = await yamlPatch(dir, ...IN_OUT, '--rules=rules.yaml', '-print-todo');
  expect(code).toBe(0);
  expect(stdout.split('\n')).toEqual([
    'rule "typo" matching step 0:',
    '\t tset /kind did not match any objects in:',
    '\t\tin/s.yaml',
    'rule "map" matching step 0:',
    '\t test /spec: map[a:x b:[1.5 <nil>]] did not match any objects in:',
    '\t\tin/s.yaml',
    '',
    '#  later',
    'in/s.yaml',
    '```yaml',
    'metadata:',
    '  name: s',
    'stringData:',
    "  key: '***'",
    '```',
    '',
  ]);
});

test.each([
  ['broken YAML', { 'in/b.yaml': 'a: 1\n b: 2\n' }, [], /^error: in\/b.yaml:2: not valid YAML/],
  ['a list for a document', { 'in/b.yaml': '- a\n' }, [], /^error: in\/b.yaml:1: expected a map/],
  ['one name for two objects', { 'in/b.yaml': 'kind: A\n' }, ['-output-template', '{{.kind}}.yaml'], /would both be/],
  ['a name outside the folder', {}, ['-output-template', '../{{.kind}}.yaml'], /outside the output folder/],
  ['a rule file in the output folder', {}, ['-rules', 'out/old.yaml'], /will not replace out: it holds out\/old.yaml/],
])('%s exits 1 and leaves the output alone', async (_, files, args, message) => {
  const dir = folder({ 'in/a.yaml': 'kind: A\n', 'out/old.yaml': '# old\n', ...files });
  const before = filesIn(dir);
  expect(await yamlPatch(dir, ...IN_OUT, ...args)).toMatchObject({ code: 1, stdout: expect.stringMatching(message) });
  expect(filesIn(dir)).toEqual(before);
});

test('a run in place does not delete a file that it skipped', async () => {
  const dir = folder({ 'in/a.json': '{"kind": "A"}' });
  expect(await yamlPatch(dir, '-input-dir', 'in', '-output-dir', 'in')).toMatchObject({ code: 1 });
  expect(Object.keys(filesIn(dir))).toEqual(['in/a.json']);
});

test.each([
  [['-h'], 0, /^Usage: yaml-patch/],
  [['-rule', 'x'], 2, /unknown flag -rule\nDid you mean -rules\?/],
  [[], 1, /-input-dir is required\n\nUsage/],
])('%j exits %i with the usage on stderr', async (args, code, message) => {
  expect(await yamlPatch(folder(), ...args)).toEqual({ code, stdout: '', stderr: expect.stringMatching(message) });
});
