// An app without an inventory searches every kind for its objects. Saved objects can tell beforehand which kinds to skip.
import { type LiveState, ifReadable, listAll } from '../../cluster/live-state.ts';
import { groupKind, identityOf } from '../../model/object/identity.ts';
import { type Store, createStore } from './store.ts';

type Kinds = Awaited<ReturnType<LiveState['kinds']>>;

interface Saved {
  readonly byName: ReadonlyMap<string, Kinds[number]>;
  readonly objects: Store;
  /** These are still searched, so that each app reports them. */
  readonly unreadable: Kinds;
}

/** The `kinds` of saved objects, which heeds `markedFor`. `written` has the objects that have been stored since. */
export function markedKinds(live: LiveState, written: Store): LiveState['kinds'] {
  let saved: Promise<Saved> | undefined;
  return async (markedFor) => {
    if (!markedFor) return live.kinds();
    const { byName, objects, unreadable } = await (saved ??= readAll(live));
    const samples = [...objects.samples(markedFor), ...written.samples(markedFor)];
    return [...new Set([...samples.flatMap((one) => byName.get(groupKind(identityOf(one))) ?? []), ...unreadable])];
  };
}

async function readAll(live: LiveState): Promise<Saved> {
  const kinds = await live.kinds();
  const lists = await Promise.all(kinds.map(({ apiVersion, kind }) => ifReadable(listAll(live, { apiVersion, kind }))));
  return {
    byName: new Map(kinds.map((one) => [groupKind(one), one])),
    objects: createStore(lists.flatMap((objects) => objects ?? [])),
    unreadable: kinds.filter((_, index) => !lists[index]),
  };
}
