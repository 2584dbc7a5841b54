import { whyUnsendable } from '../../appliers/unsendable.ts';
import type { Found } from '../../cluster/live-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { type Identity, type Manifest, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';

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

/** The cluster state as it is once these objects have been written. No server has them, so the model answers. */
export function afterWrites(clusterState: ClusterState, state: State): ClusterState {
  const read = async (identities: readonly Identity[]): Promise<Found[]> => {
    const rest = identities.filter((identity) => !state.has(storageKey(identity)));
    const answers = await clusterState.live.read(rest);
    const found = new Map(rest.map((identity, index) => [identity, answers[index]]));
    return identities.map((identity) => state.get(storageKey(identity)) ?? (found.get(identity) as Found));
  };
  return { ...clusterState, engine: 'local', live: { ...clusterState.live, read } };
}
