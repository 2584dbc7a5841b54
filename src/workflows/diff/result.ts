import type { FileLine, Notice } from '../../model/errors/errors.ts';
import type { Identity } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Hidden } from '../rules/apply.ts';
import type { Change } from './changes/changes.ts';

/** An object that differs. It has the right side's identity, unless it was removed. */
export interface ObjectDiff extends Identity {
  readonly status: 'changed' | 'added' | 'removed' | 'renamed';
  /** The left side's name, for one that was renamed. */
  readonly from?: string;
  readonly sources: { readonly left?: FileLine; readonly right?: FileLine };
  /** A renamed object's name is not among them. An added or removed object has none, unless its contents were asked for. */
  readonly changes: readonly Change[];
  /** For an added object whose contents are not among `changes`: the object as it is written. */
  readonly manifest?: JsonMap;
  /** Whether an update from the left side to the right one replaces running pods. */
  readonly restartsPods?: true;
  /** Whether its values are secret. */
  readonly sensitive: boolean;
}

export interface DiffCaveat extends Notice {
  /** Absent when it concerns a whole kind, or the whole diff. */
  readonly object?: Identity;
  /** The kind that it concerns, if it concerns a whole kind. */
  readonly resource?: Pick<Identity, 'apiVersion' | 'kind'>;
}

/** How much was hidden, on both sides together. */
export interface DiffHidden extends Hidden {
  /** The options that were in use, whether or not they hid anything. */
  readonly by: readonly ('rules' | 'ignore' | 'preset' | 'skip-hooks')[];
  /** The changes that `ignore` and `preset` hid. */
  readonly changes: number;
  readonly hooks: number;
}

/** How two sets of manifests differ. */
export interface Differences {
  readonly formatVersion: 1;
  readonly kubeVersion: string;
  /** The names of the two sides, as they were given. */
  readonly inputs?: { readonly left: string; readonly right: string };
  /** As the model would store them, as their authors wrote them, or as a server returned them. */
  readonly comparedAs: 'stored' | 'written' | 'returned';
  readonly summary: Readonly<Record<ObjectDiff['status'] | 'unchanged', number>>;
  readonly hidden: DiffHidden;
  readonly caveats: readonly DiffCaveat[];
  readonly objects: readonly ObjectDiff[];
}
