import { argoCdController } from '../../../appliers/argocd/controller.ts';
import { fluxController } from '../../../appliers/flux/controller.ts';
import type { Arranged } from '../../../appliers/gitops/controller.ts';
import type { SyncRequest } from '../../../appliers/gitops/settings.ts';
import type { Found } from '../../../cluster/live-state.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import { FieldwiseError, baseName } from '../../../model/errors/errors.ts';
import {
  type Identity,
  type Manifest,
  groupOf,
  identityOf,
  objectKey,
  storageKey,
} from '../../../model/object/identity.ts';
import { emptyEntry } from '../explain/explain.ts';
import { planObjects } from '../objects.ts';
import type { Findings, PlanSubject, Planned } from '../planned.ts';
import { isRefused } from '../result.ts';
import { findRemoved, planPruning } from './prune.ts';

/** What Argo CD or Flux would do to the live objects, once these are the manifests in its source. */
export async function planWithController(input: PlanSubject, sync: SyncRequest): Promise<Findings> {
  const { clusterState } = input;
  checkRendered([...input.manifests, ...(input.previous ?? [])], sync.controller);
  const controller = await (sync.controller === 'argocd' ? argoCdController : fluxController)(sync, clusterState);
  const { client } = controller;
  const objects = input.manifests.map(({ object }) => object);
  const schemas = await clusterState.schemasFor([{ apiVersion: 'v1', kind: 'Namespace' }, ...objects]);
  const { catalog } = schemas;
  const stated = controller.arrange(input.manifests, catalog);
  const previous = manifestsOf(
    controller.arrange(input.previous ?? [], catalog).filter((one) => !one.isNew && !one.isDropped),
  );
  const additions = (await controller.additions?.(manifestsOf(stated))) ?? [];
  const arranged: Arranged[] = [...stated, ...additions.map((manifest) => ({ manifest }))];

  const sent = manifestsOf(arranged.filter((one) => !one.settled));
  const { removed, caveats: unsearched } = await findRemoved(
    controller.pruning,
    { manifests: manifestsOf(arranged.filter((one) => !one.isDropped)), previous },
    clusterState,
  );
  const decisions = await controller.pruning.decisions(
    removed.flatMap(({ found }) => (found.status === 'found' ? [found.object] : [])),
  );
  const deleted = [...decisions].flatMap(([live, decision]) =>
    'keptBecause' in decision || decision.isLast ? [] : [live],
  );
  const { planned, caveats, admitDeletions } = await planObjects(sent, previous, {
    clusterState: withoutGeneratedNames(clusterState, arranged),
    schemas,
    client,
    deleted,
  });
  const answers = planned.values();
  const all = arranged.map(({ manifest, settled }): Planned =>
    settled
      ? {
          attempt: { manifest, live: undefined, manager: client.manager, catalog },
          object: { ...emptyEntry(manifest, settled.action), ...settled },
        }
      : (answers.next().value as Planned),
  );
  const halt = controller.halt(
    all
      .filter(({ object }) => isRefused(object))
      .map(({ attempt, object, failsAfterDryRun }) => ({
        manifest: attempt.manifest,
        identity: object,
        errors: object.errors,
        failsAfterDryRun,
      })),
    decisions,
  );
  const { deletions, leftBehind } = planPruning(controller, removed, {
    halt,
    decisions,
    origin: clusterState.origin,
    catalog,
  });
  const stops =
    halt && all.length + deletions.length > 1 ? [{ code: 'SYNC_STOPS' as const, message: halt.message }] : [];
  const remarks = controller.remarks?.(input.manifests) ?? [];
  return {
    planned: [...all, ...(await admitDeletions(deletions))],
    kubeVersion: catalog.kubeVersion,
    caveats: [...controller.caveats, ...remarks, ...stops, ...unsearched, ...caveats],
    leftBehind,
    client,
    tracks: controller.pruning.tracks,
  };
}

function manifestsOf(arranged: readonly Arranged[]): Manifest[] {
  return arranged.map(({ manifest }) => manifest);
}

/** A cluster state in which hooks with generated names are absent, even if a live object has the same name. */
function withoutGeneratedNames(clusterState: ClusterState, arranged: readonly Arranged[]): ClusterState {
  const made = new Set(arranged.flatMap(({ manifest, isNew }) => (isNew ? objectKey(manifest.object) : [])));
  async function read(identities: readonly Identity[]): Promise<Found[]> {
    const answers = await clusterState.live.read(identities);
    return answers.map((found, index) =>
      made.has(storageKey(identities[index] as Identity)) ? { status: 'absent' } : found,
    );
  }
  return { ...clusterState, live: { ...clusterState.live, read } };
}

function toolOf({ object, source }: Manifest): 'Kustomize' | 'Helm' | undefined {
  const { apiVersion, kind } = identityOf(object);
  if (groupOf(apiVersion) === 'kustomize.config.k8s.io') return 'Kustomize';
  if (kind) return undefined;
  const name = baseName(source);
  return /^kustomization\.ya?ml$/.test(name) ? 'Kustomize' : name === 'Chart.yaml' ? 'Helm' : undefined;
}

/** Throws for a kustomization or a `Chart.yaml` that was named or piped in as a manifest. */
function checkRendered(manifests: readonly Manifest[], controller: 'argocd' | 'flux'): void {
  for (const manifest of manifests) {
    const tool = toolOf(manifest);
    if (!tool) continue;

    throw new FieldwiseError('NOT_RENDERED', `this file is ${tool}'s own, and no manifest`, {
      source: manifest.source,
      hint: `Name its folder, which is then rendered: fieldwise plan -f FOLDER --client ${controller}`,
    });
  }
}
