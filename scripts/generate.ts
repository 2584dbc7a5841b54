// Writes the schema bundle of one Kubernetes version from a real server: npm run generate [-- 1.34.3]
import { writeFileSync } from 'node:fs';
import { startControlPlane } from '../test/support/control-plane.ts';
import { formatBundle, readBundle } from './schema/bundle.ts';

const plane = await startControlPlane({ version: process.argv[2] });
try {
  const bundle = await readBundle(plane);
  const file = new URL(`../src/schema/generated/${bundle.kubeVersion}.json`, import.meta.url);
  writeFileSync(file, formatBundle(bundle));
  console.log(`Kubernetes ${bundle.kubeVersion}: ${bundle.resources.length} kinds`);
} finally {
  await plane.stop();
}
