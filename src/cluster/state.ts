import { loadCelFor } from '../model/apiserver/admission/policy/environment.ts';
import { loadEngines } from '../model/apiserver/validation/custom/engines.ts';
import type { AdmissionSettings } from '../model/apiserver/context.ts';
import type { Notice } from '../model/errors/errors.ts';
import type { JsonMap } from '../model/object/value.ts';
import type { Bundle } from '../model/schema/bundle.ts';
import type { Catalog } from '../model/schema/catalog.ts';
import type { CrdIndex } from '../model/schema/crd-state.ts';
import type { PluralOf } from '../model/schema/resource.ts';
import type { DryRuns, EngineChoice } from './engine.ts';
import type { LiveState } from './live-state.ts';

/** The cluster that a command is about: a real one, or what was saved of one. */
export interface ClusterState {
  /** Saved `objects` have no recorded scope, so what they lack may still exist. */
  readonly origin: 'cluster' | 'snapshot' | 'objects';
  readonly snapshot?: { readonly takenAt: string; readonly server: string };
  /** Caveats for every report about this state, such as a snapshot's age. */
  readonly caveats?: readonly Notice[];
  /** The namespace of objects that state none. */
  readonly namespace: string;
  readonly live: LiveState;
  /** The objects that admission reads (policies, quotas, webhooks and so on), if `live` does not have them all. */
  readonly guards?: LiveState;
  /**
   * The schemas for the kinds of these objects. CRDs among the objects define kinds too, as do those that a review has
   * `written`. The caller loads the engines for the latter, and passes a new index whenever they have changed.
   */
  readonly schemasFor: (objects: readonly JsonMap[], written?: CrdIndex) => Promise<Schemas>;
  readonly engine: EngineChoice;
  readonly admission?: AdmissionSettings;
  /** Absent without a cluster. */
  readonly dryRuns?: DryRuns;
  /** Reports the progress of a long task. */
  readonly onProgress?: (task: string, done: number, total: number) => void;
}

export interface Schemas {
  readonly catalog: Catalog;
  /** The catalog's bundle and CRDs, without the CRDs that were passed to `schemasFor`. */
  readonly bundle: Bundle;
  readonly crds: readonly JsonMap[];
  readonly pluralOf: PluralOf;
  /** How the model may differ from this cluster. They hold for every write that the model plans. */
  readonly caveats: readonly Notice[];
}

// A review asks again for each app.
const searched = new WeakSet<Schemas['crds']>();

/** Loads CEL and RE2 if a CRD or a policy needs them, since `write()` cannot. Every `schemasFor` must call this. */
export async function withEnginesLoaded<S extends Pick<Schemas, 'crds'>>(
  schemas: S,
  objects: readonly JsonMap[],
): Promise<S> {
  await loadEngines(searched.has(schemas.crds) ? objects : [...objects, ...schemas.crds]);
  searched.add(schemas.crds);
  await loadCelFor(objects);
  return schemas;
}
