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

const source = `(function (module, require, __dirname) {${readFileSync(filename, 'utf8')}\n})`;
const script = new Script(source, { filename, cachedData: savedBytecode() });
const main = {};
script.runInThisContext()(main, require, __dirname);

module.exports = { programs: main.exports.PROGRAMS, script };
