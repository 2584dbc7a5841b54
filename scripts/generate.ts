// Writes the schema bundle of one Kubernetes version.
//   npm run generate [-- 1.34.3]                               from a real server, and records its gated fields
//   npm run generate -- 1.37 kubernetes/staging/src/k8s.io     from the API types in a checkout
// A version that has a real server's bundle is not written from a checkout: the differences are printed instead.
// Each version is stored as its differences from the default one, so after a change to that, write the others again.
import { readFileSync, writeFileSync } from 'node:fs';
import patches from 'fast-json-patch';
import { type Bundle, DEFAULT_KUBE_VERSION, loadBundle, minorOf, resourceKey } from '../src/model/schema/bundle.ts';
import { startControlPlane } from '../test/support/control-plane.ts';
import { deltaOf, formatBundle, readBundle } from './schema/bundle.ts';
import { bundleFromSource } from './schema/from-source.ts';
import { ALL_GATES_ON, readGates } from './schema/gates.ts';

const GATED_FIELDS = new URL('../test/model/apiserver/recordings/gated-fields.json', import.meta.url);

async function save(bundle: Bundle): Promise<void> {
  const stored = bundle.kubeVersion === DEFAULT_KUBE_VERSION ? bundle : deltaOf(bundle, await loadBundle());
  writeFileSync(
    new URL(`../src/model/schema/generated/${bundle.kubeVersion}.json`, import.meta.url),
    formatBundle(stored),
  );
  console.log(`Kubernetes ${bundle.kubeVersion}: ${bundle.resources.length} kinds`);
}

async function fromServer(version: string | undefined): Promise<void> {
  const [plain, open] = await Promise.all([
    startControlPlane({ version }),
    startControlPlane({ version, flags: ALL_GATES_ON }),
  ]);
  try {
    const bundle = await readBundle(plain);
    const gated = await readGates(plain, open, bundle);
    const known = JSON.parse(readFileSync(GATED_FIELDS, 'utf8')) as Record<string, unknown>;
    const lines = Object.entries({ ...known, [bundle.kubeVersion]: gated }).map(
      ([key, value]) => `"${key}":${JSON.stringify(value)}`,
    );
    writeFileSync(GATED_FIELDS, `{\n${lines.sort().join(',\n')}\n}\n`);
    await save(bundle);
  } finally {
    await Promise.all([plain.stop(), open.stop()]);
  }
}

async function fromCheckout(version: string, root: string): Promise<void> {
  if (!/^1\.\d+$/.test(version)) throw new Error('with a checkout, give a minor version such as 1.37');
  if (minorOf(version) > minorOf(DEFAULT_KUBE_VERSION))
    return save(bundleFromSource(root, version, await loadBundle()));
  const real = await loadBundle(version);
  const read = bundleFromSource(root, version, real);
  const comparable = ({ resources, definitions }: Bundle): object => ({
    resources: Object.fromEntries(resources.map((one) => [resourceKey(one), one])),
    definitions,
  });
  const differences = patches.compare(comparable(real), comparable(read));
  for (const difference of differences) console.log(JSON.stringify(difference));
  const fields = Object.values(read.definitions).flatMap(({ properties = {} }) => Object.keys(properties));
  const size = `${read.resources.length} kinds, ${Object.keys(read.definitions).length} types and ${fields.length} fields`;
  console.log(`${size}: ${differences.length} differences from the real server's bundle`);
}

const [version, root] = process.argv.slice(2);
await (version && root ? fromCheckout(version, root) : fromServer(version));
