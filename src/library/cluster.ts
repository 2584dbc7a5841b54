import type { EngineChoice } from '../cluster/engine.ts';
import type { ClusterState } from '../cluster/state.ts';
import type { JsonMap } from '../model/object/value.ts';

/** Registered by name, so that a cluster from `fieldwise/node` works with any copy of this module. */
export const OPEN: unique symbol = Symbol.for('fieldwise.cluster');

/** A real cluster, from `connect` in `fieldwise/node`. Give it to `plan` as the live state. */
export interface Cluster {
  /** The API server's URL. */
  readonly server: string;
  /** Not for callers. */
  readonly [OPEN]: (options: {
    readonly engine?: EngineChoice;
    readonly kubeVersion?: string;
    readonly crds: readonly JsonMap[];
  }) => ClusterState;
}

export function isCluster(live: unknown): live is Cluster {
  return typeof live === 'object' && live !== null && OPEN in live;
}
