// Helm stores a revision as gzipped JSON in base64, in one Secret or ConfigMap, which holds at most 1 MiB.
import type { Notice } from '../../model/errors/errors.ts';
import { formatJson } from '../../model/object/json-text.ts';
import type { Rendering } from './rendering.ts';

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
