// What a quota's controller does in a model cluster. Without a status, each app's plan would add up its namespace anew.
import { isInScope, scopeOf, usageOf } from '../../model/apiserver/admission/quota/usage.ts';
import { identityOf, objectKey } from '../../model/object/identity.ts';
import { formatQuantity } from '../../model/object/quantity.ts';
import { type JsonMap, mapAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { Store } from '../repository/store.ts';
import { isGuard } from './manifests.ts';

/** What the objects of one namespace and scope use. */
interface Tally {
  readonly used: Map<string, bigint>;
  /** The objects that `used` counts, by key. */
  readonly counted: Map<string, JsonMap | undefined>;
  /** The keys of those that have changed since. */
  readonly stale: Set<string>;
}

export interface QuotaStatus {
  readonly withUsed: (quota: JsonMap) => JsonMap;
  /** Takes each object that is written or deleted. */
  readonly record: (object: JsonMap) => void;
}

/** `storesOf` gives the objects of a namespace. Of two under one key, the first store's counts. */
export function quotaStatus(catalog: Catalog, storesOf: (namespace: string) => readonly Store[]): QuotaStatus {
  // By namespace, and then by scope.
  const tallies = new Map<string, Map<string, Tally>>();

  function usedOf(quota: JsonMap): ReadonlyMap<string, bigint> {
    const { namespace } = identityOf(quota);
    const stores = storesOf(namespace);
    const byScope = tallies.get(namespace) ?? new Map<string, Tally>();
    const tally: Tally = byScope.get(scopeOf(quota)) ?? {
      used: new Map(),
      counted: new Map(),
      stale: new Set(stores.flatMap((one) => one.inNamespace(namespace)).map(objectKey)),
    };
    tallies.set(namespace, byScope.set(scopeOf(quota), tally));
    const { used, counted, stale } = tally;
    const add = (object: JsonMap | undefined, sign: bigint): void => {
      if (!object || !isInScope(object, quota)) return;
      for (const [name, amount] of usageOf(object, catalog.findOrGuess(identityOf(object))))
        used.set(name, (used.get(name) ?? 0n) + sign * amount);
    };
    for (const key of stale) {
      add(counted.get(key), -1n);
      counted.set(key, stores.map((one) => one.get(key)).find(Boolean));
      add(counted.get(key), 1n);
    }
    stale.clear();
    return used;
  }

  return {
    withUsed(quota) {
      const used = usedOf(quota);
      // The plan counts the rest itself, since it may know the CRD of a kind that this catalog lacks.
      const entries = Object.keys(mapAt(quota, 'spec', 'hard')).flatMap((name) => {
        const nanos = used.get(name);
        return nanos ? [[name, formatQuantity({ nanos, format: 'decimal' })] as const] : [];
      });
      return { ...quota, status: { used: Object.fromEntries(entries) } };
    },
    record(object) {
      // The pods are then made anew.
      if (isGuard(object)) tallies.clear();
      for (const { stale } of tallies.get(identityOf(object).namespace)?.values() ?? []) stale.add(objectKey(object));
    },
  };
}
