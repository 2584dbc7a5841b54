// Loads the scripts in dist/packs with the bytecode that the build saved for them, which halves the time of a short run.
// Any other Node than that of the build finds no bytecode, and compiles the source as usual.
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
  // These two make the compiler's graphs larger, for little gain in code that mostly looks up keys.
  { known: major <= 24, ours: '--no-turbo-inline-array-builtins', usual: '--turbo-inline-array-builtins' },
  { known: major <= 24, ours: '--no-turbo-loop-peeling', usual: '--turbo-loop-peeling' },
  // A regular expression runs its bytecode only once, and then gets machine code.
  { known: major <= 24, ours: '--no-regexp-peephole-optimization', usual: '--regexp-peephole-optimization' },
  // Otherwise a major collection often starts once the work is done, and the exit waits for it.
  { known: major <= 24, ours: '--no-incremental-marking-task', usual: '--incremental-marking-task' },
].filter(({ known }) => known);
// Minor collections that much survives bring the first major one nearer, so a plan or a run against a cluster gains from
// fewer. A diff would only pay for the new pages.
const [PLAN_PACK, CLUSTER_PACK] = ['packs/1.js', 'packs/2.js'];
const GROWTH = { ours: '--semi-space-growth-factor=16', usual: '--semi-space-growth-factor=2' };
let setFlags = () => {};

/** Bytecode is declined under other flags than its own: that of the packs, and that of Node's modules. */
function withUsualFlags(read) {
  setFlags('usual');
  const result = read();
  setFlags('ours');
  return result;
}

const requireBuiltIn = (name) => withUsualFlags(() => require(name));

/** V8's own check is not enough: it takes the bytecode of Node 20.19 in 20.20, and then crashes. */
function bytecodeFile(pack) {
  const { versions, platform, arch } = process;
  return `${pack}.${versions.node}-${versions.v8}-${platform}-${arch}.bytecode`;
}

function savedBytecode(readBuiltFile, name) {
  try {
    return readBuiltFile(bytecodeFile(name));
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
  const [scripts, packs] = [new Map(), []];

  function loadPack(name) {
    if ((name === PLAN_PACK || name === CLUSTER_PACK) && major <= 24) FLAGS.push(GROWTH);
    const options = { filename: path.join(__dirname, name), cachedData: savedBytecode(readBuiltFile, name) };
    // A pack is in ASCII.
    const script = withUsualFlags(() => new Script(readBuiltFile(name).toString('latin1'), options));
    scripts.set(name, script);
    return { chunks: script.runInThisContext()(loadChunk, requireBuiltIn, readBuiltFile), exports: [] };
  }

  function loadChunk(pack, index) {
    const { chunks, exports } = (packs[pack] ??= loadPack(`packs/${pack}.js`));
    return (exports[index] ??= chunks[index]());
  }
  const programs = loadChunk(0, 0).PROGRAMS;

  function run(name) {
    const { setFlagsFromString } = require('node:v8');
    // Node loads the modules for these on first use, which must be before our flags.
    for (const stream of ['stdout', 'stderr']) Reflect.get(process, stream);
    setFlags = (which) => setFlagsFromString(FLAGS.map((flag) => flag[which]).join(' '));
    setFlags('ours');
    return programs[name](process.argv.slice(2)).then(() => setImmediate(exitIfIdle));
  }
  return { programs, scripts, run };
}

module.exports = { CLUSTER_PACK, bytecodeFile, load };
