import { PLANNED_TIME } from '../../cluster/engine.ts';
import type { LiveState } from '../../cluster/live-state.ts';
import { savedObjectsState } from '../../cluster/saved/objects.ts';
import type { Schemas } from '../../cluster/state.ts';
import { POLICY_KINDS, policiesOf } from '../../model/apiserver/admission/policy/bindings.ts';
import { loadCelFor } from '../../model/apiserver/admission/policy/environment.ts';
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '../../model/apiserver/admission/policy/webhooks.ts';
import type { AdmissionSettings, Listing, Lookup } from '../../model/apiserver/context.ts';
import { normalize } from '../../model/apiserver/normalize.ts';
import { write } from '../../model/apiserver/write.ts';
import { groupKind, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import { type JsonMap, mapAt, omit } from '../../model/object/value.ts';
import { ABSENT, stored } from '../helm/revision/state.ts';
import { CHARGED_KINDS } from '../plan/pods/released.ts';
import { type Store, createStore } from '../repository/store.ts';
import { childrenOf } from './children.ts';
import { type ReviewedCluster, storedCrds } from './cluster.ts';
import { quotaStatus } from './quota-status.ts';

export interface ModelOptions {
  /** What the base's apps define, each in its namespace. */
  readonly objects: readonly JsonMap[];
  /** They know the CRDs among the objects. */
  readonly schemas: Schemas;
  readonly admission: AdmissionSettings | undefined;
}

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
  const get: Store['get'] = (key) => {
    const object = store.get(key);
    return object && storedForm(object);
  };

  /** An object once the server and its controllers have dealt with it, as far as a later write depends on that. */
  function settled(object: JsonMap): JsonMap {
    const kind = groupKind(identityOf(object));
    if (kind === 'PersistentVolumeClaim')
      return { ...object, status: { phase: 'Bound', capacity: mapAt(object, 'spec', 'resources', 'requests') } };
    return kind === 'ResourceQuota' ? omit(object, 'status') : object;
  }

  // A manifest may lack a value that its stored form holds.
  const normalKinds = new Set<string>();
  const select: Store['select'] = (query) => {
    const { apiVersion, kind } = query;
    if (query.holding && !normalKinds.has(groupKind(query))) {
      store.select({ apiVersion, kind }).forEach(storedForm);
      normalKinds.add(groupKind(query));
    }
    return store.select(query);
  };

  // Each pod of a namespace makes the same lookups.
  const listings = new Map<string, Listing>();
  const lookup: Lookup = (query) => {
    if (query.holding) return { objects: select(query), isComplete: false };
    const key = storageKey({ namespace: '', name: '', ...query });
    const listing = listings.get(key) ?? { objects: store.select(query).map(storedForm), isComplete: false };
    listings.set(key, listing);
    return listing;
  };
  const disabledPlugins = [...(admission?.disabledPlugins ?? []), 'ResourceQuota', 'PodSecurity'];
  const server = { catalog, now: PLANNED_TIME, admission: { lookup, disabledPlugins } };

  const quotas = quotaStatus(catalog, (namespace) => [{ ...store, get }, children.in(namespace)]);
  const children = childrenOf({
    select: store.select,
    get,
    onChange: quotas.record,
    created(object) {
      const outcome = write({ verb: 'create', object, manager: 'kube-controller-manager' }, undefined, server);
      return outcome.status === 'stored' ? [settled(outcome.object)] : [];
    },
  });

  const live: LiveState = {
    read: async (identities) =>
      identities.map((one) => get(storageKey(one))).map((one) => (one ? stored(one) : ABSENT)),
    async *list(query) {
      const found = query.metadataOnly ? select(query) : select(query).map(storedForm);
      const [isQuota, isCharged] = [groupKind(query) === 'ResourceQuota', CHARGED_KINDS.includes(groupKind(query))];
      if (query.metadataOnly || !(isCharged || (isQuota && found.length))) return yield found;
      await loadCelFor(POLICIES.flatMap(store.select));
      if (isQuota) return yield found.map(quotas.withUsed);
      const made = children.in(query.namespace ?? '').select(query);
      // The repository may define a claim itself.
      yield [...found, ...made.filter((one) => !store.get(objectKey(one)))];
    },
    kinds: async (markedFor) => store.kinds(markedFor),
    findsHolders: true,
  };

  const empty = savedObjectsState([], { bundle, crds: schemas.crds });
  const crds = storedCrds(empty, store);
  return {
    isModel: true,
    record(writes) {
      listings.clear();
      for (const [key, found] of writes) {
        const written = found.status === 'found' ? found.object : (store.get(key) ?? {});
        for (const { record } of [children, quotas, crds]) record(written);
        if (found.status === 'found') {
          manifests.delete(found.object);
          store.put(settled(found.object));
        } else store.remove(key);
      }
    },
    state: () => ({ ...empty, live, admission, schemasFor: crds.schemasFor }),
  };
}
