import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { adaptArguments } from '../../src/cli/callers.ts';
import { ROOT, folder, run } from '../support/cli.ts';

const configMap = (name: string, value: string) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  key: ${value}\n`;
const template = (value: string) => `kind: Secret\nmetadata: {{ include "x" . }\nstringData:\n  a: ${value}\n`;

test('git shows every kind of change through the driver, and goes on to the end', async () => {
  const cwd = folder({
    '.gitattributes': '* diff=fieldwise\n',
    'changed.yaml': configMap('changed', 'one'),
    'gone.yaml': 'apiVersion: v1\nkind: Secret\nmetadata: {name: gone}\nstringData: {a: hush}\n',
    'moved.yaml': configMap('moved-here', 'one'),
    'secret.yaml': template('hush1'),
    'values.yaml': 'replicas: 1\n',
  });
  const env = {
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_DIR: undefined,
    GIT_INDEX_FILE: undefined,
  };
  const git = (...args: string[]) => run('git', args, { cwd, env });
  await git('init');
  await git('add', '.');
  const before = (await git('write-tree')).stdout.trim();
  for (const name of ['gone.yaml', 'moved.yaml']) rmSync(join(cwd, name));
  const files = {
    '-new.yaml': 'apiVersion: v1\nkind: Service\nmetadata: {name: new}\nspec: {type: NodePort}\n',
    'changed.yaml': configMap('changed', 'two'),
    'there.yaml': configMap('moved-here', 'uno'),
    'secret.yaml': template('hush2'),
    'values.yaml': 'replicas: 2\n',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  await git('add', '.');
  const driver = `diff.fieldwise.command='${process.execPath}' '${join(ROOT, 'dist/cli.js')}' diff --preset packaging`;
  const { code, stdout, stderr } = await git('-c', driver, 'diff', '--cached', '-M', before);
  expect([code, stderr]).toEqual([0, '']);
  for (const part of [
    '+ Service default/new is only on the right (b/-new.yaml:1)\n    + .spec:\n        + type: NodePort\n',
    '~ ConfigMap default/changed (a/changed.yaml:1, b/changed.yaml:1)\n    ~ .data.key: one -> two\n',
    '- Secret default/gone is only on the left',
    '~ .data.key: one -> uno',
    '~ secret.yaml, as text (a/secret.yaml:',
    '~ values.yaml, as text\n    @ line 1\n    - replicas: 1\n    + replicas: 2\n',
  ])
    expect(stdout).toContain(part);
  expect(stdout).not.toContain('hush');
}, 30_000);

test('other arguments stay as they are', () => {
  for (const args of [[], ['diff', 'a', 'b'], ['diff', 'a', 'diff'], ['plan', '-f', '.', '-f', '.', '-f', '.']])
    expect(adaptArguments(args)).toEqual(args);
});
