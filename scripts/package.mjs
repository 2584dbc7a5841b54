// npm's `prepare` and `postpack`: builds all that the package holds.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);

function renameScript(from, to) {
  const file = new URL('package.json', root);
  writeFileSync(file, readFileSync(file, 'utf8').replace(`"${from}":`, `"${to}":`));
}

if (process.argv.includes('--restore')) renameScript('prepare:done', 'prepare');
else {
  // npm runs `prepare` twice in its temporary clone of a git URL.
  const isBuilt =
    basename(fileURLToPath(root)).startsWith('git-clone') && existsSync(new URL('dist/lib/index.d.ts', root));
  if (!isBuilt) {
    await import('./prepare.mjs');
    await import('./declarations.mjs');
  }
  // A git URL needs `prepare`. In a tarball it never runs, yet npm warns of it, so it has another name until `postpack`.
  const { npm_command: command, npm_config_ignore_scripts: skipsPostpack } = process.env;
  if (['pack', 'publish'].includes(command) && skipsPostpack !== 'true') renameScript('prepare', 'prepare:done');
}
