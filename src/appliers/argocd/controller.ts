import { ifReadable, listAll } from '../../cluster/live-state.ts';
import { placeAll } from '../../cluster/placement.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { type Notice, describeSource } from '../../model/errors/errors.ts';
import {
  type Identity,
  type Manifest,
  groupKind,
  identityOf,
  objectKey,
  storageKey,
} from '../../model/object/identity.ts';
import { type Json, type JsonMap, at, listAt, stringAt, withAt } from '../../model/object/value.ts';
import { holdersIn } from '../../model/object/value-index.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { isCrd } from '../../model/schema/crd.ts';
import type { Arranged, Controller, PruneDecision, Pruning } from '../gitops/controller.ts';
import { type FoundApp, type SyncRequest, findApp, findOwn, statusOf } from '../gitops/settings.ts';
import { type Application, ARGOCD_HOME, controllerNamespaceOf, readApplication } from './application.ts';
import { argoCdClient } from './apply.ts';
import { haltOfArgoCd } from './halt.ts';
import { hookOf } from './hooks.ts';
import { isOn, pruneOptionOf } from './sync-options.ts';
import { trackedBy } from './tracking.ts';

const DEFAULTS = 'no ignored differences, and client-side apply without pruning unless --sync-option says otherwise';

/** The Application, and argocd-cm. */
export async function findSettings(
  request: SyncRequest,
  clusterState: ClusterState,
): Promise<{ found: FoundApp; config: Manifest | undefined }> {
  const found = await findApp(
    request,
    clusterState,
    ARGOCD_HOME,
    `the destination ${clusterState.namespace} (-n), ${DEFAULTS}`,
  );
  const configIn = (namespace: string): Promise<Manifest | undefined> =>
    findOwn({ apiVersion: 'v1', kind: 'ConfigMap', namespace, name: 'argocd-cm' }, request, clusterState);
  const home = controllerNamespaceOf(found) || found.name.namespace;
  const config = (await configIn(home)) ?? (home === ARGOCD_HOME ? undefined : await configIn(ARGOCD_HOME));
  return { found, config };
}

const WOULD_EMPTY: Notice = {
  code: 'SYNC_WOULD_EMPTY',
  message:
    'the Application has no manifests, so Argo CD skips its automatic sync: only a sync by hand prunes, unless syncPolicy.automated.allowEmpty is set',
};

export async function argoCdController(request: SyncRequest, clusterState: ClusterState): Promise<Controller> {
  const { found, config } = await findSettings(request, clusterState);
  const app = readApplication(found, {
    syncOptions: request.syncOptions ?? [],
    namespace: clusterState.namespace,
    config,
    isBuilt: request.isBuilt,
  });
  return {
    client: argoCdClient(app),
    caveats: app.caveats,
    remarks: (manifests) => (manifests.length || !app.prune || app.prunesLastObjects ? [] : [WOULD_EMPTY]),
    arrange: (manifests, catalog) => arrange(manifests, catalog, app),
    additions: (manifests) => namespaceToApply(manifests, app, clusterState),
    pruning: pruningOf(app, found, clusterState),
    halt(refused, removed) {
      const own = [...removed].filter(([, decision]) => !('keptBecause' in decision && decision.isForeign));
      const prunes = own.map(([live, decision]) => ({ live, deletes: !('keptBecause' in decision) }));
      return haltOfArgoCd(refused, prunes, app);
    },
  };
}

function arrange(manifests: readonly Manifest[], catalog: Catalog, app: Application): Arranged[] {
  const placed = placeAll(manifests, catalog, app.destination);
  const last = new Map(placed.map((one) => [objectKey(one.object), one]));
  return placed.map((manifest, index): Arranged => {
    const { object } = manifest;
    const identity = identityOf(object);
    const prefix = stringAt(object, 'metadata', 'generateName');
    if (!identity.name && prefix && hookOf(object)) {
      // The real name ends in the commit, the phase and the time.
      const named = withAt(object, ['metadata', 'name'], `${prefix}generated-${index + 1}`);
      return { manifest: { ...manifest, object: named }, isNew: true };
    }
    const winner = last.get(storageKey(identity));
    if (!identity.name || !winner || winner === manifest) return { manifest };
    const message = `Argo CD applies only the last copy of an object, which is at ${describeSource(winner.source)}`;
    return { manifest, settled: { action: 'unchanged', caveats: [{ code: 'DUPLICATE_OBJECT', message }] } };
  });
}

async function namespaceToApply(
  manifests: readonly Manifest[],
  app: Application,
  clusterState: ClusterState,
): Promise<Manifest[]> {
  if (!app.namespace) return [];
  const { manifest: object, source, isManaged } = app.namespace;
  const identities = manifests.map((one) => identityOf(one.object));
  if (identities.some((one) => storageKey(one) === objectKey(object))) return [];
  const [live] = await clusterState.live.read([identityOf(object)]);
  // Saved objects seldom include their Namespace, but any saved object in it shows that it exists.
  const inside =
    clusterState.origin === 'objects' ? identities.filter(({ namespace }) => namespace === app.destination) : [];
  const isAbsent =
    live?.status === 'absent' && !(await clusterState.live.read(inside)).some(({ status }) => status === 'found');
  const isApplied = isAbsent || (isManaged && live?.status !== 'absent');
  return isApplied ? [{ object, source, sensitive: false }] : [];
}

/** Why Argo CD does not count a live object among the Application's resources; undefined if it does. */
function whyNotOwn(
  live: JsonMap,
  { tracking, whyExcluded }: Application,
  statefulSets: readonly JsonMap[],
): string | undefined {
  const excluded = whyExcluded(identityOf(live));
  if (excluded) return excluded;
  if (hookOf(live)) return 'Argo CD does not prune hooks';
  const owner = trackedBy(live, tracking);
  if (owner === undefined || (tracking.instances.length && !tracking.instances.includes(owner)))
    return isCrd(live) ? 'Argo CD does not track CRDs' : "it lacks the Application's tracking annotation or label";
  const parent = ownerOf(live, statefulSets);
  return parent && `Argo CD does not prune an object that has an owner, and takes ${parent} to own it`;
}

function pruningOf(app: Application, found: FoundApp, clusterState: ClusterState): Pruning {
  const resources = listAt(statusOf(found, 'resources'));
  const whyKept = (object: JsonMap): string | undefined => {
    if (pruneOptionOf(object, app) === 'Prune=false') return 'Prune=false is set';
    return app.prune ? undefined : 'only a sync that prunes deletes it, which --sync-option Prune=true plans';
  };
  // Most objects of a cluster belong to other apps, and their marks are far quicker to read than the exclusions.
  const isMarked = (object: JsonMap): boolean => app.tracking.instances.includes(trackedBy(object, app.tracking) ?? '');
  const waits: Notice = {
    code: 'PRUNE_NEEDS_CONFIRMATION',
    message: 'Prune=confirm pauses the sync until someone confirms the deletion',
  };
  const decisionFor = (object: JsonMap, statefulSets: readonly JsonMap[]): PruneDecision => {
    const foreign = whyNotOwn(object, app, statefulSets);
    if (foreign) return { keptBecause: foreign, isForeign: true };
    const keptBecause = whyKept(object);
    if (keptBecause) return { keptBecause };
    return {
      caveats: pruneOptionOf(object, app) === 'Prune=confirm' ? [waits] : [],
      isLast: isOn('PruneLast', object, app),
    };
  };
  return {
    enabled: app.prune,
    inventory: resources.length ? resources.filter((one) => at(one, 'hook') !== true).map(listedIdentity) : undefined,
    tracks: app.tracking.instances.length ? (object) => isMarked(object) && !whyNotOwn(object, app, []) : undefined,
    marks: app.tracking.instances,
    namespace: app.destination,
    async decisions(removed) {
      const statefulSets = await statefulSetsNearClaims(removed, clusterState);
      return new Map(removed.map((object) => [object, decisionFor(object, statefulSets)]));
    },
  };
}

function listedIdentity(item: Json): Identity {
  const part = (key: string): string => stringAt(item, key);
  const apiVersion = [part('group'), part('version')].filter(Boolean).join('/');
  return { apiVersion, kind: part('kind'), namespace: part('namespace'), name: part('name') };
}

// Argo CD never prunes an object that has an owner, and it infers some owners that Kubernetes does not record.

const STATEFUL_SETS = { apiVersion: 'apps/v1', kind: 'StatefulSet' };

/** The owner that Argo CD finds for a live object, if any. `statefulSets` are the live ones in its namespace. */
function ownerOf(live: JsonMap, statefulSets: readonly JsonMap[]): string | undefined {
  const identity = identityOf(live);
  const annotation = (key: string): string => stringAt(live, 'metadata', 'annotations', key);
  const [reference] = listAt(live, 'metadata', 'ownerReferences');
  if (reference) return `${stringAt(reference, 'kind')} ${stringAt(reference, 'name')}`;
  switch (groupKind(identity)) {
    case 'Endpoints':
      return `Service ${identity.name}`;
    case 'ClusterServiceVersion.operators.coreos.com':
      return annotation('olm.operatorGroup') ? `OperatorGroup ${annotation('olm.operatorGroup')}` : undefined;
    case 'Secret': {
      const account = annotation('kubernetes.io/service-account.name');
      const isToken = live['type'] === 'kubernetes.io/service-account-token';
      return isToken && account && annotation('kubernetes.io/service-account.uid')
        ? `ServiceAccount ${account}`
        : undefined;
    }
    case 'PersistentVolumeClaim': {
      // Argo CD takes any name that ends in the claim's template, the StatefulSet and a number.
      const stem = /^(.*)-\d+$/.exec(identity.name)?.[1] ?? '';
      const [owner] = Array.from(stem, (_, start) => `${identity.namespace}/${stem.slice(start)}`).flatMap((value) =>
        holdersIn(statefulSets, { by: 'claim', valuesOf: claimStemsOf, value }),
      );
      return owner && `StatefulSet ${identityOf(owner).name}`;
    }
    default:
      return undefined;
  }
}

function claimStemsOf(set: JsonMap): string[] {
  const { name, namespace } = identityOf(set);
  return listAt(set, 'spec', 'volumeClaimTemplates').map(
    (one) => `${namespace}/${stringAt(one, 'metadata', 'name')}-${name}`,
  );
}

/** The live StatefulSets in the namespaces of the PersistentVolumeClaims among these objects, where they can be listed. */
async function statefulSetsNearClaims(objects: readonly JsonMap[], { live }: ClusterState): Promise<JsonMap[]> {
  const claims = objects.map(identityOf).filter((one) => groupKind(one) === 'PersistentVolumeClaim');
  const lists = [...new Set(claims.map(({ namespace }) => namespace))].map((namespace) =>
    ifReadable(listAll(live, { ...STATEFUL_SETS, namespace })),
  );
  return (await Promise.all(lists)).flatMap((list) => list ?? []);
}
