import { type Notice, describeSource } from '../../model/errors/errors.ts';
import { type Manifest, identityOf } from '../../model/object/identity.ts';
import { inputCaveats } from '../../model/object/input-caveats.ts';
import { loadBundle, loadNearestBundle } from '../../model/schema/bundle.ts';
import { type Catalog, createCatalog } from '../../model/schema/catalog.ts';
import { parseSnapshot } from '../snapshot.ts';
import type { ClusterState } from '../state.ts';
import { type SavedOptions, savedObjectsState } from './objects.ts';
import { snapshotState } from './snapshot-state.ts';

interface OfflineOptions extends Omit<SavedOptions, 'bundle'> {
  /** Without it, a snapshot's own version counts. */
  readonly kubeVersion?: string;
  /** For a snapshot's age, in milliseconds. */
  readonly now: number;
}

/** The cluster state of what `--live` holds: a snapshot, or objects that were saved with kubectl. */
export async function offlineState(
  saved: readonly Manifest[],
  { kubeVersion, ...options }: OfflineOptions,
): Promise<ClusterState> {
  const snapshot = parseSnapshot(saved);
  const bundle = await (snapshot && !kubeVersion
    ? loadNearestBundle(snapshot.schemas.kubeVersion)
    : loadBundle(kubeVersion));
  if (snapshot) return snapshotState(snapshot, { ...options, bundle });
  const objects = saved.map(({ object }) => object);
  return {
    ...savedObjectsState(objects, { ...options, bundle }),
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
