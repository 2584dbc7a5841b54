import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { disagreements } from '../../support/helm/compare.ts';
import { widgetCrd } from '../../support/helm/objects.ts';
import { planStep, stateOf } from '../../support/helm/step.ts';

// Recorded by: npx tsx scripts/helm-histories.mjs --count 25 --record test/workflows/helm/fixtures/histories.json.gz
test('recorded runs of the real Helm are predicted from the saved objects', async () => {
  const runs = JSON.parse(gunzipSync(readFileSync(join(import.meta.dirname, 'fixtures/histories.json.gz'))).toString());
  const statuses = new Set<string>();
  for (const { namespace, step, observed } of runs) {
    const plan = await planStep(await stateOf([widgetCrd(), ...observed.before], namespace), step);
    expect(disagreements(plan, observed), namespace).toEqual([]);
    statuses.add(`${plan.release.operation} ${plan.release.method} ${plan.outcome.status}`);
  }
  expect(statuses.size).toBeGreaterThanOrEqual(9);
});
