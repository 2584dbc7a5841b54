import { expect, test, vi } from 'vitest';
import { configMap } from '../../../support/client.ts';
import { widget, widgetCrd } from '../../../support/live-plan.ts';

test('a plan loads CEL only when it meets a rule', async () => {
  vi.resetModules();
  const { offlinePlan } = await import('../../../support/offline-plan.ts');
  const { kubectlServerSide } = await import('../../../../src/appliers/kubectl/server-side.ts');
  const { engines } = await import('../../../../src/model/apiserver/validation/custom/engines.ts');
  const plan = (more) =>
    offlinePlan(
      [configMap('a'), widget('example.com')],
      [widgetCrd('example.com', more)],
      kubectlServerSide('ci', false),
    );

  await plan({});
  expect(engines).toThrow('loadEngines() must be awaited');
  await plan({ tier: { type: 'string', 'x-kubernetes-validations': [{ rule: "self != 'gold'" }] } });
  expect(engines()).toHaveProperty('OBJECT_BUDGET');
});
