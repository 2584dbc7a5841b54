import { type Notice, FieldwiseError } from '../model/errors/errors.ts';
import type { Identity } from '../model/object/identity.ts';
import type { JsonMap } from '../model/object/value.ts';
import type { KindName } from '../model/schema/resource.ts';

/** What is stored under one name. An object that could not be read is `unknown`, and never `absent`. */
export type Found =
  | { readonly status: 'found'; readonly object: JsonMap; readonly caveats: readonly Notice[] }
  | { readonly status: 'absent' }
  | { readonly status: 'unknown'; readonly reason: Notice };

/** The caveat on an object whose values a snapshot has masked. */
export const MASKED_SECRET: Notice = {
  code: 'MASKED_SECRET',
  message: 'its live values are masked in the snapshot, so a change to one of them does not show',
};

export interface ListQuery extends KindName {
  /** All namespaces when left out. A kind without namespaces ignores it. */
  readonly namespace?: string;
  /** As `-l` takes it. */
  readonly labelSelector?: string;
  /** Allows each object to come with its metadata alone, which a cluster sends much faster. */
  readonly metadataOnly?: boolean;
  /** Rejects where a snapshot has only some objects of the kind, saved by name. */
  readonly whole?: boolean;
}

/** The objects that a cluster holds, or held when they were saved. Any may come in another API version than asked for. */
export interface LiveState {
  /** One answer for each identity, in order. */
  readonly read: (identities: readonly Identity[]) => Promise<readonly Found[]>;
  /**
   * The objects of one kind, a page at a time; none for a kind that is not served. When they cannot all be read, it
   * rejects with a FieldwiseError: CLUSTER_FORBIDDEN for want of the right, OUT_OF_SCOPE for what a snapshot lacks.
   */
  readonly list: (query: ListQuery) => AsyncIterable<readonly JsonMap[]>;
  /** Each kind that can be listed and written, once, in its preferred version. */
  readonly kinds: () => Promise<readonly (KindName & { readonly namespaced: boolean })[]>;
  /** What is known to be unreadable: a kind, or the apiVersion of an API that is down. */
  readonly gaps?: (namespace?: string) => Promise<readonly Gap[]>;
  /** What `--allow-unreadable` names, in lower case. */
  readonly allowedGaps?: readonly string[];
}

export type Gap = Notice & { readonly kind: string };

export function apiDown(apiVersion: string): Gap {
  return {
    kind: apiVersion,
    code: 'CLUSTER_API_UNAVAILABLE',
    message: `the cluster's API ${apiVersion} does not answer`,
  };
}

/** Every object that a query finds, for a caller that needs them all at once. */
export async function listAll(live: LiveState, query: ListQuery): Promise<JsonMap[]> {
  const pages: (readonly JsonMap[])[] = [];
  for await (const page of live.list(query)) pages.push(page);
  return pages.flat();
}

const LOCAL_FAULT =
  /^(?:CLUSTER_(?:FORBIDDEN|NOT_SERVED|REFUSED|BUSY|FAILED|API_UNAVAILABLE|CONNECTION_LOST|TIMEOUT|BAD_RESPONSE)|INVALID_NAMESPACE|OUT_OF_SCOPE)$/;

/** Whether other reads may succeed after this error. Bad credentials, for one, spoil them all. */
export function affectsOneRead(error: unknown): error is FieldwiseError {
  return error instanceof FieldwiseError && LOCAL_FAULT.test(error.code);
}
