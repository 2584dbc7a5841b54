// Our plan for one step of a history, in the terms in which the real step is observed.
import type { SyncRequest } from '../../../src/appliers/gitops/settings.ts';
import { savedObjectsState } from '../../../src/cluster/saved/objects.ts';
import type { JsonMap } from '../../../src/model/object/value.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { type PlanInput, plan } from '../../../src/workflows/plan/plan.ts';
import { manifestsOf } from '../offline-plan.ts';
import { knowable } from '../stored.ts';

/** One thing that happens to an object: a sync, a reconciliation, a kubectl command, or a bare PATCH. */
export interface Step {
  readonly object?: any;
  readonly argocd?: readonly string[];
  /** An item of the Application's `ignoreDifferences`, and the pointers that it covers in this object. */
  readonly ignore?: { readonly rule: any; readonly covers: readonly string[] };
  readonly migrateFrom?: string;
  readonly flux?: any;
  readonly overrideManager?: string;
  readonly kubectl?: readonly string[];
  readonly request?: { readonly query: string; readonly type?: string; readonly body?: unknown };
}

export interface Observed {
  readonly live?: any;
  readonly stored?: any;
  readonly refused: boolean;
  readonly recreated: boolean;
}

export const application = (spec = {}, more = {}) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name: 'shop', namespace: 'argocd' },
  spec: { destination: { namespace: 'gitops' }, ...spec },
  ...more,
});

/** The Kustomization `default/shop`. */
export const kustomization = (spec = {}, more = {}) => ({
  apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
  kind: 'Kustomization',
  metadata: { name: 'shop', namespace: 'default' },
  spec: { interval: '1h', prune: false, sourceRef: { kind: 'GitRepository', name: 'shop' }, ...spec },
  ...more,
});

/** The request that `--app-file` makes of these objects, the first of which says what the controller is. */
export const syncOf = (...objects: JsonMap[]): SyncRequest => ({
  controller: objects[0].kind === 'Application' ? 'argocd' : 'flux',
  appObjects: manifestsOf(objects, 'app.yaml'),
});

export async function offlineSync(
  objects: readonly JsonMap[],
  live: readonly JsonMap[],
  sync: SyncRequest,
  more: Partial<PlanInput> = {},
) {
  const clusterState = savedObjectsState(live, { bundle: await loadBundle() });
  return plan({ manifests: manifestsOf(objects), clusterState, sync, showSecrets: true, ...more });
}

export function syncOfStep({ argocd, ignore, migrateFrom, flux, overrideManager }: Step): SyncRequest {
  if (argocd) {
    const annotations = migrateFrom && { 'argocd.argoproj.io/client-side-apply-migration-manager': migrateFrom };
    const metadata = { ...application().metadata, annotations };
    return {
      ...syncOf(application(ignore && { ignoreDifferences: [ignore.rule] }, { metadata })),
      syncOptions: argocd,
    };
  }
  const controller = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'kustomize-controller' },
    spec: { template: { spec: { containers: [{ args: [`--override-manager=${overrideManager}`] }] } } },
  };
  return syncOf(kustomization(flux), ...(overrideManager ? [controller] : []));
}

/** What a plan can know of an object, less the addresses and generated labels too. */
export function settled(object: JsonMap | undefined) {
  const copy = knowable(object);
  if (copy?.kind === 'Service') for (const key of ['clusterIP', 'clusterIPs']) delete copy.spec[key];
  if (copy?.kind === 'Job') {
    delete copy.spec.selector;
    for (const { labels = {} } of [copy.metadata, copy.spec.template.metadata])
      for (const key of ['controller-uid', 'batch.kubernetes.io/controller-uid']) delete labels[key];
  }
  return copy;
}

/** A planned object and an observed step, each reduced to what the two can be compared in. */
export function comparison(planned: any, { live, stored, refused, recreated }: Observed) {
  const isRefused = planned.action === 'invalid';
  const isLost = planned.warnings.some(({ code }) => code === 'LEFT_DELETED');
  return [
    { refused: isRefused, recreated: planned.recreated, lost: isLost, stored: settled(planned.result) },
    { refused, recreated, lost: !!live && !stored, stored: refused ? undefined : stored },
  ];
}
