import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RBAC, reconcileRbac } from '../../../src/appliers/argocd/rbac-reconcile.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { createCatalog } from '../../../src/model/schema/catalog.ts';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { inTurns } from '../../support/in-turns.ts';

const some = (...words) => fc.subarray(words, { minLength: 1, maxLength: 2 });
const verbs = some('get', 'list', '*');
const rule = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record(
      {
        apiGroups: some('', 'apps', '*'),
        resources: some('pods', 'pods/log', '*/log', 'deployments', '*'),
        resourceNames: some('a', 'b'),
        verbs,
      },
      { requiredKeys: ['apiGroups', 'resources', 'verbs'] },
    ),
  },
  { weight: 1, arbitrary: fc.record({ nonResourceURLs: some('/logs', '/logs/a', '/logs/*', '*'), verbs }) },
);
const rules = fc.array(rule, { minLength: 1, maxLength: 5 });

test('a role gets the permissions that kubectl auth reconcile finds missing, whatever wildcards it has', async () => {
  const { request, kubectl } = sharedCluster();
  const [prefix, catalog] = [await freshNamespace(), createCatalog(await loadBundle())];
  const roles = `/apis/${RBAC}/clusterroles`;
  const cases = fc.sample(fc.tuple(rules, rules), { seed: 1, numRuns: 30 });
  await inTurns([...cases.entries()], async ([index, [held, wanted]]) => {
    const name = `${prefix}-${index}`;
    const role = (list) => JSON.stringify({ apiVersion: RBAC, kind: 'ClusterRole', metadata: { name }, rules: list });
    const live = (await request('POST', roles, JSON.parse(role(held)))).body;
    expect((await kubectl(['auth', 'reconcile', '-f', '-'], role(wanted))).code).toBe(0);
    const stored = (await request('GET', `${roles}/${name}`)).body;
    await request('DELETE', `${roles}/${name}`);
    // Either the update that it sends, or the outcome if it sends none: both have the role.
    const { value } = reconcileRbac(JSON.parse(role(wanted)), live, catalog, 'argocd').next();
    expect(value.object.rules, JSON.stringify({ held, wanted })).toEqual(stored.rules);
  });
});
