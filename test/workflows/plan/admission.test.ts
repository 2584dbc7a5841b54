import { expect, test } from 'vitest';
import { kubectlServerSide } from '../../../src/appliers/kubectl/server-side.ts';
import { configMap } from '../../support/client.ts';
import { deployment } from '../../support/live-plan.ts';
import { offlinePlan } from '../../support/offline-plan.ts';

test('a plan against a saved file has one caveat about guards, and its objects have none', async () => {
  const report = await offlinePlan([configMap('a'), deployment('web')], [], kubectlServerSide('ci', false));
  expect(report.caveats).toEqual([
    { code: 'GUARDS_NOT_SAVED', message: expect.stringContaining('saved objects lack') },
  ]);
  expect(report.objects.flatMap(({ caveats }) => caveats)).toEqual([]);
});
