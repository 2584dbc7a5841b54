import { baseName } from '../../model/errors/errors.ts';
import { type Identity, type Manifest, groupKind, identityOf } from '../../model/object/identity.ts';
import { type JsonMap, isMap, stringAt, withAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';

/** A manifest on one side of a diff. */
export interface Subject extends Manifest {
  /** Its name is its `generateName` if it has no other, and its file's name if it is not a Kubernetes object. */
  readonly identity: Identity;
  /** Equal for all the manifests of one object, on either side. */
  readonly key: string;
  /** It has no `metadata.name`, so other manifests with the same key are not duplicates. */
  readonly nameless: boolean;
  /** The object before any patch rule, which is what ignore rules match. */
  readonly asRead: JsonMap;
  /** The object after the patch rules: `object`, but with the namespace as written. */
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

/** A kind's name that is the same in all its API versions, even if its group has changed. */
export function kindAcrossVersions(identity: Identity): string {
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
    key: [kindAcrossVersions(stated), home, stated.name ? name : `\0${name}`].join('\0'),
    nameless: !stated.name,
    asRead,
    asPatched: object,
  };
}
