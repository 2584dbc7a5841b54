// Bundles the programs, the library and the playground into dist/. Every file of src/cli/bin/ is a program.
import { readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));

// V8 reads a large value about twice as fast from JSON text as from an object literal.
const jsonAsText = {
  name: 'json-as-text',
  setup: (builder) =>
    builder.onLoad({ filter: /generated[\\/].*\.json$/ }, ({ path }) => {
      const compact = JSON.stringify(JSON.parse(readFileSync(path, 'utf8')));
      return { contents: `export default JSON.parse(${JSON.stringify(compact)})`, loader: 'js' };
    }),
};

const shared = {
  absWorkingDir: root,
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'es2023',
  chunkNames: 'chunks/[name]-[hash]',
  plugins: [jsonAsText],
  metafile: true,
  logLevel: 'warning',
};

const programs = {
  ...shared,
  entryPoints: readdirSync(join(root, 'src/cli/bin')).map((file) => `src/cli/bin/${file}`),
  outdir: 'dist',
  platform: 'node',
  minifyWhitespace: true,
  minifySyntax: true,
  // Bundled CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
};

// Both entries are built together, so that they share their classes. No chunk that `index` loads imports from Node.
const library = {
  ...shared,
  entryPoints: { index: 'src/library/index.ts', node: 'src/node/index.ts' },
  outdir: 'dist/lib',
  platform: 'neutral',
  mainFields: ['module', 'main'],
  external: ['node:*'],
};

const playground = {
  ...shared,
  entryPoints: ['src/playground/app.ts', 'src/playground/index.html'],
  outdir: 'dist/playground',
  loader: { '.html': 'copy' },
  platform: 'browser',
  splitting: false,
  minify: true,
};

/** The licence of each package that went into the bundles. */
function licences(results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const texts = [...folders]
    .sort((a, b) => (a < b ? -1 : 1))
    .map((folder) => {
      const { name, version } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
      const file = readdirSync(join(root, folder)).find((one) => /^licen[cs]e/i.test(one));
      if (!file) throw new Error(`${name} is bundled, but has no licence file`);
      return `${name} ${version}\n\n${readFileSync(join(root, folder, file), 'utf8').trim()}\n`;
    });
  const schemas =
    'The Kubernetes schemas are derived from Kubernetes, copyright The Kubernetes Authors, under Apache-2.0.\n';
  return [schemas, ...texts].join(`\n${'-'.repeat(80)}\n\n`);
}

rmSync(join(root, 'dist'), { recursive: true, force: true });
writeFileSync(
  join(root, 'dist/THIRD-PARTY-LICENSES.txt'),
  licences(await Promise.all([programs, library, playground].map((options) => build(options)))),
);
