// The apps of a repository make the same lists: of the guards, and of each kind in which an app without an inventory may
// have objects. So each is read once for all of them, and indexed.
import {
  type ListQuery,
  type ListedKind,
  type LiveState,
  FEW_NAMESPACES,
  ifReadable,
  listAll,
} from '../../cluster/live-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { groupKind } from '../../model/object/identity.ts';
import { UNSEARCHED } from '../plan/sync/prune.ts';
import { type Store, createStore } from './store.ts';

interface Kinds {
  readonly byName: ReadonlyMap<string, ListedKind>;
  readonly unreadable: readonly ListedKind[];
}

/** So many apps search their own namespaces, before each kind is listed across the cluster. */
const FEW_SEARCHES = 3;

/** The same cluster, for the plans of many apps. It does not see what changes after a list was made. */
export function listedOnce(clusterState: ClusterState): ClusterState {
  const { live, guards, origin } = clusterState;
  return { ...clusterState, live: indexed(live, origin), guards: guards && indexed(guards, origin) };
}

function indexed(live: LiveState, origin: ClusterState['origin']): LiveState {
  const marked = listsOf(live, origin, { metadataOnly: true });
  const guards = listsOf(live, origin, { whole: true });
  let searches = 0;
  let listed: Promise<Kinds> | undefined;

  async function listEveryKind(): Promise<Kinds> {
    const kinds = (await live.kinds()).filter(({ kind }) => !UNSEARCHED.includes(kind));
    const lists = await Promise.all(kinds.map(({ apiVersion, kind }) => ifReadable(marked.load({ apiVersion, kind }))));
    return {
      byName: new Map(kinds.map((one) => [groupKind(one), one])),
      unreadable: kinds.filter((_, index) => !lists[index]),
    };
  }

  return {
    ...live,
    findsHolders: true,
    async *list(query) {
      const lists = query.markedFor ? marked : query.whole && guards;
      if (lists) yield (await lists.load(query)).select(query);
      else yield* live.list(query);
    },
    async kinds(markedFor) {
      if (!markedFor || ++searches <= FEW_SEARCHES) return live.kinds();
      const { byName, unreadable } = await (listed ??= listEveryKind());
      const found = marked.store.kinds(markedFor).flatMap((one) => byName.get(groupKind(one)) ?? []);
      // A kind that cannot be listed is still searched: an app's own namespaces may be readable, or it reports the gap.
      return [...new Set([...found, ...unreadable])];
    },
  };
}

interface Lists {
  readonly store: Store;
  /** Puts the objects of a kind in a namespace into the store, unless they are there. It fails as their list did. */
  readonly load: (query: ListQuery) => Promise<Store>;
}

function listsOf(live: LiveState, origin: ClusterState['origin'], options: Partial<ListQuery>): Lists {
  const store = createStore([]);
  // By kind, and then by namespace.
  const kinds = new Map<string, Map<string, Promise<Store>>>();

  function load({ apiVersion, kind, namespace = '' }: ListQuery): Promise<Store> {
    const lists = kinds.get(groupKind({ apiVersion, kind })) ?? new Map<string, Promise<Store>>();
    kinds.set(groupKind({ apiVersion, kind }), lists);
    // A snapshot lists all that it has of a kind without an error, though it lacks some namespaces.
    const triesAll = namespace && origin === 'cluster' && (lists.has('') || lists.size >= FEW_NAMESPACES);
    const read = async (): Promise<Store> => {
      if (triesAll && (await ifReadable(load({ apiVersion, kind })))) return store;
      const query = { ...options, apiVersion, kind, namespace: namespace || undefined };
      for (const object of await listAll(live, query)) store.put(object);
      return store;
    };
    const list = lists.get(namespace) ?? read();
    lists.set(namespace, list);
    return list;
  }
  return { store, load };
}
