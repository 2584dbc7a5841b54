import type { Controller, Fate, Fates, Halt } from '../../../appliers/gitops/controller.ts';
import { LIVE } from '../../../appliers/gitops/settings.ts';
import type { Found } from '../../../cluster/live-state.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import { identityOf } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { Catalog } from '../../../model/schema/catalog.ts';
import { bare } from '../explain/explain.ts';
import type { Planned } from '../planned.ts';
import type { LeftBehind } from '../result.ts';
import type { Removed } from './removed.ts';

interface Pruned {
  readonly deletions: readonly Planned[];
  readonly leftBehind: readonly LeftBehind[];
}

/** What becomes of each object that has left the manifests. */
export function planPruning(
  { pruning, client }: Controller,
  removed: readonly Removed[],
  {
    halt,
    fates,
    origin,
    catalog,
  }: { halt: Halt | undefined; fates: Fates; origin: ClusterState['origin']; catalog: Catalog },
): Pruned {
  const unlessHalted = (fate: Fate, live?: JsonMap): Fate => {
    if (!halt || 'spared' in fate) return fate;
    const halted = halt.fate(live);
    return 'spared' in halted ? halted : { caveats: [...fate.caveats, ...halted.caveats] };
  };
  const deletions: Planned[] = [];
  const leftBehind: LeftBehind[] = [];
  for (const { manifest, found } of removed) {
    const live = found.status === 'found' ? found.object : undefined;
    const attempt = { manifest, live, manager: client.manager, catalog };
    const leave = (status: Found['status'], because?: string): void => {
      leftBehind.push({ ...identityOf(manifest.object), source: manifest.source, live: status, because });
    };
    // What the controller lists and a file of saved objects lacks may just not have been saved.
    const isUnsaved = !live && origin === 'objects' && manifest.source === LIVE;
    const status = isUnsaved ? 'unknown' : found.status;
    const isAtRisk = status === 'unknown' && pruning.enabled;
    const fate = live ? unlessHalted(fates.get(live) as Fate, live) : isAtRisk && unlessHalted({ caveats: [] });
    if (fate && 'spared' in fate) leave(status, fate.spared);
    else if (fate && live) deletions.push({ attempt, object: { ...bare(manifest, 'delete'), caveats: fate.caveats } });
    else if (fate && found.status === 'unknown')
      deletions.push({ attempt, object: bare(manifest, 'unknown', [found.reason]) });
    else if (isUnsaved) leave(status, `it is not among the saved objects${fate ? ', and is pruned if it exists' : ''}`);
    else leave(status);
  }
  return { deletions, leftBehind };
}
