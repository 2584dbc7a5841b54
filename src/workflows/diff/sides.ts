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
export function storedSides(written: () => Sides, left: Normalized, right: Normalized, catalog: Catalog): Sides {
  if (left.errors.length || right.errors.length)
    return { ...written(), caveats: [...refusal('left', left), ...refusal('right', right)] };

  const [before, after] = inOneVersion(withDropped(left), withDropped(right), catalog);
  return {
    before,
    after,
    type: catalog.find(identityOf(after))?.type,
    caveats: unknownFields(left, right).concat(left.caveats, right.caveats),
  };
}

function refusal(side: string, { errors: [error] }: Normalized): Notice[] {
  if (!error) return [];
  const message = `the server would refuse the ${side} side (${describeNotice(error)}), so both were compared as written`;
  return [{ code: 'COMPARED_AS_WRITTEN', message }];
}

function unknownFields(left: Normalized, right: Normalized): Notice[] {
  if (!left.dropped.length && !right.dropped.length) return [];
  return [...new Set([...left.dropped, ...right.dropped].map(({ path }) => formatPath(path)))].map((field) => ({
    code: 'UNKNOWN_FIELD',
    message: 'is not a field that the server knows, so it was compared as written',
    field,
  }));
}

/** The stored object with the unknown fields put back, so that a misspelt field shows in a diff. */
export function withDropped({ object, dropped }: Normalized): JsonMap {
  return withValuesAt(object, dropped) as JsonMap;
}

/** Converts both to the later of their API versions, if the model can. Otherwise `apiVersion` shows as a difference. */
function inOneVersion(left: JsonMap, right: JsonMap, catalog: Catalog): readonly [JsonMap, JsonMap] {
  if (left['apiVersion'] === right['apiVersion']) return [left, right];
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
