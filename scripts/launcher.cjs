// Loads dist/main.js with the bytecode that the build saved for it, which halves the time of a short run.
// V8 declines the bytecode of another Node version, and then compiles the source as usual.
const { readFileSync } = require('node:fs');
const path = require('node:path');
const { Script } = require('node:vm');

// Few runs last long enough to pay back the optimising compiler's work. Inlining triples that work, and Node 20
// starts it on so many functions that it takes a core from the run. A V8 that does not know a flag would say so.
// These are switched while the compiler's thread runs, so it must read none of them: V8 aborts if a limit such as
// --max-inlined-bytecode-size changes in the middle of a function.
const major = Number.parseInt(process.versions.node);
const FLAGS = [
  { known: major <= 24, ours: '--no-turbo-inlining', usual: '--turbo-inlining' },
  { known: major === 20, ours: '--interrupt-budget=150000', usual: '--interrupt-budget=67584' },
  // Otherwise a major collection often starts once the work is done, and the exit waits for it.
  { known: major <= 24, ours: '--no-incremental-marking-task', usual: '--incremental-marking-task' },
].filter(({ known }) => known);
let setFlags = () => {};

/** Bytecode is declined under other flags than its own: ours above, and that of Node's modules. */
function requireBuiltIn(name) {
  setFlags('usual');
  const exports = require(name);
  setFlags('ours');
  return exports;
}

function savedBytecode(readBuiltFile) {
  try {
    return readBuiltFile('main.js.bytecode');
  } catch {
    return undefined;
  }
}

/** Left to itself, Node first waits for the compiler and frees the heap, which is a twentieth of a short run. */
function exitIfIdle() {
  const isIdle = process.getActiveResourcesInfo().every((name) => name === 'PipeWrap' || name === 'TTYWrap');
  if (isIdle && !process.stdout.writableLength && !process.stderr.writableLength) process.exit();
}

/** `readBuiltFile` gives a file of dist/ as a Buffer. The standalone program reads them from inside itself. */
function load(readBuiltFile = (name) => readFileSync(path.join(__dirname, name))) {
  // The file is one function, in ASCII.
  const script = new Script(readBuiltFile('main.js').toString('latin1'), {
    filename: path.join(__dirname, 'main.js'),
    cachedData: savedBytecode(readBuiltFile),
  });
  const main = {};
  script.runInThisContext()(main, requireBuiltIn, readBuiltFile);
  const programs = main.exports.PROGRAMS;

  function run(name) {
    const { setFlagsFromString } = require('node:v8');
    setFlags = (which) => FLAGS.forEach((flag) => setFlagsFromString(flag[which]));
    setFlags('ours');
    return programs[name](process.argv.slice(2)).then(() => setImmediate(exitIfIdle));
  }
  return { programs, script, run };
}

module.exports = { load };
