// Runs the commonest commands once, and saves the bytecode of the functions that they used for the launcher.
const { readFileSync, readdirSync, rmSync, writeFileSync } = require('node:fs');
const { setFlagsFromString } = require('node:v8');
const { Script } = require('node:vm');
const { CLUSTER_PACK, bytecodeFile, load } = require('../dist/launcher.js');

const { programs, scripts } = load();

const FIXTURES = 'test/agreement/fixtures';
const EDITED = 'dist/edited.yaml';
const RUNS = [
  'diff examples/diff/before.yaml examples/diff/after.yaml',
  `diff ${FIXTURES} ${EDITED}`,
  `diff ${FIXTURES}/shop.yaml examples/plan/live.yaml`,
  'plan -f examples/plan/app.yaml --live examples/plan/live.yaml',
  `validate ${FIXTURES}`,
  'blame -f examples/plan/live.yaml',
  'rewrite -f examples/plan/app.yaml',
];

/** The bytecode of all of a pack's functions, whether they have run or not. */
function wholeBytecode(name) {
  setFlagsFromString('--no-lazy');
  const script = new Script(readFileSync(`dist/${name}`, 'latin1'));
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

/** The fixtures with other images and a change to every object. */
function editedFixtures() {
  return readdirSync(FIXTURES)
    .map((file) => readFileSync(`${FIXTURES}/${file}`, 'utf8'))
    .join('\n---\n')
    .replace(/image: \S+$/gm, 'image: registry.example.com/a-team/an-application-with-a-long-name/server:2.0.0')
    .replace(/^metadata:$/gm, '$&\n  finalizers: [example.com/edited]');
}

(async () => {
  writeFileSync(EDITED, editedFixtures());
  for (const line of RUNS) await programs.cli(line.split(' '));
  rmSync(EDITED);
  for (const [name, script] of scripts) writeFileSync(`dist/${bytecodeFile(name)}`, script.createCachedData());
  // No run here reaches a cluster.
  writeFileSync(`dist/${bytecodeFile(CLUSTER_PACK)}`, wholeBytecode(CLUSTER_PACK));
  process.exitCode = 0;
})().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
