import { expect, test } from 'vitest';
import { kubectlServerSide } from '../../../../src/appliers/kubectl/server-side.ts';
import { widget, widgetCrd } from '../../../support/live-plan.ts';
import { offlinePlan } from '../../../support/offline-plan.ts';

test("a refusal for a CRD's rule names the guard, the field and the way out", async () => {
  const tier = {
    type: 'string',
    'x-kubernetes-validations': [{ rule: "self != 'gold'", message: 'gold is sold out' }],
  };
  const objects = [widget('example.com', { tier: 'gold' })];
  const report = await offlinePlan(objects, [widgetCrd('example.com', { tier })], kubectlServerSide('ci', false));
  expect(report.objects[0].errors).toMatchObject([
    { field: '.spec.tier', message: expect.stringContaining('gold is sold out (a rule of the CRD); change the field') },
  ]);
});
