// Puts the built programs into a copy of the running Node, as a single executable application: standalone.mjs [FOLDER]
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');
const folder = resolve(process.argv[2] ?? join(root, 'standalone'));
const suffix = process.platform === 'win32' ? '.exe' : '';
const program = join(folder, `fieldwise${suffix}`);

function refuse(reason) {
  console.error(`error: ${process.execPath} ${reason}.\nBuild with a Node from nodejs.org.`);
  process.exit(2);
}

// A copy of such a Node would run here, and fail on a machine that lacks the libraries.
if (Object.entries(process.config.variables).some(([name, on]) => name.startsWith('node_shared') && on === true))
  refuse('needs shared libraries of its own, so a copy of it cannot stand alone');

// Where Node's archives for Unix and Windows keep it, and where its Linux packages do.
const nodeLicence = ['../LICENSE', 'LICENSE', '../share/doc/nodejs/LICENSE', '../share/doc/node/LICENSE']
  .map((path) => join(dirname(process.execPath), path))
  .find((path) => fs.existsSync(path) && fs.readFileSync(path, 'utf8').startsWith('Node.js'));
if (!nodeLicence) refuse('has no licence file beside it, and the program must carry that');

/** The script and the files that Node finds inside itself when it starts. */
async function makeBlob(scratch) {
  const [main, output, config] = ['main.cjs', 'blob', 'config.json'].map((name) => join(scratch, name));
  await build({
    entryPoints: [join(root, 'scripts/standalone-main.cjs')],
    outfile: main,
    bundle: true,
    platform: 'node',
  });
  const files = ['packs', 'data', 'playground']
    .flatMap((name) => fs.readdirSync(join(dist, name), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => relative(dist, join(entry.parentPath, entry.name)).replaceAll('\\', '/'));
  const assets = Object.fromEntries(files.map((name) => [name, join(dist, name)]));
  fs.writeFileSync(config, JSON.stringify({ main: 'main.cjs', output, assets, disableExperimentalSEAWarning: true }));
  execFileSync(process.execPath, ['--experimental-sea-config', config], { cwd: scratch, stdio: 'pipe' });
  return output;
}

/** macOS runs no program whose signature does not match. */
function codesign(...args) {
  if (process.platform === 'darwin') execFileSync('codesign', [...args, program], { stdio: 'inherit' });
}

/** Its output is shown only if it fails, since it warns of harmless things in every Node for Linux. */
function inject(blob) {
  const postject = join(root, 'node_modules/postject/dist/cli.js');
  const flags = ['--sentinel-fuse=NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2', '--macho-segment-name=NODE_SEA'];
  execFileSync(process.execPath, [postject, program, 'NODE_SEA_BLOB', blob, ...flags], {
    stdio: 'pipe',
    encoding: 'utf8',
  });
}

fs.mkdirSync(folder, { recursive: true });
fs.rmSync(program, { force: true });
fs.copyFileSync(process.execPath, program);
fs.chmodSync(program, 0o755);
const scratch = fs.mkdtempSync(join(tmpdir(), 'fieldwise-standalone-'));
try {
  codesign('--remove-signature');
  inject(await makeBlob(scratch));
  codesign('--sign', '-');
} catch (error) {
  // Otherwise a plain Node would be left under our name.
  fs.rmSync(program);
  throw error;
} finally {
  fs.rmSync(scratch, { recursive: true });
}

const read = (path) => fs.readFileSync(resolve(root, path), 'utf8');
const beside = {
  LICENSE: read('LICENSE'),
  'THIRD-PARTY-LICENSES.txt': `${read('dist/THIRD-PARTY-LICENSES.txt')}\n${'-'.repeat(80)}\n\n${read(nodeLicence)}`,
  'clusterrole.yaml': read('deploy/clusterrole.yaml'),
  // The folder is a Helm plugin too, with the package's name and description.
  'plugin.yaml': `${read('plugin.yaml').split(/^platformCommand:/m)[0]}platformCommand:
  - command: \${HELM_PLUGIN_DIR}/fieldwise${suffix}
    args: [helm]
`,
};
for (const [name, text] of Object.entries(beside)) fs.writeFileSync(join(folder, name), text);
console.log(program);
