import { baseName } from '../../../model/errors/errors.ts';
import { groupBy } from '../../../model/object/group-by.ts';
import { type Identity, type Manifest, groupKind, identityOf } from '../../../model/object/identity.ts';
import { canonicalJson } from '../../../model/object/json-text.ts';
import { type JsonMap, isMap, stringAt, withAt } from '../../../model/object/value.ts';
import type { Catalog } from '../../../model/schema/catalog.ts';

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
  const kind = groupKind(identity);
  return MOVED.get(kind) ?? kind;
}

/** Places a manifest in its namespace. An unknown kind may be cluster-scoped, so its namespace shows only if stated. */
export function toSubject(manifest: Manifest, catalog: Catalog, defaultNamespace: string, asRead: JsonMap): Subject {
  const { object, source } = manifest;
  const stated = identityOf(object);
  const namespaced = catalog.isNamespaced(stated);
  const home = namespaced === false ? '' : stated.namespace || defaultNamespace;
  const name = stated.name || stringAt(object, 'metadata', 'generateName') || (stated.kind ? '' : baseName(source));
  return {
    source,
    sensitive: manifest.sensitive,
    object:
      stated.kind && isMap(object['metadata']) ? withAt(object, ['metadata', 'namespace'], home || undefined) : object,
    identity: {
      apiVersion: stated.apiVersion,
      kind: stated.kind,
      namespace: namespaced === undefined ? stated.namespace : home,
      name,
    },
    key: `${kindAcrossVersions(stated)}\0${home}\0${stated.name ? '' : '\0'}${name}`,
    nameless: !stated.name,
    asRead,
    asPatched: object,
  };
}

/** The two manifests of one object. One is missing for an object that was added or removed. */
export type Pair =
  | { readonly left: Subject; readonly right: Subject }
  | { readonly left: Subject; readonly right?: undefined }
  | { readonly left?: undefined; readonly right: Subject };

/** Pairs manifests by kind, namespace and name, in the right side's order. Those that only the left has come last. */
export function pairByName(given: readonly Subject[], right: readonly Subject[]): Pair[] {
  const left = asOneFile(given, right);
  if (isSameOrder(left, right)) return right.map((one, index) => ({ left: left[index] as Subject, right: one }));
  const [lefts, rights] = [groupBy(left, (one) => one.key), groupBy(right, (one) => one.key)];
  const partners = new Map<Subject, Subject>();
  for (const [key, group] of rights) pairSameName(lefts.get(key) ?? [], group, partners);
  const paired = new Set(partners.values());
  return [
    ...right.map((one): Pair => ({ left: partners.get(one), right: one }) as Pair),
    ...left.filter((one) => !paired.has(one)).map((one): Pair => ({ left: one })),
  ];
}

/** Whether both sides have the same objects, each once, in the same order. */
function isSameOrder(left: readonly Subject[], right: readonly Subject[]): boolean {
  const isAligned = left.length === right.length && left.every(({ key }, index) => key === right[index]?.key);
  return isAligned && new Set(left.map(({ key }) => key)).size === left.length;
}

/** Documents without a kind are paired by file name. If each side is one file, the two names need not be equal. */
function asOneFile(left: readonly Subject[], right: readonly Subject[]): readonly Subject[] {
  const isPlain = ({ identity, nameless }: Subject): boolean => nameless && !identity.kind;
  const plain = right.find(isPlain);
  const isOneFile = (side: readonly Subject[]): boolean =>
    side.every(({ source }) => source.file === side[0]?.source.file);
  if (!plain || !isOneFile(left) || !isOneFile(right)) return left;
  return left.map((one) => (isPlain(one) ? { ...one, key: plain.key } : one));
}

/** Among manifests that share a name, the last ones pair up first, then equal ones, and the rest in their order. */
function pairSameName(left: readonly Subject[], right: readonly Subject[], partners: Map<Subject, Subject>): void {
  if (left.length === 1 && right.length === 1) return void partners.set(right[0] as Subject, left[0] as Subject);
  const free = new Set(left);
  const take = (one: Subject, partner: Subject | undefined): void => {
    if (partner && free.delete(partner)) partners.set(one, partner);
  };
  // The last copy is the one that an apply leaves, so the same copies in another order are a difference.
  const last = right.at(-1);
  if (last && !last.nameless) take(last, left.at(-1));
  if (left.length > 1 || right.length > 1) {
    const text = (one: Subject): string => canonicalJson(one.object);
    const identical = groupBy([...free].reverse(), text);
    for (const one of right) if (!partners.has(one)) take(one, identical.get(text(one))?.pop());
  }
  const rest = free.values();
  for (const one of right) if (!partners.has(one)) take(one, rest.next().value);
}
