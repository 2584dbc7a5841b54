// What each check of an audit is given, and what it finds.
import { type Holder, hasContent, isHelm, withRole } from '../../../appliers/managers/roles.ts';
import type { Notice } from '../../../model/errors/errors.ts';
import { entriesOf, namesOf } from '../../../model/fields/entries.ts';
import { type FieldSet, intersection, isNone, leaves, setOf } from '../../../model/fields/field-set.ts';
import { lastApplied } from '../../../model/fields/last-applied.ts';
import { type Identity, identityOf } from '../../../model/object/identity.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { type Fix, type Step, serverSideName } from '../advice.ts';
import type { Addressee } from '../commands.ts';
import { isKeyField } from '../places.ts';
import { absorbs, pauseOf, replaces } from '../policy.ts';
import { withRecordedMethod } from '../release.ts';
import { type OwnershipContext, applierNamed, appliersOf } from '../subject.ts';

export const SEVERITIES = ['info', 'warning', 'error'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface Finding extends Identity {
  readonly code: 'UNFINISHED_MIGRATION' | 'COMPETING_APPLIERS' | 'LEFTOVER_MANAGER' | 'HAND_EDIT' | 'AUTOSCALER_FIGHT';
  readonly severity: Severity;
  readonly message: string;
  readonly managers: readonly string[];
  /** The first few of `fieldCount`. */
  readonly fields: readonly string[];
  readonly fieldCount: number;
  /** In order, and after those of the object's earlier findings. None if no fix passed its rehearsal. */
  readonly steps: readonly Step[];
  /** What it assumes about the settings of Argo CD, Flux or Helm, and why it has no steps. */
  readonly caveats: readonly Notice[];
  readonly sensitive: boolean;
}

export interface Case extends Addressee {
  readonly holders: readonly Holder[];
  /** The applier that the fixes leave in charge, and its name by then. */
  readonly keeper: Holder;
  readonly to: string;
  readonly recorded: () => JsonMap | undefined;
  /** Whether the keeper's next apply takes over all of these entries by itself. */
  readonly absorbsAll: (culprits: readonly Holder[]) => boolean;
  /** Whether the keeper sends the whole object each time. */
  readonly isReplaced: boolean;
  /** The setting that keeps the keeper from applying the object. */
  readonly pause: string | undefined;
}

export interface Problem extends Pick<Finding, 'code' | 'severity' | 'message'> {
  /** To be tried in turn. */
  readonly fixes: readonly Fix[];
  readonly culprits: readonly Holder[];
  readonly fields: FieldSet;
}

/** Undefined for an object that nobody applies. */
export function caseOf(object: JsonMap, setting: Omit<OwnershipContext, 'catalog'>): Case | undefined {
  const { managers, release } = setting;
  const holders = withRecordedMethod(
    (entriesOf(object) ?? []).map((entry) => withRole(entry, managers)),
    release,
  );
  // An operator that applies only a finalizer or a note does not deploy the object.
  const appliers = appliersOf(holders).filter((one) => !one.guessed || hasContent(one));
  const first = applierNamed({ holders: appliers, release });
  if (!first) return undefined;
  const keeper =
    appliers.find((one) => one.method === 'server-side' && (one === first || overlap(one, first))) ?? first;
  const isClientSide = keeper.method === 'client-side';
  return {
    identity: identityOf(object),
    clusterFlags: setting.clusterFlags,
    holders,
    keeper,
    to: keeper.product === 'kubectl' && isClientSide ? serverSideName(keeper) : keeper.manager,
    recorded: () => (isHelm(keeper) ? release?.manifest : isClientSide ? lastApplied(object) : undefined),
    absorbsAll: (culprits) => culprits.every((one) => absorbs(keeper, one, object)),
    isReplaced: replaces(keeper, object),
    pause: pauseOf(keeper, object),
  };
}

/** The values that two entries both claim. The name of a list item is not one: each needs it to reach the rest. */
export function shared(left: Holder, right: Holder): FieldSet {
  const both = intersection(left.fields, right.fields);
  const isValue = (keys: readonly string[]): boolean => !isKeyField(keys) && !keys.at(-1)?.startsWith('k:');
  return setOf(leaves(both).filter(isValue));
}

/** Two deployment tools overlap even without a shared field, since each takes what it changes from the other. */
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
