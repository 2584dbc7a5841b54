import type { Notice } from '../errors/errors.ts';
import { type Identity, groupKind, groupOf } from '../object/identity.ts';
import type { JsonMap } from '../object/value.ts';
import { closest } from '../text/suggest.ts';
import { type Bundle, type BundledResource, isOutgrown, minorOf } from './bundle.ts';
import { type CrdIndex, crdOf, indexCrds, isTerminating, whyNamesNotAccepted } from './crd-state.ts';
import { crdResource, servedVersions } from './crd.ts';
import { type GateOverrides, FEATURE_GATES, gatesOf } from './feature-gates.ts';
import { guessResource, providerOf } from './guess.ts';
import { type Linker, createLinker } from './link.ts';
import { isUnservedClusterKind, removalOf } from './removed.ts';
import type { KindName, Release, Resource } from './resource.ts';

/** The kinds that one server knows: the built-in ones, and those of the CRDs at hand. */
export interface Catalog extends Release {
  readonly kubeVersion: string;
  /** The feature gates that the user has set. */
  readonly featureGates: GateOverrides | undefined;
  /** Whether the server is newer than the schemas at hand, and so may have kinds and fields that they lack. */
  readonly outgrown: boolean;
  /** Whether it is newer than the model's defaults and checks, as it can be with schemas of its own too. */
  readonly newer: boolean;
  /** The schema of one version of a kind; undefined if none is at hand. */
  readonly find: (name: KindName) => Resource | undefined;
  /** Like `find`, but makes do with what the live object shows when there is no schema. */
  readonly findOrGuess: (identity: Identity, live?: JsonMap) => Resource;
  /** Why the server is sure to refuse this kind and version; undefined if it is served, or may be. */
  readonly whyNotServed: (name: KindName) => Notice | undefined;
  /** Whether a kind lives in a namespace, in any of its versions; undefined for an unknown kind. */
  readonly isNamespaced: (name: KindName) => boolean | undefined;
}

/** A catalog of the bundle's kinds and of the CRDs among `objects`. Of two CRDs for one kind, the later counts. */
export function createCatalog(bundle: Bundle, objects: readonly JsonMap[] = []): Catalog {
  return catalogOf(bundle, indexCrds(objects));
}

/** The same for CRDs that are indexed already. It reads only those that it is asked about. */
export function catalogOf(bundle: Bundle, crds: CrdIndex): Catalog {
  const [minor, outgrown] = [minorOf(bundle.rulesFrom ?? bundle.kubeVersion), isOutgrown(bundle)];
  const release = { minor, gates: gatesOf(minor, bundle.featureGates) };
  const link = createLinker(bundle.definitions, {
    optionalKeys: release.gates.OptionalListKeys,
    openStructs: outgrown,
  });
  const nameConflicts = new Map<JsonMap, string | undefined>();
  // By kind, and then by version: a key that was just put together takes several times as long to look up.
  const found = new Map<string, Map<string, Resource | undefined>>();
  const stored = new Map<string, readonly string[]>();
  for (const one of bundle.resources)
    if (one.stored) stored.set(one.kind, [...(stored.get(one.kind) ?? []), one.apiVersion]);

  function find({ apiVersion, kind }: KindName): Resource | undefined {
    let versions = found.get(kind);
    const known = versions?.get(apiVersion);
    if (known) return known;
    if (!versions) found.set(kind, (versions = new Map()));
    if (!versions.has(apiVersion)) {
      const bundled = bundle.resources.find((one) => one.kind === kind && one.apiVersion === apiVersion);
      const crd = crdOf(groupKind({ apiVersion, kind }), crds);
      const custom = crd && !bundled ? crdResource(crd, apiVersion, link, release) : undefined;
      const resource = custom && crd && isTerminating(crd, crds) ? { ...custom, terminating: true } : custom;
      versions.set(apiVersion, bundled ? builtInResource(bundled, link, release) : resource);
    }
    return versions.get(apiVersion);
  }

  const otherVersion = (name: KindName): { readonly namespaced: boolean } | undefined => {
    const crd = crdOf(groupKind(name), crds);
    if (crd) return find({ ...name, apiVersion: servedVersions(crd)[0] ?? '' });
    const bundled = bundle.resources.find((one) => one.kind === name.kind && groupKind(one) === groupKind(name));
    return bundled ?? (isUnservedClusterKind(name) ? { namespaced: false } : undefined);
  };

  return {
    ...release,
    kubeVersion: bundle.kubeVersion,
    featureGates: bundle.featureGates,
    outgrown,
    newer: minorOf(bundle.kubeVersion) > minor,
    find,
    findOrGuess: (identity, live) =>
      find(identity) ?? guessResource(identity, live, providerOf(identity, bundle.resources, crds), link, release),
    whyNotServed: (name) => {
      const crd = crdOf(groupKind(name), crds);
      if (!crd)
        return stored.get(name.kind)?.includes(name.apiVersion) ? undefined : whyBundleDoesNotServe(bundle, name);
      if (!nameConflicts.has(crd)) nameConflicts.set(crd, whyNamesNotAccepted(crd, crds));
      const conflict = nameConflicts.get(crd);
      if (!conflict) return whyCrdDoesNotServe(crd, name);
      return {
        code: 'NOT_SERVED',
        message: `the CRD of ${name.kind} cannot be established, as ${conflict}; change its spec.names`,
      };
    },
    isNamespaced: (name) => (find(name) ?? otherVersion(name))?.namespaced,
  };
}

/** The same kinds on a server that has these gates set too. */
export function withGates(catalog: Catalog, overrides: GateOverrides): Catalog {
  const featureGates = { ...catalog.featureGates, ...overrides };
  const gates = gatesOf(catalog.minor, featureGates);
  // Resources are compared by identity, so each has one copy.
  const copies = new Map<Resource, Resource>();
  const copyOf = (resource: Resource): Resource => {
    if (!copies.has(resource)) copies.set(resource, { ...resource, gates });
    return copies.get(resource) as Resource;
  };
  return {
    ...catalog,
    featureGates,
    gates,
    find: (name) => {
      const resource = catalog.find(name);
      return resource && copyOf(resource);
    },
    findOrGuess: (identity, live) => copyOf(catalog.findOrGuess(identity, live)),
  };
}

function builtInResource({ type, subresources, ...rest }: BundledResource, link: Linker, release: Release): Resource {
  return {
    apiVersion: rest.apiVersion,
    kind: rest.kind,
    plural: rest.plural,
    namespaced: rest.namespaced,
    type: link({ $ref: type }),
    ...release,
    origin: 'built-in',
    unmodelled: rest.unmodelled || rest.schemaOnly,
    schemaOnly: rest.schemaOnly,
    hasStatus: subresources.includes('status'),
    replicasPath: subresources.includes('scale') ? ['spec', 'replicas'] : undefined,
  };
}

function whyCrdDoesNotServe(crd: JsonMap, { apiVersion, kind }: KindName): Notice | undefined {
  const served = servedVersions(crd);
  if (served.includes(apiVersion)) return undefined;
  const instead = served.length ? `; use ${served.join(' or ')}` : '';
  return { code: 'NOT_SERVED', message: `${apiVersion} is not served by the CRD of ${kind}${instead}` };
}

/** For a kind behind a feature gate that is off. */
function whenServed({ kubeVersion }: Bundle, kind: string): string | undefined {
  const [name, { on = 0 } = {}] = FEATURE_GATES.find(([, { kinds }]) => kinds?.includes(kind)) ?? [];
  if (!name) return undefined;
  return on > minorOf(kubeVersion)
    ? `the kind is served by default from 1.${on}`
    : `the kind needs the feature gate ${name}`;
}

/** For a kind and version that the bundle does not store. */
function whyBundleDoesNotServe(bundle: Bundle, { apiVersion, kind }: KindName): Notice | undefined {
  if (bundle.resources.some((one) => one.kind === kind && one.apiVersion === apiVersion))
    return { code: 'NOT_STORED', message: `a ${kind} cannot be applied` };
  const sameKind = bundle.resources.filter((one) => one.kind === kind);
  const group = groupOf(apiVersion);
  const inGroup = bundle.resources.filter((one) => groupOf(one.apiVersion) === group);
  // A CRD's group must have a dot in it, so a group without one is built in or does not exist.
  if (!inGroup.length && group.includes('.')) return undefined;
  const removal = removalOf({ apiVersion, kind });
  const removed = removal && removal.minor <= minorOf(bundle.kubeVersion);
  // Another version's bundle cannot say what this one has gained, or has not yet lost.
  if (!removed && bundle.schemasFrom && (removal || (isOutgrown(bundle) && inGroup.length))) return undefined;
  const sameGroup = sameKind.filter((one) => inGroup.includes(one));
  const versions = (sameGroup.length ? sameGroup : sameKind).map((one) => one.apiVersion);
  const meant = closest(
    kind,
    inGroup.map((one) => one.kind),
  );
  const advice =
    removal?.advice ??
    (versions.length
      ? `use ${versions.join(' or ')}`
      : (whenServed(bundle, kind) ?? (meant && `did you mean ${meant}?`)));
  const optional = inGroup.length && /alpha|beta/.test(apiVersion) ? ', unless a cluster has turned it on' : '';
  const when = removed ? ` (it was removed in 1.${removal.minor})` : optional;
  const message = `${apiVersion} is not served for ${kind} by Kubernetes ${bundle.kubeVersion}${when}${advice ? `; ${advice}` : ''}`;
  return { code: 'NOT_SERVED', message };
}
