import type { HelmVersion, WriteSettings } from '../../../appliers/helm/apply.ts';
import { withReleaseMetadata } from '../../../appliers/helm/marks.ts';
import { type Choice, type WriteFlags, chooseMethod, whyFlagsConflict } from '../../../appliers/helm/method.ts';
import type { Operation } from '../../../appliers/helm/operation.ts';
import { checkRecordSize } from '../../../appliers/helm/preflight.ts';
import type { Rendering } from '../../../appliers/helm/rendering.ts';
import { helmReleaseOf, managerOf, otherWriters, withFluxLabels } from '../../../appliers/helm/writer.ts';
import { HELM_CONTROLLER } from '../../../appliers/managers/roles.ts';
import { placeAll } from '../../../cluster/placement.ts';
import type { ClusterState, Schemas } from '../../../cluster/state.ts';
import { serviceAccountUser } from '../../../model/apiserver/admission/user.ts';
import type { User } from '../../../model/apiserver/context.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { type Manifest, identityOf, objectKey } from '../../../model/object/identity.ts';
import { toManifest } from '../../../model/object/sensitive.ts';
import { type JsonMap, at, stringAt } from '../../../model/object/value.ts';
import type { PlannedRelease } from '../result.ts';
import { type State, liveIn, readState } from './state.ts';

export interface HelmFlags extends WriteFlags {
  readonly fieldManager?: string;
  readonly helmVersion?: HelmVersion;
  /** A HelmRelease's setting. By default, that of the live one. */
  readonly disableTakeOwnership?: boolean;
  readonly noHooks?: boolean;
  readonly skipCrds?: boolean;
  readonly createNamespace?: boolean;
  /** Whether Helm waits for the workloads to get ready, as it does before it rolls back on a failure. */
  readonly waits?: boolean;
  /** Helm's flags that were given and that the plan does not follow. */
  readonly unfollowed?: readonly string[];
}

export interface Request {
  readonly operation: Operation;
  readonly rendering: Rendering;
  /** The manifest of the operation's base revision. */
  readonly old: readonly Manifest[];
  /** The manifest of a failed revision that is later than the base. */
  readonly abandoned: readonly Manifest[];
  readonly flags: HelmFlags;
}

/** A revision as Helm has it just before its first write. Every manifest is in its namespace. */
export interface Revision {
  readonly release: PlannedRelease;
  /** What an install writes before it stores the revision: `crds/`, and the namespace. */
  readonly prelude: readonly Manifest[];
  /** They have the release's label and annotations. */
  readonly objects: readonly Manifest[];
  readonly ordered: boolean;
  readonly hooks: readonly Manifest[];
  readonly old: readonly Manifest[];
  readonly abandoned: readonly Manifest[];
  readonly state: State;
  readonly schemas: Schemas;
  readonly writing: WriteSettings;
  /** The keys of the live objects that are new to the release, and so are checked before Helm adopts them. */
  readonly toCheck: ReadonlySet<string>;
  /** Whether it is an install that adopts nothing. Helm then tries every object even if some fail, and forces none. */
  readonly onlyCreates: boolean;
  readonly flagError: Notice | undefined;
  /** Why its record cannot be stored. */
  readonly recordErrors: readonly Notice[];
  readonly waits: boolean;
  /** The service account that the HelmRelease names. */
  readonly user: User | undefined;
  readonly caveats: readonly Notice[];
}

export const HELM_RELEASE = { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease' };

/** Reads the schemas and live objects of a revision, and chooses its method and manager as Helm would. */
export async function prepareRevision(request: Request, clusterState: ClusterState): Promise<Revision> {
  const { operation, rendering, flags } = request;
  const { kind, release, base } = operation;
  const crds = kind === 'install' && !flags.skipCrds ? rendering.crds : [];
  const namespace = kind === 'install' && flags.createNamespace ? [namespaceManifest(release.namespace)] : [];
  const allHooks = flags.noHooks ? [] : rendering.hooks;
  const schemas = await clusterState.schemasFor([
    ...(await crdsInEffect(crds, request, clusterState)),
    ...[...rendering.objects, ...allHooks].map(({ object }) => object),
    ...[...crds, ...namespace, ...request.old, ...request.abandoned].map(kindOnly),
  ]);
  const placed = (list: readonly Manifest[]): Manifest[] => placeAll(list, schemas.catalog, release.namespace);
  const [prelude, rendered, hooks] = [placed([...crds, ...namespace]), placed(rendering.objects), placed(allHooks)];
  const [old, abandoned] = [placed(request.old), placed(request.abandoned)];
  const state = await readState(clusterState, [...prelude, ...rendered, ...hooks, ...old, ...abandoned]);

  const stored = old.map(({ object }) => object);
  const owned = stored.map((object) => liveIn(state, object)).filter((live) => live !== undefined);
  const manager = flags.fieldManager ?? managerOf(owned, stored);
  const isFlux = manager === HELM_CONTROLLER;
  const helmRelease = isFlux ? [...stored, ...owned].map(helmReleaseOf).find(Boolean) : undefined;
  const [found] = helmRelease ? await clusterState.live.read([{ ...HELM_RELEASE, ...helmRelease }]) : [];
  const settings = found?.status === 'found' ? found.object['spec'] : undefined;
  const account = stringAt(settings, 'serviceAccountName');
  const size = await checkRecordSize(rendering);
  const helmVersion = versionOf(request, isFlux);
  const choice = choiceOf(request, helmVersion);
  const serverSide = choice.method === 'ssa';
  const forces = isFlux ? { forceConflicts: serverSide, forceReplace: flags.forceReplace && !serverSide } : flags;

  const objects = rendered.map((one) => {
    const labelled = helmRelease && kind !== 'rollback' ? withFluxLabels(one.object, helmRelease) : one.object;
    return { ...one, object: withReleaseMetadata(labelled, release) };
  });
  // Here the API version counts, so an object that moves to another one is checked like a new one.
  const exactKey = ({ object }: Manifest): string => `${identityOf(object).apiVersion} ${objectKey(object)}`;
  const known = new Set(old.map(exactKey));
  const adopted = objects.filter((one) => !known.has(exactKey(one)) && liveIn(state, one.object));
  const takesOwnership = isFlux
    ? !(flags.disableTakeOwnership ?? at(settings, kind, 'disableTakeOwnership'))
    : flags.takeOwnership;
  const onlyCreates = kind === 'install' && !adopted.length;
  const baselines = new Map(stored.toReversed().map((object) => [objectKey(object), object]));
  const wasClientSide = !!base && base.recordedMethod !== 'ssa';
  return {
    release: {
      ...release,
      revision: operation.revision,
      ...choice,
      operation: kind,
      fromRevision: base?.revision,
      toRevision: kind === 'rollback' ? operation.precedent?.revision : undefined,
      switches: serverSide && wasClientSide,
      manager,
      helmVersion,
      helmRelease,
    },
    prelude,
    objects,
    ordered: !!rendering.ordered,
    hooks,
    old,
    abandoned,
    state,
    schemas,
    onlyCreates,
    recordErrors: size.errors,
    waits: isFlux ? !at(settings, kind, 'disableWait') : !!flags.waits,
    user: helmRelease && account ? serviceAccountUser(helmRelease.namespace, account) : undefined,
    writing: {
      manager,
      method: choice.method,
      helmVersion,
      forceConflicts: forces.forceConflicts,
      forceReplace: forces.forceReplace,
      fold: kind !== 'upgrade' || wasClientSide,
      threeWay: kind === 'install' && takesOwnership,
      baseline: (object, live) =>
        baselines.get(objectKey(object)) ?? (kind === 'rollback' || !liveIn(state, object) ? live : object),
    },
    toCheck: new Set(takesOwnership || kind === 'rollback' ? [] : adopted.map(({ object }) => objectKey(object))),
    flagError: onlyCreates && !(crds.length && !serverSide) ? undefined : whyFlagsConflict(choice.method, forces),
    caveats: [
      ...rendering.caveats,
      ...size.caveats,
      ...(serverSide ? otherWriters(owned, manager) : []),
      ...versionCaveats(request, helmVersion, isFlux),
    ],
  };
}

/** The Helm that rendered is assumed to write too, unless Flux writes or a flag needs Helm 4. */
function versionOf({ flags, rendering }: Request, isFlux: boolean): HelmVersion {
  const needsFour = isFlux || flags.forceConflicts || (flags.serverSide && flags.serverSide !== 'false');
  return flags.helmVersion ?? (needsFour ? 4 : (rendering.helmVersion ?? 4));
}

function versionCaveats({ rendering }: Request, helmVersion: HelmVersion, isFlux: boolean): Notice[] {
  if (isFlux || !rendering.helmVersion || rendering.helmVersion === helmVersion) return [];
  const message = `Helm ${rendering.helmVersion} rendered the chart, but this is the plan for Helm ${helmVersion}`;
  return [{ code: 'OTHER_HELM_VERSION', message }];
}

function choiceOf({ operation, rendering, flags }: Request, helmVersion: HelmVersion): Choice {
  const role = operation.kind === 'rollback' ? 'target' : 'latest';
  const choice = chooseMethod(flags.serverSide, operation.precedent, role, helmVersion);
  const recorded = flags.serverSide || helmVersion === 3 ? undefined : rendering.dryRun?.method;
  return recorded && recorded !== choice.method ? { method: recorded, because: 'the dry run recorded it' } : choice;
}

/** A client-side install skips a CRD that exists, so the cluster's schema stays the one that counts. */
async function crdsInEffect(
  crds: readonly Manifest[],
  request: Request,
  clusterState: ClusterState,
): Promise<JsonMap[]> {
  const skips = crds.length > 0 && choiceOf(request, versionOf(request, false)).method === 'csa';
  const state: State = skips ? await readState(clusterState, crds) : new Map();
  return crds.map(({ object }) => object).filter((object) => !liveIn(state, object));
}

/** An object's apiVersion and kind alone. That asks for its schema, and keeps a CRD from defining a kind. */
function kindOnly({ object }: Manifest): JsonMap {
  const { apiVersion, kind } = identityOf(object);
  return { apiVersion, kind };
}

function namespaceManifest(name: string): Manifest {
  const object = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { name } }, spec: {}, status: {} };
  return toManifest(object, { file: '--create-namespace', line: 1 });
}
