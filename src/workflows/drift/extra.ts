// The live objects that no manifest has: those with an app's marks, and those made by hand in its namespaces.
import { hookOf } from '../../appliers/argocd/hooks.ts';
import { HOOK } from '../../appliers/helm/rendering.ts';
import { type Holder, holdersOf, isAutomatic, withRole } from '../../appliers/managers/roles.ts';
import type { ManagerTable } from '../../appliers/managers/table.ts';
import { forEachConcurrently } from '../../cluster/concurrently.ts';
import { type Gap, type ListQuery, FEW_NAMESPACES, gapAfter } from '../../cluster/live-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { gapCaveats, knownGaps } from '../../cluster/unreadable.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { entriesOf } from '../../model/fields/entries.ts';
import { leaves } from '../../model/fields/field-set.ts';
import { type Identity, groupKind, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import { annotationWords } from '../../model/object/metadata.ts';
import { type JsonMap, at, listAt, stringAt } from '../../model/object/value.ts';
import { compareText } from '../../model/text/text-order.ts';
import { firstOf } from '../../model/text/words.ts';
import type { PlannedApp } from './app.ts';

export interface Extra {
  /** A Secret may have its metadata alone. */
  readonly live: JsonMap;
  /** The app whose marks it has, if any. */
  readonly app?: PlannedApp;
  readonly maker?: Holder;
  readonly isDeleted: boolean;
}

/** Programs keep their state in these kinds, and nobody's configuration is there. */
const UNSEARCHED =
  /^(?:Event|Event\.events\.k8s\.io|Lease\.coordination\.k8s\.io|ComponentStatus|\w+\.metrics\.k8s\.io)$/;
/** Every namespace has these, and each cluster the Service. */
const BUILT_IN =
  /^(?:ServiceAccount [^/]*\/default|ConfigMap [^/]*\/(?:kube-root-ca|openshift-service-ca)\.crt|Service default\/kubernetes)$/;
/** Outside its own namespaces, Kubernetes leaves only these kinds without an owner reference. */
const MADE_BY_KUBERNETES =
  /^(?:PersistentVolumeClaim|PersistentVolume|Endpoints|EndpointSlice|Pod|ReplicaSet|ControllerRevision|Job)$/;
const APP_LABELS = ['app.kubernetes.io/instance', 'app.kubernetes.io/part-of', 'app.kubernetes.io/name', 'app'];
const LISTS_AT_ONCE = 8;
const KINDS_NAMED = 5;

/** `known` has the objects of other apps too, by their storage keys. */
export async function findExtra(
  apps: readonly PlannedApp[],
  known: ReadonlySet<string>,
  clusterState: ClusterState,
  managers: ManagerTable,
): Promise<{ readonly extra: Extra[]; readonly caveats: Notice[] }> {
  const manifests = apps.flatMap(({ planned }) => planned.map(({ attempt }) => attempt.manifest.object));
  const namespaces = new Set(
    manifests.map(identityOf).flatMap(({ kind, namespace, name }) => (kind === 'Namespace' ? name : namespace || [])),
  );
  const isCandidate = (object: JsonMap): boolean => !isAccountedFor(object) && !known.has(objectKey(object));
  const hasMarks = apps.some(({ isMarked }) => isMarked);
  const { objects, caveats } = await search(clusterState, [...namespaces], hasMarks, isCandidate);

  const dropped = new Map(apps.flatMap((app) => app.dropped.map((one) => [storageKey(one), { ...one, app }] as const)));
  const listed = new Set(objects.map(objectKey));
  const elsewhere = await clusterState.live.read([...dropped.values()].filter((one) => !listed.has(storageKey(one))));
  const more = elsewhere.flatMap((found) =>
    found.status === 'found' && isCandidate(found.object) ? [found.object] : [],
  );

  const labels = new Set(manifests.flatMap(appLabelsOf));
  const extra = [...objects, ...more].flatMap((live): Extra[] => {
    const identity = identityOf(live);
    const maker = makerOf(live, managers);
    const former = dropped.get(storageKey(identity));
    const isDeleted = !!former?.isDeleted;
    // Controllers copy labels and annotations to the objects that they make. They also fill applied ones, such as an
    // aggregated ClusterRole.
    const isApplied = holdersOf(live, managers).some(({ method }) => method);
    const isCopy = !!maker && isAutomatic(maker) && !isApplied;
    const app = isDeleted ? former?.app : isCopy ? undefined : apps.find((one) => one.isMarked?.(live));
    const hasAppLabel = appLabelsOf(live).some((label) => labels.has(label));
    const isByHand = namespaces.has(identity.namespace) && isMadeByHand(identity, maker, hasAppLabel, clusterState);
    return app || isByHand ? [{ live, app, maker, isDeleted }] : [];
  });
  extra.sort((left, right) => compareText(objectKey(left.live), objectKey(right.live)));
  return { extra: await withContent(extra, clusterState), caveats };
}

/** The search reads metadata alone, but nobody should delete an object unseen. A Secret's values would be masked anyway. */
async function withContent(extra: readonly Extra[], { live }: ClusterState): Promise<Extra[]> {
  const wanted = extra.filter((one) => one.live['kind'] !== 'Secret');
  const answers = await live.read(wanted.map((one) => identityOf(one.live)));
  const found = new Map(wanted.map((one, index) => [one, answers[index]]));
  const uidOf = (object: JsonMap): string => stringAt(object, 'metadata', 'uid');
  return extra.map((one) => {
    const answer = found.get(one);
    return answer?.status === 'found' && uidOf(answer.object) === uidOf(one.live)
      ? { ...one, live: answer.object }
      : one;
  });
}

/** Whether an object belongs to a controller, to Kubernetes, to Helm's records or to a hook, or is on its way out. */
function isAccountedFor(object: JsonMap): boolean {
  const { kind, namespace, name } = identityOf(object);
  return (
    listAt(object, 'metadata', 'ownerReferences').length > 0 ||
    !!at(object, 'metadata', 'deletionTimestamp') ||
    BUILT_IN.test(`${kind} ${namespace}/${name}`) ||
    (name.startsWith('sh.helm.release.v1.') && stringAt(object, 'metadata', 'labels', 'owner') === 'helm') ||
    !!at(object, 'metadata', 'annotations', HOOK) ||
    !!hookOf(object) ||
    annotationWords(object, 'argocd.argoproj.io/compare-options').includes('IgnoreExtraneous')
  );
}

function appLabelsOf(object: JsonMap): string[] {
  return APP_LABELS.flatMap((key) => {
    const value = stringAt(object, 'metadata', 'labels', key);
    return value ? `${key}=${value}` : [];
  });
}

/** managedFields does not say who created an object. It is taken to be the manager that owns most of its content. */
function makerOf(object: JsonMap, managers: ManagerTable): Holder | undefined {
  const isContent = (keys: readonly string[]): boolean => keys[0] !== 'f:metadata' || keys[1] === 'f:labels';
  const sized = (entriesOf(object) ?? [])
    .filter(({ subresource }) => !subresource)
    .map((entry) => ({ entry, size: leaves(entry.fields).filter(isContent).length }));
  const [largest] = sized.sort((left, right) => right.size - left.size);
  return largest && withRole(largest.entry, managers);
}

function isMadeByHand(
  { kind, namespace }: Identity,
  maker: Holder | undefined,
  hasAppLabel: boolean,
  { origin }: ClusterState,
): boolean {
  const isSystem = namespace.startsWith('kube-');
  // An object with nothing in it, such as a new ServiceAccount, has no entry. Saved objects may have lost theirs.
  if (!maker) return !isSystem && origin !== 'objects' && !MADE_BY_KUBERNETES.test(kind);
  if (maker.product === 'Kubernetes') return !isSystem && !MADE_BY_KUBERNETES.test(kind);
  if (maker.product !== 'kubectl' && maker.category !== 'manual' && !maker.guessed) return false;
  // Many apps share these namespaces, so what is applied there may well be another one's.
  const mayBeOtherApp = (isSystem || namespace === 'default') && (!!maker.method || (isSystem && maker.guessed));
  return !mayBeOtherApp || hasAppLabel;
}

/** The objects that pass a test, in these namespaces and with `clusterWide` also among those that have none. */
async function search(
  { live, origin, onProgress }: ClusterState,
  namespaces: readonly string[],
  clusterWide: boolean,
  isCandidate: (object: JsonMap) => boolean,
): Promise<{ objects: JsonMap[]; caveats: Notice[] }> {
  const list = async (query: ListQuery): Promise<JsonMap[] | Gap> => {
    const found: JsonMap[] = [];
    try {
      for await (const page of live.list({ ...query, metadataOnly: true })) found.push(...page.filter(isCandidate));
      return found;
    } catch (error) {
      return gapAfter(error, query);
    }
  };
  const kinds = (await live.kinds()).filter(
    (one) => (one.namespaced || clusterWide) && !UNSEARCHED.test(groupKind(one)),
  );
  const objects: JsonMap[] = [];
  const gaps = await knownGaps(live, namespaces.length === 1 ? namespaces[0] : undefined);
  const beyondReach = new Set<string>();
  let done = 0;
  await forEachConcurrently(kinds, LISTS_AT_ONCE, async ({ apiVersion, kind, namespaced }) => {
    const isWide = !namespaced || (origin === 'cluster' && namespaces.length > FEW_NAMESPACES);
    const whole = isWide ? await list({ apiVersion, kind }) : undefined;
    const answers =
      whole && (Array.isArray(whole) || !namespaced)
        ? [whole]
        : await Promise.all(namespaces.map((namespace) => list({ apiVersion, kind, namespace })));
    for (const answer of answers) {
      if (Array.isArray(answer)) objects.push(...answer);
      // The user chose a snapshot's scope, and a team's rights often end at its namespaces.
      else if (answer.code === 'OUT_OF_SCOPE' || (!namespaced && answer.code === 'CLUSTER_FORBIDDEN'))
        beyondReach.add(kind);
      else gaps.push(answer);
    }
    onProgress?.('Looking for extra objects', ++done, kinds.length);
  });
  const partial =
    origin === 'objects'
      ? 'extra objects were looked for only among the saved ones'
      : beyondReach.size &&
        `extra objects were not looked for in ${firstOf([...beyondReach].sort(), KINDS_NAMED)}, which could not be listed`;
  const unread = gapCaveats(
    live,
    gaps.filter(({ kind }) => !UNSEARCHED.test(kind)),
  ).map((caveat) => ({ ...caveat, message: `the search for extra objects ${caveat.message}` }));
  return { objects, caveats: [...(partial ? [{ code: 'EXTRA_PARTIAL' as const, message: partial }] : []), ...unread] };
}
