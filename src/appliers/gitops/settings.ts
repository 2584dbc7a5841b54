// Finds the object that holds a controller's settings.
import { ifReadable, listAll } from '../../cluster/live-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { type Notice, type FileLine, FieldwiseError } from '../../model/errors/errors.ts';
import { type Identity, type Manifest, groupKind, identityOf, label } from '../../model/object/identity.ts';
import { toManifest } from '../../model/object/sensitive.ts';
import { type Json, type JsonMap, at } from '../../model/object/value.ts';
import type { KindName } from '../../model/schema/resource.ts';

/** The user's flags for a plan of a controller's sync. */
export interface SyncRequest {
  readonly controller: 'argocd' | 'flux';
  /** `NAME` or `NAMESPACE/NAME`. */
  readonly app?: string;
  /** The objects of `--app-file`: the Application or Kustomization, and perhaps the controller's own settings. */
  readonly appObjects?: readonly Manifest[];
  /** Argo CD's, each `KEY=VALUE`. They win over the Application's. */
  readonly syncOptions?: readonly string[];
  /** Whether the Application's own settings took part in the rendering of all the manifests. */
  readonly isBuilt?: boolean;
  /** A namespace that the user has named, as opposed to the context's. */
  readonly namespace?: string;
}

export interface FoundApp {
  /** Either part is empty if it is not known. */
  readonly name: Pick<Identity, 'namespace' | 'name'>;
  /** The Application or Kustomization whose spec is used. */
  readonly manifest?: Manifest;
  /** The live one, whose status lists what was applied. */
  readonly live?: JsonMap;
  readonly caveats: readonly Notice[];
}

/** The source of an object that is in no file. */
export const LIVE: FileLine = { file: '<live>', line: 0 };

const APP_KINDS = {
  argocd: { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' },
  flux: { apiVersion: 'kustomize.toolkit.fluxcd.io/v1', kind: 'Kustomization' },
} as const;

const isOf = (type: KindName, { object }: Manifest): boolean => groupKind(identityOf(object)) === groupKind(type);

/** Throws unless a file's objects include one for this controller. */
function checkAppFile(objects: readonly Manifest[], controller: SyncRequest['controller']): void {
  const file = objects[0]?.source.file ?? '--app-file';
  const found = (['argocd', 'flux'] as const).filter((name) => objects.some((one) => isOf(APP_KINDS[name], one)));
  if (found.includes(controller)) return;
  if (found[0]) {
    throw new FieldwiseError('NOT_AN_APP', `${file} holds no ${APP_KINDS[controller].kind}`, {
      hint: `For the ${APP_KINDS[found[0]].kind} in it, use --client ${found[0]}.`,
    });
  }
  const kinds = objects.map(({ object }) => groupKind(identityOf(object)));
  const hint = kinds.some((kind) => kind.startsWith('Kustomization'))
    ? "This is Kustomize's own file. Flux's has the apiVersion kustomize.toolkit.fluxcd.io/v1."
    : kinds.includes('ApplicationSet.argoproj.io')
      ? 'Give one of the Applications that the set makes: argocd appset generate FILE -o yaml'
      : kinds.includes('HelmRelease.helm.toolkit.fluxcd.io')
        ? 'Plan a HelmRelease with: fieldwise helm plan RELEASE'
        : '--app-file takes the object that tells the controller what to apply. The manifests go to -f.';
  throw new FieldwiseError('NOT_AN_APP', `${file} holds neither an Argo CD Application nor a Flux Kustomization`, {
    hint,
  });
}

/** The Application or Kustomization: from the user's objects, else from the live state. `home` is its usual namespace. */
export async function findApp(
  request: SyncRequest,
  clusterState: ClusterState,
  home: string,
  defaults: string,
): Promise<FoundApp> {
  if (request.appObjects) checkAppFile(request.appObjects, request.controller);
  const type = APP_KINDS[request.controller];
  const [name = '', namespace = ''] = request.app?.split('/').reverse() ?? [];
  const fits = (object: JsonMap): boolean => {
    const identity = identityOf(object);
    return (!name || identity.name === name) && (!namespace || (identity.namespace || home) === namespace);
  };
  const given =
    request.appObjects &&
    onlyOne(
      request.appObjects.filter((one) => isOf(type, one)),
      fits,
      request,
    );
  const wanted = given ? identityOf(given.object) : { name, namespace };
  const identity = { ...type, name: wanted.name, namespace: wanted.namespace || home };
  const [found] = identity.name ? await clusterState.live.read([identity]) : [];
  const elsewhere =
    name && !namespace && !given && found?.status !== 'found' ? await search(clusterState, type, fits) : [];
  const live = found?.status === 'found' ? found.object : elsewhere.length === 1 ? elsewhere[0] : undefined;
  const manifest = given ?? (live && toManifest(live, LIVE));
  if (manifest) return { name: live ? identityOf(live) : identity, manifest, live, caveats: [] };

  const why = !name
    ? `no ${type.kind} is named with --app`
    : found?.status === 'unknown'
      ? `${label(identity)} cannot be read (${found.reason.message})`
      : elsewhere.length
        ? `several namespaces have the ${type.kind} ${name}`
        : `${label(identity)} is not in the live state`;
  const message = `${why}, so the defaults are assumed: ${defaults}; give its settings with --app-file`;
  return { name: identity, caveats: [{ code: 'DEFAULTS_ASSUMED', message }] };
}

/** A field of the app's status: from the live object, or else from an `--app-file` that was saved from a cluster. */
export function statusOf({ live, manifest }: FoundApp, ...keys: string[]): Json | undefined {
  return at(live, 'status', ...keys) ?? at(manifest?.object, 'status', ...keys);
}

function onlyOne(apps: readonly Manifest[], fits: (object: JsonMap) => boolean, request: SyncRequest): Manifest {
  const { kind } = APP_KINDS[request.controller];
  const [first, second] = apps.filter(({ object }) => fits(object));
  if (first && !second && identityOf(first.object).name) return first;
  if (first && !second) throw new FieldwiseError('INVALID_APP', `the ${kind} has no name`, { source: first.source });
  const names = apps
    .map(({ object }) => identityOf(object))
    .map((one) => [one.namespace || [], one.name].flat().join('/'));
  throw new FieldwiseError(
    'USAGE',
    second ? `--app-file has more than one ${kind}` : `--app-file has no such ${kind}`,
    {
      hint: `Choose with --app. It has: ${names.join(', ') || 'none'}`,
    },
  );
}

async function search({ live }: ClusterState, type: KindName, fits: (object: JsonMap) => boolean): Promise<JsonMap[]> {
  return ((await ifReadable(listAll(live, type))) ?? []).filter(fits);
}

/** An object that configures the controller: from `--app-file`, in any namespace, or else from the live state. */
export async function findOwn(
  identity: Identity,
  request: SyncRequest,
  clusterState: ClusterState,
): Promise<Manifest | undefined> {
  const given = request.appObjects?.find((one) => isOf(identity, one) && identityOf(one.object).name === identity.name);
  const [found] = given ? [] : await clusterState.live.read([identity]);
  return found?.status === 'found' ? toManifest(found.object, LIVE) : given;
}

/** A caveat for a setting that names a remote cluster. We cannot tell which kubeconfig context reaches that cluster. */
export function otherCluster(setting: string): Notice {
  const message = `${setting} may name another cluster; the live state must be that cluster's, by --context or --live`;
  return { code: 'OTHER_CLUSTER', message };
}
