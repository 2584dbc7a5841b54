import type { Applier, Run } from '../../appliers/flow.ts';
import type { ClusterState } from '../../cluster/state.ts';
import type { Manifest } from '../../model/object/identity.ts';
import type { RedactOptions } from '../redact/redacted.ts';
import type { Attempt } from './attempt.ts';
import type { Transition } from './explain/transition.ts';
import type { Plan, PlannedObject } from './result.ts';

/** An object's entry in a plan, with what it was made from. */
export interface Planned {
  readonly attempt: Attempt;
  readonly object: PlannedObject;
  readonly run?: Run;
  readonly transition?: Transition;
}

/** The input of a plan that is the same for every applier. */
export interface PlanSubject extends RedactOptions {
  readonly manifests: readonly Manifest[];
  /** The manifests that were applied last time. */
  readonly previous?: readonly Manifest[];
  readonly clusterState: ClusterState;
}

/** A plan before it is filtered, summed up and masked. */
export interface Findings extends Pick<Plan, 'kubeVersion' | 'caveats' | 'leftBehind'> {
  readonly planned: readonly Planned[];
  readonly client: Applier;
}
