import type { Notice } from '../../model/errors/errors.ts';
import type { Identity, Manifest } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Applier } from '../flow.ts';

/** What a GitOps controller does with a set of manifests, besides its client's requests for each. */
export interface Controller {
  readonly client: Applier;
  /** What is assumed about its settings, or wrong with them. */
  readonly caveats: readonly Notice[];
  /** Puts each manifest in its namespace, and settles those that are never sent. */
  readonly arrange: (manifests: readonly Manifest[], catalog: Catalog) => readonly Arranged[];
  /** What it applies of its own accord, after the manifests have been arranged. */
  readonly additions?: (manifests: readonly Manifest[]) => Promise<readonly Manifest[]>;
  readonly pruning: Pruning;
  /** What is to be said about the manifests as a whole. */
  readonly remarks?: (manifests: readonly Manifest[]) => readonly Notice[];
  /** Where it stops, if any object is refused. `removed` has the live objects that the manifests no longer have. */
  readonly halt: (refused: readonly Refused[], removed: Fates) => Halt | undefined;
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
  /** Its name is made up for each sync, so no live object has it. */
  readonly isNew?: boolean;
}

/** A manifest that the controller or the server refuses. */
export interface Refused {
  readonly manifest: Manifest;
  readonly identity: Identity;
  readonly errors: readonly Notice[];
}

export interface Pruning {
  readonly enabled: boolean;
  /** What the controller has recorded as applied, if that is at hand. */
  readonly inventory?: readonly Identity[];
  /** Whether a live object's metadata marks it as this controller's. Absent if there is no name to look for. */
  readonly tracks?: (live: JsonMap) => boolean;
  /** Where to look for such objects, besides the namespaces of the manifests. */
  readonly namespace?: string;
  /** What becomes of each live object that the manifests no longer have. */
  readonly fates: (removed: readonly JsonMap[]) => Promise<Fates>;
}

/** Why an object stays, and whether that is because the controller does not take it for its own; or what is to be said about its deletion. */
export type Fate = { readonly spared: string; readonly isForeign?: boolean } | { readonly caveats: readonly Notice[] };

export type Fates = ReadonlyMap<JsonMap, Fate>;

export interface Halt {
  /** What the controller then leaves out. */
  readonly message: string;
  /** What becomes of an object that would otherwise be pruned. It is undefined if it could not be read. */
  readonly fate: (live: JsonMap | undefined) => Fate;
}
