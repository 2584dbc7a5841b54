// The default version's server with every gate of the table on that it has, which is the oracle for later versions.
import { DEFAULT_KUBE_VERSION, loadBundle, minorOf } from '../../../src/model/schema/bundle.ts';
import { FEATURE_GATES, isSettable } from '../../../src/model/schema/feature-gates.ts';

const names = FEATURE_GATES.filter(([, gate]) => !gate.readOnly && isSettable(gate, minorOf(DEFAULT_KUBE_VERSION))).map(
  ([name]) => name,
);

export const GATED_SERVER_FLAGS = [
  // The projection of trust bundles needs their API.
  `--feature-gates=${[...names, 'ClusterTrustBundle'].map((name) => `${name}=true`).join(',')}`,
  '--runtime-config=api/all=true',
];

/** Its bundle. It serves mutating policies as v1beta1, with the fields that they have as v1 in 1.36. */
export async function gatedBundle() {
  const bundle = await loadBundle(undefined, Object.fromEntries(names.map((name) => [name, true])));
  const later = await loadBundle('1.36');
  const policies = later.resources
    .filter(({ kind }) => kind.startsWith('MutatingAdmissionPolicy'))
    .map((one) => ({ ...one, apiVersion: `${one.apiVersion}beta1` }));
  return {
    ...bundle,
    resources: [...bundle.resources, ...policies],
    definitions: { ...later.definitions, ...bundle.definitions },
  };
}
