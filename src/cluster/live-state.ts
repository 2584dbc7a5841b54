import { type Notice, FieldwiseError } from '../model/errors/errors.ts';
import { type Identity, groupKind, storageKey } from '../model/object/identity.ts';
import type { JsonMap } from '../model/object/value.ts';
import type { Holding } from '../model/object/value-index.ts';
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
  /** Allows the list to leave out each object whose labels and tracking id name none of these apps. */
  readonly markedFor?: readonly string[];
  /** Allows the list to leave out each object that does not hold this value. */
  readonly holding?: Holding;
  /** Makes the list fail if a snapshot has only some objects of the kind, saved by name. */
  readonly whole?: boolean;
}

export interface ListedKind extends KindName {
  readonly namespaced: boolean;
}

/** The objects that a cluster holds, or held when they were saved. They may come in any API version. */
export interface LiveState {
  /** One answer for each identity, in order. */
  readonly read: (identities: readonly Identity[]) => Promise<readonly Found[]>;
  /**
   * The objects of one kind, a page at a time; none for a kind that is not served. If they cannot all be read, it
   * throws CLUSTER_FORBIDDEN for a missing permission, and OUT_OF_SCOPE for what a snapshot does not cover.
   */
  readonly list: (query: ListQuery) => AsyncIterable<readonly JsonMap[]>;
  /**
   * Each kind that can be listed and written, once, in its preferred version. With `markedFor`, it may leave out the kinds
   * in which no object has one of those marks.
   */
  readonly kinds: (markedFor?: readonly string[]) => Promise<readonly ListedKind[]>;
  /** Whether a list with `holding` takes only as long as the objects that it finds, so that each value can have its own. */
  readonly findsHolders?: boolean;
  /** The kinds that are known to be unreadable, and the apiVersions of the APIs that are down. */
  readonly gaps?: (namespace?: string) => Promise<readonly Gap[]>;
  /** What `--allow-unreadable` names, in lower case. */
  readonly allowedGaps?: readonly string[];
}

/** For more namespaces than this, one list of the whole cluster is tried first. */
export const FEW_NAMESPACES = 3;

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

/** The same state with these objects read now, in one go. Later reads of them get those answers. */
export async function withObjectsRead(live: LiveState, identities: readonly Identity[]): Promise<LiveState> {
  const keyOf = (identity: Identity): string => `${identity.apiVersion} ${storageKey(identity)}`;
  const answers = await live.read(identities);
  const known = new Map(identities.map((identity, index) => [keyOf(identity), answers[index]]));
  return {
    ...live,
    async read(asked) {
      const found = asked.map((identity) => known.get(keyOf(identity)));
      const others = (await live.read(asked.filter((_, index) => !found[index]))).values();
      return found.map((one) => one ?? (others.next().value as Found));
    },
  };
}

const AFFECTS_ONE_READ =
  /^(?:CLUSTER_(?:FORBIDDEN|NOT_SERVED|REFUSED|BUSY|FAILED|API_UNAVAILABLE|CONNECTION_LOST|TIMEOUT|BAD_RESPONSE)|INVALID_NAMESPACE|OUT_OF_SCOPE)$/;

/** Whether other reads may still succeed after this error. After bad credentials, for example, none will. */
export function affectsOneRead(error: unknown): error is FieldwiseError {
  return error instanceof FieldwiseError && AFFECTS_ONE_READ.test(error.code);
}

/** What a read gives; undefined if it fails in a way that leaves other reads possible. */
export function ifReadable<T>(read: Promise<T>): Promise<T | undefined> {
  return read.catch((error: unknown) => {
    if (affectsOneRead(error)) return undefined;
    throw error;
  });
}

/** The gap that a failed list of a kind leaves. An error after which no read can succeed is thrown again. */
export function gapAfter(error: unknown, kind: KindName): Gap {
  if (!affectsOneRead(error)) throw error;
  return { kind: groupKind(kind), code: error.code, message: error.message };
}
