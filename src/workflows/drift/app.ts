// A set of manifests, planned as its applier applies it.
import { type ChosenApplier, chooseClient } from '../../appliers/choose.ts';
import type { Applier } from '../../appliers/flow.ts';
import { ignoredByHelmRelease } from '../../appliers/flux/drift.ts';
import { readDriftDetection } from '../../appliers/flux/kustomization.ts';
import { LIVE } from '../../appliers/gitops/settings.ts';
import { helmClient } from '../../appliers/helm/apply.ts';
import { readReleases } from '../../appliers/helm/history.ts';
import { type ReleaseName, belongsTo, releaseOf } from '../../appliers/helm/marks.ts';
import { METHOD_WORDS } from '../../appliers/helm/method.ts';
import { type Operation, noSuchRelease, upgradeOf } from '../../appliers/helm/operation.ts';
import { type Rendering, HOOK, storedRendering } from '../../appliers/helm/rendering.ts';
import { helmReleaseOf } from '../../appliers/helm/writer.ts';
import { holdersOf, isHelm } from '../../appliers/managers/roles.ts';
import type { ManagerTable } from '../../appliers/managers/table.ts';
import { syncOf } from '../../appliers/recognize.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { type Identity, type Manifest, identityOf, objectKey } from '../../model/object/identity.ts';
import { inputCaveats } from '../../model/object/input-caveats.ts';
import { toManifest } from '../../model/object/sensitive.ts';
import { type JsonMap, at } from '../../model/object/value.ts';
import { isCrd } from '../../model/schema/crd.ts';
import { rehearse } from '../helm/revision/rehearse.ts';
import { type HelmFlags, HELM_RELEASE, prepareRevision } from '../helm/revision/prepare.ts';
import type { RecordAccess } from '../ownership/subject/release.ts';
import { appliersOf } from '../ownership/subject/subject.ts';
import { planFindings } from '../plan/plan.ts';
import type { Planned } from '../plan/planned.ts';
import { withLiveNames } from './unknown-values.ts';

export interface PlannedApp {
  /** For an app of a repository. */
  readonly name?: string;
  /** Who applies it, in words. */
  readonly applier: string;
  readonly client: Applier;
  /** One for each manifest. */
  readonly planned: readonly Planned[];
  /** Whether the applier gets as far as this object. */
  readonly reaches: (one: Planned) => boolean;
  /** The objects that the applier has applied before and the manifests lack, and whether it deletes each. */
  readonly dropped: readonly (Identity & { readonly isDeleted: boolean })[];
  /** Whether a live object has the app's marks. kubectl leaves none. */
  readonly isMarked?: (live: JsonMap) => boolean;
  readonly caveats: readonly Notice[];
}

export interface AppContext {
  readonly clusterState: ClusterState;
  readonly managers: ManagerTable;
  readonly helmRecords?: RecordAccess;
}

/** So many live objects are asked who applies them. */
const SAMPLE = 20;
/** Helm installs the files of a chart's `crds/` once, and gives them no marks. */
const IN_CRDS = /^(?!(?:.*\/)?templates\/)(?:.*\/)?crds\//;

/** Manifests as this applier applies them; without one, as the applier of most of their live objects does. */
export async function planManifests(
  manifests: readonly Manifest[],
  chosen: FoundApplier | undefined,
  context: AppContext,
  namespace = context.clusterState.namespace,
): Promise<PlannedApp> {
  const applier = chosen ?? (await findApplier(manifests, context));
  if ('release' in applier) {
    const objects = manifests.filter(
      ({ object, source }) =>
        at(object, 'metadata', 'annotations', HOOK) === undefined && !(isCrd(object) && IN_CRDS.test(source.file)),
    );
    const rendering = { objects, hooks: [], crds: [], caveats: inputCaveats(manifests) };
    return planRelease({ ...applier, rendering }, context);
  }
  const findings = await planFindings({
    ...applier,
    manifests: await withLiveNames(manifests, namespace, context),
    clusterState: context.clusterState,
  });
  const { client, leftBehind } = findings;
  const deleted = findings.planned.filter(({ object }) => object.action === 'delete').map(({ object }) => object);
  return {
    applier: describe(client, findings.planned),
    client,
    planned: findings.planned.filter(({ object }) => object.action !== 'delete'),
    reaches: () => true,
    dropped: [
      ...deleted.map((one) => ({ ...one, isDeleted: true })),
      ...leftBehind.filter(({ live }) => live === 'found').map((one) => ({ ...one, isDeleted: false })),
    ],
    isMarked: findings.tracks,
    caveats: [...inputCaveats(manifests), ...findings.caveats],
  };
}

function describe({ controller, manager }: Applier, planned: readonly Planned[]): string {
  if (controller) return controller.name === 'flux' ? 'Flux' : 'Argo CD';
  const verb = planned.find(({ run }) => run?.writes.length)?.run?.writes[0]?.verb;
  if (manager === 'kubectl-client-side-apply') return 'kubectl, client-side';
  return verb ? `${manager}, ${verb === 'apply' ? 'server-side' : 'client-side'}` : manager;
}

/** Without drift detection, helm-controller writes nothing until the chart or its values change. */
function whenApplied(helmRelease: Manifest | undefined): string {
  if (!helmRelease) return '';
  const corrects = at(helmRelease.object, 'spec', 'driftDetection', 'mode') === 'enabled';
  return corrects ? ', at its next reconciliation' : ', only at the next upgrade, since driftDetection is not enabled';
}

type FoundApplier = ChosenApplier | Pick<ReleaseRequest, 'release' | 'storageNamespace' | 'flags' | 'serverSide'>;

export function identitiesOf(manifests: readonly Manifest[], namespace: string): Identity[] {
  return manifests
    .map(({ object }) => identityOf(object))
    .filter(({ kind, name }) => kind && name)
    .map((identity) => ({ ...identity, namespace: identity.namespace || namespace }));
}

/** The applier of most of the manifests' live objects. */
export async function findApplier(manifests: readonly Manifest[], context: AppContext): Promise<FoundApplier> {
  const { clusterState, managers } = context;
  const stride = Math.ceil(manifests.length / SAMPLE);
  const sample = identitiesOf(
    manifests.filter((_, index) => index % stride === 0),
    clusterState.namespace,
  );
  const votes = (await clusterState.live.read(sample)).flatMap((found) => {
    if (found.status !== 'found') return [];
    const holders = appliersOf(holdersOf(found.object, managers));
    return holders.map((holder) => ({ holder, live: found.object }));
  });
  // Where a deployment tool and kubectl have both applied an object, kubectl's apply was the hand edit.
  const weight = (same: typeof votes): number => same.length + (same[0]?.holder.product === 'kubectl' ? 0 : 0.5);
  const groups = [...groupBy(votes, ({ holder }) => `${holder.method} ${holder.manager}`).values()];
  const [winner] = groups.sort((left, right) => weight(right) - weight(left))[0] ?? [];
  if (!winner) return { client: chooseClient({}) };

  const { holder, live } = winner;
  const sync = syncOf(holder.manager, live);
  const isServerSide = holder.method === 'server-side';
  const syncOptions = sync?.controller === 'argocd' && isServerSide ? ['ServerSideApply=true'] : undefined;
  if (sync) return { sync: { ...sync, syncOptions, namespace: clusterState.namespace } };
  const release = isHelm(holder) && releaseOf(live);
  if (release)
    return {
      release,
      storageNamespace: helmReleaseOf(live)?.namespace,
      flags: { fieldManager: holder.manager },
      serverSide: isServerSide ? 'true' : 'false',
    };
  return { client: chooseClient({ fieldManager: holder.manager, serverSide: isServerSide }) };
}

interface ReleaseRequest {
  readonly release: ReleaseName;
  /** Where else to look for its records, after its own namespace. */
  readonly storageNamespace?: string;
  readonly flags?: HelmFlags;
  /** The method to assume if no record tells it. */
  readonly serverSide?: HelmFlags['serverSide'];
  /** Its HelmRelease. Without it, the live one counts. */
  readonly definition?: Manifest;
  /** Without it, the stored manifest counts. */
  readonly rendering?: Rendering;
}

/** A release as its next upgrade applies it. Hooks and `crds/` are no part of that. */
export async function planRelease(request: ReleaseRequest, context: AppContext): Promise<PlannedApp> {
  const { release: wanted } = request;
  const { clusterState } = context;
  const { operation, caveats: aboutRecords } = await nextOperation(request, context);
  const stored = operation.base && storedRendering(operation.base);
  const given = request.rendering ?? stored;
  if (!given) throw noSuchRelease(wanted);
  const isMarked = (live: JsonMap): boolean => belongsTo(live, wanted);
  const rendering = { ...given, objects: await withLiveNames(given.objects, wanted.namespace, context, isMarked) };

  const flags = {
    serverSide: stored ? undefined : request.serverSide,
    ...request.flags,
    noHooks: true,
    skipCrds: true,
    createNamespace: false,
  };
  const old = stored?.objects ?? [];
  const revision = await prepareRevision({ operation, rendering, old, abandoned: [], flags }, clusterState);
  const { release, writing } = revision;
  const [helmRelease] =
    !request.definition && release.helmRelease
      ? await clusterState.live.read([{ ...HELM_RELEASE, ...release.helmRelease }])
      : [];
  const definition = helmRelease?.status === 'found' ? toManifest(helmRelease.object, LIVE) : request.definition;
  const rules = definition && readDriftDetection(definition);
  // A label on the live object alone does not count: whoever edited it could have put that there.
  const manifests = new Map(revision.objects.map(({ object }) => [objectKey(object), object]));
  const admission = { ...clusterState.admission, user: clusterState.admission?.user ?? revision.user };
  const { planned, reached, deletions, spared, caveats } = await rehearse(revision, { ...clusterState, admission });
  return {
    applier: `${writing.manager}, ${METHOD_WORDS[release.method]}${whenApplied(definition)}`,
    client: {
      ...helmClient(writing),
      ignored: rules && ((live) => ignoredByHelmRelease(rules, manifests.get(objectKey(live)) ?? {})),
    },
    planned,
    reaches: (one) => reached.has(one),
    dropped: [
      ...deletions.map(({ object }) => ({ ...object, isDeleted: true })),
      ...spared.map((one) => ({ ...one, isDeleted: false })),
    ],
    isMarked,
    caveats: [...aboutRecords, ...rendering.caveats, ...caveats],
  };
}

async function nextOperation(
  { release, storageNamespace = release.namespace, rendering }: ReleaseRequest,
  { clusterState: { live }, helmRecords }: AppContext,
): Promise<{ readonly operation: Operation; readonly caveats: readonly Notice[] }> {
  let why = 'none was found';
  try {
    for (const namespace of new Set([release.namespace, storageNamespace])) {
      const found = helmRecords && (await readReleases({ ...helmRecords, live }, { name: release.name, namespace }));
      if (found?.histories[0]) return { operation: upgradeOf(release, found.histories[0]), caveats: found.caveats };
    }
  } catch (error) {
    // Given manifests can be compared without the record, which only a user who may list Secrets can read.
    if (!rendering || !(error instanceof FieldwiseError)) throw error;
    why = error.message;
  }
  const message = `the next apply of the release ${release.namespace}/${release.name} is planned without its record: ${why}`;
  return { operation: upgradeOf(release, []), caveats: [{ code: 'NO_RELEASE_RECORD', message }] };
}
