// Writes the schema bundle and the gated fields of one Kubernetes version from real servers: npm run generate [-- 1.34.3]
// An older version is stored as its differences from the newest, so after a change to the newest, write the others again.
import { readFileSync, writeFileSync } from 'node:fs';
import { DEFAULT_KUBE_VERSION, loadBundle } from '../src/model/schema/bundle.ts';
import { startControlPlane } from '../test/support/control-plane.ts';
import { deltaOf, formatBundle, readBundle } from './schema/bundle.ts';
import { ALL_GATES_ON, readGates } from './schema/gates.ts';

const generated = (name: string): URL => new URL(`../src/model/schema/generated/${name}.json`, import.meta.url);

const version = process.argv[2];
const [plain, open] = await Promise.all([
  startControlPlane({ version }),
  startControlPlane({ version, flags: ALL_GATES_ON }),
]);
try {
  const bundle = await readBundle(plain);
  const gates = await readGates(plain, open, bundle);
  const known = JSON.parse(readFileSync(generated('gates'), 'utf8')) as Record<string, unknown>;
  const lines = Object.entries({ ...known, [bundle.kubeVersion]: gates }).map(
    ([key, value]) => `"${key}":${JSON.stringify(value)}`,
  );
  const stored = bundle.kubeVersion === DEFAULT_KUBE_VERSION ? bundle : deltaOf(bundle, await loadBundle());
  writeFileSync(generated(bundle.kubeVersion), formatBundle(stored));
  writeFileSync(generated('gates'), `{\n${lines.sort().join(',\n')}\n}\n`);
  console.log(
    `Kubernetes ${bundle.kubeVersion}: ${bundle.resources.length} kinds, ${Object.values(gates).flat().length} gated fields`,
  );
} finally {
  await Promise.all([plain.stop(), open.stop()]);
}
