// The cluster that a review plans against: a model that holds the base, or a real one.
import { trackingIdOf } from '../../appliers/argocd/tracking.ts';
import { PLANNED_TIME } from '../../cluster/engine.ts';
import type { LiveState } from '../../cluster/live-state.ts';
import { savedObjectsState } from '../../cluster/saved/objects.ts';
import type { ClusterState, Schemas } from '../../cluster/state.ts';
import { loadCelFor } from '../../model/apiserver/admission/policy/environment.ts';
import type { AdmissionSettings, Lookup, Query } from '../../model/apiserver/context.ts';
import { normalize } from '../../model/apiserver/normalize.ts';
import { write } from '../../model/apiserver/write.ts';
import { groupKind, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import { parseSelector, selects } from '../../model/object/selector.ts';
import { type JsonMap, at, mapAt, omit, textsIn, withAt } from '../../model/object/value.ts';
import { isCrd } from '../../model/schema/crd.ts';
import { type State, ABSENT, afterWrites, objectsIn, stored } from '../helm/revision/state.ts';
import { intermediateOf, podOf, rolloutOf } from '../plan/pods/rollout.ts';
import { isGuard } from './manifests.ts';

export interface ReviewedCluster {
  readonly isModel: boolean;
  /** As the writes so far leave it. */
  readonly state: () => ClusterState;
  readonly record: (writes: State) => void;
}

/** A real cluster, or a saved one. Nothing is written to it. */
export function realCluster(clusterState: ClusterState): ReviewedCluster {
  let written: State = new Map();
  return {
    isModel: false,
    record: (writes) => void (written = new Map([...written, ...writes])),
    state() {
      const objects = objectsIn(written);
      return {
        ...afterWrites(clusterState, written),
        // A dry run cannot see what another app writes first.
        engine: objects.some(isGuard) ? 'local' : clusterState.engine,
        schemasFor: (asked) => clusterState.schemasFor([...objects.filter(isCrd), ...asked]),
      };
    },
  };
}

export interface ModelOptions {
  /** What the base's apps define, each in its namespace. */
  readonly objects: readonly JsonMap[];
  /** What the head's changed apps define. */
  readonly coming: readonly JsonMap[];
  /** They know the CRDs among the objects. */
  readonly schemas: Schemas;
  readonly admission: AdmissionSettings | undefined;
}

interface Entry {
  readonly object: JsonMap;
  /** A manifest gets its defaults only when something reads it. */
  readonly isManifest: boolean;
}

const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map((kind) => ({
  apiVersion: 'apps/v1',
  kind,
}));
const POLICIES = /\.admissionregistration\.k8s\.io$/;
/** It is never shown: it only makes the change to a headless Service a change of address. */
const SOME_ADDRESS = '10.96.0.2';

/** What may name the app that an object belongs to. Argo CD's label can have any key. */
function marksOf(object: JsonMap): string[] {
  return textsIn([mapAt(object, 'metadata', 'labels'), trackingIdOf(object)?.instance ?? null]);
}

/** A cluster that holds the objects of a repository. What it lacks may still exist in the real one. */
export function modelCluster({ objects, coming, schemas, admission }: ModelOptions): ReviewedCluster {
  const { catalog, bundle } = schemas;
  const kinds = new Map<string, Map<string, Entry>>();
  const entriesOf = (key: string): Map<string, Entry> => {
    const [kind = ''] = key.split('\0');
    return kinds.get(kind) ?? (kinds.set(kind, new Map()).get(kind) as Map<string, Entry>);
  };
  // The keys of the objects that have had a mark, by kind and mark. With these, an app reads no other app's objects.
  const marked = new Map<string, Set<string>>();
  const put = (object: JsonMap, isManifest: boolean): JsonMap => {
    const [key, kind] = [objectKey(object), groupKind(identityOf(object))];
    entriesOf(key).set(key, { object, isManifest });
    for (const mark of marksOf(object))
      marked.set(`${kind} ${mark}`, (marked.get(`${kind} ${mark}`) ?? new Set<string>()).add(key));
    return object;
  };
  const storedForm = ({ object, isManifest }: Entry): JsonMap =>
    isManifest ? put(settled(normalize(object, catalog).object), false) : object;
  const headless = new Set(coming.filter((one) => at(one, 'spec', 'clusterIP') === 'None').map(objectKey));

  /** An object once the server and its controllers have dealt with it, as far as a later write depends on that. */
  function settled(object: JsonMap): JsonMap {
    const kind = groupKind(identityOf(object));
    if (kind === 'PersistentVolumeClaim')
      return { ...object, status: { phase: 'Bound', capacity: mapAt(object, 'spec', 'resources', 'requests') } };
    if (kind === 'ResourceQuota') return omit(object, 'status');
    const hasAddress = kind === 'Service' && at(object, 'spec', 'type') !== 'ExternalName';
    if (!hasAddress || at(object, 'spec', 'clusterIP') || !headless.has(objectKey(object))) return object;
    return withAt(withAt(object, ['spec', 'clusterIP'], SOME_ADDRESS), ['spec', 'clusterIPs'], [SOME_ADDRESS]);
  }

  function select({ namespace, name, ...type }: Query, marks?: readonly string[]): Entry[] {
    const kind = groupKind(type);
    const entries = entriesOf(kind);
    const keys = marks && new Set(marks.flatMap((mark) => [...(marked.get(`${kind} ${mark}`) ?? [])]));
    const all = keys ? [...keys].flatMap((key) => entries.get(key) ?? []) : [...entries.values()];
    if (!name && !namespace) return all;
    return all.filter(({ object }) => {
      const identity = identityOf(object);
      return (!name || identity.name === name) && (!namespace || ['', namespace].includes(identity.namespace));
    });
  }

  /** The pods that the workloads of a namespace run. They take up its quotas. */
  function podsIn(namespace: string | undefined): JsonMap[] {
    const lookup: Lookup = (query) => ({ objects: select(query).map(storedForm), isComplete: false });
    const disabledPlugins = [...(admission?.disabledPlugins ?? []), 'ResourceQuota', 'PodSecurity'];
    const server = { catalog, now: PLANNED_TIME, admission: { lookup, disabledPlugins } };
    return WORKLOADS.flatMap((kind) => lookup({ ...kind, namespace }).objects).flatMap((workload) => {
      const { pod } = podOf(intermediateOf(workload) ?? workload);
      const outcome = write({ verb: 'create', object: pod, manager: 'kube-controller-manager' }, undefined, server);
      if (outcome.status !== 'stored') return [];
      return Array.from({ length: rolloutOf(workload, undefined)?.wanted ?? 0 }, (_, index) =>
        withAt(outcome.object, ['metadata', 'name'], `${identityOf(workload).name}-${index}`),
      );
    });
  }

  const live: LiveState = {
    read: async (identities) =>
      identities.map(storageKey).map((key) => {
        const entry = entriesOf(key).get(key);
        return entry ? stored(storedForm(entry)) : ABSENT;
      }),
    async *list({ labelSelector = '', metadataOnly, markedFor, ...query }) {
      const selector = parseSelector(labelSelector);
      const found = select(query, markedFor).filter(({ object }) => selects(selector, object));
      yield found.map((entry) => (metadataOnly ? entry.object : storedForm(entry)));
      if (groupKind(query) !== 'Pod' || metadataOnly) return;
      await loadCelFor(
        [...kinds].flatMap(([kind, all]) => (POLICIES.test(kind) ? [...all.values()].map(({ object }) => object) : [])),
      );
      yield podsIn(query.namespace).filter((pod) => selects(selector, pod));
    },
    kinds: async () =>
      [...kinds.values()]
        .flatMap((all) => all.values().next().value ?? [])
        .map(({ object }) => identityOf(object))
        .map(({ apiVersion, kind, namespace }) => ({ apiVersion, kind, namespaced: namespace !== '' })),
  };

  for (const object of objects) put(object, true);
  return {
    isModel: true,
    record(writes) {
      for (const [key, found] of writes) {
        if (found.status === 'found') put(settled(found.object), false);
        else entriesOf(key).delete(key);
      }
    },
    state() {
      const crds = [...schemas.crds, ...select(CRD).map(({ object }) => object)];
      return { ...savedObjectsState([], { bundle, crds }), live, admission };
    },
  };
}
