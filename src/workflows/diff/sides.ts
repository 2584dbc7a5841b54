import { convert, isConversionGuessed } from '../../model/apiserver/decode/versions.ts';
import { type Normalized, withoutBookkeeping } from '../../model/apiserver/normalize.ts';
import { type Notice, describeNotice } from '../../model/errors/errors.ts';
import { withValuesAt } from '../../model/fields/edit.ts';
import { formatPath } from '../../model/fields/path.ts';
import { type Manifest, identityOf } from '../../model/object/identity.ts';
import { type JsonMap, equal } from '../../model/object/value.ts';
import type { Bundle } from '../../model/schema/bundle.ts';
import { type Catalog, createCatalog } from '../../model/schema/catalog.ts';
import { definedKind, isCrd } from '../../model/schema/crd.ts';
import type { Type } from '../../model/schema/type.ts';

/** The two values to compare for a pair of manifests. */
export interface Sides {
  readonly before: JsonMap;
  readonly after: JsonMap;
  readonly type: Type | undefined;
  readonly caveats: readonly Notice[];
}

/** Two manifests as their authors wrote them. */
export function writtenSides(left: JsonMap, right: JsonMap, catalog: Catalog): Sides {
  const type = (catalog.find(identityOf(right)) ?? catalog.find(identityOf(left)))?.type;
  return { before: withoutBookkeeping(left), after: withoutBookkeeping(right), type, caveats: [] };
}

/** Two manifests as the server would store them, in one API version. If it refuses either, both stay as written. */
export function storedSides(written: Sides, left: Normalized, right: Normalized, catalog: Catalog): Sides {
  const sides = [
    { side: 'left', error: left.errors[0] },
    { side: 'right', error: right.errors[0] },
  ];
  const refusals = sides.flatMap(({ side, error }): Notice[] => {
    if (!error) return [];
    const reason = describeNotice(error);
    return [
      {
        code: 'COMPARED_AS_WRITTEN',
        message: `the server would refuse the ${side} side (${reason}), so both were compared as written`,
      },
    ];
  });
  if (refusals.length) return { ...written, caveats: refusals };

  const unknown = [...new Set([...left.dropped, ...right.dropped].map(({ path }) => formatPath(path)))].map(
    (field): Notice => ({
      code: 'UNKNOWN_FIELD',
      message: 'is not a field that the server knows, so it was compared as written',
      field,
    }),
  );
  const [before, after] = inOneVersion(withDropped(left), withDropped(right), catalog);
  return {
    before,
    after,
    type: catalog.find(identityOf(after))?.type,
    caveats: [...unknown, ...left.caveats, ...right.caveats],
  };
}

/** The stored object with the unknown fields put back, so that a misspelt field shows in a diff. */
export function withDropped({ object, dropped }: Normalized): JsonMap {
  return withValuesAt(object, dropped) as JsonMap;
}

/** Converts both to the later of their API versions, if the model can. Otherwise `apiVersion` shows as a difference. */
function inOneVersion(left: JsonMap, right: JsonMap, catalog: Catalog): readonly [JsonMap, JsonMap] {
  const [one, other] = [identityOf(left), identityOf(right)];
  const [earlier, later] = one.apiVersion < other.apiVersion ? [one, other] : [other, one];
  const target = catalog.find(later);
  if (!target || isConversionGuessed(earlier.apiVersion, target, catalog)) return [left, right];
  return [convert(left, target), convert(right, target)];
}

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
