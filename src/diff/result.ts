import type { Notice, Source } from '../manifest/errors.ts';
import type { Identity } from '../manifest/identity.ts';
import type { Change } from './changes.ts';

/** An object that differs. It has the right side's identity, unless it was removed. */
export interface ObjectDiff extends Identity {
  readonly status: 'changed' | 'added' | 'removed';
  readonly sources: { readonly left?: Source; readonly right?: Source };
  /** Empty for an object that was added or removed. */
  readonly changes: readonly Change[];
  /** Whether its values are secret. */
  readonly sensitive: boolean;
}

export interface DiffCaveat extends Notice {
  /** Absent when it concerns a whole kind, or the whole diff. */
  readonly object?: Identity;
}

/** How two sets of manifests differ. It is also the JSON report, once secrets are masked. */
export interface Diff {
  readonly formatVersion: 1;
  readonly kubeVersion: string;
  readonly summary: Readonly<Record<ObjectDiff['status'] | 'unchanged', number>>;
  readonly staleRules: readonly never[];
  readonly caveats: readonly DiffCaveat[];
  readonly objects: readonly ObjectDiff[];
}
