import type { Client } from '../../src/appliers/flow.ts';
import { savedWorld } from '../../src/cluster/saved-world.ts';
import { toManifest } from '../../src/model/object/sensitive.ts';
import type { JsonMap } from '../../src/model/object/value.ts';
import { loadBundle } from '../../src/model/schema/bundle.ts';
import { type PlanInput, plan } from '../../src/workflows/plan/plan.ts';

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
