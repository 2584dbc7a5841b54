import type { Notice } from '../manifest/errors.ts';
import { type Manifest, identityOf } from '../manifest/identity.ts';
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
  const objects = saved.map(({ object }) => object);
  return { ...savedWorld(objects, { ...options, bundle }), caveats: strayCaveats(saved) };
}

/** The wrong file, or a damaged one, would otherwise pass for a cluster in which every object is new. */
function strayCaveats(saved: readonly Manifest[]): Notice[] {
  const [first, ...more] = saved.filter(({ object }) => !identityOf(object).kind || !identityOf(object).name);
  if (!first) return [];
  const where = `${first.source.file}:${first.source.line}${more.length ? ` and ${more.length} more` : ''}`;
  return [
    {
      code: 'NOT_A_LIVE_OBJECT',
      message: `a saved document without a kind or a name stands for no live object (${where})`,
    },
  ];
}
