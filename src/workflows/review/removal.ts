// What a controller deletes when an app's definition is deleted.
import { ownerOfLabels, exclusionOf, isSet } from '../../appliers/flux/switches.ts';
import { SYNC_OPTIONS } from '../../appliers/argocd/sync-options.ts';
import { isKept } from '../../appliers/helm/marks.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { type Manifest, identityOf } from '../../model/object/identity.ts';
import { annotationWords } from '../../model/object/metadata.ts';
import { type JsonMap, at, listAt, stringAt } from '../../model/object/value.ts';
import { isCrd } from '../../model/schema/crd.ts';
import { emptyEntry } from '../plan/explain/explain.ts';
import { withWarnings } from '../plan/explain/warnings.ts';
import type { LeftBehind, PlannedObject } from '../plan/result.ts';
import type { App } from '../repository/app.ts';
import { lastingObjects } from './manifests.ts';
import { type Synced, leftBehindOf } from './sync.ts';

const KEPT_BY_HELM = 'it has helm.sh/resource-policy: keep';

/** `whyAllStay` is set if the definition itself is not deleted. */
export async function planRemoval(app: App, { live }: ClusterState, whyAllStay?: string): Promise<Synced> {
  const manifests = [...lastingObjects(app).values()];
  const answers = await live.read(manifests.map(({ object }) => identityOf(object)));
  const [objects, leftBehind]: [PlannedObject[], LeftBehind[]] = [[], []];
  for (const [index, manifest] of manifests.entries()) {
    const found = answers[index];
    if (!found || found.status === 'absent') continue;
    const spared = whyAllStay ?? whySpared(app, manifest, found.status === 'found' ? found.object : manifest.object);
    if (spared) leftBehind.push(leftBehindOf(manifest, spared));
    else if (found.status === 'unknown') objects.push(emptyEntry(manifest, 'unknown', [found.reason]));
    else objects.push(withWarnings(emptyEntry(manifest, 'delete')));
  }
  return { objects, leftBehind, warnings: [], caveats: [] };
}

function whySpared(app: App, manifest: Manifest, live: JsonMap): string | undefined {
  const definition = app.definition?.object;
  if (!definition) return 'no controller applies it';
  if (app.kind === 'ApplicationSet') return undefined;
  if (app.kind === 'Application') return whyArgoCdSpares(definition, live);
  if (at(definition, 'spec', 'suspend') === true) return `the ${app.kind} is suspended`;
  if (!app.release) return whyFluxSpares(app, definition, live);
  if (app.release.rendering.crds.includes(manifest)) return 'Helm never deletes what is in crds/';
  // Unlike an upgrade, an uninstall goes by the stored manifest.
  return isKept(manifest.object) ? KEPT_BY_HELM : undefined;
}

function whyFluxSpares({ namespace, name }: App, definition: JsonMap, live: JsonMap): string | undefined {
  const policy = stringAt(definition, 'spec', 'deletionPolicy') || 'MirrorPrune';
  if (policy === 'Orphan') return 'the Kustomization has deletionPolicy: Orphan';
  if (policy === 'MirrorPrune' && at(definition, 'spec', 'prune') !== true) return 'the Kustomization does not prune';
  const setting = isSet('prune', 'disabled', live) ? 'kustomize.toolkit.fluxcd.io/prune: disabled' : exclusionOf(live);
  if (setting) return `${setting} is set`;
  return ownerOfLabels(live) === `${namespace}/${name}` ? undefined : "it lacks the Kustomization's labels";
}

function whyArgoCdSpares(definition: JsonMap, live: JsonMap): string | undefined {
  const finalizers = listAt(definition, 'metadata', 'finalizers').map((one) => stringAt(one).split('/')[0]);
  if (!finalizers.includes('resources-finalizer.argocd.argoproj.io'))
    return 'the Application lacks the finalizer resources-finalizer.argocd.argoproj.io';
  if (isCrd(live)) return 'Argo CD deletes no CRD with an Application';
  const options = [...annotationWords(live, SYNC_OPTIONS), ...listAt(definition, 'spec', 'syncPolicy', 'syncOptions')];
  if (options.find((option) => stringAt(option).startsWith('Delete=')) === 'Delete=false') return 'Delete=false is set';
  return isKept(live) ? KEPT_BY_HELM : undefined;
}
