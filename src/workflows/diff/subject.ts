import { baseName } from '../../model/errors/errors.ts';
import { type Identity, type Manifest, groupKind, identityOf } from '../../model/object/identity.ts';
import { type JsonMap, isMap, stringAt, withAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';

/** A manifest on one side of a diff. */
export interface Subject extends Manifest {
  /** Its name is its `generateName` if it has no other, and its file's name if it is not a Kubernetes object. */
  readonly identity: Identity;
  /** The same for the manifests that stand for one object, on either side. */
  readonly key: string;
  /** Whether other manifests may rightly have the same key. */
  readonly nameless: boolean;
  /** The object as ignore rules see it. */
  readonly asRead: JsonMap;
  /** The object as one more patch rule would see it: `object`, but with the namespace that it states. */
  readonly asPatched: JsonMap;
}

/** The groups that kinds moved to when `extensions` was retired. */
const MOVED: ReadonlyMap<string, string> = new Map([
  ['Deployment.extensions', 'Deployment.apps'],
  ['DaemonSet.extensions', 'DaemonSet.apps'],
  ['ReplicaSet.extensions', 'ReplicaSet.apps'],
  ['Ingress.extensions', 'Ingress.networking.k8s.io'],
  ['NetworkPolicy.extensions', 'NetworkPolicy.networking.k8s.io'],
  ['PodSecurityPolicy.extensions', 'PodSecurityPolicy.policy'],
]);

/** A kind under one name in all its API versions. */
export function lineageOf(identity: Identity): string {
  return MOVED.get(groupKind(identity)) ?? groupKind(identity);
}

/** Places a manifest in its namespace. An unknown kind may be cluster-scoped, so its namespace shows only if stated. */
export function toSubject(manifest: Manifest, catalog: Catalog, defaultNamespace: string, asRead: JsonMap): Subject {
  const { object, source } = manifest;
  const stated = identityOf(object);
  const namespaced = catalog.isNamespaced(stated);
  const home = namespaced === false ? '' : stated.namespace || defaultNamespace;
  const prefix = stringAt(object, 'metadata', 'generateName');
  const name = stated.name || prefix || (stated.kind ? '' : baseName(source));
  return {
    source,
    sensitive: manifest.sensitive,
    object:
      stated.kind && isMap(object['metadata']) ? withAt(object, ['metadata', 'namespace'], home || undefined) : object,
    identity: { ...stated, namespace: namespaced === undefined ? stated.namespace : home, name },
    key: [lineageOf(stated), home, stated.name ? name : `\0${name}`].join('\0'),
    nameless: !stated.name,
    asRead,
    asPatched: object,
  };
}
