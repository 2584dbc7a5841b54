import type { ClusterState } from '../../cluster/state.ts';
import { ALLOWED_GAP, hasOpenGap } from '../../cluster/unreadable.ts';
import type { FileLine, Notice } from '../../model/errors/errors.ts';
import type { Path } from '../../model/fields/path.ts';
import type { Identity } from '../../model/object/identity.ts';
import type { Json, JsonMap } from '../../model/object/value.ts';

export const STATUSES = ['drifted', 'missing', 'extra', 'unknown'] as const;
export type Status = (typeof STATUSES)[number];

/** Who wrote something, as managedFields records it. */
export interface Author {
  /** Absent where nobody is recorded, as for a removed field or a scale to 0. */
  readonly manager?: string;
  /** The time of that manager's last write to the object, which may have been to another field. */
  readonly time?: string;
}

export interface NextApply {
  readonly nextApply: 'reverts' | 'keeps' | 'conflicts';
  /** With `keeps`: the apply would revert it, but fails or stops for another reason. */
  readonly blocked?: true;
}

/** A value that has an owner of its own, and that differs. A list without keys, such as `args`, is one value. */
export interface DriftedField extends Author, NextApply {
  readonly field: string;
  readonly path: Path;
  /** Absent if it was removed. */
  readonly live?: Json;
  /** Absent if it was added. */
  readonly wanted?: Json;
  /** Only the order of a list's items differs. `live` and `wanted` then hold their keys. */
  readonly reordered?: true;
}

/** How to put an object back. */
export interface Remedy {
  /** A JSON patch, guarded by tests. It is empty unless the object is `drifted` and the patch passed its rehearsal. */
  readonly revert: readonly JsonMap[];
  /** For bash or zsh. It sends the patch, creates a missing object, or deletes an extra one. */
  readonly command?: string;
  /** Whether the patch makes pods restart. */
  readonly restartsPods?: true;
  /** Among them is why the command is absent, or leaves a field as it is. */
  readonly caveats: readonly Notice[];
}

/** A missing or an extra object has no `fields`. It has its own `nextApply`, and an extra one its author. */
export interface DriftedObject extends Identity, Remedy, Author, Partial<NextApply> {
  readonly status: Status;
  /** Where its manifest is. */
  readonly source?: FileLine;
  /** Its app, when those of a repository are compared. */
  readonly app?: string;
  readonly fields: readonly DriftedField[];
  /** Why an extra object counts: it has the app's marks, or it was made by hand in one of the app's namespaces. */
  readonly reason?: 'marked' | 'by-hand';
  /** What an extra object holds besides its metadata and status. */
  readonly content?: JsonMap;
  /** Why it is `unknown`, or why the next apply is refused. */
  readonly errors: readonly Notice[];
  /** Whether its values are secret. */
  readonly sensitive: boolean;
}

/** How the live objects differ from their manifests. */
export interface Drift {
  readonly formatVersion: 1;
  readonly kubeVersion: string;
  /** When the live objects come from a snapshot. */
  readonly snapshot?: ClusterState['snapshot'];
  /** Whose apply `nextApply` is about, such as `ci, server-side`. */
  readonly appliers: readonly string[];
  /** `hiddenObjects` and `hiddenFields` count what rules, `--ignore` and the controllers' ignore settings left out. */
  readonly summary: Readonly<Record<Status | 'inStep' | 'fields' | 'hiddenObjects' | 'hiddenFields', number>>;
  readonly caveats: readonly Notice[];
  /** Objects in step are only counted. */
  readonly objects: readonly DriftedObject[];
}

/** Whether something could not be compared, and `--allow-unreadable` does not accept that. */
export function isIncomplete({ objects, caveats }: Drift): boolean {
  const isUnseen = (one: DriftedObject): boolean =>
    (one.status === 'unknown' || one.caveats.some(({ code }) => code === 'MASKED_VALUES')) &&
    !one.caveats.some(({ code }) => code === ALLOWED_GAP);
  return hasOpenGap(caveats) || caveats.some(({ code }) => code === 'APP_NOT_COMPARED') || objects.some(isUnseen);
}
