import type { Applier, Prepared, Run } from '../../appliers/flow.ts';
import { withoutServerAssigned } from '../../cluster/dry-run/server-assigned.ts';
import type { Engine } from '../../cluster/engine.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { asServed } from '../../model/apiserver/decode/versions.ts';
import { withoutBookkeeping } from '../../model/apiserver/normalize.ts';
import { withoutLastApplied } from '../../model/fields/last-applied.ts';
import { type Manifest, identityOf } from '../../model/object/identity.ts';
import { type JsonMap, equal, omit } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Type } from '../../model/schema/type.ts';
import { type Change, changesBetween } from '../diff/changes/changes.ts';
import type { RedactOptions } from '../redact/redacted.ts';
import type { Plan, PlannedObject } from './result.ts';

/** One object about to be applied, with its live state and its applier. */
export interface Attempt {
  /** It already has its namespace. */
  readonly manifest: Manifest;
  readonly live: JsonMap | undefined;
  /** Absent where the plan did not get as far as the client. */
  readonly prepared?: Prepared;
  /** The manifest that was applied last time, if the user gave it. */
  readonly previous?: JsonMap;
  readonly manager: string;
  /** All the names that the client's writes are recorded under, if it is a GitOps controller. */
  readonly controllerManagers?: readonly string[];
  readonly catalog: Catalog;
}

/** An object's entry in a plan, with what it was made from. */
export interface Planned {
  readonly attempt: Attempt;
  readonly object: PlannedObject;
  readonly run?: Run;
  readonly transition?: Transition;
  /** Set if it passes its client's dry run of the stage, and is refused because of the stage's earlier writes. */
  readonly failsAfterDryRun?: boolean;
  /** The model that it was planned on, with the cluster's admission. */
  readonly model?: Engine;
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
  /** Whether a live object has the marks of the controller's app. */
  readonly tracks?: (live: JsonMap) => boolean;
}

/** An existing object before and after a run, in one API version. For a refused run: as it would have been. */
export interface Transition {
  readonly live: JsonMap;
  readonly result: JsonMap;
  /** Both objects without their status and server-set metadata, for listing changes. Computed only when needed. */
  readonly sides: () => readonly [before: JsonMap, after: JsonMap];
  /** Whether any value differs. The last-applied annotation counts here. */
  readonly differs: boolean;
  /** Whether the applier's entry in the result holds only what the manifest claims. */
  readonly applied: boolean;
  readonly type: Type;
  /** For a snapshot's masked values, which here equal the manifest's: the transition if they all differ from it. */
  readonly ifMasksDiffer?: Transition;
}

export function transitionOf(
  { live: stored, manifest, manager, catalog }: Attempt,
  { outcome, engine, writes, appliedBy, deletion }: Run,
): Transition | undefined {
  const result = outcome.status === 'stored' ? outcome.object : outcome.attempted;
  if (!stored || !result) return undefined;
  const resource = catalog.findOrGuess(identityOf(result), stored);
  // A server's dry run has the same form as its live object, and may have fields that the model lacks.
  const isServed = result === stored || (engine === 'server' && writes.length > 0);
  const live = isServed ? stored : asServed(stored, resource, catalog);
  const values = (object: JsonMap): JsonMap => withoutBookkeeping(resource.hasStatus ? omit(object, 'status') : object);
  // A recreated object gets new addresses and generated labels. The result lacks them, so they are not compared.
  const old = deletion ? withoutServerAssigned(live, manifest.object, undefined) : live;
  return {
    live,
    result,
    sides: () => [withoutLastApplied(values(old)), withoutLastApplied(values(result))],
    differs: old !== result && !equal(values(old), values(result)),
    applied: appliedBy === manager,
    type: resource.type,
  };
}

/** The changes of values from the live object to the result. */
export function changesOf({ differs, sides, type }: Transition): Change[] {
  return differs ? changesBetween(...sides(), type) : [];
}
