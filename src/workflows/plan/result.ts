import type { Found } from '../../cluster/live-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import type { FileLine, Notice } from '../../model/errors/errors.ts';
import type { Owner } from '../../model/fields/entries.ts';
import type { Path } from '../../model/fields/path.ts';
import { countBy } from '../../model/object/group-by.ts';
import type { Identity } from '../../model/object/identity.ts';
import type { Json, JsonMap } from '../../model/object/value.ts';
import type { Change } from '../diff/changes/changes.ts';

const ACTIONS = ['create', 'update', 'unchanged', 'delete', 'conflict', 'invalid', 'unknown'] as const;
/** `unchanged` is about values: ownership may still move. */
export type Action = (typeof ACTIONS)[number];

interface Place {
  readonly field: string;
  readonly path: Path;
}

export interface PlannedChange extends Change {
  /**
   * Known when the previous manifest is given. `manifest`: the user changed the field. Otherwise both manifests agree,
   * and the apply undoes somebody's edit (`drift`), or the server sets a value that is in neither (`mutation`).
   */
  readonly origin?: 'manifest' | 'drift' | 'mutation';
}

/** A field that the apply would change, and the other manager who owns it. */
export interface PlannedConflict extends Place, Owner, Pick<Change, 'credential'> {
  readonly live?: Json;
  readonly desired?: Json;
}

/** A change that following a piece of advice makes. */
export interface Effect extends Change {
  /** The manifest does not state the field, and the server fills in its default. */
  readonly reset?: true;
}

/** What happened when an apply was run on the model. A refused one has `errors`, and changes nothing. */
export interface Rehearsed {
  readonly outcome: 'accepted' | 'refused';
  /** All that differs from the live object afterwards. */
  readonly changes: readonly Effect[];
  readonly restartsPods: boolean;
  readonly errors: readonly Notice[];
}

export const WAYS = ['force', 'cede', 'share'] as const;
/** Add `--force-conflicts`, take the fields in conflict out of the manifest, or give them their live values there. */
export type Way = (typeof WAYS)[number];

export interface WayOut extends Rehearsed {
  readonly way: Way;
  /** The fields in conflict that keep their live values. */
  readonly kept: readonly Place[];
}

/** A field that the manifest no longer has, and that stays. */
export interface Retained extends Place {
  /**
   * - `co-owned`: the applier gives it up, but others own it too.
   * - `other-owner`: it came from a manifest, but through a manager that this apply does not replace.
   * - `unowned`: nobody owns it, so no apply removes it.
   * - `string-data`: the applier owned only the `stringData` key that was copied here.
   * - `default`: the server fills in the same value.
   * - `restored`: the server copies it back, from an alias or from the live object.
   */
  readonly reason: 'co-owned' | 'other-owner' | 'unowned' | 'string-data' | 'default' | 'restored';
  /** Who owns it afterwards. */
  readonly managers: readonly string[];
}

/** A field that exists before and after the apply, with other owners. */
export interface OwnershipChange extends Place {
  readonly before: readonly Owner[];
  readonly after: readonly Owner[];
}

/**
 * What admission does with a workload's pods. With `limited`, a quota has room for only some. Pods that are `admitted`
 * with errors never start, since the claims of their ephemeral volumes are refused.
 */
export interface Pods {
  readonly outcome: 'admitted' | 'limited' | 'refused' | 'unknown';
  readonly errors: readonly Notice[];
}

/** A live object that a change will hurt, and how. */
export interface Impact extends Identity {
  /** Empty if it is about the object as a whole. */
  readonly field: string;
  readonly effect: 'loses-field' | 'becomes-invalid' | 'denied' | 'pods-refused';
  readonly message: string;
}

export const IMPACT_WORDS: Readonly<Record<Impact['effect'], string>> = {
  'loses-field': 'will lose a field',
  'becomes-invalid': 'will be invalid',
  denied: 'will be denied updates',
  'pods-refused': 'will get no new pods',
};

export interface PlannedObject extends Identity {
  readonly source: FileLine;
  readonly action: Action;
  readonly engine: 'local' | 'server';
  /** For a refused object, this and `restartsPods` tell what would happen if it went through. */
  readonly changes: readonly PlannedChange[];
  /** How many more changes the user's rules and ignored fields hide. */
  readonly hiddenChanges: number;
  readonly conflicts: readonly PlannedConflict[];
  /** For an object in conflict: each way out that its client has, rehearsed. */
  readonly waysOut?: readonly WayOut[];
  /** What other managers wrote, and the apply changes or removes without a conflict. */
  readonly overwrites: readonly PlannedConflict[];
  readonly retained: readonly Retained[];
  readonly ownershipChanges: readonly OwnershipChange[];
  /** Whether the client deletes the live object and creates it again. The action is then `update`, or a refusal. */
  readonly recreated: boolean;
  readonly restartsPods: boolean;
  /** With `restartsPods`. A restart is `possible` when a webhook that was not called may undo its cause. */
  readonly restartCertainty?: 'certain' | 'possible';
  /** For an accepted workload that will create pods: a new one, a new template, or more replicas. */
  readonly pods?: Pods;
  /** For a CRD, a policy, a limit range or a namespace: the live objects that its change hurts, if there are any. */
  readonly impact?: readonly Impact[];
  /** The server's warnings, and the client's actions that a user may not expect, such as recreating the object. */
  readonly warnings: readonly Notice[];
  readonly errors: readonly Notice[];
  readonly caveats: readonly Notice[];
  /** Whether its values are secret. */
  readonly sensitive: boolean;
  /** The object as it would be stored, without the values that a server assigns. Absent when it is refused. */
  readonly result?: JsonMap;
}

/** An object that the previous manifests had and these do not. The apply does not delete it. */
export interface LeftBehind extends Identity {
  /** Where the previous manifests have it. */
  readonly source: FileLine;
  readonly live: Found['status'];
  /** Why a GitOps controller does not prune it. */
  readonly because?: string;
}

/** What an apply would do. */
export interface Plan {
  readonly formatVersion: 1;
  readonly kubeVersion: string;
  /** When the live objects come from a snapshot. */
  readonly snapshot?: ClusterState['snapshot'];
  readonly summary: Readonly<
    Record<Action | 'recreated' | 'restartsPods' | 'podsRefused' | 'hiddenObjects' | 'hiddenChanges', number>
  >;
  /** What is not known about the plan as a whole. */
  readonly caveats: readonly Notice[];
  readonly objects: readonly PlannedObject[];
  readonly leftBehind: readonly LeftBehind[];
}

export function summarize(objects: readonly PlannedObject[], hiddenObjects: number): Plan['summary'] {
  return {
    ...countBy(ACTIONS, objects, ({ action }) => action),
    recreated: objects.filter((object) => object.recreated).length,
    restartsPods: objects.filter(reallyRestarts).length,
    podsRefused: objects.filter(podsFail).length,
    hiddenObjects,
    hiddenChanges: objects.reduce((sum, object) => sum + object.hiddenChanges, 0),
  };
}

/** Whether pods will restart. For a refused object, `restartsPods` is hypothetical unless the client recreates it. */
export function reallyRestarts(object: PlannedObject): boolean {
  return object.restartsPods && !podsFail(object) && (object.recreated || !isRefused(object));
}

export function isRefused({ action }: PlannedObject): boolean {
  return action === 'conflict' || action === 'invalid';
}

/** Whether the object is refused, or is stored and gets not one of its new pods. */
export function failsToDeploy(object: PlannedObject): boolean {
  return isRefused(object) || podsFail(object);
}

/** Whether not one of its new pods will start. */
export function podsFail({ pods }: PlannedObject): boolean {
  return pods?.outcome === 'refused' || (pods?.outcome === 'admitted' && pods.errors.length > 0);
}

/** Why its pods or their ephemeral claims are refused; nothing if they are not. */
export function podRefusals(object: PlannedObject): readonly Notice[] {
  return object.pods && podsFail(object) ? object.pods.errors : [];
}
