// The input and the result of an audit's checks.
import { type Holder, hasContent, holdersOf, isHelm } from '../../../appliers/managers/roles.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { namesOf } from '../../../model/fields/entries.ts';
import { type FieldSet, intersection, isNone, leaves, setOf } from '../../../model/fields/field-set.ts';
import { lastApplied } from '../../../model/fields/last-applied.ts';
import { type Identity, identityOf } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { type Fix, type Step, serverSideName } from '../advice/advice.ts';
import { replaces, skipSettingOf, takesOverEntry } from '../advice/appliers.ts';
import type { CommandTarget } from '../advice/commands.ts';
import { isKeyField } from '../subject/places.ts';
import { withRecordedMethod } from '../subject/release.ts';
import { type OwnershipContext, applierNamed, appliersOf } from '../subject/subject.ts';

export const SEVERITIES = ['info', 'warning', 'error'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Finding extends Identity {
  readonly code:
    | 'UNFINISHED_MIGRATION'
    | 'COMPETING_APPLIERS'
    | 'LEFTOVER_MANAGER'
    | 'HAND_EDIT'
    | 'AUTOSCALER_FIGHT'
    | 'DRIFT'
    | 'REFUSED_BY_VERSION'
    | 'WARNED_BY_VERSION'
    | 'WRITES_REMOVED_API'
    | 'RELEASE_HOLDS_REMOVED_API';
  readonly severity: Severity;
  readonly message: string;
  readonly managers: readonly string[];
  readonly fields: readonly string[];
  readonly fieldCount: number;
  /** To be followed in order, after those of the object's earlier findings. None if no fix passed its rehearsal. */
  readonly steps: readonly Step[];
  /** What it assumes about the settings of Argo CD, Flux or Helm, and why it has no steps. */
  readonly caveats: readonly Notice[];
  readonly sensitive: boolean;
}

export interface AuditedObject extends CommandTarget {
  readonly holders: readonly Holder[];
  /** The applier that still manages the object after the fixes, and its manager name by then. */
  readonly mainApplier: Holder;
  readonly to: string;
  readonly recorded: () => JsonMap | undefined;
  /** Whether the main applier's next apply takes over all of these entries by itself. */
  readonly takesOverAll: (involved: readonly Holder[]) => boolean;
  /** Whether the main applier replaces the whole object each time. */
  readonly isReplaced: boolean;
  /** The label or annotation that makes the main applier skip the object. */
  readonly skipSetting: string | undefined;
}

export interface Problem extends Pick<Finding, 'code' | 'severity' | 'message'> {
  /** To be tried in turn. */
  readonly fixes: readonly Fix[];
  readonly involved: readonly Holder[];
  readonly fields: FieldSet;
}

/** Undefined for an object that nobody applies. */
export function auditedObjectOf(
  object: JsonMap,
  ownership: Omit<OwnershipContext, 'catalog'>,
): AuditedObject | undefined {
  const { managers, release } = ownership;
  const holders = withRecordedMethod(holdersOf(object, managers), release);
  // An operator that applies only a finalizer or an annotation does not deploy the object.
  const appliers = appliersOf(holders).filter((one) => !one.guessed || hasContent(one));
  const first = applierNamed({ holders: appliers, release });
  if (!first) return undefined;
  const mainApplier =
    appliers.find((one) => one.method === 'server-side' && (one === first || overlap(one, first))) ?? first;
  const isClientSide = mainApplier.method === 'client-side';
  return {
    identity: identityOf(object),
    clusterFlags: ownership.clusterFlags,
    holders,
    mainApplier,
    to: mainApplier.product === 'kubectl' && isClientSide ? serverSideName(mainApplier) : mainApplier.manager,
    recorded: () => (isHelm(mainApplier) ? release?.manifest : isClientSide ? lastApplied(object) : undefined),
    takesOverAll: (involved) => involved.every((one) => takesOverEntry(mainApplier, one, object)),
    isReplaced: replaces(mainApplier, object),
    skipSetting: skipSettingOf(mainApplier, object),
  };
}

/** The fields that two entries both own. A list item's keys do not count, since every owner of its fields has them. */
export function shared(left: Holder, right: Holder): FieldSet {
  const both = intersection(left.fields, right.fields);
  const isValue = (keys: readonly string[]): boolean => !isKeyField(keys) && !keys.at(-1)?.startsWith('k:');
  return setOf(leaves(both).filter(isValue));
}

/** Whether two appliers compete. Two deployment tools do even without a shared field: each takes what it changes. */
export function overlap(left: Holder, right: Holder): boolean {
  // A release that has gone back to client-side keeps its Apply entry beside a new Update entry.
  if (isHelm(left) && left.manager === right.manager && left.method === right.method) return false;
  // Argo CD patches some kinds under a second name.
  if ([left, right].every(({ product, method }) => product === 'ArgoCD' && method === 'client-side')) return false;
  return (!left.guessed && !right.guessed) || left.manager === right.manager || !isNone(shared(left, right));
}

export function names(holders: readonly Holder[]): string {
  return namesOf(holders).join(', ');
}
