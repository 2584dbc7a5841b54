import { type ManagerTable, BUILT_IN_MANAGERS } from '../../../appliers/managers/table.ts';
import { forEachConcurrently } from '../../../cluster/concurrently.ts';
import { type ListQuery, gapAfter } from '../../../cluster/live-state.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import { knownGaps } from '../../../cluster/unreadable.ts';
import { countBy } from '../../../model/object/group-by.ts';
import { type Identity, groupKind, identityOf, label, objectKey, storageKey } from '../../../model/object/identity.ts';
import { type JsonMap, listAt, mapAt, stringAt, withAt } from '../../../model/object/value.ts';
import type { GateOverrides } from '../../../model/schema/feature-gates.ts';
import type { KindName } from '../../../model/schema/resource.ts';
import { compareText } from '../../../model/text/text-order.ts';
import { firstOf } from '../../../model/text/words.ts';
import { type AuditReport, redactAudit } from '../../redact/ownership.ts';
import type { Redacted } from '../../redact/redacted.ts';
import { noManagedFields } from '../ownership.ts';
import { type RecordAccess, releaseReader } from '../subject/release.ts';
import { type Finding, SEVERITIES } from './case.ts';
import type { Scaler } from './fight.ts';
import { type Suspect, inspect, screener } from './inspect.ts';

interface AuditInput {
  readonly clusterState: ClusterState;
  /** When left out: all namespaces, and the objects that have none. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  /** The appliers' manifests. They show a conflict over replicas even after the autoscaler has taken the field. */
  readonly manifests?: readonly JsonMap[];
  readonly managers?: ManagerTable;
  readonly clusterFlags?: readonly string[];
  readonly helmRecords?: RecordAccess;
  /** With it, the audit also finds what this version of Kubernetes would not take. */
  readonly kubeVersion?: string;
  readonly featureGates?: GateOverrides;
}

const AUTOSCALER = { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler' };
/** Nobody applies these, and listing some of them is slow or causes a deprecation warning. */
const NOT_APPLIED = /^(?:Event|Event\.events\.k8s\.io|ComponentStatus|\w+\.metrics\.k8s\.io)$/;
/** These errors come from the selector or the namespace, so every other list would fail too. */
const BAD_QUERY = new Set(['CLUSTER_REFUSED', 'INVALID_NAMESPACE']);
/** Each holds a page in memory. */
const LISTS_AT_ONCE = 4;
const OBJECTS_AT_ONCE = 8;
const NAMES_SHOWN = 3;

/** The ownership problems of a namespace or a cluster. It lists metadata, and reads only the suspects whole. */
export async function audit(input: AuditInput): Promise<Redacted<AuditReport>> {
  const { clusterState, namespace, labelSelector, managers = BUILT_IN_MANAGERS, clusterFlags } = input;
  const skipped = new Map<string, AuditReport['skipped'][number]>();
  const visit = async (query: ListQuery, each: (object: JsonMap) => Promise<void>): Promise<void> => {
    try {
      for await (const page of clusterState.live.list({ ...query, namespace }))
        await forEachConcurrently(page, OBJECTS_AT_ONCE, each);
    } catch (error) {
      const gap = gapAfter(error, query);
      if (BAD_QUERY.has(gap.code)) throw error;
      skipped.set(gap.kind, gap);
    }
  };

  const autoscalers: JsonMap[] = [];
  await visit(AUTOSCALER, async (object) => void autoscalers.push(object));
  const scalers = await scalersOf(autoscalers, clusterState);
  const kinds = (await clusterState.live.kinds()).filter(
    (kind) => (kind.namespaced || !namespace) && !NOT_APPLIED.test(groupKind(kind)),
  );
  const home = namespace ?? clusterState.namespace;
  const manifests = new Map(
    input.manifests?.map((manifest) => {
      const identity = identityOf(manifest);
      return [storageKey({ ...identity, namespace: identity.namespace || home }), manifest];
    }),
  );
  const findings: Finding[] = [];
  const ofUpgrade: Finding[] = [];
  const unseen: Identity[] = [];
  const matched: JsonMap[] = [];
  let [objects, untracked, listed] = [0, 0, 0];
  const screen = screener(clusterState);
  const releaseFor = releaseReader(clusterState.live, input.helmRecords, true);
  const upgrade = input.kubeVersion
    ? await (await import('./upgrade.ts')).upgradeCheck(input.kubeVersion, input.featureGates)
    : undefined;
  const check = async (object: JsonMap, suspects: Suspect[]): Promise<void> => {
    objects++;
    if (!listAt(object, 'metadata', 'managedFields').length) untracked++;
    const key = scalers.size || manifests.size ? objectKey(object) : '';
    const context = { autoscaler: scalers.get(key), manifest: manifests.get(key) };
    if (context.manifest)
      matched.push(withAt(context.manifest, ['metadata', 'namespace'], identityOf(object).namespace));
    const ownership = { managers, clusterFlags, release: await releaseFor(object) };
    const { suspect, needsManifest } = await screen(object, ownership, context);
    if (suspect) suspects.push(suspect);
    else if (needsManifest) unseen.push(identityOf(object));
    if (upgrade) ofUpgrade.push(...(await upgrade.inspect(object)));
  };
  // They are read together, since a list costs far less than a request for each.
  const inspectAll = async (suspects: readonly Suspect[]): Promise<void> => {
    const answers = await clusterState.live.read(suspects.map((one) => identityOf(one.listed)));
    for (const [index, suspect] of suspects.entries()) {
      const inspected = await inspect(suspect, answers[index], clusterState);
      findings.push(...inspected.findings);
      if (inspected.needsManifest) unseen.push(identityOf(suspect.listed));
    }
  };
  await forEachConcurrently(kinds, LISTS_AT_ONCE, async ({ apiVersion, kind }) => {
    const suspects: Suspect[] = [];
    const metadataOnly = !upgrade?.needsWhole({ apiVersion, kind });
    await visit({ apiVersion, kind, labelSelector, metadataOnly }, (object) => check(object, suspects));
    if (suspects.length) await inspectAll(suspects);
    clusterState.onProgress?.('Auditing kinds', ++listed, kinds.length);
  });
  const store = input.helmRecords && { ...input.helmRecords, live: clusterState.live };
  const releases = store && (await upgrade?.inspectReleases(store, namespace));
  for (const finding of [...ofUpgrade, ...(releases?.findings ?? [])]) findings.push(finding);
  for (const gap of [...(releases?.gaps ?? []), ...(await knownGaps(clusterState.live, namespace))])
    skipped.set(gap.kind, gap);
  if (clusterState.origin === 'objects' && objects && objects === untracked) throw noManagedFields('the saved objects');

  if (matched.length) {
    const { driftFindings } = await import('./drifted.ts');
    findings.push(
      ...(await driftFindings(matched, findings, { clusterState, managers, helmRecords: input.helmRecords })),
    );
  }

  const notSeen = unseen.length ? [manifestsNotSeen(unseen.sort(byPlace), manifests.size ? home : undefined)] : [];
  return redactAudit({
    kind: 'audit',
    formatVersion: 1,
    summary: { objects, untracked, ...countBy(SEVERITIES, findings, ({ severity }) => severity) },
    caveats: [...(clusterState.caveats ?? []), ...(upgrade?.caveats ?? []), ...notSeen],
    skipped: [...skipped.values()].sort((left, right) => compareText(left.kind, right.kind)),
    findings: findings.sort(byPlace),
  });
}

function byPlace(left: Identity, right: Identity): number {
  const place = (one: Identity): string => [one.namespace, groupKind(one), one.name].join('\0');
  return compareText(place(left), place(right));
}

/** The caveat for autoscaled objects without a manifest. `home` is the default namespace, if manifests were given. */
function manifestsNotSeen(objects: readonly Identity[], home: string | undefined): AuditReport['caveats'][number] {
  const advice =
    home === undefined
      ? 'give the manifests with --manifest'
      : `--manifest has none for these. One that states no namespace counts as in ${home}; name another with -n`;
  return {
    code: 'MANIFEST_NOT_SEEN',
    message: `an autoscaler has the replicas of ${firstOf(objects.map(label), NAMES_SHOWN)}. A manifest that still sets them will conflict with it or undo its scaling, and the live object does not show that: ${advice}`,
    objects,
  };
}

/** The autoscaler of each object, by the object's storage key. */
async function scalersOf(autoscalers: readonly JsonMap[], clusterState: ClusterState): Promise<Map<string, Scaler>> {
  const targets = autoscalers.map((autoscaler) => {
    const reference = mapAt(autoscaler, 'spec', 'scaleTargetRef');
    const own = identityOf(autoscaler);
    const kind: KindName = { apiVersion: stringAt(reference, 'apiVersion'), kind: stringAt(reference, 'kind') };
    return { own, target: { ...kind, namespace: own.namespace, name: stringAt(reference, 'name') } };
  });
  // Only a custom resource can have its replicas at another path, and reading schemas takes time.
  const custom = targets.filter(({ target }) => target.apiVersion.includes('.')).map(({ target }) => target);
  const catalog = custom.length ? (await clusterState.schemasFor(custom)).catalog : undefined;
  return new Map(
    targets.map(({ own, target }) => [
      storageKey(target),
      { name: label(own), replicasPath: catalog?.find(target)?.replicasPath ?? ['spec', 'replicas'] },
    ]),
  );
}
