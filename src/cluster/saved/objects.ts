import type { Notice } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { type Identity, groupKind, identityOf, objectKey, storageKey } from '../../model/object/identity.ts';
import { candidatesFor, parseSelector, selects } from '../../model/object/selector.ts';
import { type JsonMap, listAt } from '../../model/object/value.ts';
import { holdersIn } from '../../model/object/value-index.ts';
import { type Bundle, standInCaveats } from '../../model/schema/bundle.ts';
import { type Catalog, catalogOf } from '../../model/schema/catalog.ts';
import { pluralsOf } from '../../model/schema/cluster-catalog.ts';
import { indexCrds, withMoreCrds } from '../../model/schema/crd-state.ts';
import { isCrd } from '../../model/schema/crd.ts';
import type { Found, LiveState } from '../live-state.ts';
import { placement } from '../placement.ts';
import { type ClusterState, type Schemas, withEnginesLoaded } from '../state.ts';

export interface SavedOptions {
  readonly bundle: Bundle;
  readonly namespace?: string;
  /** CRDs besides those among the saved objects. */
  readonly crds?: readonly JsonMap[];
}

const NO_MANAGED_FIELDS: Notice = {
  code: 'NO_MANAGED_FIELDS',
  message:
    'the live object does not say who owns its fields, so the conflicts and removals here may be wrong; ' +
    'save it again with: kubectl get -o yaml --show-managed-fields',
};

/** The cluster state of objects that were saved with kubectl. */
export function savedObjectsState(saved: readonly JsonMap[], options: SavedOptions): ClusterState {
  const { bundle, namespace = 'default', crds = [] } = options;
  const identities = saved.map(identityOf);
  const clusterScoped = new Set(identities.filter((identity) => !identity.namespace).map(groupKind));
  const definitions = [...crds, ...saved].filter(isCrd);
  const schemasWith = withMoreCrds(indexCrds(definitions), (index): Schemas => {
    const catalog = catalogOf(bundle, index);
    // A saved object without a namespace shows that its kind is cluster-scoped, even if the kind has no schema.
    const isNamespaced: Catalog['isNamespaced'] = (name) =>
      catalog.isNamespaced(name) ?? (clusterScoped.has(groupKind(name)) ? false : undefined);
    return {
      catalog: { ...catalog, isNamespaced },
      bundle,
      crds: definitions,
      pluralOf: pluralsOf(bundle.resources, index),
      caveats: standInCaveats(bundle),
    };
  });
  const caveatsOn = (object: JsonMap): Notice[] =>
    listAt(object, 'metadata', 'managedFields').length ? [] : [NO_MANAGED_FIELDS];
  return {
    origin: 'objects',
    namespace,
    live: savedState(saved.map(placement(schemasWith([]).catalog, namespace)), caveatsOn),
    schemasFor: (objects, written) => withEnginesLoaded(schemasWith(objects, written), objects),
    engine: 'local',
  };
}

/** Live state that holds these objects and no others. Of two under one name, the later counts. */
export function savedState(saved: readonly JsonMap[], caveatsOn: (object: JsonMap) => readonly Notice[]): LiveState {
  const objects = new Map(saved.map((object) => [objectKey(object), object]));
  const byKind = groupBy([...objects.values()], (object) => groupKind(identityOf(object)));
  const byNamespace = new Map<string, ReadonlyMap<string, readonly JsonMap[]>>();
  const listed = (kind: string, namespace: string | undefined): (readonly JsonMap[])[] => {
    const all = byKind.get(kind) ?? [];
    if (!namespace) return [all];
    const groups = byNamespace.get(kind) ?? groupBy(all, (object) => identityOf(object).namespace);
    byNamespace.set(kind, groups);
    return ['', namespace].map((one) => groups.get(one) ?? []);
  };
  const find = (identity: Identity): Found => {
    // An object of an unknown kind may have been indexed without a namespace, and a later CRD may give the kind one.
    const object = objects.get(storageKey(identity)) ?? objects.get(storageKey({ ...identity, namespace: '' }));
    return object ? { status: 'found', object, caveats: caveatsOn(object) } : { status: 'absent' };
  };
  return {
    read: (identities) => Promise.resolve(identities.map(find)),
    async *list({ namespace, labelSelector = '', ...kind }) {
      const selector = parseSelector(labelSelector);
      const page = listed(groupKind(kind), namespace)
        .flatMap((all) => candidatesFor(selector, (holding) => holdersIn(all, holding)) ?? all)
        .filter((object) => selects(selector, object));
      if (page.length) yield page;
    },
    kinds: () =>
      Promise.resolve(
        [...byKind.values()]
          .map(([first = {}]) => identityOf(first))
          .filter(({ kind }) => kind)
          .map(({ apiVersion, kind, namespace }) => ({ apiVersion, kind, namespaced: namespace !== '' })),
      ),
  };
}
