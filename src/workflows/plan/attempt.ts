import type { Manifest } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';

/** One object about to be applied, with its live state and its applier. */
export interface Attempt {
  /** It already has its namespace. */
  readonly manifest: Manifest;
  readonly live: JsonMap | undefined;
  /** The manifest that was applied last time, if the user gave it. */
  readonly previous?: JsonMap;
  readonly manager: string;
  /** All the names that the client's writes are recorded under, if it is a GitOps controller. */
  readonly controllerManagers?: readonly string[];
  readonly catalog: Catalog;
}
