import type { Identity } from '../object/identity.ts';
import type { Gates } from './feature-gates.ts';
import type { Type } from './type.ts';

export type KindName = Pick<Identity, 'apiVersion' | 'kind'>;

/** The version and the feature gates of a server. */
export type Release = Pick<Resource, 'minor' | 'gates'>;

/** One version of one kind, as a server serves it. */
export interface Resource {
  readonly apiVersion: string;
  readonly kind: string;
  /** Its name in URLs and rules, such as `deployments`. It is not known for a guessed kind. */
  readonly plural?: string;
  readonly namespaced: boolean;
  readonly type: Type;
  /** The Kubernetes version whose rules it follows: the 34 of 1.34. */
  readonly minor: number;
  /** The feature gates of the server that serves it. */
  readonly gates: Gates;
  /** `guessed` is a custom resource whose CRD is not at hand. */
  readonly origin: 'built-in' | 'crd' | 'guessed';
  /** Whether the server's checks on it are unknown: it has no model, and is not known to be a CRD's. */
  readonly unmodelled?: boolean;
  /** Whether it is a bundled kind of which the model has only the schema. */
  readonly schemaOnly?: boolean;
  /** Whether nothing tells if a CRD or an aggregated API serves it. */
  readonly mayBeCustom?: boolean;
  /** Whether `status` is written only through the status subresource. */
  readonly hasStatus: boolean;
  /** Where the scale subresource keeps the replica count, if the kind has one. */
  readonly replicasPath?: readonly string[];
  /** The apiVersion in which a custom resource is stored. */
  readonly storedAs?: string;
  /** Whether a webhook converts it between its versions. */
  readonly convertsByWebhook?: boolean;
  /** The warning for each request, if its CRD has deprecated this version. */
  readonly deprecation?: string;
  /** Whether its CRD is being deleted, so that no new object can be made. */
  readonly terminating?: boolean;
}

/** A kind's name in URLs, such as `deployments`; undefined for an unknown kind. */
export type PluralOf = (name: KindName) => string | undefined;
