// Bundles the programs, the library and the playground into dist/.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { packsOf } from './packs.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));

function write(path, text, mode) {
  mkdirSync(dirname(join(root, 'dist', path)), { recursive: true });
  writeFileSync(join(root, 'dist', path), text, { mode });
}

/** V8 reads a large value about twice as fast from JSON text as from an object literal. `textOf` gives code for that text. */
const generatedJson = (textOf) => ({
  name: 'generated-json',
  setup: (builder) =>
    builder.onLoad({ filter: /generated[\\/].*\.json$/ }, ({ path }) => {
      const compact = JSON.stringify(JSON.parse(readFileSync(path, 'utf8')));
      return { contents: `export default JSON.parse(${textOf(compact, basename(path))})`, loader: 'js' };
    }),
});

/** Packages name Node's modules without `node:`, and some `require` them, which an ES module cannot do. */
const nodeModules = {
  name: 'node-modules',
  setup(builder) {
    builder.onResolve({ filter: /^[a-z_]+$/ }, ({ path, kind }) => {
      if (!isBuiltin(path)) return undefined;
      return kind === 'require-call' ? { path, namespace: 'required' } : { path: `node:${path}`, external: true };
    });
    builder.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `export * from 'node:${path}';`,
    }));
  },
};

/**
 * In Node 20, an object literal that starts with a spread and then adds a key gets a hidden class of its own each time,
 * which takes ten times as long and slows all code that reads it. One that starts by spreading `undefined` does not.
 */
const cheapSpreads = {
  name: 'cheap-spreads',
  setup: (builder) =>
    builder.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(/\{(?=\s+\.\.\.[\w(])/g, '{ ...NO_KEYS,'),
      loader: 'ts',
    })),
};

/** Commander loads this for subcommands that are programs of their own, which ours are not. That takes 4 ms. */
const noSubprograms = {
  name: 'no-subprograms',
  setup(builder) {
    builder.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      /node_modules[\\/]commander[\\/]/.test(importer) ? { path, namespace: 'unused' } : undefined,
    );
    builder.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
  },
};

const shared = {
  absWorkingDir: root,
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'es2023',
  chunkNames: 'chunks/[name]-[hash]',
  plugins: [generatedJson((text) => JSON.stringify(text))],
  metafile: true,
  logLevel: 'warning',
};

// The chunks keep their line breaks, by which `packsOf` finds their imports and exports.
const programs = {
  ...shared,
  entryPoints: ['src/cli/main.ts'],
  outdir: 'dist',
  platform: 'node',
  write: false,
  chunkNames: '[hash]',
  legalComments: 'none',
  minifyIdentifiers: true,
  minifySyntax: true,
  plugins: [
    cheapSpreads,
    noSubprograms,
    generatedJson((text, name) => {
      write(`data/${name}`, text);
      return `readBuiltFile('data/${name}').toString()`;
    }),
  ],
};

// Both entries are built together, so that they share their classes. No chunk that `index` loads imports from Node.
const library = {
  ...shared,
  entryPoints: { index: 'src/library/index.ts', node: 'src/library/node.ts' },
  outdir: 'dist/lib',
  platform: 'neutral',
  mainFields: ['module', 'main'],
  external: ['node:*'],
  plugins: [...shared.plugins, nodeModules],
};

const playground = {
  ...shared,
  entryPoints: ['src/playground/app.ts', 'src/playground/style.css', 'src/playground/index.html'],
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

/** An HTML report carries its script and style, so every bundle below needs them as text. */
async function bundleReportPage() {
  const folder = join(root, 'src/report/formats/html');
  const textOf = async (file) => {
    const options = { bundle: true, minify: true, write: false, format: 'iife', target: 'es2023' };
    const { outputFiles } = await build({ ...options, entryPoints: [join(folder, 'browser', file)] });
    return JSON.stringify(outputFiles[0].text);
  };
  const [script, style] = await Promise.all(['main.ts', 'page.css'].map(textOf));
  writeFileSync(join(folder, 'bundled.js'), `export const SCRIPT = ${script};\nexport const STYLE = ${style};\n`);
}

await bundleReportPage();
rmSync(join(root, 'dist'), { recursive: true, force: true });
const results = await Promise.all([programs, library, playground].map((options) => build(options)));
write('THIRD-PARTY-LICENSES.txt', licences(results));
for (const [index, text] of (await packsOf(results[0])).entries()) write(`packs/${index}.js`, text);
write('package.json', '{ "type": "commonjs" }\n');
write('lib/package.json', '{ "type": "module" }\n');

copyFileSync(join(root, 'scripts/launcher.cjs'), join(root, 'dist/launcher.js'));
const { default: launcher } = await import('../dist/launcher.js');
const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
for (const name of Object.keys(launcher.load().programs)) {
  // Scripts and prompts ask for the version often, and it needs none of the program.
  const shortcut =
    name === 'cli'
      ? `if (process.argv.length === 3 && process.argv[2] === '--version') console.log('${version}');\nelse `
      : '';
  write(`${name}.js`, `#!/usr/bin/env node\n${shortcut}require('./launcher.js').load().run('${name}');\n`, 0o755);
}
const env = {
  ...process.env,
  KUBECONFIG: join(root, 'dist/no-kubeconfig'),
  KUBERNETES_SERVICE_HOST: '',
  FIELDWISE_NO_PROJECT: '1',
};
execFileSync(process.execPath, ['scripts/warm-up.cjs'], { cwd: root, env, stdio: ['ignore', 'ignore', 'inherit'] });
