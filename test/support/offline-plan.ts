import type { Applier } from '../../src/appliers/flow.ts';
import { savedObjectsState } from '../../src/cluster/saved/objects.ts';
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
  client: Applier,
  more: Partial<PlanInput> = {},
) {
  const clusterState = savedObjectsState(live, { bundle: await loadBundle() });
  return plan({ manifests: manifestsOf(objects), clusterState, client, showSecrets: true, ...more });
}
