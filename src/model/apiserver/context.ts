import type { Notice } from '../errors/errors.ts';
import { formatPath } from '../fields/path.ts';
import type { Problem } from '../merge/conform.ts';
import type { Holding } from '../object/value-index.ts';
import type { JsonMap } from '../object/value.ts';
import type { Catalog } from '../schema/catalog.ts';
import type { KindName, PluralOf, Resource } from '../schema/resource.ts';
import type { Outcome } from './requests.ts';

/** The settings and state of the modelled API server. */
export interface Server {
  readonly catalog: Catalog;
  /** The time for the entries that the write touches, in RFC 3339. */
  readonly now: string;
  /** Without it, no admission plugin runs. */
  readonly admission?: Admission;
  /** Whether the stored object came from a real server, and so is valid and has its defaults. */
  readonly trustsStored?: boolean;
  /** Set where the caller has no use for a new object's managedFields. They are then left out, unless they may count. */
  readonly skipsOwnership?: boolean;
  /** Set where the caller has no use for the warnings about an object's values. */
  readonly skipsWarnings?: boolean;
  /** Set where the values are known to be valid, since checking them is half the work of a write. */
  readonly skipsValueChecks?: boolean;
}

export interface Admission extends AdmissionSettings {
  readonly lookup: Lookup;
  /** The objects as they were before the apply that this write is part of. */
  readonly initial?: Lookup;
  /** For the kinds that have no schema. */
  readonly pluralOf?: PluralOf;
  /** Skips the check that an object fits in its quotas, for a caller that counts by itself how many do. */
  readonly ignoresAmounts?: boolean;
}

/** The admission settings that the user can give. */
export interface AdmissionSettings {
  readonly disabledPlugins?: readonly string[];
  /** Who sends the request, if that is known. */
  readonly user?: User;
  /** Whether to compute each quota's status as its controller will: from its spec, with all objects counted. */
  readonly settlesQuotas?: boolean;
}

export interface User {
  readonly username: string;
  readonly groups: readonly string[];
  readonly uid?: string;
  readonly extra?: JsonMap;
}

/** The only way in which a write reads other objects. */
export type Lookup = (query: Query) => Listing;

/** The objects of one kind: in every namespace, in one namespace, or under one name. */
export interface Query extends KindName {
  readonly namespace?: string;
  readonly name?: string;
  /** Only the objects for which `valuesOf` gives `value`. */
  readonly holding?: Holding;
}

export interface Listing {
  readonly objects: readonly JsonMap[];
  /** Whether the cluster is known to have no other matches. False for saved objects, and when listing is forbidden. */
  readonly isComplete: boolean;
}

/** What every stage of one write needs to know. */
export interface Context extends Server {
  readonly resource: Resource;
  /** The stored object, in the resource's version; undefined on a create. */
  readonly live: JsonMap | undefined;
  readonly subresource: 'status' | 'scale' | undefined;
  /** The request's field manager. */
  readonly manager?: string;
  /** Set where only the stored form matters, so that CEL and RE2 need not be loaded for a CRD's rules and patterns. */
  readonly skipsExpressions?: boolean;
}

export function noticeOf({ code, path, message, fromServer }: Problem): Notice {
  return { code, message, ...(path.length > 0 && { field: formatPath(path) }), ...(fromServer && { fromServer }) };
}

export function refuse(problems: readonly Problem[], attempted?: JsonMap): Outcome {
  return { status: 'invalid', errors: problems.map(noticeOf), attempted, caveats: [] };
}
