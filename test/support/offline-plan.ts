import { toManifest } from '../../src/manifest/sensitive.ts';
import type { JsonMap } from '../../src/manifest/value.ts';
import type { Client } from '../../src/plan/flow.ts';
import { savedWorld } from '../../src/ports/saved-world.ts';
import { loadBundle } from '../../src/schema/bundle.ts';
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
  const world = savedWorld(live, { bundle: await loadBundle() });
  return plan({ manifests: manifestsOf(objects), world, client, showSecrets: true, ...more });
}
