import { loadCelFor } from '../model/apiserver/admission/policy/environment.ts';
import { loadEngines } from '../model/apiserver/validation/custom/engines.ts';
import type { AdmissionSettings } from '../model/apiserver/context.ts';
import type { Notice } from '../model/errors/errors.ts';
import type { JsonMap } from '../model/object/value.ts';
import type { Bundle } from '../model/schema/bundle.ts';
import type { Catalog } from '../model/schema/catalog.ts';
import type { DryRuns, EngineChoice } from './engine.ts';
import type { LiveState } from './live-state.ts';

/** The cluster that a command is about: a real one, or what was saved of one. */
export interface ClusterState {
  /** Saved `objects` have no recorded scope, so what they lack may still exist. */
  readonly origin: 'cluster' | 'snapshot' | 'objects';
  readonly snapshot?: { readonly takenAt: string; readonly server: string };
  /** What every report about this cluster state should say, such as a snapshot's age. */
  readonly caveats?: readonly Notice[];
  /** The namespace of objects that state none. */
  readonly namespace: string;
  readonly live: LiveState;
  /** What admission looks at, where that is more than `live` holds. */
  readonly guards?: LiveState;
  /** The schemas for these objects, of which only the apiVersion and the kind are read. CRDs among them count. */
  readonly schemasFor: (objects: readonly JsonMap[]) => Promise<Schemas>;
  readonly engine: EngineChoice;
  readonly admission?: AdmissionSettings;
  /** Absent without a cluster. */
  readonly dryRuns?: DryRuns;
  /** Told how far a long task has come. */
  readonly onProgress?: (task: string, done: number, total: number) => void;
}

export interface Schemas {
  readonly catalog: Catalog;
  /** What the catalog is made of, less the CRDs among the objects that were asked about. */
  readonly bundle: Bundle;
  readonly crds: readonly JsonMap[];
  /** The name in URLs and rules of each kind that is known, such as `deployments` for `Deployment.apps`. */
  readonly plurals: ReadonlyMap<string, string>;
  /** Where the model may differ from this cluster. They hold for every answer that the model gives. */
  readonly caveats: readonly Notice[];
}

/** Every cluster state's `schemasFor` ends here, so that a write finds CEL and RE2 loaded if a CRD or a policy needs them. */
export async function readyToWrite(schemas: Schemas, objects: readonly JsonMap[]): Promise<Schemas> {
  await loadEngines([...objects, ...schemas.crds]);
  await loadCelFor(objects);
  return schemas;
}
