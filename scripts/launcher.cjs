// Loads dist/main.js with the bytecode that the build saved for it, which halves the time of a short run.
// V8 declines the bytecode of another Node version, and then compiles the source as usual.
const { readFileSync } = require('node:fs');
const path = require('node:path');
const { Script } = require('node:vm');

const filename = path.join(__dirname, 'main.js');

function savedBytecode() {
  try {
    return readFileSync(`${filename}.bytecode`);
  } catch {
    return undefined;
  }
}

// The file is one function, in ASCII.
const script = new Script(readFileSync(filename, 'latin1'), { filename, cachedData: savedBytecode() });
// Inlining triples the optimising compiler's work, which few runs last long enough to pay back. A later V8 may not know
// the flag, and would say so. Bytecode is declined under other flags than its own: ours above, and that of Node's modules.
let setInlining = () => {};

function requireBuiltIn(name) {
  setInlining(true);
  const exports = require(name);
  setInlining(false);
  return exports;
}

const main = {};
script.runInThisContext()(main, requireBuiltIn, __dirname);
const programs = main.exports.PROGRAMS;

function run(name) {
  const { setFlagsFromString } = require('node:v8');
  if (Number.parseInt(process.versions.node) <= 24)
    setInlining = (on) => setFlagsFromString(on ? '--turbo-inlining' : '--no-turbo-inlining');
  setInlining(false);
  return programs[name](process.argv.slice(2));
}

module.exports = { programs, script, run };
