// Checks that imports point only down the list of layers, that they form no cycle (imports of types count), and that all
// but the Node layers stay free of Node.
import { readFileSync, readdirSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { posix } from 'node:path';

const NODE_LAYERS = ['cli/', 'library/node', 'io/'];
const LAYERS = [
  ...NODE_LAYERS,
  'playground/',
  'library/',
  'report/',
  'workflows/',
  'appliers/',
  'cluster/',
  'model/apiserver/',
  'model/template/',
  'model/cel/',
  'model/merge/',
  'model/schema/',
  'model/fields/',
  'model/yaml/',
  'model/object/',
  'model/errors/',
  'model/text/',
];
const SPECIFIER = /(?:\bfrom\s+|^import\s+|\bimport\(\s*)['"`]([^'"`]+)['"`]/gm;

const root = process.argv[2] ?? 'src';
const rank = (file) => LAYERS.findIndex((layer) => file.startsWith(layer));
const files = readdirSync(root, { recursive: true })
  .map((file) => file.replaceAll('\\', '/'))
  .filter((file) => file.endsWith('.ts'));
const specifiers = new Map(
  files.map((file) => [
    file,
    [...readFileSync(posix.join(root, file), 'utf8').matchAll(SPECIFIER)].map(([, specifier]) => specifier),
  ]),
);
const targets = (file) =>
  (specifiers.get(file) ?? []).filter((one) => one.startsWith('.')).map((one) => posix.join(posix.dirname(file), one));

function* layerFaults(file) {
  if (rank(file) < 0) return yield 'is in no layer';
  if (rank(file) >= NODE_LAYERS.length)
    for (const name of specifiers.get(file).filter(isBuiltin)) yield `imports ${name}, but must run in a browser`;
  for (const target of targets(file))
    if (target !== '../package.json' && rank(target) < rank(file)) yield `imports ${target}, which is not below it`;
}

const visited = new Set();
function* cycles(file, trail) {
  if (trail.includes(file)) return yield `import cycle: ${[...trail.slice(trail.indexOf(file)), file].join(' -> ')}`;
  if (visited.has(file)) return;
  visited.add(file);
  for (const target of targets(file)) yield* cycles(target, [...trail, file]);
}

const found = files.flatMap((file) => [
  ...[...layerFaults(file)].map((fault) => `${root}/${file} ${fault}`),
  ...cycles(file, []),
]);
console.log(found.join('\n') || `Imports point downwards, with no cycle, in all ${files.length} files.`);
process.exitCode = found.length ? 1 : 0;
