import { type Manifest, identityOf } from '../model/object/identity.ts';
import { type JsonMap, isMap, withAt } from '../model/object/value.ts';
import type { Catalog } from '../model/schema/catalog.ts';

/** Gives an object the namespace that it would be stored in, or none if its kind is cluster-scoped. */
type Placement = (object: JsonMap) => JsonMap;

/** A kind whose scope is not known is taken to be namespaced. */
export function placement(catalog: Catalog, defaultNamespace: string): Placement {
  return (object) => {
    const identity = identityOf(object);
    const namespaced = catalog.isNamespaced(identity) ?? true;
    const { metadata } = object;
    // A namespace that is not a string is left for the server to refuse.
    if (!identity.kind || !isMap(metadata) || (metadata['namespace'] && !identity.namespace)) return object;
    return withAt(object, ['metadata', 'namespace'], namespaced ? identity.namespace || defaultNamespace : undefined);
  };
}

/** Manifests whose objects are placed so. */
export function placeAll(manifests: readonly Manifest[], catalog: Catalog, defaultNamespace: string): Manifest[] {
  const place = placement(catalog, defaultNamespace);
  return manifests.map((one) => ({ ...one, object: place(one.object) }));
}

/** A manifest in the namespace of a live object, or in none if that is empty. */
export function inNamespace(manifest: JsonMap, namespace: string): JsonMap {
  return withAt(manifest, ['metadata', 'namespace'], namespace || undefined);
}
