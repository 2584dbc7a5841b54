// Tells drift from what the server, admission and controllers rightly do to an object.
import { type Holder, isAutomatic } from '../../appliers/managers/roles.ts';
import { type ManagerTable, findRule } from '../../appliers/managers/table.ts';
import { type FieldSet, has, holdersAmong, isNone, subset } from '../../model/fields/field-set.ts';
import { keysOf } from '../../model/fields/fields-v1.ts';
import { LAST_APPLIED } from '../../model/fields/last-applied.ts';
import { type Path, valueAt } from '../../model/fields/path.ts';
import { type Pattern, covers, parsePattern } from '../../model/fields/pattern.ts';
import { claimsOf } from '../../model/merge/claims.ts';
import { type Identity, groupKind } from '../../model/object/identity.ts';
import { DELETION } from '../../model/object/metadata.ts';
import { type JsonMap, at, equal, textOf } from '../../model/object/value.ts';
import { compareText } from '../../model/text/text-order.ts';
import { assignedIn, storedFields } from '../ownership/subject/origins.ts';
import { isKeyField } from '../ownership/subject/places.ts';
import type { Subject } from '../ownership/subject/subject.ts';
import { spellingsOf } from '../plan/explain/rehearsal.ts';
import { type Difference, addedParts } from './differences.ts';

/** What is known of an object besides its two sides. */
export interface Evidence {
  /** As its applier sends it. */
  readonly manifest: JsonMap;
  /** The manifest that was applied last, where the object or Helm's record has it. */
  readonly recorded?: JsonMap;
  /** The names that its applier writes under. */
  readonly appliers: readonly string[];
  /** The managers whose fields Argo CD is told to ignore. */
  readonly ignoredManagers: readonly string[];
  readonly managers: ManagerTable;
  readonly replicasPath?: readonly string[];
  /** Whether an autoscaler targets it, and whether that may scale it to 0. */
  readonly autoscaler?: { readonly scalesToZero: boolean };
  /** Whether a wanted value only stands in for one that cannot be known, such as an encrypted or a random one. */
  readonly isStandIn: (difference: Difference) => boolean;
  readonly admission?: {
    /** What the model's admission makes of the manifest. */
    readonly admitted: JsonMap | undefined;
    /** Whether the server may fill in more than the model knows of: by a webhook, or as a newer version. */
    readonly mayDoMore: boolean;
  };
}

export interface Drifted extends Difference {
  readonly author?: Holder;
}

export interface Verdict {
  readonly drifted: readonly Drifted[];
  /** Values without an owner that pass for the server's. Some are defaults that came with a drifted field. */
  readonly unowned: readonly Difference[];
}

const annotations = (...keys: string[]): string[] => keys.map((key) => `.metadata.annotations.${key}`);

/** Records and requests that tools leave on an object. They configure nothing, whoever wrote them. */
const NOTES = [
  ...DELETION.map((key) => `.metadata.${key}`),
  ...annotations(
    LAST_APPLIED,
    'deployment.kubernetes.io/*',
    'deprecated.daemonset.template.generation',
    'autoscaling.alpha.kubernetes.io/conditions',
    'autoscaling.alpha.kubernetes.io/current-metrics',
    'kubernetes.io/change-cause',
    'reconcile.fluxcd.io/*',
    'argocd.argoproj.io/refresh',
  ),
  '.spec.template.metadata.annotations.kubectl.kubernetes.io/restartedAt',
].map(parsePattern);

/** All that Kubernetes' own controllers and admission plugins add to an object. Anyone can write under their names. */
const KUBERNETES_WRITES = new Map<string, readonly Pattern[]>(
  Object.entries({
    PersistentVolumeClaim: [
      '.spec.volumeName',
      '.spec.storageClassName',
      ...annotations('pv.kubernetes.io/*', 'volume.kubernetes.io/*', 'volume.beta.kubernetes.io/*'),
    ],
    PersistentVolume: ['.spec.claimRef', ...annotations('pv.kubernetes.io/*')],
    ServiceAccount: ['.secrets'],
    Secret: [
      ...['token', 'ca.crt', 'namespace'].map((key) => `.data.${key}`),
      ...annotations('kubernetes.io/service-account.uid'),
      '.metadata.labels.kubernetes.io/legacy-token-*',
    ],
    Pod: ['.spec'],
    Node: ['.metadata', '.spec'],
    Endpoints: ['.metadata', '.subsets'],
    'Ingress.networking.k8s.io': ['.spec.ingressClassName'],
  }).map(([kind, fields]) => [kind, fields.map(parsePattern)]),
);

const INJECTED_INTO =
  /^(?:\w+WebhookConfiguration\.admissionregistration|CustomResourceDefinition\.apiextensions|APIService\.apiregistration)\.k8s\.io$/;
/** Charts put a line break or a few letters where the injector will put a certificate. */
const PLACEHOLDER_LENGTH = 100;

/** The differences that are drift, each with its author. */
export function judge(differences: readonly Difference[], subject: Subject, evidence: Evidence): Verdict {
  const { holders, identity, type } = subject;
  const { manifest, appliers, admission } = evidence;
  const fields = new Map(holders.map((holder) => [holder, storedFields(holder, subject)]));
  // `before-first-apply` owns whatever the object had, wherever that came from.
  const writers = holders.filter(({ category }) => category !== 'legacy');
  const writersAt = holdersAmong(writers, (holder) => fields.get(holder) as FieldSet);
  const isTracked = writers.length > 0 && writers.length === holders.length;
  const isApplier = (holder: Holder): boolean => appliers.includes(holder.manager) && !!holder.method;
  const isAssigned = assignedIn(subject);
  const claims = claimsOf(manifest, type);
  const isClaimed = (path: Path): boolean => spellingsOf(path).some((one) => !isNone(subset(claims, keysOf(one))));
  const isStated = ({ path, wanted }: Difference): boolean =>
    wanted !== undefined && isClaimed(path) && valueAt(manifest, path) !== null;
  const unowned: Difference[] = [];

  function isRightful(owner: Holder, difference: Difference): boolean {
    const { path, wanted } = difference;
    if (evidence.ignoredManagers.includes(owner.manager)) return true;
    // Anyone can write to the scale subresource, so `isAutoscaled` judges the replicas.
    if (equal(path, evidence.replicasPath)) return false;
    const isKnown = isAutomatic(owner) && owner.product !== 'Kubernetes';
    // Operators and injectors go by names that no table has, such as `manager`.
    const mayBeProgram = !isApplier(owner) && (owner.guessed || isAutomatic(owner));
    if (path.at(-1) === 'caBundle' && INJECTED_INTO.test(groupKind(identity)))
      return isKnown || (mayBeProgram && textOf(wanted).length < PLACEHOLDER_LENGTH);
    if (isStated(difference)) return false;
    if (path[0] === 'metadata' && (path[1] === 'finalizers' || path[1] === 'ownerReferences')) return mayBeProgram;
    if (groupKind(identity) === 'Lease.coordination.k8s.io') return mayBeProgram;
    return isKnown || (isAutomatic(owner) && isWrittenByKubernetes(identity, path));
  }

  function isAutoscaled({ live }: Difference, owners: readonly Holder[]): boolean {
    // A HorizontalPodAutoscaler stops working at 0 replicas, and a scale to 0 leaves the field without an owner.
    if (evidence.autoscaler) return live !== 0 || evidence.autoscaler.scalesToZero;
    // The table decides, since a holder's category takes every write to the scale subresource for an autoscaler's.
    const categories = owners.map(({ manager }) => findRule(evidence.managers, manager)?.category);
    return owners.length > 0 && categories.every((one) => one === 'autoscaler' || one === 'controller');
  }

  function isExpected(difference: Difference, owners: readonly Holder[]): boolean {
    const { path, live, wanted } = difference;
    const stated = isStated(difference);
    if (difference.reordered) return false;
    // A default is absent only while another field, which is then the drift, has no use for it.
    if (live === undefined) return !stated;
    if (owners.length && owners.every((owner) => isRightful(owner, difference))) return true;
    if (!stated && equal(path, evidence.replicasPath)) return isAutoscaled(difference, owners);
    const onlyApplier = owners.length > 0 && owners.every(isApplier);
    // This comes before admission, which is given the live value in place of an encrypted one.
    if (evidence.isStandIn(difference)) return onlyApplier || !owners.length;
    if (admission && equal(valueAt(admission.admitted, path), live)) return true;
    // A manifest claims a field even with an empty value, such as `clusterIP: ""`.
    if (!stated && isAssigned(path) && (!owners.length || (onlyApplier && isClaimed(path)))) return true;
    if (onlyApplier) {
      // Admission runs after the owners are recorded, so its change to a value that was sent counts as the applier's.
      const { recorded } = evidence;
      const isAsSent =
        recorded && spellingsOf(path).every((one) => equal(valueAt(recorded, one), valueAt(manifest, one)));
      return wanted !== undefined && !!admission?.mayDoMore && !!isAsSent;
    }
    if (owners.length || stated) return false;
    if (isWrittenByKubernetes(identity, path) || path[1] === 'finalizers') return true;
    // An unowned value in the place of a default is an older default.
    const isServers = isTracked && (wanted !== undefined || !!admission?.mayDoMore);
    if (isServers) unowned.push(difference);
    return isServers;
  }

  function driftIn(difference: Difference, isInsideExpected: boolean): Drifted[] {
    const { path, live, wanted, reordered } = difference;
    const owners = live === undefined || reordered ? [] : writersAt(keysOf(path));
    if (isInsideExpected && (!owners.length || isKeyField(keysOf(path)))) return [];
    const rightful = owners.filter((owner) => isRightful(owner, difference));
    const others = owners.filter((owner) => !rightful.includes(owner));
    const makers = others.filter((owner) => has(fields.get(owner) as FieldSet, keysOf(path)));
    // A hand edit may lie inside something that a controller or admission added.
    const mayBeAdmitted = admission && (admission.mayDoMore || valueAt(admission.admitted, path) !== undefined);
    const isMixed = wanted === undefined && others.length && !makers.length && (rightful.length || mayBeAdmitted);
    const parts = isMixed ? addedParts(difference) : [];
    if (parts.length) return parts.flatMap((part) => driftIn(part, true));
    if (isExpected(difference, owners)) return [];
    const rank = (one: Holder): string => `${Number(!isApplier(one))}${one.time ?? ''}`;
    const candidates = wanted === undefined && makers.length ? makers : others;
    return [{ ...difference, author: candidates.toSorted((a, b) => compareText(rank(b), rank(a)))[0] }];
  }

  return { drifted: differences.flatMap((difference) => driftIn(difference, false)), unowned };
}

/** Whether a difference is never drift, whoever wrote it. This needs no look at the owners. */
export function isNoise({ path, wanted }: Difference, object: JsonMap): boolean {
  if (path[0] === 'rules' && object['kind'] === 'ClusterRole') return !!at(object, 'aggregationRule');
  // A manifest that was saved from a cluster has such notes too, and all but a restart's move on without it.
  return (path[0] === 'metadata' || wanted === undefined) && NOTES.some((note) => covers(note, path));
}

function isWrittenByKubernetes(identity: Identity, path: Path): boolean {
  return KUBERNETES_WRITES.get(groupKind(identity))?.some((pattern) => covers(pattern, path)) ?? false;
}
