// The cluster's objects as a plan's writes change them, one after another.
import type { Listing, Lookup, Query } from '../model/apiserver/context.ts';
import { type Identity, groupKind, identityOf } from '../model/object/identity.ts';
import type { JsonMap } from '../model/object/value.ts';
import type { LiveLookup } from './live-lookup.ts';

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
}

export function plannedState(live: LiveLookup): PlannedState {
  const kinds = new Map<string, Written>();

  function record(identity: Identity, object: JsonMap | undefined): void {
    const key = groupKind(identity);
    const written = kinds.get(key) ?? { objects: new Map(), listings: new Map() };
    const inNamespace = written.objects.get(identity.namespace) ?? new Map<string, JsonMap | undefined>();
    kinds.set(key, written);
    written.objects.set(identity.namespace, inNamespace.set(identity.name, object));
    written.listings.delete(identity.namespace);
    written.listings.delete('');
  }

  function lookup(query: Query): Listing {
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

    const untouched = base.objects.filter((object) => {
      const identity = identityOf(object);
      return !written.objects.get(identity.namespace)?.has(identity.name);
    });
    const scopes = namespace && inNamespace ? [inNamespace] : [...written.objects.values()];
    const stored = scopes.flatMap((scope) => [...scope.values()]).filter((object) => object !== undefined);
    const listing = { objects: [...untouched, ...stored], isComplete: base.isComplete };
    written.listings.set(namespace, { base, listing });
    return listing;
  }

  return { ...live, initial: live.lookup, lookup, record };
}
