// What the CRDs at hand say about each other. A CRD may be there twice: as its manifest, and as its live copy.
import { holdersIn } from '../object/value-index.ts';
import { type JsonMap, at, equal, listAt, mapAt, stringAt } from '../object/value.ts';
import { definedKind, hasCondition, isCrd, servedVersions } from './crd.ts';

const nameOf = (crd: JsonMap): string => stringAt(crd, 'metadata', 'name');
const inGroup = (crd: JsonMap, claim: string): string => `${stringAt(crd, 'spec', 'group')} ${claim}`;

type CrdKey = 'kind' | 'name' | 'apiVersion' | 'claim';

/** What a CRD can be looked up by. A claim is a group and a name that the CRD's status has accepted. */
export const CRD_KEYS: Readonly<Record<CrdKey, (crd: JsonMap) => readonly string[]>> = {
  kind: (crd) => [definedKind(crd)],
  name: (crd) => [nameOf(crd)],
  apiVersion: servedVersions,
  claim: (crd) => claimsOf(mapAt(crd, 'status', 'acceptedNames')).map((claim) => inGroup(crd, claim)),
};

/** Finds the CRDs that have a key, in their order. */
export type CrdIndex = (by: CrdKey, key: string) => readonly JsonMap[];

const NO_CRDS: CrdIndex = () => [];

/** An index of the CRDs among these objects. */
export function indexCrds(objects: readonly JsonMap[]): CrdIndex {
  const all = objects.filter(isCrd);
  return all.length ? (by, value) => holdersIn(all, { by, valuesOf: CRD_KEYS[by], value }) : NO_CRDS;
}

/** The CRDs of both indexes. Neither is read until it is asked. */
function joinCrds(earlier: CrdIndex = NO_CRDS, later: CrdIndex = NO_CRDS): CrdIndex {
  if (earlier === NO_CRDS || later === NO_CRDS) return later === NO_CRDS ? earlier : later;
  return (by, key) => [...earlier(by, key), ...later(by, key)];
}

/** Builds from the CRDs of `own`, `written` and `objects`. Calls whose objects have none share what was built. */
export function withMoreCrds<T extends object>(
  own: CrdIndex,
  build: (crds: CrdIndex) => T,
): (objects: readonly JsonMap[], written?: CrdIndex) => T {
  const built = new WeakMap<CrdIndex, T>();
  return (objects, written) => {
    const more = joinCrds(written, indexCrds(objects));
    if (!built.has(more)) built.set(more, build(joinCrds(own, more)));
    return built.get(more) as T;
  };
}

/** The CRD of a kind in kubectl's spelling. Of two, the later counts. */
export function crdOf(kind: string, index: CrdIndex): JsonMap | undefined {
  return index('kind', kind).at(-1);
}

/** Whether a CRD serves an apiVersion. */
export function isServedByCrd(apiVersion: string, index: CrdIndex): boolean {
  return index('apiVersion', apiVersion).some((crd) => crdOf(definedKind(crd), index) === crd);
}

/** Whether a CRD is being deleted. Its live copy tells, though a manifest replaces it. */
export function isTerminating(crd: JsonMap, index: CrdIndex): boolean {
  const isGoing = (one: JsonMap): boolean =>
    !!at(one, 'metadata', 'deletionTimestamp') || hasCondition(one, 'Terminating', 'True');
  return index('name', nameOf(crd)).some(isGoing);
}

/** The names that no other CRD of the group may have. Kinds are apart from the names in URLs. */
function claimsOf(names: JsonMap): string[] {
  const kind = stringAt(names, 'kind');
  const inUrls = [
    stringAt(names, 'plural'),
    stringAt(names, 'singular') || kind.toLowerCase(),
    ...listAt(names, 'shortNames').map((one) => stringAt(one)),
  ];
  const kinds = [kind, stringAt(names, 'listKind') || (kind && `${kind}List`)];
  return [...inUrls.filter(Boolean).map((one) => `name ${one}`), ...kinds.filter(Boolean).map((one) => `kind ${one}`)];
}

/** Why the server will not establish a CRD, and so serves none of its resources; undefined if it has, or will. */
export function whyNamesNotAccepted(crd: JsonMap, index: CrdIndex): string | undefined {
  const copies = index('name', nameOf(crd));
  if (!nameOf(crd) || copies.some((one) => hasCondition(one, 'Established', 'True'))) return undefined;
  const wanted = claimsOf(mapAt(crd, 'spec', 'names'));
  for (const claim of wanted) {
    const other = index('claim', inGroup(crd, claim)).find((one) => nameOf(one) !== nameOf(crd));
    if (other) return `the ${claim} is taken by ${nameOf(other)}`;
  }
  const isRefused = (one: JsonMap): boolean =>
    hasCondition(one, 'NamesAccepted', 'False') && equal(claimsOf(mapAt(one, 'spec', 'names')), wanted);
  return copies.some(isRefused) ? 'another CRD of its group has one of its names' : undefined;
}
