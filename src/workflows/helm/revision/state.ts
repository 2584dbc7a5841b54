import { whyUnsendable } from '../../../appliers/requests.ts';
import type { Found, LiveState } from '../../../cluster/live-state.ts';
import { savedState } from '../../../cluster/saved/objects.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import { type Manifest, identityOf, objectKey, storageKey } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';

/** What is stored under each `storageKey`. */
export type State = ReadonlyMap<string, Found>;

export const ABSENT: Found = { status: 'absent' };

export const stored = (object: JsonMap): Found => ({ status: 'found', object, caveats: [] });

export function liveIn(state: State, object: JsonMap): JsonMap | undefined {
  const found = state.get(objectKey(object));
  return found?.status === 'found' ? found.object : undefined;
}

/** The live objects of these manifests. Of two manifests for one object, the first decides the API version. */
export async function readState(clusterState: ClusterState, manifests: readonly Manifest[]): Promise<State> {
  const sendable = manifests.filter(({ object }) => !whyUnsendable(object).length);
  const wanted = new Map(sendable.toReversed().map(({ object }) => [objectKey(object), identityOf(object)]));
  const answers = await clusterState.live.read([...wanted.values()]);
  return new Map([...wanted.keys()].map((key, index) => [key, answers[index] as Found]));
}

/** The cluster state after these writes. No server has that state, so the engine is the model. */
export function afterWrites(clusterState: ClusterState, state: State): ClusterState {
  const { live, guards } = clusterState;
  return { ...clusterState, engine: 'local', live: overlaid(live, state), guards: guards && overlaid(guards, state) };
}

function overlaid(live: LiveState, state: State): LiveState {
  return {
    ...live,
    async read(identities) {
      const rest = identities.filter((identity) => !state.has(storageKey(identity)));
      const answers = await live.read(rest);
      const found = new Map(rest.map((identity, index) => [identity, answers[index]]));
      return identities.map((identity) => state.get(storageKey(identity)) ?? (found.get(identity) as Found));
    },
    async *list(query) {
      const isUntouched = (object: JsonMap): boolean =>
        (state.get(objectKey(object))?.status ?? 'unknown') === 'unknown';
      for await (const page of live.list(query)) yield page.filter(isUntouched);
      const ofKind = objectsIn(state).filter((object) => object['kind'] === query.kind);
      yield* savedState(ofKind, () => []).list(query);
    },
  };
}

export function objectsIn(state: State): JsonMap[] {
  return [...state.values()].filter((found) => found.status === 'found').map(({ object }) => object);
}
