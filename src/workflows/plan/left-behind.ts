import type { LiveState } from '../../cluster/live-state.ts';
import { type Manifest, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import type { LeftBehind } from './result.ts';

/** The objects that only the previous manifests have, and whether each still exists. All have their namespaces. */
export async function findLeftBehind(
  previous: readonly Manifest[],
  manifests: readonly Manifest[],
  live: LiveState,
): Promise<LeftBehind[]> {
  if (!previous.length) return [];
  const keys = new Set(manifests.map(({ object }) => objectKey(object)));
  const gone = previous
    .map(({ object, source }) => ({ ...identityOf(object), source }))
    .filter((identity) => identity.kind && identity.name && !keys.has(storageKey(identity)));
  const found = gone.length ? await live.read(gone) : [];
  return gone.map((identity, index) => ({ ...identity, live: found[index]?.status ?? 'unknown' }));
}
