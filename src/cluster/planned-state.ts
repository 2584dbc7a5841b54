// The cluster's objects as a plan's writes change them, one after another.
import { loadCelFor } from '../model/apiserver/admission/policy/environment.ts';
import type { Listing, Lookup, Query } from '../model/apiserver/context.ts';
import type { Notice } from '../model/errors/errors.ts';
import { groupBy } from '../model/object/group-by.ts';
import { type Identity, groupKind, identityOf } from '../model/object/identity.ts';
import type { JsonMap } from '../model/object/value.ts';
import { type Holding, holdersIn } from '../model/object/value-index.ts';
import { FEW_NAMESPACES, affectsOneRead, listAll } from './live-state.ts';
import type { ClusterState } from './state.ts';

export interface PlannedState extends LiveLookup {
  /** The cluster before the first write. `lookup` is the cluster after the writes so far. */
  readonly initial: Lookup;
  /** Records the object that a write has stored; undefined for a deletion. */
  readonly record: (identity: Identity, object: JsonMap | undefined) => void;
}

/** The writes to one kind, by namespace and then by name. */
interface Written {
  readonly objects: Map<string, Map<string, JsonMap | undefined>>;
  /** The listings that include these writes, by namespace. */
  readonly listings: Map<string, { readonly base: Listing; readonly listing: Listing }>;
  /** All that has been written, including what a later write replaced. */
  readonly history: JsonMap[];
}

export function plannedState(live: LiveLookup): PlannedState {
  const kinds = new Map<string, Written>();

  function record(identity: Identity, object: JsonMap | undefined): void {
    const key = groupKind(identity);
    const written: Written = kinds.get(key) ?? { objects: new Map(), listings: new Map(), history: [] };
    const inNamespace = written.objects.get(identity.namespace) ?? new Map<string, JsonMap | undefined>();
    kinds.set(key, written);
    written.objects.set(identity.namespace, inNamespace.set(identity.name, object));
    if (object) written.history.push(object);
    written.listings.delete(identity.namespace);
    written.listings.delete('');
  }

  /** Unlike a whole listing, this need not be built again after each write. */
  function lookupHolders(query: Query, holding: Holding): Listing {
    const [base, written] = [live.lookup(query), kinds.get(groupKind(query))];
    const isLatest = (object: JsonMap): boolean => {
      const { namespace, name } = identityOf(object);
      return written?.objects.get(namespace)?.get(name) === object && (query.namespace ?? namespace) === namespace;
    };
    const untouched = untouchedIn(base, written);
    const stored = holdersIn(written?.history ?? [], holding).filter(isLatest);
    return { objects: [...untouched, ...new Set(stored)], isComplete: base.isComplete };
  }

  function lookup(query: Query): Listing {
    if (query.holding && !query.name) return lookupHolders(query, query.holding);
    const written = kinds.get(groupKind(query));
    const { namespace = '', name } = query;
    const inNamespace = written?.objects.get(namespace);
    if (name && inNamespace?.has(name)) {
      const object = inNamespace.get(name);
      return { objects: object ? [object] : [], isComplete: true };
    }
    const base = live.lookup(query);
    if (!written || name || (namespace && !inNamespace)) return base;
    const known = written.listings.get(namespace);
    if (known?.base === base) return known.listing;

    const untouched = untouchedIn(base, written);
    const scopes = namespace && inNamespace ? [inNamespace] : [...written.objects.values()];
    const stored = scopes.flatMap((scope) => [...scope.values()]).filter((object) => object !== undefined);
    const listing = { objects: [...untouched, ...stored], isComplete: base.isComplete };
    written.listings.set(namespace, { base, listing });
    return listing;
  }

  return { ...live, initial: live.lookup, lookup, record };
}

function untouchedIn({ objects }: Listing, written: Written | undefined): JsonMap[] {
  return objects.filter((object) => {
    const { namespace, name } = identityOf(object);
    return !written?.objects.get(namespace)?.has(name);
  });
}

// Answers the model's synchronous lookups of other objects from the live state, which is read on demand.

export interface LiveLookup {
  /** A query that has not been read yet gets an empty, incomplete listing, and is queued for `whenRead`. */
  readonly lookup: Lookup;
  /** Runs a task that uses `lookup`. If the task queued any queries, reads them and runs the task again. */
  readonly whenRead: <T>(task: () => T) => T | Promise<T>;
  /** Reads queries ahead of their lookups, which saves the round trips of finding out one by one. */
  readonly readAhead: (queries: readonly Query[]) => Promise<unknown>;
  /** Why each kind that was asked for could not be read. */
  readonly unreadable: ReadonlyMap<string, Notice>;
}

const UNKNOWN: Listing = { objects: [], isComplete: false };

function placeOf({ namespace = '', name, holding }: Query): string {
  if (holding) return JSON.stringify([namespace, holding.by, holding.value]);
  return name ? `${namespace}/${name}` : namespace;
}
const keyOf = (query: Query): string => `${groupKind(query)}/${placeOf(query)}`;

/** `namespaces` are the plan's. A query in one of them is read for all, since their objects will need it too. */
export function liveLookup(clusterState: ClusterState, namespaces: readonly string[]): LiveLookup {
  const { origin, guards: live = clusterState.live } = clusterState;
  const isComplete = origin !== 'objects';
  // By kind, and then by `placeOf`.
  const known = new Map<string, Map<string, Listing | Notice>>();
  const answerTo = (query: Query): Listing | Notice | undefined => known.get(groupKind(query))?.get(placeOf(query));
  const unreadable = new Map<string, Notice>();
  let missed = new Map<string, Query>();

  async function list(query: Query): Promise<Listing | Notice> {
    try {
      const objects = await listAll(live, { ...query, whole: true });
      await loadCelFor(objects);
      return { objects, isComplete };
    } catch (error) {
      if (!affectsOneRead(error)) throw error;
      return { code: error.code, message: error.message };
    }
  }

  function keep(query: Query, answer: Listing | Notice): void {
    const ofKind = known.get(groupKind(query)) ?? new Map<string, Listing | Notice>();
    known.set(groupKind(query), ofKind.set(placeOf(query), answer));
  }

  async function readNamed(queries: readonly Query[]): Promise<void> {
    const answers = await live.read(
      queries.map(({ namespace = '', name = '', ...kind }) => ({ ...kind, namespace, name })),
    );
    answers.forEach((found, index) => {
      const objects = found.status === 'found' ? [found.object] : [];
      keep(queries[index] as Query, found.status === 'unknown' ? found.reason : { objects, isComplete });
    });
  }

  async function readLists(asked: Query, queries: readonly Query[]): Promise<void> {
    const isWide = origin === 'cluster' && queries.length > FEW_NAMESPACES;
    const all = isWide ? await list({ ...asked, namespace: undefined }) : undefined;
    if (all && 'objects' in all) {
      const groups = groupBy(all.objects, (object) => identityOf(object).namespace);
      for (const query of queries) keep(query, { objects: groups.get(query.namespace ?? '') ?? [], isComplete });
    } else await Promise.all(queries.map(async (query) => keep(query, await list(query))));
  }

  function read(asked: Query): Promise<void> {
    if (asked.holding) return readLists(asked, [asked]);
    const isInPlan = namespaces.includes(asked.namespace ?? '');
    const inOtherNamespaces = namespaces.flatMap((one): Query[] => {
      if (isInPlan) return [{ ...asked, namespace: one }];
      return asked.name && groupKind(asked) === 'Namespace' ? [{ ...asked, name: one }] : [];
    });
    const queries = [asked, ...inOtherNamespaces.filter((one) => keyOf(one) !== keyOf(asked) && !answerTo(one))];
    return asked.name ? readNamed(queries) : readLists(asked, queries);
  }

  function lookup(asked: Query): Listing {
    const { holding } = asked;
    const whole = holding ? { ...asked, holding: undefined } : asked;
    const query = live.findsHolders && !answerTo(whole) ? asked : whole;
    const answer = answerTo(query);
    if (answer && 'objects' in answer)
      return holding ? { ...answer, objects: holdersIn(answer.objects, holding) } : answer;
    if (answer) unreadable.set(groupKind(query), answer);
    else missed.set(keyOf(query), query);
    return UNKNOWN;
  }

  function whenRead<T>(task: () => T): T | Promise<T> {
    const result = task();
    if (!missed.size) return result;
    const wanted = [...missed.values()];
    missed = new Map();
    return Promise.all(wanted.map(read)).then(() => whenRead(task));
  }

  return { lookup, whenRead, readAhead: (queries) => Promise.all(queries.map(read)), unreadable };
}
