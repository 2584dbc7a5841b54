import { toManifest } from '../../src/manifest/identity.ts';
import type { JsonMap } from '../../src/manifest/value.ts';
import type { Client } from '../../src/plan/flow.ts';
import { placement } from '../../src/plan/placement.ts';
import { savedState } from '../../src/ports/live-state.ts';
import { loadBundle } from '../../src/schema/bundle.ts';
import { createCatalog } from '../../src/schema/catalog.ts';
import { type PlanInput, plan } from '../../src/workflows/plan.ts';

export const manifestsOf = (objects: readonly JsonMap[], file = 'test.yaml') =>
  objects.map((object, index) => toManifest(object, { file, line: index + 1 }));

/** What `plan --live --show-secrets` answers, without starting a process. */
export async function offlinePlan(
  objects: readonly JsonMap[],
  live: readonly JsonMap[],
  client: Client,
  more: Partial<PlanInput> = {},
) {
  const catalog = createCatalog(await loadBundle(), [...live, ...objects]);
  const saved = manifestsOf(live, 'live.yaml');
  const place = placement(catalog, 'default', saved);
  const manifests = manifestsOf(objects);
  return plan({ manifests, live: savedState(saved, place), client, catalog, place, showSecrets: true, ...more });
}
