// The cluster that a review plans against: a model that holds the base, or a real one.
import { PLANNED_TIME } from '../../cluster/engine.ts';
import { type Found, type LiveState, listAll } from '../../cluster/live-state.ts';
import { savedObjectsState } from '../../cluster/saved/objects.ts';
import type { ClusterState, Schemas } from '../../cluster/state.ts';
import { POLICY_KINDS, policiesOf } from '../../model/apiserver/admission/policy/bindings.ts';
import { loadCelFor } from '../../model/apiserver/admission/policy/environment.ts';
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '../../model/apiserver/admission/policy/webhooks.ts';
import type { AdmissionSettings, Listing, Lookup } from '../../model/apiserver/context.ts';
import { normalize } from '../../model/apiserver/normalize.ts';
import { write } from '../../model/apiserver/write.ts';
import { groupKind, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import { parseSelector, selects } from '../../model/object/selector.ts';
import { type JsonMap, mapAt, omit, withAt } from '../../model/object/value.ts';
import { type CrdIndex, indexCrds } from '../../model/schema/crd-state.ts';
import { isCrd } from '../../model/schema/crd.ts';
import { type State, ABSENT, afterWrites, stored } from '../helm/revision/state.ts';
import { claimsOf, ephemeralClaimsOf, intermediateOf, podOf } from '../plan/pods/children.ts';
import { rolloutOf, templateOf } from '../plan/pods/rollout.ts';
import { isGuard } from './manifests.ts';
import { markedKinds } from './marked-kinds.ts';
import { type Store, createStore } from './store.ts';

export interface ReviewedCluster {
  readonly isModel: boolean;
  /** As the writes so far leave it. */
  readonly state: () => ClusterState;
  readonly record: (writes: State) => void;
}

/** A real cluster, or a saved one. Nothing is written to it. */
export function realCluster(clusterState: ClusterState): ReviewedCluster {
  const written = new Map<string, Found>();
  const [fresh, guards] = [createStore([]), new Map<string, JsonMap>()];
  const after = afterWrites(clusterState, written);
  const isUntouched = (object: JsonMap): boolean => !written.has(objectKey(object));
  const withWrites = (real: LiveState): LiveState['list'] => {
    const listed = new Map<string, Promise<Store>>();
    return async function* ({ markedFor, ...query }) {
      if (markedFor) {
        // Each app without an inventory searches every kind for its objects, so each kind is listed only once.
        const key = JSON.stringify(query);
        const store = listed.get(key) ?? listAll(real, query).then(createStore);
        listed.set(key, store);
        yield (await store).select({ ...query, markedFor }).filter(isUntouched);
      } else for await (const page of real.list(query)) yield page.filter(isUntouched);
      yield fresh.select({ ...query, markedFor });
    };
  };
  // A cluster is asked only about each app's own namespaces.
  const kinds = clusterState.origin === 'cluster' ? after.live.kinds : markedKinds(clusterState.live, fresh);
  const live = { ...after.live, kinds, list: withWrites(clusterState.live) };
  const liveGuards = after.guards && clusterState.guards && { ...after.guards, list: withWrites(clusterState.guards) };
  return {
    isModel: false,
    record(writes) {
      for (const [key, found] of writes) {
        written.set(key, found);
        if (found.status === 'found') fresh.put(found.object);
        else fresh.remove(key);
        if (found.status === 'found' && isGuard(found.object)) guards.set(key, found.object);
        else guards.delete(key);
      }
    },
    state: () => ({
      ...after,
      live,
      guards: liveGuards,
      // A dry run cannot see what another app writes first.
      engine: guards.size ? 'local' : clusterState.engine,
      schemasFor: (asked) => clusterState.schemasFor([...[...guards.values()].filter(isCrd), ...asked]),
    }),
  };
}

export interface ModelOptions {
  /** What the base's apps define, each in its namespace. */
  readonly objects: readonly JsonMap[];
  /** They know the CRDs among the objects. */
  readonly schemas: Schemas;
  readonly admission: AdmissionSettings | undefined;
}

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map((kind) => ({
  apiVersion: 'apps/v1',
  kind,
}));
const POLICIES = [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, ...POLICY_KINDS.map(policiesOf)];

/** A cluster that holds the objects of a repository. What it lacks may still exist in the real one. */
export function modelCluster({ objects, schemas, admission }: ModelOptions): ReviewedCluster {
  const { catalog, bundle } = schemas;
  const store = createStore(objects);
  // A manifest gets its defaults only when something reads it.
  const manifests = new Set(objects);
  const storedForm = (object: JsonMap): JsonMap => {
    if (!manifests.delete(object)) return object;
    const normal = settled(normalize(object, catalog).object);
    store.put(normal);
    return normal;
  };

  /** An object once the server and its controllers have dealt with it, as far as a later write depends on that. */
  function settled(object: JsonMap): JsonMap {
    const kind = groupKind(identityOf(object));
    if (kind === 'PersistentVolumeClaim')
      return { ...object, status: { phase: 'Bound', capacity: mapAt(object, 'spec', 'resources', 'requests') } };
    return kind === 'ResourceQuota' ? omit(object, 'status') : object;
  }

  // Each pod of a namespace makes the same lookups.
  const listings = new Map<string, Listing>();
  const lookup: Lookup = (query) => {
    const key = storageKey({ namespace: '', name: '', ...query });
    const listing = listings.get(key) ?? { objects: store.select(query).map(storedForm), isComplete: false };
    listings.set(key, listing);
    return listing;
  };
  const disabledPlugins = [...(admission?.disabledPlugins ?? []), 'ResourceQuota', 'PodSecurity'];
  const server = { catalog, now: PLANNED_TIME, admission: { lookup, disabledPlugins } };
  const workloadsIn = (namespace: string | undefined): JsonMap[] =>
    WORKLOADS.flatMap((kind) => lookup({ ...kind, namespace }).objects);

  /** What the server stores for a controller; nothing if it refuses the object. */
  function created(object: JsonMap): JsonMap[] {
    const outcome = write({ verb: 'create', object, manager: 'kube-controller-manager' }, undefined, server);
    return outcome.status === 'stored' ? [settled(outcome.object)] : [];
  }

  function podsOf(workload: JsonMap): JsonMap[] {
    return created(podOf(intermediateOf(workload) ?? workload).pod).flatMap((pod) =>
      Array.from({ length: rolloutOf(workload, undefined)?.wanted ?? 0 }, (_, index) =>
        withAt(pod, ['metadata', 'name'], `${identityOf(workload).name}-${index}`),
      ),
    );
  }

  /** The claims that controllers create for a workload's pods. */
  function claimsOfPods(workload: JsonMap): JsonMap[] {
    const kept = (rolloutOf(workload, undefined)?.ordinals ?? []).flatMap((ordinal) => claimsOf(workload, ordinal));
    const pods = ephemeralClaimsOf(templateOf(workload)).length ? podsOf(workload) : [];
    return [...kept, ...pods.flatMap(ephemeralClaimsOf)].flatMap(created);
  }

  /** By kind, the objects that a workload has besides itself. They take up its namespace's quotas. */
  const children = new Map([
    ['Pod', podsOf],
    ['PersistentVolumeClaim', claimsOfPods],
  ]);
  // Each app's plan lists them, so they are kept until a guard changes what the server would make of them.
  const made = new Map<string, WeakMap<JsonMap, JsonMap[]>>();

  const live: LiveState = {
    read: async (identities) =>
      identities.map(storageKey).map((key) => {
        const object = store.get(key);
        return object ? stored(storedForm(object)) : ABSENT;
      }),
    async *list(query) {
      const { labelSelector = '', metadataOnly } = query;
      const found = store.select(query);
      yield metadataOnly ? found : found.map(storedForm);
      const childrenOf = children.get(groupKind(query));
      if (!childrenOf || metadataOnly || query.markedFor) return;
      await loadCelFor(POLICIES.flatMap(store.select));
      const selector = parseSelector(labelSelector);
      const known = made.get(query.kind) ?? new WeakMap<JsonMap, JsonMap[]>();
      made.set(query.kind, known);
      const all = workloadsIn(query.namespace).flatMap((workload) => {
        if (!known.has(workload)) known.set(workload, childrenOf(workload));
        return known.get(workload) ?? [];
      });
      // The repository may define a claim itself.
      yield all.filter((one) => selects(selector, one) && !store.get(objectKey(one)));
    },
    kinds: async (markedFor) =>
      store
        .samples(markedFor)
        .map(identityOf)
        .map(({ apiVersion, kind, namespace }) => ({ apiVersion, kind, namespaced: namespace !== '' })),
  };

  const given = indexCrds(schemas.crds);
  const installed: CrdIndex = (by, key) => [...given(by, key), ...store.crds(by, key)];
  // Kept until a CRD is written, so that the apps share one catalog.
  let current: ClusterState | undefined;
  return {
    isModel: true,
    record(writes) {
      listings.clear();
      for (const [key, found] of writes) {
        const written = found.status === 'found' ? found.object : (store.get(key) ?? {});
        if (isGuard(written)) made.clear();
        if (isCrd(written)) current = undefined;
        if (found.status === 'found') {
          manifests.delete(found.object);
          store.put(settled(found.object));
        } else store.remove(key);
      }
    },
    state() {
      current ??= savedObjectsState([], { bundle, installed });
      return { ...current, live, admission };
    },
  };
}
