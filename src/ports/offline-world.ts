import type { Manifest } from '../manifest/identity.ts';
import { loadBundle, loadNearestBundle } from '../schema/bundle.ts';
import { type SavedOptions, savedWorld } from './saved-world.ts';
import { parseSnapshot } from './snapshot.ts';
import { snapshotWorld } from './snapshot-world.ts';
import type { World } from './world.ts';

export interface OfflineOptions extends Omit<SavedOptions, 'bundle'> {
  /** Without it, a snapshot's own version counts. */
  readonly kubeVersion?: string;
  /** For a snapshot's age, in milliseconds. */
  readonly now: number;
}

/** The world of what `--live` holds: a snapshot, or objects that were saved with kubectl. */
export async function offlineWorld(
  saved: readonly Manifest[],
  { kubeVersion, ...options }: OfflineOptions,
): Promise<World> {
  const snapshot = parseSnapshot(saved);
  const bundle = await (snapshot && !kubeVersion
    ? loadNearestBundle(snapshot.schemas.kubeVersion)
    : loadBundle(kubeVersion));
  if (snapshot) return snapshotWorld(snapshot, { ...options, bundle });
  return savedWorld(
    saved.map(({ object }) => object),
    { ...options, bundle },
  );
}
