import { placement } from '../../cluster/placement.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { type Normalized, normalize } from '../../model/apiserver/normalize.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { type Manifest, identityOf } from '../../model/object/identity.ts';
import { type JsonMap, at, equal, withAt } from '../../model/object/value.ts';
import { creatorFor, normalizeBy } from '../diff/on-server.ts';
import { isEncrypted } from '../rewrite/encrypted.ts';
import { type Defaulted, defaultsOf } from './defaults.ts';

const NAMESPACE = ['metadata', 'namespace'];

const NOT_STRIPPED: Notice = {
  code: 'NOT_STRIPPED',
  message: 'it is left as it was, since this cluster would store something else without the usual defaults',
};

/** `defaults` by dry runs. When stripping, the server must confirm that the model's result stores the same object. */
export async function defaultsOnServer(
  manifests: readonly Manifest[],
  clusterState: ClusterState,
  mode: 'fill' | 'strip',
): Promise<Defaulted[]> {
  const { catalog } = await clusterState.schemasFor(manifests.map(({ object }) => object));
  const [place, create] = [placement(catalog, clusterState.namespace), creatorFor(manifests, clusterState)];
  const one = async (manifest: Manifest): Promise<Defaulted> => {
    const normalizedOf = async (object: JsonMap): Promise<Normalized> => {
      const modelled = normalize(object, catalog);
      const { apiVersion, kind } = identityOf(object);
      if (!apiVersion || !kind || isEncrypted(object) || catalog.whyNotServed({ apiVersion, kind })) return modelled;
      const normalized = normalizeBy(await create({ ...manifest, object: place(object) }), object, modelled);
      return { ...normalized, object: withAt(normalized.object, NAMESPACE, at(modelled.object, ...NAMESPACE)) };
    };
    const normalized = await normalizedOf(manifest.object);
    const result = defaultsOf(manifest, normalized, catalog, mode);
    if (mode === 'fill' || equal(result.object, manifest.object)) return result;
    const stripped = await normalizedOf(result.object);
    const agrees = !stripped.errors.length && equal(stripped.object, normalized.object);
    return agrees ? result : { ...result, object: manifest.object, caveats: [...result.caveats, NOT_STRIPPED] };
  };
  return Promise.all(manifests.map(one));
}
