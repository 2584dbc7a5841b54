// Writes the library's types beside its code: only what its exports need, in one file.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { generateDtsBundle } from 'dts-bundle-generator';

const root = fileURLToPath(new URL('..', import.meta.url));
const all = join(root, 'dist/declarations');

execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
  cwd: root,
  stdio: [0, 2, 2],
});

// The bundler needs the compiler API, which TypeScript 7 lacks, so package.json gives it TypeScript 5.
const config = join(all, 'tsconfig.json');
const compilerOptions = {
  strict: true,
  target: 'es2023',
  lib: ['es2023'],
  module: 'preserve',
  types: [],
  skipLibCheck: true,
};
writeFileSync(config, JSON.stringify({ compilerOptions }));
const [bundle] = generateDtsBundle(
  [{ filePath: join(all, 'library/node.d.ts'), output: { noBanner: true, exportReferencedTypes: false } }],
  { preferredConfigPath: config },
);
writeFileSync(join(root, 'dist/lib/node.d.ts'), bundle);

// `fieldwise/node` has every export of `fieldwise`, and a value from one must have the same type in the other.
const index = readFileSync(join(all, 'library/index.d.ts'), 'utf8');
writeFileSync(join(root, 'dist/lib/index.d.ts'), index.replace(/ from '[^']+'/g, " from './node.js'"));
rmSync(all, { recursive: true });
