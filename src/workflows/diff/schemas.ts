import type { Manifest } from '../../model/object/identity.ts';
import { type JsonMap, equal } from '../../model/object/value.ts';
import type { Bundle } from '../../model/schema/bundle.ts';
import { type Catalog, createCatalog } from '../../model/schema/catalog.ts';
import { definedKind, isCrd } from '../../model/schema/crd.ts';

/** The schemas of each side. */
export interface Schemas {
  readonly left: Catalog;
  readonly right: Catalog;
  /** The kinds whose CRD differs between the sides, so that equal manifests may still be stored differently. */
  readonly redefined: ReadonlySet<string>;
}

/** Each side uses its own CRD for a kind, or else the other side's. */
export function schemasOf(
  bundle: Bundle,
  crds: readonly Manifest[],
  left: readonly Manifest[],
  right: readonly Manifest[],
): Schemas {
  const crdsIn = (side: readonly Manifest[]): JsonMap[] => side.map(({ object }) => object).filter(isCrd);
  const [extra, old, now] = [crdsIn(crds), crdsIn(left), crdsIn(right)];
  const before = new Map(old.map((crd) => [definedKind(crd), crd['spec']]));
  const changed = now.filter((crd) => !equal(before.get(definedKind(crd)) ?? crd['spec'], crd['spec']));
  const catalog = createCatalog(bundle, [...extra, ...old, ...now]);
  return {
    left: changed.length ? createCatalog(bundle, [...extra, ...now, ...old]) : catalog,
    right: catalog,
    redefined: new Set(changed.map(definedKind)),
  };
}
