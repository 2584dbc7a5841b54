import type { Run } from '../../appliers/flow.ts';
import type { Attempt } from './attempt.ts';
import type { Transition } from './explain/transition.ts';
import type { PlannedObject } from './result.ts';

/** An object's entry in a plan, with what it was made from. */
export interface Planned {
  readonly attempt: Attempt;
  readonly object: PlannedObject;
  readonly run?: Run;
  readonly transition?: Transition;
}
