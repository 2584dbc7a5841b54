import { type Notice, describeSource } from '../model/errors/errors.ts';
import { type Manifest, identityOf } from '../model/object/identity.ts';
import { inputCaveats } from '../model/object/input-caveats.ts';
import { loadBundle, loadNearestBundle } from '../model/schema/bundle.ts';
import { type Catalog, createCatalog } from '../model/schema/catalog.ts';
import { type SavedOptions, savedWorld } from './saved-world.ts';
import { snapshotWorld } from './snapshot-world.ts';
import { parseSnapshot } from './snapshot.ts';
import type { World } from './world.ts';

interface OfflineOptions extends Omit<SavedOptions, 'bundle'> {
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
  return {
    ...savedWorld(objects, { ...options, bundle }),
    caveats: [...inputCaveats(saved), ...strayCaveats(saved, createCatalog(bundle))],
  };
}

/** The wrong file, or a damaged one, would otherwise pass for a cluster in which every object is new. */
function strayCaveats(saved: readonly Manifest[], catalog: Catalog): Notice[] {
  const [first, ...more] = saved.filter(({ object }) => {
    const identity = identityOf(object);
    // In another version, a kind is still the same object.
    const isMisspelt = catalog.isNamespaced(identity) === undefined && !!catalog.whyNotServed(identity);
    return !identity.kind || !identity.name || isMisspelt;
  });
  if (!first) return [];
  const where = `${describeSource(first.source)}${more.length ? ` and ${more.length} more` : ''}`;
  return [
    {
      code: 'NOT_A_LIVE_OBJECT',
      message: `a saved document without a name, or of no kind that Kubernetes has, stands for no live object (${where})`,
    },
  ];
}
