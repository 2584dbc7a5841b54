// Runs the commonest commands once, and saves the bytecode of the functions that they used for the launcher.
const { writeFileSync } = require('node:fs');
const { programs, scripts } = require('../dist/launcher.js').load();

const RUNS = [
  'plan -f examples/plan/app.yaml --live examples/plan/live.yaml',
  'diff examples/diff/before.yaml examples/diff/after.yaml',
  'validate test/agreement/fixtures',
  'diff test/agreement/fixtures/shop.yaml examples/plan/live.yaml',
  'blame -f examples/plan/live.yaml',
  'rewrite -f examples/plan/app.yaml',
];

(async () => {
  for (const line of RUNS) await programs.cli(line.split(' '));
  for (const [name, script] of scripts) writeFileSync(`dist/${name}.bytecode`, script.createCachedData());
  process.exitCode = 0;
})().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
