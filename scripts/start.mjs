// Shows two plans and a diff of the examples. Each must end with the exit code that it is there to show.
import { spawnSync } from 'node:child_process';

const DEMOS = [
  { args: ['plan', '-f', 'examples/plan/cache.yaml', '--live', 'examples/plan/live.yaml'], exit: 3 },
  { args: ['plan', '-f', 'examples/plan/app.yaml', '--live', 'examples/plan/live.yaml'], exit: 3 },
  { args: ['diff', 'examples/diff/before.yaml', 'examples/diff/after.yaml'], exit: 1 },
];

for (const { args, exit } of DEMOS) {
  console.log(`\n$ fieldwise ${args.join(' ')}\n`);
  const options = { cwd: new URL('..', import.meta.url), stdio: 'inherit' };
  if (spawnSync(process.execPath, ['dist/cli.js', ...args], options).status !== exit) process.exitCode = 1;
}
