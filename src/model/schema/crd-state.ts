// What the CRDs at hand say about each other. A CRD may be there twice: as its manifest, and as its live copy.
import { groupBy } from '../object/group-by.ts';
import { type JsonMap, at, equal, listAt, mapAt, stringAt } from '../object/value.ts';
import { definedKind, hasCondition, servedVersions } from './crd.ts';

export interface CrdIndex {
  /** All that they serve. Of two CRDs for one kind, the later counts. */
  readonly apiVersions: ReadonlySet<string>;
  readonly byName: ReadonlyMap<string, readonly JsonMap[]>;
  /** By a group and a name that a CRD's status has accepted. */
  readonly byClaim: ReadonlyMap<string, readonly { readonly name: string }[]>;
}

const nameOf = (crd: JsonMap): string => stringAt(crd, 'metadata', 'name');
const inGroup = (crd: JsonMap, claim: string): string => `${stringAt(crd, 'spec', 'group')} ${claim}`;

export function indexCrds(all: readonly JsonMap[]): CrdIndex {
  const claims = all.flatMap((crd) =>
    claimsOf(mapAt(crd, 'status', 'acceptedNames')).map((claim) => ({ key: inGroup(crd, claim), name: nameOf(crd) })),
  );
  const served = new Map(all.map((crd) => [definedKind(crd), servedVersions(crd)]));
  return {
    apiVersions: new Set([...served.values()].flat()),
    byName: groupBy(all, nameOf),
    byClaim: groupBy(claims, ({ key }) => key),
  };
}

/** Whether a CRD is being deleted. Its live copy tells, though a manifest replaces it. */
export function isTerminating(crd: JsonMap, { byName }: CrdIndex): boolean {
  const isGoing = (one: JsonMap): boolean =>
    !!at(one, 'metadata', 'deletionTimestamp') || hasCondition(one, 'Terminating', 'True');
  return !!byName.get(nameOf(crd))?.some(isGoing);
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
export function whyNamesNotAccepted(crd: JsonMap, { byName, byClaim }: CrdIndex): string | undefined {
  const copies = byName.get(nameOf(crd)) ?? [];
  if (!nameOf(crd) || copies.some((one) => hasCondition(one, 'Established', 'True'))) return undefined;
  const wanted = claimsOf(mapAt(crd, 'spec', 'names'));
  for (const claim of wanted) {
    const other = byClaim.get(inGroup(crd, claim))?.find(({ name }) => name !== nameOf(crd));
    if (other) return `the ${claim} is taken by ${other.name}`;
  }
  const isRefused = (one: JsonMap): boolean =>
    hasCondition(one, 'NamesAccepted', 'False') && equal(claimsOf(mapAt(one, 'spec', 'names')), wanted);
  return copies.some(isRefused) ? 'another CRD of its group has one of its names' : undefined;
}
