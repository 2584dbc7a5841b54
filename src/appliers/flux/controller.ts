import { placement } from '../../cluster/placement.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { serviceAccountUser } from '../../model/apiserver/admission/user.ts';
import { type Notice, describeSource } from '../../model/errors/errors.ts';
import { entriesOf } from '../../model/fields/entries.ts';
import { type Identity, type Manifest, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { type Json, type JsonMap, at, isEmpty, isList, isMap, stringAt, withAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Arranged, Controller, PruneDecision, Pruning } from '../gitops/controller.ts';
import { located, mistypedPointers, mistypedSettings } from '../gitops/mistyped.ts';
import { type FoundApp, type SyncRequest, findApp, findOwn, otherCluster, statusOf } from '../gitops/settings.ts';
import { FLUX_MANAGER } from '../recognize.ts';
import { fluxClient } from './apply.ts';
import { type Kustomization, readKustomization } from './kustomization.ts';
import { haltOfFlux } from './stages.ts';
import { FLUX, exclusionOf, isSet, ownerOfLabels } from './switches.ts';

const HOME = 'flux-system';
const DEFAULTS = 'no targetNamespace, commonMetadata, force, ignore or prune';
const SETTINGS = ['targetNamespace', 'commonMetadata', 'force', 'prune', 'suspend', 'decryption', 'ignore'].map(
  (key) => `spec.${key}`,
);
const RULE_SETTINGS = ['spec.ignore.paths', 'spec.ignore.target'];
const BUILD_SETTINGS = ['patches', 'images', 'components', 'namePrefix', 'nameSuffix', 'buildMetadata'];
/** The kinds in which Kustomize rewrites more than `metadata.namespace` for a targetNamespace. */
const NAMES_NAMESPACES =
  /^(?:Namespace|(?:Cluster)?RoleBinding|\w+WebhookConfiguration|APIService|CustomResourceDefinition)$/;

const NO_NAMESPACE: Notice = {
  code: 'REQUIRED',
  field: '.metadata.namespace',
  message: 'is required: Flux has no default namespace; set it, or spec.targetNamespace in the Kustomization',
};
const NAMESPACE_UNKNOWN: Notice = {
  code: 'NAMESPACE_UNKNOWN',
  message:
    "it states no namespace, and the Kustomization's spec.targetNamespace is not known; give that with --app-file or -n",
};
const LOCAL_CONFIG: Notice = {
  code: 'SKIPPED',
  message: 'it is not applied: Kustomize drops an object with the annotation config.kubernetes.io/local-config',
};
const SUSPENDED: Notice = {
  code: 'SUSPENDED',
  message: 'the Kustomization is suspended, so none of this happens until it is resumed',
};

export async function fluxController(request: SyncRequest, clusterState: ClusterState): Promise<Controller> {
  const [found, deployment] = await Promise.all([
    findApp(request, clusterState, HOME, DEFAULTS),
    findOwn({ apiVersion: 'apps/v1', kind: 'Deployment', namespace: HOME, name: FLUX_MANAGER }, request, clusterState),
  ]);
  const settings = readKustomization(found, deployment?.object);
  // If the Kustomization was not found, -n is used in place of its targetNamespace.
  const fallback = found.manifest ? '' : request.namespace;
  const mistyped = [
    ...[SETTINGS, RULE_SETTINGS].flatMap((keys) => mistypedSettings(found.manifest?.object, keys)),
    ...mistypedPointers(
      settings.ignore.flatMap(({ paths }) => paths),
      'spec.ignore',
    ),
  ];
  const account = stringAt(found.manifest?.object, 'spec', 'serviceAccountName');
  return {
    client: {
      ...fluxClient(settings),
      user: account ? serviceAccountUser(found.name.namespace || HOME, account) : undefined,
    },
    caveats: [
      ...found.caveats,
      ...located(mistyped, found.manifest),
      ...(settings.suspend ? [SUSPENDED] : []),
      ...(at(found.manifest?.object, 'spec', 'kubeConfig') ? [otherCluster('spec.kubeConfig')] : []),
    ],
    arrange: (manifests, catalog) => arrange(manifests, catalog, settings.targetNamespace, fallback),
    pruning: pruningOf(settings, found),
    remarks: (manifests) => notBuiltCaveats(manifests, settings, found),
    halt: haltOfFlux,
  };
}

/** `fallback` is the namespace of objects that have none: empty if there is none, and undefined if it is not known. */
function arrange(manifests: readonly Manifest[], catalog: Catalog, target: string, fallback?: string): Arranged[] {
  const place = placement(catalog, fallback ?? '');
  const seen = new Map<string, Manifest>();
  return manifests.map((original): Arranged => {
    const moves = target && isMap(original.object['metadata']);
    const placed = place(moves ? withAt(original.object, ['metadata', 'namespace'], target) : original.object);
    const identity = identityOf(placed);
    const lacksNamespace = at(placed, 'metadata', 'namespace') === '';
    const manifest = {
      ...original,
      object: lacksNamespace ? withAt(placed, ['metadata', 'namespace'], undefined) : placed,
    };
    if (isLocalConfig(original.object))
      return { manifest, isDropped: true, settled: { action: 'unchanged', caveats: [LOCAL_CONFIG] } };
    if (lacksNamespace && catalog.isNamespaced(identity)) {
      const settled: Arranged['settled'] =
        fallback === undefined
          ? { action: 'unknown', errors: [NAMESPACE_UNKNOWN] }
          : { action: 'invalid', errors: [NO_NAMESPACE] };
      return { manifest, settled };
    }

    const duplicate = identity.name ? seen.get(storageKey(identity)) : undefined;
    seen.set(storageKey(identity), manifest);
    if (!duplicate) return { manifest };
    const message = `the input also has this object at ${describeSource(duplicate.source)}, and Kustomize refuses duplicate objects`;
    return { manifest, settled: { action: 'invalid', errors: [{ code: 'DUPLICATE_OBJECT', message }] } };
  });
}

/** Kustomize drops an object that has this annotation with any value but `false`. */
function isLocalConfig(object: JsonMap): boolean {
  const value = at(object, 'metadata', 'annotations', 'config.kubernetes.io/local-config');
  return value !== undefined && value !== 'false' && value !== false;
}

function pruningOf({ owner, prune, targetNamespace }: Kustomization, found: FoundApp): Pruning {
  const entries = statusOf(found, 'inventory', 'entries');
  const inventory = isList(entries) ? entries.map(listedIdentity) : undefined;
  const listed = inventory && new Set(inventory.map(storageKey));
  // Kubernetes and operators copy labels to the objects that they create, so the field manager is checked too.
  const isApplied = (object: JsonMap): boolean => !!entriesOf(object)?.some(({ manager }) => manager === FLUX_MANAGER);
  const whyKept = (object: JsonMap): string | undefined => {
    const setting = isSet('prune', 'disabled', object) ? `${FLUX}prune: disabled` : exclusionOf(object);
    if (setting) return `${setting} is set`;
    if (listed && !listed.has(objectKey(object))) return "it is not in the Kustomization's inventory";
    if (owner && ownerOfLabels(object) !== owner) return "it lacks the Kustomization's labels";
    return prune
      ? undefined
      : `Flux deletes it only with spec.prune, which is ${found.manifest ? 'off' : 'taken to be off'}`;
  };
  const decisionFor = (object: JsonMap): PruneDecision => {
    const keptBecause = whyKept(object);
    return keptBecause ? { keptBecause } : { caveats: [] };
  };
  return {
    enabled: prune,
    inventory,
    tracks: owner ? (object) => ownerOfLabels(object) === owner && isApplied(object) : undefined,
    marks: owner?.split('/').slice(1) ?? [],
    namespace: targetNamespace,
    decisions: (removed) => Promise.resolve(new Map(removed.map((object) => [object, decisionFor(object)]))),
  };
}

/** An id is `NAMESPACE_NAME_GROUP_KIND`, with `__` for a colon in the name. */
function listedIdentity(entry: Json): Identity {
  const [, namespace = '', name = '', group, kind = ''] =
    /^([^_]*)_(.*)_([^_]*)_([^_]*)$/.exec(stringAt(entry, 'id')) ?? [];
  const apiVersion = [group, stringAt(entry, 'v')].filter(Boolean).join('/');
  return { apiVersion, kind, namespace, name: name.replaceAll('__', ':') };
}

/** A caveat for the settings that need a Kustomize build, unless the input came from `flux build` already. */
function notBuiltCaveats(
  manifests: readonly Manifest[],
  { owner, targetNamespace }: Kustomization,
  { manifest }: FoundApp,
): Notice[] {
  const raw = manifests.map(({ object }) => object).filter((object) => ownerOfLabels(object) !== owner);
  const isUsed = (key: string): boolean => {
    const value = at(manifest?.object, 'spec', key);
    return !!value && !isEmpty(value);
  };
  const substitutes =
    isUsed('postBuild') && raw.some((one) => !isSet('substitute', 'disabled', one) && formatJson(one).includes('${'));
  const renames = targetNamespace && raw.some((one) => NAMES_NAMESPACES.test(identityOf(one).kind));
  const settings = [
    ...(raw.length ? BUILD_SETTINGS.filter(isUsed).map((key) => `spec.${key}`) : []),
    ...(substitutes ? ['spec.postBuild'] : []),
    ...(renames ? ['spec.targetNamespace outside metadata.namespace'] : []),
  ];
  if (!settings.length) return [];
  const message = `these settings were not applied to the input: ${settings.join(', ')}; give the Kustomization's folder, or the output of: flux build kustomization`;
  return [{ code: 'NOT_BUILT', message }];
}
