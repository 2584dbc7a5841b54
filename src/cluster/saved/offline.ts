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
  /** Defaults to a snapshot's own version. */
  readonly kubeVersion?: string;
  /** The current time in milliseconds, for a snapshot's age. */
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
    caveats: [...inputCaveats(saved), ...notLiveCaveats(saved, createCatalog(bundle))],
  };
}

/** Reports saved documents that are no live objects. The wrong file would otherwise look like an empty cluster. */
function notLiveCaveats(saved: readonly Manifest[], catalog: Catalog): Notice[] {
  const [first, ...more] = saved.filter(({ object }) => {
    const identity = identityOf(object);
    // A known kind in a version that is not served still identifies a live object.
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
