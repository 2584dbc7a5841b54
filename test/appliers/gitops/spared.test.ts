// Objects that Argo CD and Flux leave alone, by their source.
import { expect, test } from 'vitest';
import { fieldwise, folder } from '../../support/cli.ts';
import { application, kustomization, offlineSync, syncOf } from '../../support/gitops/plan.ts';
import { configMap, editedBy, stored } from '../../support/gitops/states.ts';

const none = () => `${folder({ 'none.yaml': 'apiVersion: v1\nkind: List\nitems: []\n' })}/none.yaml`;
async function plan(client, manifest, app, live?) {
  const file = (name) => `test/appliers/gitops/fixtures/${client}/${name}`;
  const args = [
    '-f',
    file(manifest),
    '--client',
    client,
    '--app-file',
    file(app),
    '--live',
    live ? file(live) : none(),
  ];
  return JSON.parse((await fieldwise(['plan', ...args, '-o', 'json'])).stdout);
}
const config = (data) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'argocd-cm', namespace: 'argocd' },
  data,
});

test("Argo CD prunes neither a ServiceAccount's token nor a StatefulSet's claim", async () => {
  const token = await plan('argocd', 'account.yaml', 'app.yaml', 'live-token.yaml');
  const claim = await plan('argocd', 'stateful-set.yaml', 'app-label.yaml', 'live-claim.yaml');
  expect([token.summary.delete, claim.summary.delete]).toEqual([0, 0]);
  expect(claim.leftBehind).toMatchObject([{ name: 'data-db-0', because: expect.stringContaining('StatefulSet db') }]);
});

test('it prunes a claim whose StatefulSet has gone', async () => {
  const metadata = { name: 'data-db-0', namespace: 'gitops', labels: { 'app.kubernetes.io/instance': 'shop' } };
  const claim = { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata };
  const app = application({ syncPolicy: { automated: { prune: true } } });
  const sync = syncOf(app, config({ 'application.resourceTrackingMethod': 'label' }));
  expect((await offlineSync([configMap('a')], [claim], sync)).summary.delete).toBe(1);
});

test('the single key resource.customizations is read', async () => {
  const { objects } = await plan('argocd', 'web.yaml', 'app-legacy.yaml', 'live-web.yaml');
  expect(objects[0].result.spec.replicas).toBe(5);
});

test.each([
  ['ConfigMap', '1'],
  ['_ConfigMap', '2'],
  ['all', '2'],
])('managedFieldsManagers under the key %s leaves the value %s', async (target, value) => {
  const app = application({ syncPolicy: { syncOptions: ['RespectIgnoreDifferences=true'] } });
  const key = `resource.customizations.ignoreDifferences.${target}`;
  const sync = syncOf(app, config({ [key]: 'managedFieldsManagers: [operator]' }));
  const live = await stored([configMap('a', { a: '1' })], sync);
  const edited = await editedBy('operator', configMap('a', { a: '2' }), live);
  const { objects }: any = await offlineSync([configMap('a', { a: '1' })], edited, sync);
  expect(objects[0].result.data.a).toBe(value);
});

test('Argo CD 3 excludes Endpoints, unless its argocd-cm does not; it always excludes Leases', async () => {
  const stock = await plan('argocd', 'endpoints.yaml', 'app.yaml');
  expect(stock.objects).toMatchObject([{ action: 'unchanged', caveats: [{ code: 'SKIPPED' }] }]);
  expect((await plan('argocd', 'endpoints.yaml', 'app-label.yaml')).objects[0].action).toBe('create');
  const lease = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name: 'a' } };
  expect((await offlineSync([lease], [], syncOf(application(), config({})))).summary.create).toBe(0);
});

test('Flux drops a local-config object, and prunes the live one of its name', async () => {
  const { objects } = await plan('flux', 'app', 'kustomization-object.yaml');
  expect(objects.map(({ action }) => action)).toEqual(['unchanged', 'create']);
  const sync = syncOf(kustomization({ prune: true }));
  const local = configMap('a', {}, { annotations: { 'config.kubernetes.io/local-config': 'true' } });
  expect((await offlineSync([local], await stored([configMap('a')], sync), sync)).summary.delete).toBe(1);
});
