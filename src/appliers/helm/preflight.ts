// The checks that Helm makes before it writes anything. One failure stops the whole operation.
import type { Notice } from '../../model/errors/errors.ts';
import { formatPath } from '../../model/fields/path.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { formatJson } from '../../model/object/json-text.ts';
import { type JsonMap, at, isMap, typeName } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import { whyUnsendable } from '../requests.ts';
import { type ReleaseName, belongsTo, releaseOf } from './marks.ts';
import type { Rendering } from './rendering.ts';

/** Why Helm cannot turn a manifest into a request. */
export function whyUnbuildable(object: JsonMap, catalog: Catalog): Notice[] {
  const identity = identityOf(object);
  const unsendable = whyUnsendable(object);
  if (unsendable.length) return unsendable;
  const notServed = catalog.whyNotServed(identity);
  return notServed ? [notServed] : ['labels', 'annotations'].flatMap((key) => nonStrings(object, key));
}

function nonStrings(object: JsonMap, key: string): Notice[] {
  const map = at(object, 'metadata', key) ?? {};
  const wrong = (path: readonly string[], message: string): Notice => ({
    code: 'WRONG_TYPE',
    field: formatPath(['metadata', key, ...path]),
    message,
  });
  if (!isMap(map)) return [wrong([], `must be a map, not a ${typeName(map)}`)];
  return Object.entries(map)
    .filter(([, value]) => value !== null && typeof value !== 'string')
    .map(([name, value]) => wrong([name], `must be a string, not a ${typeName(value)}; quote it`));
}

/** Helm must read the old manifest too, so an API that has been removed since blocks the release. */
export function whyOldIsUnbuildable(old: readonly Manifest[], revision: number, catalog: Catalog): Notice[] {
  return old
    .map(({ object }) => identityOf(object))
    .filter((identity) => identity.kind && catalog.whyNotServed(identity))
    .map((identity) => ({
      code: 'OLD_MANIFEST_NOT_SERVED',
      message: `Helm cannot read revision ${revision}: it has ${label(identity)} as ${identity.apiVersion}, which is not served`,
    }));
}

/** Why Helm does not adopt a live object that is new to the release. */
export function whyNotAdopted(live: JsonMap, release: ReleaseName): Notice[] {
  if (belongsTo(live, release)) return [];
  const owner = releaseOf(live);
  const isOther = owner && (owner.name !== release.name || owner.namespace !== release.namespace);
  const why = isOther
    ? `belongs to the release ${owner.namespace}/${owner.name}`
    : "lacks Helm's managed-by label or its two release annotations";
  const message = `it exists and ${why}, so Helm does not adopt it (invalid ownership metadata)`;
  return [{ code: 'NOT_ADOPTABLE', message }];
}

// Helm stores a revision as gzipped JSON in base64, in one Secret or ConfigMap, which holds at most 1 MiB.

const MAX_BYTES = 2 ** 20;
/** Go's gzip output may be this much larger or smaller than ours. */
const MARGIN = 0.05;

/** Without Helm's own JSON of the release, only the manifests are counted, and not the chart's files. */
export async function checkRecordSize({
  release,
  objects,
  hooks,
}: Rendering): Promise<{ readonly errors: readonly Notice[]; readonly caveats: readonly Notice[] }> {
  const json = new Blob([formatJson(release ?? [...objects, ...hooks].map(({ object }) => object))]);
  const shareOf = (bytes: number): number => (bytes * 4) / 3 / MAX_BYTES;
  if (shareOf(json.size) < 1 - MARGIN) return { errors: [], caveats: [] };
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream('gzip'))).arrayBuffer();
  const share = shareOf(packed.byteLength);
  const message = `Helm's record of the release has about ${share.toFixed(2)} MiB, and can be stored only up to 1 MiB; leave files out with .helmignore, or split the chart`;
  if (share > 1 + MARGIN) return { errors: [{ code: 'RELEASE_TOO_LARGE', message }], caveats: [] };
  return { errors: [], caveats: share < 1 - MARGIN ? [] : [{ code: 'RELEASE_MAY_BE_TOO_LARGE', message }] };
}
