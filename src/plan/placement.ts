import { type Manifest, groupKind, identityOf } from '../manifest/identity.ts';
import { type JsonMap, isMap, withAt } from '../manifest/value.ts';
import type { Catalog } from '../schema/catalog.ts';

/** Gives an object the namespace that it would be stored in, or none if its kind is cluster-scoped. */
export type Placement = (object: JsonMap) => JsonMap;

/** A kind without a schema is taken to be namespaced, unless a saved object of it has no namespace. */
export function placement(catalog: Catalog, defaultNamespace: string, saved: readonly Manifest[] = []): Placement {
  const identities = saved.map(({ object }) => identityOf(object));
  const clusterScoped = new Set(identities.filter(({ namespace }) => !namespace).map(groupKind));
  return (object) => {
    const identity = identityOf(object);
    const namespaced = catalog.isNamespaced(identity) ?? !clusterScoped.has(groupKind(identity));
    const { metadata } = object;
    // A namespace that is not a string is left for the server to refuse.
    if (!identity.kind || !isMap(metadata) || (metadata['namespace'] && !identity.namespace)) return object;
    return withAt(object, ['metadata', 'namespace'], namespaced ? identity.namespace || defaultNamespace : undefined);
  };
}
