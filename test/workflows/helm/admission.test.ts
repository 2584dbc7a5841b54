import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { parseRendering } from '../../../src/appliers/helm/rendering.ts';
import { snapshotState } from '../../../src/cluster/saved/offline.ts';
import { unpackRecord } from '../../../src/io/cluster/helm-records.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { helmPlan } from '../../../src/workflows/helm/plan.ts';

const bundle = await loadBundle();
const takenAt = '2026-01-01T00:00:00Z';
const resources = bundle.resources.map((one) => ({ ...one, singular: '', shortNames: [], verbs: ['list', 'patch'] }));
/** A whole cluster that has only the namespace, so that what is missing is known to be. */
const clusterState = snapshotState(
  {
    takenAt,
    server: 'test',
    masked: false,
    scope: resources.map(({ apiVersion, kind }) => ({
      kind: apiVersion === 'v1' ? kind : `${kind}.${apiVersion.split('/')[0]}`,
      namespace: '',
      name: '',
    })),
    unreadable: [],
    schemas: { kubeVersion: bundle.kubeVersion, resources, unavailable: [], types: {}, definitions: {} },
    objects: [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } }],
  },
  { bundle, namespace: 'shop', now: Date.parse(takenAt) },
);

function install(objects, more = {}) {
  const rendering = parseRendering(objects.map((one) => JSON.stringify(one)).join('\n---\n'), 'chart.yaml');
  return helmPlan({ name: 'web', clusterState, unpack: unpackRecord, render: async () => rendering, ...more });
}

const spec = { serviceAccountName: 'app', containers: [{ name: 'a', image: 'a:1' }] };
const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'app' } };
const job = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'migrate' },
  spec: { template: { spec: { ...spec, restartPolicy: 'Never' } } },
};
const labels = { app: 'web' };
const web = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
};
const hook = (object, event, weight = 0, policy = 'before-hook-creation') => ({
  ...object,
  metadata: {
    ...object.metadata,
    annotations: { 'helm.sh/hook': event, 'helm.sh/hook-weight': String(weight), 'helm.sh/hook-delete-policy': policy },
  },
});

test.each([
  ["a later hook has the release's ServiceAccount", [account, hook(job, 'post-install')], 'deployed', 0],
  ["an earlier hook lacks the release's ServiceAccount", [account, hook(job, 'pre-install')], 'failed', 1],
  [
    'a hook has that of a lighter one',
    [hook(account, 'pre-install', -1, 'hook-succeeded'), hook(job, 'pre-install')],
    'deployed',
    0,
  ],
  ['a hook lacks that of a heavier one', [hook(account, 'pre-install', 1), hook(job, 'pre-install')], 'failed', 1],
  ['a workload has that of a hook', [hook(account, 'pre-install'), web], 'deployed', 0],
  [
    'a workload lacks that of a hook that is deleted',
    [hook(account, 'pre-install', 0, 'hook-succeeded'), web],
    'deployed',
    1,
  ],
])('%s', async (_name, objects, status, podsRefused) => {
  const { outcome, summary } = await install(objects);
  expect([outcome.status, summary.podsRefused]).toEqual([status, podsRefused]);
  expect(outcome.waysOut.filter((text) => text.includes('pods of'))).toHaveLength(podsRefused);
});

test('refused pods fail a release that Helm waits for', async () => {
  expect((await install([web], { rollbackOnFailure: true })).outcome.status).toBe('failed');
});

test('a release whose record does not fit in a Secret is refused, by its size once packed', async () => {
  const maps = (text) =>
    ['a', 'b'].map((name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { k: text() } }));
  const { outcome } = await install(maps(() => randomBytes(450_000).toString('base64')));
  expect(outcome).toMatchObject({ status: 'refused', errors: [{ code: 'RELEASE_TOO_LARGE' }] });
  expect((await install(maps(() => 'x'.repeat(600_000)))).outcome.status).toBe('deployed');
});
