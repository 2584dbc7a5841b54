import { expect, test } from 'vitest';
import { bare } from '../../../src/workflows/plan/explain/explain.ts';
import { prerequisites } from '../../../src/workflows/plan/prerequisites.ts';
import { manifestsOf } from '../../support/offline-plan.ts';

const [namespace] = manifestsOf([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } }]);

test.each([
  [['create', 'unchanged'], undefined],
  [['invalid', 'create'], undefined],
  [['invalid'], 'NO_NAMESPACE'],
] as const)('a new object in a missing namespace that the input has as %j', (actions, code) => {
  const judge = prerequisites(
    actions.map((action) => bare(namespace, action)),
    new Map([['shop', { status: 'absent' }]]),
  );
  expect(judge({ apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name: 'a' }, true).refusal?.code).toBe(code);
});
