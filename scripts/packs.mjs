// Joins the chunks of the programs into a few scripts, which the launcher loads as a run comes to need them. V8 takes
// 4 ms to read each megabyte of bytecode, and it saves bytecode only for a script, not for an ES module.
import { basename } from 'node:path';
import { transform } from 'esbuild';

/** What the commonest commands import, by pack. One more pack has all the rest. */
const FIRST_PACKS = [
  [
    'src/cli/main.ts',
    'src/cli/program.ts',
    'src/cli/callers.ts',
    'src/io/host.ts',
    'src/io/cluster/selection.ts',
    'src/model/schema/generated/1.34.json',
    'src/workflows/diff/run.ts',
    'src/report/render.ts',
  ],
  ['src/workflows/plan/run.ts', 'src/workflows/validate/run.ts', 'src/cluster/saved/offline.ts'],
  ['src/io/cluster/client.ts', 'src/io/cluster/state.ts', 'src/io/cluster/target.ts'],
];

/** The text of each pack of an esbuild result: a function that returns a list with a function for each chunk. */
export function packsOf({ metafile: { outputs }, outputFiles }) {
  const paths = Object.keys(outputs);
  const firstEntries = FIRST_PACKS.map((entries) =>
    entries.map((entry) => paths.find((path) => outputs[path].entryPoint === entry)),
  );
  const places = new Map();
  const packs = [...firstEntries, paths].map((entries, pack) => {
    const names = [];
    const add = (path) => {
      if (places.has(basename(path))) return;
      places.set(basename(path), `${pack}, ${names.push(basename(path)) - 1}`);
      for (const one of outputs[path].imports) if (one.kind === 'import-statement' && !one.external) add(one.path);
    };
    entries.forEach(add);
    return names;
  });
  const load = (path) => (path.startsWith('./') ? `loadChunk(${places.get(basename(path))})` : `require("${path}")`);
  const functions = new Map(outputFiles.map(({ path, text }) => [basename(path), asFunction(text, load)]));
  return Promise.all(packs.map((names) => asScript(names.map((name) => functions.get(name)))));
}

/**
 * A chunk as a function that returns its exports. Imports become plain variables: esbuild's own CommonJS would go through
 * a getter at each use. A form that is missed here stays an `import` inside a function, and fails the build.
 */
function asFunction(text, load) {
  const body = text
    .replace(/^import "(.*)";$/gm, (_, path) => `${load(path)};`)
    .replace(
      /^import (?:\* as )?(\{[^}]*\}|\S+) from "(.*)";$/gm,
      (_, names, path) => `var ${names.replaceAll(' as ', ': ')} = ${load(path)};`,
    )
    .replace(/\bimport\("((?:\.\/|node:).*?)"\)/g, (_, path) => `(async () => ${load(path)})()`)
    .replace(/^export (\{[^}]*\});$/m, (_, names) => `return ${names.replace(/(\S+) as ([^\s,]+)/g, '$2: $1')};`);
  return `function () {\n${body}\nreturn {};\n}`;
}

async function asScript(functions) {
  // The assignment keeps esbuild from dropping the function as unused.
  const source = `pack = function (loadChunk, require, readBuiltFile, NO_KEYS) { "use strict"; return [${functions}]; }`;
  const { code } = await transform(source, { minify: true, platform: 'node' });
  // The launcher reads it as bytes, and esbuild leaves the letters of a regular expression as they are.
  const escaped = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return code.replace(/^pack=(.*);\n$/s, '($1)').replace(/[\x80-\uffff]/g, escaped);
}
