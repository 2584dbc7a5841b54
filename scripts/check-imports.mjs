// Checks that imports point only down the list of layers, and that the layers below io/ stay free of Node.
import { readFileSync, readdirSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { posix } from 'node:path';

const LAYERS = [
  'cli',
  'node',
  'io',
  'playground',
  'library',
  'report',
  'workflows',
  'redact',
  'helm',
  'appconfig',
  'ownership',
  'plan',
  'diff',
  'rules',
  'ports',
  'apiserver',
  'managers',
  'merge',
  'schema',
  'fields',
  'manifest',
];
const SPECIFIER = /(?:\bfrom\s+|^import\s+|\bimport\(\s*)['"`]([^'"`]+)['"`]/gm;

const root = process.argv[2] ?? 'src';
const rank = (file) => LAYERS.indexOf(file.split('/')[0]);

function* faults(file) {
  if (rank(file) < 0) return yield 'is in no layer';
  for (const [, specifier] of readFileSync(posix.join(root, file), 'utf8').matchAll(SPECIFIER)) {
    if (isBuiltin(specifier) && rank(file) > LAYERS.indexOf('io'))
      yield `imports ${specifier}, but must run in a browser`;
    if (!specifier.startsWith('.')) continue;
    const target = posix.join(posix.dirname(file), specifier);
    if (target !== '../package.json' && rank(target) < rank(file)) yield `imports ${target}, which is not below it`;
  }
}

const files = readdirSync(root, { recursive: true })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => file.endsWith('.ts'));
const found = files.flatMap((file) => [...faults(file)].map((fault) => `${root}/${file} ${fault}`));
console.log(found.join('\n') || `Imports point downwards in all ${files.length} files.`);
process.exitCode = found.length ? 1 : 0;
