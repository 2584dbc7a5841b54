// The cluster that a review plans against: a real one, or a model that holds the base.
import type { Found, LiveState } from '../../cluster/live-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { loadEngines } from '../../model/apiserver/validation/custom/engines.ts';
import { firstBy } from '../../model/object/group-by.ts';
import { groupKind, objectKey } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { isCrd } from '../../model/schema/crd.ts';
import { type State, afterWrites } from '../helm/revision/state.ts';
import { listedOnce } from '../repository/listed-once.ts';
import { type Store, createStore } from '../repository/store.ts';
import { isGuard } from './manifests.ts';

export interface ReviewedCluster {
  readonly isModel: boolean;
  /** As the writes so far leave it. */
  readonly state: () => ClusterState;
  readonly record: (writes: State) => void;
}

/** A real cluster, or a saved one. Nothing is written to it. */
export function realCluster(given: ClusterState): ReviewedCluster {
  const clusterState = listedOnce(given);
  const written = new Map<string, Found>();
  const [fresh, guards] = [createStore([]), new Set<string>()];
  const after = afterWrites(clusterState, written);
  const isUntouched = (object: JsonMap): boolean => !written.has(objectKey(object));
  const withWrites = (real: LiveState): LiveState['list'] =>
    async function* (query) {
      for await (const page of real.list(query)) yield page.filter(isUntouched);
      yield fresh.select(query);
    };
  const kinds: LiveState['kinds'] = async (markedFor) => {
    const served = await clusterState.live.kinds(markedFor);
    return markedFor ? firstBy([...served, ...fresh.kinds(markedFor)], groupKind) : served;
  };
  const live = { ...after.live, kinds, list: withWrites(clusterState.live) };
  const liveGuards = after.guards && clusterState.guards && { ...after.guards, list: withWrites(clusterState.guards) };
  const crds = storedCrds(clusterState, fresh);
  return {
    isModel: false,
    record(writes) {
      for (const [key, found] of writes) {
        crds.record(found.status === 'found' ? found.object : fresh.get(key));
        written.set(key, found);
        if (found.status === 'found') fresh.put(found.object);
        else fresh.remove(key);
        if (found.status === 'found' && isGuard(found.object)) guards.add(key);
        else guards.delete(key);
      }
    },
    state: () => ({
      ...after,
      live,
      guards: liveGuards,
      // A dry run cannot see what another app writes first.
      engine: guards.size ? 'local' : clusterState.engine,
      schemasFor: crds.schemasFor,
    }),
  };
}

interface StoredCrds extends Pick<ClusterState, 'schemasFor'> {
  /** Takes each object that is written or deleted. */
  readonly record: (object: JsonMap | undefined) => void;
}

/** The schemas of a cluster with the CRDs of a store. The apps share one catalog until a CRD is written. */
export function storedCrds({ schemasFor }: ClusterState, store: Store): StoredCrds {
  const unsearched: JsonMap[] = [];
  let index = store.crds;
  return {
    record(object) {
      if (!object || !isCrd(object)) return;
      unsearched.push(object);
      index = (by, key) => store.crds(by, key);
    },
    async schemasFor(objects) {
      await loadEngines(unsearched.splice(0));
      return schemasFor(objects, index);
    },
  };
}
