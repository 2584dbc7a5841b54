import type { Code } from '../errors/codes.ts';
import type { Notice } from '../errors/errors.ts';
import { firstBy } from '../object/group-by.ts';
import { groupKind, groupOf, identityOf, versionOf } from '../object/identity.ts';
import { type JsonMap, stringAt } from '../object/value.ts';
import { holdersIn } from '../object/value-index.ts';
import { closest } from '../text/suggest.ts';
import { type Bundle, type BundledResource, resourceKey } from './bundle.ts';
import { type Catalog, catalogOf } from './catalog.ts';
import { type CrdIndex, crdOf, indexCrds, withMoreCrds } from './crd-state.ts';
import { definedKind } from './crd.ts';
import { type Discovery, type ServedKind, versionsServed } from './discovery.ts';
import { type Definition, type Definitions, definitionsOf, listedValues, typeNameOf } from './openapi.ts';
import { removalOf } from './removed.ts';
import type { KindName, PluralOf } from './resource.ts';

/** What a cluster says about its kinds. Plain data, so that a snapshot can hold it. */
export interface ClusterSchemas extends Discovery {
  readonly kubeVersion: string;
  /** From its OpenAPI: the name of each kind's definition, under `apiVersion kind`, and the definitions. */
  readonly types: Readonly<Record<string, string>>;
  readonly definitions: Definitions;
  readonly crds: readonly JsonMap[];
}

/** The part of `ClusterSchemas` that one abridged OpenAPI document gives for these kinds. */
export function publishedIn(
  document: JsonMap,
  kinds: readonly KindName[],
): Pick<ClusterSchemas, 'types' | 'definitions'> {
  const types = kinds.flatMap((one) => {
    const name = typeNameOf(document, groupOf(one.apiVersion), versionOf(one.apiVersion), one.kind);
    return name ? [[resourceKey(one), name] as const] : [];
  });
  return {
    types: Object.fromEntries(types),
    definitions: definitionsOf(
      document,
      types.map(([, name]) => name),
    ),
  };
}

interface ClusterCatalog {
  readonly catalog: Catalog;
  readonly bundle: Bundle;
  readonly crds: readonly JsonMap[];
  readonly pluralOf: PluralOf;
  readonly caveats: readonly Notice[];
}

/** The catalog of a cluster, once more CRDs are applied. The bundle gives what OpenAPI does not say. */
export function clusterCatalog(
  bundle: Bundle,
  cluster: ClusterSchemas,
): (objects: readonly JsonMap[], written?: CrdIndex) => ClusterCatalog {
  const bundled = new Map(bundle.resources.map((one) => [resourceKey(one), one]));
  // A cluster may serve thousands of kinds, and only those that have a schema here are read.
  const withSchema = [...new Set([...bundled.keys(), ...Object.keys(cluster.types)])].flatMap((value) =>
    holdersIn(cluster.resources, { by: 'version and kind', valuesOf: (one) => [resourceKey(one)], value }),
  );
  const readable = new Set(cluster.crds.map(definedKind));
  const custom = withSchema.filter((one) => !readable.has(groupKind(one)) && isCustom(one, cluster));
  const rebuilt = firstBy(custom, groupKind).map((name) =>
    rebuildCrd(
      versionsServed(cluster, name).filter((one) => isCustom(one, cluster)),
      cluster,
    ),
  );
  const crds = [...rebuilt, ...cluster.crds];
  const installed = indexCrds(crds);
  const withoutCrd = withSchema.flatMap((one): BundledResource[] => {
    const known = bundled.get(resourceKey(one));
    const type = cluster.types[resourceKey(one)] ?? known?.type;
    if (!type || crdOf(groupKind(one), installed)) return [];
    return [{ ...one, type, stored: one.verbs.includes('patch'), unmodelled: !known, schemaOnly: known?.schemaOnly }];
  });
  const definitions = { ...bundle.definitions, ...withTraits(cluster.definitions, bundle.definitions) };
  const rulesFrom = bundle.rulesFrom ?? bundle.kubeVersion;

  const schemasWith = withMoreCrds(installed, (index): Omit<ClusterCatalog, 'caveats'> => {
    const resources = withoutCrd.filter((one) => !crdOf(groupKind(one), index));
    const { featureGates } = bundle;
    const own = { kubeVersion: cluster.kubeVersion, rulesFrom, resources, definitions, featureGates };
    const catalog = catalogOf(own, index);
    const whyNotServed = (name: KindName): Notice | undefined => {
      if (cluster.unavailable.includes(name.apiVersion)) return undefined;
      if (catalog.find(name) || crdOf(groupKind(name), index)) return catalog.whyNotServed(name);
      const isServed = versionsServed(cluster, name).some(({ apiVersion }) => apiVersion === name.apiVersion);
      return isServed ? undefined : notServed(name, cluster);
    };
    const isNamespaced: Catalog['isNamespaced'] = (name) =>
      catalog.isNamespaced(name) ?? versionsServed(cluster, name)[0]?.namespaced;
    const pluralOf = pluralsOf(cluster.resources, index);
    return { catalog: { ...catalog, whyNotServed, isNamespaced }, bundle: own, crds, pluralOf };
  });
  return (objects, written) => {
    const schemas = schemasWith(objects, written);
    const keys = new Set(objects.map(identityOf).map(resourceKey));
    const used = schemas.bundle.resources.filter((one) => keys.has(resourceKey(one)));
    return { ...schemas, caveats: caveatsOn(rulesFrom, cluster, used) };
  };
}

/** The plurals of these kinds, and of those that the CRDs define. */
export function pluralsOf(resources: readonly (KindName & { readonly plural: string })[], crds: CrdIndex): PluralOf {
  return (name) =>
    versionsServed({ resources }, name)[0]?.plural ??
    (stringAt(crdOf(groupKind(name), crds), 'spec', 'names', 'plural') || undefined);
}

/** The server names a CRD's schema after its group, backwards. Any other kind's is named after a Go package. */
function isCustom({ apiVersion, kind }: ServedKind, { types }: ClusterSchemas): boolean {
  const name = [...groupOf(apiVersion).split('.').reverse(), versionOf(apiVersion), kind].join('.');
  return apiVersion.includes('.') && types[resourceKey({ apiVersion, kind })] === name;
}

/** The CRD that discovery and OpenAPI imply, for a user who may not read the real one. */
function rebuildCrd(versions: readonly ServedKind[], { types, definitions }: ClusterSchemas): JsonMap {
  const [{ apiVersion, kind, plural, namespaced }] = versions as [ServedKind];
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    spec: {
      group: groupOf(apiVersion),
      names: { kind, plural },
      scope: namespaced ? 'Namespaced' : 'Cluster',
      // Neither says how versions are converted, so the worse case is assumed.
      conversion: { strategy: 'Webhook' },
      versions: versions.map((one) => ({
        name: versionOf(one.apiVersion),
        served: true,
        schema: { openAPIV3Schema: (definitions[types[resourceKey(one)] ?? ''] ?? {}) as JsonMap },
        subresources: { status: one.subresources.includes('status') ? {} : null },
      })),
    },
  };
}

/** Definitions with what the bundle knows of each field of the same type and name: its Go declaration and its values. */
function withTraits(published: Definitions, known: Definitions): Definitions {
  const entries = Object.entries(published).map(([name, definition]): [string, Definition] => {
    if (!definition.properties) return [name, definition];
    const properties = Object.entries(definition.properties).map(([key, property]): [string, Definition] => {
      const bundled = known[name]?.properties?.[key];
      return [key, { ...property, go: bundled?.go, modelled: listedValues(bundled) }];
    });
    return [name, { ...definition, properties: Object.fromEntries(properties) }];
  });
  return Object.fromEntries(entries);
}

function notServed({ apiVersion, kind }: KindName, { resources }: Discovery): Notice {
  const inGroup = resources.filter((one) => groupOf(one.apiVersion) === groupOf(apiVersion));
  const sameKind = (apiVersion.includes('.') ? inGroup : resources).filter((one) => one.kind === kind);
  const meant = closest(
    kind,
    inGroup.map((one) => one.kind),
  );
  const advice = sameKind.length
    ? `use ${sameKind.map((one) => one.apiVersion).join(' or ')}`
    : (removalOf({ apiVersion, kind })?.advice ??
      (meant
        ? `did you mean ${meant}?`
        : 'if it is a custom resource, install its CRD first or add that to the manifests'));
  return { code: 'NOT_SERVED', message: `${apiVersion} is not served for ${kind} by this cluster; ${advice}` };
}

function caveatsOn(
  rulesFrom: string,
  { kubeVersion, types }: ClusterSchemas,
  used: readonly BundledResource[],
): Notice[] {
  const foreign = used.filter((one) => one.unmodelled).map(resourceKey);
  const unpublished = used.map(resourceKey).filter((key) => !types[key]);
  const when = (applies: unknown, code: Code, message: string): Notice[] => (applies ? [{ code, message }] : []);
  return [
    ...when(
      rulesFrom !== kubeVersion,
      'VERSION_NOT_MODELLED',
      `the cluster runs Kubernetes ${kubeVersion}: its own schemas were used, with the defaults and checks of ${rulesFrom}`,
    ),
    ...when(
      foreign.length,
      'KIND_NOT_MODELLED',
      `the model has only the schema of ${foreign.join(', ')}, and not the server's defaults and checks`,
    ),
    ...when(
      unpublished.length,
      'SCHEMA_UNREADABLE',
      `the cluster's schema of ${unpublished.join(', ')} could not be read, so that of ${rulesFrom} was used`,
    ),
  ];
}
