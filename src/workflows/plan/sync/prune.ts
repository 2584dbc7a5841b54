import type { Controller, PruneDecision, PruneDecisions, Halt } from '../../../appliers/gitops/controller.ts';
import { LIVE } from '../../../appliers/gitops/settings.ts';
import type { Found } from '../../../cluster/live-state.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import { identityOf } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { Catalog } from '../../../model/schema/catalog.ts';
import { emptyEntry } from '../explain/explain.ts';
import type { Planned } from '../planned.ts';
import type { LeftBehind } from '../result.ts';
import type { Removed } from './removed.ts';

interface Pruned {
  readonly deletions: readonly Planned[];
  readonly leftBehind: readonly LeftBehind[];
}

/** Plans the deletion of each object that the manifests no longer have, or lists it as left behind. */
export function planPruning(
  { pruning, client }: Controller,
  removed: readonly Removed[],
  {
    halt,
    decisions,
    origin,
    catalog,
  }: { halt: Halt | undefined; decisions: PruneDecisions; origin: ClusterState['origin']; catalog: Catalog },
): Pruned {
  const unlessHalted = (decision: PruneDecision, live?: JsonMap): PruneDecision => {
    if (!halt || 'keptBecause' in decision) return decision;
    const halted = halt.decision(live);
    return 'keptBecause' in halted ? halted : { caveats: [...decision.caveats, ...halted.caveats] };
  };
  const deletions: Planned[] = [];
  const leftBehind: LeftBehind[] = [];
  for (const { manifest, found } of removed) {
    const live = found.status === 'found' ? found.object : undefined;
    const attempt = { manifest, live, manager: client.manager, catalog };
    const leave = (status: Found['status'], because?: string): void => {
      leftBehind.push({ ...identityOf(manifest.object), source: manifest.source, live: status, because });
    };
    // An object in the controller's inventory may exist although the file of saved objects lacks it.
    const isUnsaved = !live && origin === 'objects' && manifest.source === LIVE;
    const status = isUnsaved ? 'unknown' : found.status;
    const isAtRisk = status === 'unknown' && pruning.enabled;
    const decision = live ? unlessHalted(decisions.get(live) as PruneDecision, live) : isAtRisk && unlessHalted({ caveats: [] });
    if (decision && 'keptBecause' in decision) leave(status, decision.keptBecause);
    else if (decision && live) deletions.push({ attempt, object: { ...emptyEntry(manifest, 'delete'), caveats: decision.caveats } });
    else if (decision && found.status === 'unknown')
      deletions.push({ attempt, object: emptyEntry(manifest, 'unknown', [found.reason]) });
    else if (isUnsaved) leave(status, `it is not among the saved objects${decision ? ', and is pruned if it exists' : ''}`);
    else leave(status);
  }
  return { deletions, leftBehind };
}
