// The pods and claims that controllers would have made of a model cluster's workloads. They take up its quotas.
import { groupKind, identityOf, objectKey } from '../../model/object/identity.ts';
import { type JsonMap, withAt } from '../../model/object/value.ts';
import { claimsOf, ephemeralClaimsOf, intermediateOf, podOf } from '../plan/pods/children.ts';
import { rolloutOf } from '../plan/pods/rollout.ts';
import { type Store, createStore } from '../repository/store.ts';
import { isGuard } from './manifests.ts';

const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet'].map((kind) => ({
  apiVersion: 'apps/v1',
  kind,
}));

export interface Children {
  /** An empty namespace stands for all. */
  readonly in: (namespace: string) => Store;
  /** Takes each object that is written or deleted. */
  readonly record: (object: JsonMap) => void;
}

interface Parents extends Pick<Store, 'get' | 'select'> {
  /** What the server stores for a controller; nothing if it refuses the object. */
  readonly created: (object: JsonMap) => JsonMap[];
  /** Takes each child that is made or removed. */
  readonly onChange: (child: JsonMap) => void;
}

/** The children in one namespace. */
interface Made {
  readonly store: Store;
  /** By the key of their workload. */
  readonly children: Map<string, readonly JsonMap[]>;
  /** The keys of the workloads that have changed since. */
  readonly stale: Set<string>;
}

/** Each app's plan reads them, so they are kept until their workload changes, or a guard that the server would apply. */
export function childrenOf({ get, select, created, onChange }: Parents): Children {
  const made = new Map<string, Made>();

  function create(workload: JsonMap): JsonMap[] {
    const { kind, name } = identityOf(workload);
    const { wanted = 0, ordinals = [] } = rolloutOf(workload, undefined) ?? {};
    // Workloads of two kinds may share a name.
    const prefix = kind === 'StatefulSet' ? name : `${name}-${kind.toLowerCase()}`;
    const pods = created(podOf(intermediateOf(workload) ?? workload).pod).flatMap((pod) =>
      Array.from({ length: wanted }, (_, index) => withAt(pod, ['metadata', 'name'], `${prefix}-${index}`)),
    );
    const claims = [...ordinals.flatMap((ordinal) => claimsOf(workload, ordinal)), ...pods.flatMap(ephemeralClaimsOf)];
    return [...pods, ...claims.flatMap(created)];
  }

  return {
    in(namespace) {
      const known: Made = made.get(namespace) ?? {
        store: createStore([]),
        children: new Map(),
        stale: new Set(WORKLOADS.flatMap((kind) => select({ ...kind, namespace })).map(objectKey)),
      };
      made.set(namespace, known);
      const { store, children, stale } = known;
      for (const key of stale) {
        const workload = get(key);
        const [before, after] = [children.get(key) ?? [], workload ? create(workload) : []];
        for (const child of before) store.remove(objectKey(child));
        for (const child of after) store.put(child);
        [...before, ...after].forEach(onChange);
        children.set(key, after);
      }
      stale.clear();
      return store;
    },
    record(object) {
      const identity = identityOf(object);
      if (isGuard(object)) made.clear();
      if (WORKLOADS.some((one) => groupKind(one) === groupKind(identity)))
        for (const namespace of ['', identity.namespace]) made.get(namespace)?.stale.add(objectKey(object));
    },
  };
}
