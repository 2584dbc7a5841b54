// One run of an app's controller, by the planner that `plan` or `helm plan` has for it.
import { chooseClient } from '../../appliers/choose.ts';
import type { Applier } from '../../appliers/flow.ts';
import type { Unpack } from '../../appliers/helm/record.ts';
import type { ClusterState } from '../../cluster/state.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, storageKey } from '../../model/object/identity.ts';
import { stringAt } from '../../model/object/value.ts';
import { emptyEntry } from '../plan/explain/explain.ts';
import { withWarnings } from '../plan/explain/warnings.ts';
import { withWrongClientCaveat, planWithClient } from '../plan/plan.ts';
import type { Findings } from '../plan/planned.ts';
import type { LeftBehind, PlannedObject } from '../plan/result.ts';
import { planWithController } from '../plan/sync/sync.ts';
import type { App } from '../repository/app.ts';
import { controllerOf } from '../repository/applier.ts';
import { manifestFinder } from './manifests.ts';

/** A plan whose values are not masked yet. */
export interface Synced {
  readonly objects: readonly PlannedObject[];
  readonly leftBehind: readonly LeftBehind[];
  readonly warnings: readonly Notice[];
  readonly caveats: readonly Notice[];
}

export interface SyncContext {
  readonly clusterState: ClusterState;
  /** Reads Helm's records. A model cluster has none, and the base stands in for them. */
  readonly unpack?: Unpack;
}

/** What the controller of an app that is no Helm release does with it, having applied `before` last. */
export async function syncManifests(
  after: App,
  before: App | undefined,
  { clusterState }: SyncContext,
): Promise<Synced> {
  const { kind, manifests, definition } = after;
  const previous = before?.manifests;
  const applier = controllerOf(after) ?? { client: chooseClient({}) };
  if ('sync' in applier) {
    const { objects, leftBehind, ...rest } = syncedBy(
      await planWithController({ manifests, previous, clusterState }, applier.sync),
    );
    const inReview = (one: LeftBehind): LeftBehind => ({
      ...one,
      because: one.because?.replace(/, which --sync-option .*/, ''),
    });
    return { ...rest, objects: objects.map(withWarnings), leftBehind: leftBehind.map(inReview) };
  }
  const synced = await applyWith(applier.client, manifests, previous, clusterState);
  if (kind !== 'ApplicationSet') return synced;

  const policy = stringAt(definition?.object, 'spec', 'syncPolicy', 'applicationsSync') || 'sync';
  const because = `the ApplicationSet has applicationsSync: ${policy}`;
  if (policy === 'create-only' || policy === 'create-update')
    return { ...synced, leftBehind: synced.leftBehind.map((one) => ({ ...one, because })) };
  const find = manifestFinder(before);
  const deletions = synced.leftBehind.flatMap((one) =>
    one.live === 'absent' ? [] : emptyEntry(find(one) as Manifest, 'delete'),
  );
  return { ...synced, objects: [...synced.objects, ...deletions], leftBehind: [] };
}

export async function applyWith(
  client: Applier,
  manifests: readonly Manifest[],
  previous: readonly Manifest[] | undefined,
  clusterState: ClusterState,
): Promise<Synced> {
  return syncedBy(await planWithClient({ manifests, previous, clusterState }, client));
}

function syncedBy({ planned, leftBehind, caveats, client }: Findings): Synced {
  return {
    objects: planned.map((one) => withWrongClientCaveat(one, client.controller?.name)),
    leftBehind,
    warnings: [],
    caveats,
  };
}

export function joinSynced(parts: readonly Synced[]): Synced {
  return {
    objects: parts.flatMap((part) => part.objects),
    leftBehind: parts.flatMap((part) => part.leftBehind),
    warnings: parts.flatMap((part) => part.warnings),
    caveats: parts.flatMap((part) => part.caveats),
  };
}

/** The keys of the objects that a run deletes. */
export function deletedKeys({ objects }: Pick<Synced, 'objects'>): string[] {
  return objects.filter(({ action }) => action === 'delete').map(storageKey);
}

export function leftBehindOf({ object, source }: Manifest, because: string): LeftBehind {
  return { ...identityOf(object), source, live: 'found', because };
}
