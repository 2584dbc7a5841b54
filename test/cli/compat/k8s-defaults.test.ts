import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, runBuilt } from '../../support/cli.ts';
import { filesIn } from '../../support/files.ts';

const ACCOUNT = 'apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web\n';
const FLAGS = ['-input-dir', 'in', '-output-dir=out', '-overwrite'];

test('each object gets a flat file, and an empty namespace if it had none', async () => {
  const cwd = folder({ 'in/sub/account.yaml': ACCOUNT, 'in/notes.txt': '', 'out/old.yaml': ACCOUNT });
  const result = await runBuilt('k8s-defaults', FLAGS, { cwd, env: { KUBECONFIG: join(cwd, 'none') } });
  expect(result).toEqual({ code: 0, stdout: '', stderr: 'in/notes.txt: skipping non-yaml file\n' });
  expect(filesIn(join(cwd, 'out'))).toEqual({ 'account.yaml': `${ACCOUNT}  namespace: ""\n` });
});

test('a refusal goes to stdout, exits 1 and writes nothing', async () => {
  const cwd = folder({ 'in/a.yaml': ACCOUNT, 'in/b.yaml': `${ACCOUNT}secrets: 3\n`, 'out/old.yaml': ACCOUNT });
  const { code, stdout } = await runBuilt('k8s-defaults', FLAGS, { cwd, env: { KUBECONFIG: join(cwd, 'none') } });
  expect([code, stdout]).toEqual([
    1,
    expect.stringContaining('in/b.yaml:1: the server would refuse ServiceAccount web'),
  ]);
  expect(Object.keys(filesIn(join(cwd, 'out')))).toEqual(['old.yaml']);
});
