// Commits base/ to a temporary repository, copies change/ over it, and reviews that. Arguments go to `fieldwise review`.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), 'fieldwise-example-'));
// With no settings of the user's and a fixed date, the commit is the same each time.
const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', GIT_AUTHOR_DATE: '@1 +0000', GIT_COMMITTER_DATE: '@1 +0000' };
const git = (...args) => execFileSync('git', ['-c', 'user.name=Example', '-c', 'user.email=example@example.com', ...args], { cwd, env });
try {
  cpSync(here('base'), cwd, { recursive: true });
  git('init', '-qb', 'main');
  git('add', '.');
  git('commit', '-qm', 'Deploy the shop');
  cpSync(here('change'), cwd, { recursive: true });
  const args = [here('../../dist/cli.js'), 'review', ...process.argv.slice(2)];
  process.exitCode = spawnSync(process.execPath, args, { cwd, stdio: 'inherit' }).status ?? 2;
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
