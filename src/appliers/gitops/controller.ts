import type { Notice } from '../../model/errors/errors.ts';
import type { Identity, Manifest } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Applier } from '../flow.ts';

/** What a GitOps controller does with a set of manifests, besides its client's requests for each. */
export interface Controller {
  readonly client: Applier;
  /** The settings that were assumed, and those that are invalid. */
  readonly caveats: readonly Notice[];
  /** Puts each manifest in its namespace, and decides the outcome of those that are never sent. */
  readonly arrange: (manifests: readonly Manifest[], catalog: Catalog) => readonly Arranged[];
  /** The objects that it applies besides the manifests, such as a Namespace. */
  readonly additions?: (manifests: readonly Manifest[]) => Promise<readonly Manifest[]>;
  readonly pruning: Pruning;
  /** Caveats about the manifests as a whole. */
  readonly remarks?: (manifests: readonly Manifest[]) => readonly Notice[];
  /** Where the sync stops, if any object is refused. `removed` has the live objects that the manifests no longer have. */
  readonly halt: (refused: readonly Refused[], removed: PruneDecisions) => Halt | undefined;
}

export interface Arranged {
  readonly manifest: Manifest;
  /** Its outcome, if the controller sends no request for it. */
  readonly settled?: {
    readonly action: 'unchanged' | 'invalid' | 'unknown';
    readonly errors?: readonly Notice[];
    readonly caveats?: readonly Notice[];
  };
  /** The controller's build leaves it out, so a live object of its name counts as removed. */
  readonly isDropped?: boolean;
  /** Its name is generated for each sync, so no live object has it. */
  readonly isNew?: boolean;
}

/** A manifest that the controller or the server refuses. */
export interface Refused {
  readonly manifest: Manifest;
  readonly identity: Identity;
  readonly errors: readonly Notice[];
  /** Set if only the earlier writes of its own stage cause the refusal. */
  readonly failsAfterDryRun?: boolean;
}

export interface Pruning {
  readonly enabled: boolean;
  /** The objects that the controller has recorded as applied, if that record was found. */
  readonly inventory?: readonly Identity[];
  /** Whether a live object's labels or annotations name this app. Absent if the app's name is not known. */
  readonly tracks?: (live: JsonMap) => boolean;
  /** Each such object has one of these as the value of a label, or as the app in its tracking id. */
  readonly marks: readonly string[];
  /** Where to look for such objects, besides the namespaces of the manifests. */
  readonly namespace?: string;
  /** Whether each live object that the manifests no longer have is pruned. */
  readonly decisions: (removed: readonly JsonMap[]) => Promise<PruneDecisions>;
}

/** Why an object is not pruned (`isForeign` if it does not belong to the app), or else the caveats of its deletion. */
export type PruneDecision =
  | { readonly keptBecause: string; readonly isForeign?: boolean }
  | {
      readonly caveats: readonly Notice[];
      /** Set if the deletion waits until the applied workloads are healthy. */
      readonly isLast?: boolean;
    };

export type PruneDecisions = ReadonlyMap<JsonMap, PruneDecision>;

export interface Halt {
  /** Says what the controller does not apply or prune after the failure. */
  readonly message: string;
  /** Whether an object is still pruned in spite of the failure. `live` is undefined if it could not be read. */
  readonly decision: (live: JsonMap | undefined) => PruneDecision;
}
