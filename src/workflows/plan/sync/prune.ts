import type { Controller, Halt, PruneDecision, PruneDecisions, Pruning } from '../../../appliers/gitops/controller.ts';
import { LIVE } from '../../../appliers/gitops/settings.ts';
import { type Found, type ListQuery, gapAfter } from '../../../cluster/live-state.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import { gapCaveats, knownGaps } from '../../../cluster/unreadable.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type Identity, type Manifest, identityOf, objectKey, storageKey } from '../../../model/object/identity.ts';
import { toManifest } from '../../../model/object/sensitive.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { Catalog } from '../../../model/schema/catalog.ts';
import { emptyEntry } from '../explain/explain.ts';
import type { Planned } from '../planned.ts';
import type { LeftBehind } from '../result.ts';

/** An object that the controller applied before, and that the manifests no longer have. */
export interface Removed {
  readonly manifest: Manifest;
  readonly found: Found;
}

/** Kubernetes creates many of these itself, and the server sends a deprecation warning for each list of Endpoints. */
export const UNSEARCHED = ['Event', 'Endpoints'];

const keyOf = ({ object }: Manifest): string => objectKey(object);
const bareKeyOf = ({ object }: Manifest): string => storageKey({ ...identityOf(object), namespace: '' });

function named({ apiVersion, kind, namespace, name }: Identity): Manifest {
  return toManifest({ apiVersion, kind, metadata: { name, ...(namespace && { namespace }) } }, LIVE);
}

export async function findRemoved(
  pruning: Pruning,
  sets: { readonly manifests: readonly Manifest[]; readonly previous: readonly Manifest[] },
  clusterState: ClusterState,
): Promise<{ removed: Removed[]; caveats: Notice[] }> {
  const { manifests, previous } = sets;
  const { tracked, caveats } = pruning.inventory
    ? { tracked: pruning.inventory, caveats: [] }
    : await findTracked(pruning, [...manifests, ...previous], clusterState);
  // Saved objects may lack the CRD that says whether a kind has namespaces.
  const kept = new Set(manifests.flatMap((one) => [keyOf(one), bareKeyOf(one)]));
  // A manifest whose namespace is not known may match an object of its name in any namespace.
  const withoutNamespace = new Set(manifests.filter(({ object }) => !identityOf(object).namespace).map(keyOf));
  const isKept = (one: Manifest): boolean => kept.has(keyOf(one)) || withoutNamespace.has(bareKeyOf(one));
  const candidates = new Map([...tracked.map(named), ...previous].map((one) => [keyOf(one), one]));
  const gone = [...candidates.values()].filter((one) => !isKept(one) && identityOf(one.object).name);
  const answers = gone.length ? await clusterState.live.read(gone.map(({ object }) => identityOf(object))) : [];
  return {
    removed: gone.map((manifest, index) => ({ manifest, found: answers[index] as Found })),
    caveats: pruning.enabled ? caveats : [],
  };
}

/** Searches the live objects for the controller's tracking labels or annotations. */
async function findTracked(
  { tracks, marks, namespace }: Pruning,
  manifests: readonly Manifest[],
  { live, origin }: ClusterState,
): Promise<{ tracked: Identity[]; caveats: Notice[] }> {
  if (!tracks) return { tracked: [], caveats: [] };
  const used = new Set([namespace, ...manifests.map(({ object }) => identityOf(object).namespace)].filter(Boolean));
  const queries = (await live.kinds(marks)).flatMap(({ apiVersion, kind, namespaced }): ListQuery[] =>
    (namespaced && origin === 'cluster' ? [...used] : [undefined]).map((one) => ({
      apiVersion,
      kind,
      namespace: one,
      metadataOnly: true,
      markedFor: marks,
    })),
  );
  const unread = await knownGaps(live);
  const search = async (query: ListQuery): Promise<JsonMap[]> => {
    const marked: JsonMap[] = [];
    try {
      for await (const page of live.list(query)) marked.push(...page.filter(tracks));
    } catch (error) {
      unread.push(gapAfter(error, query));
    }
    return marked;
  };
  const found = await Promise.all(queries.filter(({ kind }) => !UNSEARCHED.includes(kind)).map(search));
  const where =
    origin === 'cluster'
      ? `the cluster-scoped objects and the namespaces ${[...used].join(', ')}`
      : 'the saved objects';
  const message = `the controller's inventory was not found, so objects to prune were looked for only among ${where}`;
  return {
    tracked: found.flat().map(identityOf),
    caveats: [{ code: 'PRUNING_PARTIAL', message }, ...gapCaveats(live, unread)],
  };
}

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
    const decision = live
      ? unlessHalted(decisions.get(live) as PruneDecision, live)
      : isAtRisk && unlessHalted({ caveats: [] });
    if (decision && 'keptBecause' in decision) leave(status, decision.keptBecause);
    else if (decision && live)
      deletions.push({ attempt, object: { ...emptyEntry(manifest, 'delete'), caveats: decision.caveats } });
    else if (decision && found.status === 'unknown')
      deletions.push({ attempt, object: emptyEntry(manifest, 'unknown', [found.reason]) });
    else if (isUnsaved)
      leave(status, `it is not among the saved objects${decision ? ', and is pruned if it exists' : ''}`);
    else leave(status);
  }
  return { deletions, leftBehind };
}
