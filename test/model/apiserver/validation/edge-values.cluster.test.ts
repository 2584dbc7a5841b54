// Values on either side of the server's rarer checks. The model must give the verdict of a real dry run.
import { createApiServer } from '../../../../src/library/api-server.ts';
import { claim, claimSpec, object, quota, spec } from '../../../support/scenes.ts';
import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { identityOf } from '../../../../src/model/object/identity.ts';
import { freshNamespace, sharedCluster } from '../../../support/cluster.ts';
import { deployment, livePlan, service } from '../../../support/live-plan.ts';
import { send } from '../../../support/writes.ts';

const cluster = sharedCluster();
const cases: any = load(readFileSync(new URL('../fixtures/edge-values.txt', import.meta.url), 'utf8'));
const CLUSTER_SCOPED =
  /^(?:Namespace|PersistentVolume|CSIDriver|FlowSchema|\w+(?:Class|Configuration|AdmissionPolicy))$/;

function podAndDeployment({ annotations, container, more = [], ...rest }: any) {
  const metadata = { labels: { app: 'a' }, annotations };
  const spec = { ...rest, containers: [{ name: 'c', image: 'c', ...container }, ...more] };
  return [{ apiVersion: 'v1', kind: 'Pod', metadata, spec }, deployment('a', {}, { template: { metadata, spec } })];
}

async function expectSameVerdicts(unnamed: any[]) {
  const namespace = await freshNamespace(cluster);
  const objects = unnamed.map((one, index) => {
    const metadata = { ...one.metadata, name: `edge-${index}`, ...(!CLUSTER_SCOPED.test(one.kind) && { namespace }) };
    return JSON.parse(JSON.stringify({ ...one, metadata }));
  });
  // In one plan, the limit ranges and quotas would judge the objects after them.
  objects.sort((left, right) => Number(/Limit|Quota/.test(left.kind)) - Number(/Limit|Quota/.test(right.kind)));
  const plan = await livePlan(cluster, objects, { engine: 'local' });
  for (const [index, object] of objects.entries()) {
    const real = await send(cluster, { verb: 'apply', object, manager: 'ci', force: false }, identityOf(object), true);
    const { action, errors } = plan.objects[index];
    expect.soft(action, JSON.stringify([object, errors, real])).toBe(real.status === 'stored' ? 'create' : 'invalid');
  }
}

test('pods and their templates', () => expectSameVerdicts(cases.pods.flatMap(podAndDeployment)));

test('other kinds', () => expectSameVerdicts(cases.objects));

test('lists and names at their greatest length, and one longer', () => {
  const times = (length, item) => Array.from({ length }, (_, index) => item(index + 1));
  const slice = (endpoints) => ({
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    addressType: 'IPv4',
    endpoints,
  });
  const job = (rule) => ({
    apiVersion: 'batch/v1',
    kind: 'Job',
    spec: {
      template: { spec: spec({}, { restartPolicy: 'Never' }) },
      podFailurePolicy: { rules: [{ action: 'Ignore', ...rule }] },
    },
  });
  const devices = (kind, spec) => ({ apiVersion: 'resource.k8s.io/v1', kind, spec });
  const request = (n) => ({ name: `r${n}`, deviceClassName: 'a' });
  const addresses = ['10.0.0.1'];
  const config = { opaque: { driver: 'a', parameters: {} } };
  return expectSameVerdicts(
    [0, 1].flatMap((more) => [
      slice(times(1000 + more, () => ({ addresses }))),
      slice([{ addresses: times(100 + more, (n) => `10.0.0.${n}`) }]),
      slice([{ addresses, hints: { forZones: times(8 + more, (n) => ({ name: `z${n}` })) } }]),
      job({ onPodConditions: times(20 + more, (n) => ({ type: `c${n}` })) }),
      job({ onExitCodes: { operator: 'In', values: times(255 + more, (n) => n) } }),
      devices('DeviceClass', { selectors: times(32 + more, () => ({ cel: { expression: 'true' } })) }),
      devices('DeviceClass', { config: times(32 + more, () => config) }),
      ...[
        { requests: times(32 + more, (n) => ({ name: `r${n}`, exactly: { deviceClassName: 'a' } })) },
        { requests: [{ name: 'a', firstAvailable: times(8 + more, request) }] },
        { constraints: times(32 + more, () => ({ matchAttribute: 'a/b' })) },
        { config: times(32 + more, () => config) },
      ].map((one) => devices('ResourceClaim', { devices: one })),
    ]),
  );
});

test('admin access to devices needs a label on the namespace', async () => {
  const namespace = await freshNamespace(cluster);
  const devices = { requests: [{ name: 'a', exactly: { deviceClassName: 'a', adminAccess: true } }] };
  const claims = [
    object('resource.k8s.io/v1', 'ResourceClaim', 'a', { spec: { devices } }, { namespace }),
    object('resource.k8s.io/v1', 'ResourceClaimTemplate', 'a', { spec: { spec: { devices } } }, { namespace }),
  ];
  for (const [value, status, action] of [
    ['True', 'invalid', 'invalid'],
    ['true', 'stored', 'create'],
  ]) {
    await cluster.kubectl([
      'label',
      '--overwrite',
      'namespace',
      namespace,
      `resource.kubernetes.io/admin-access=${value}`,
    ]);
    const { objects } = await livePlan(cluster, claims, { engine: 'local' });
    for (const [index, one] of claims.entries()) {
      const real = await send(cluster, { verb: 'create', object: one, manager: 'ci' }, identityOf(one), true);
      expect([real.status, objects[index].action]).toEqual([status, action]);
    }
  }
});

test("a Service's IP families, on a cluster with IPv4 alone", () =>
  expectSameVerdicts(
    [
      { ipFamilies: ['IPv6'] },
      { ipFamilyPolicy: 'RequireDualStack' },
      { ipFamilyPolicy: 'PreferDualStack' },
      { ipFamilyPolicy: 'PreferDualStack', ipFamilies: ['IPv4', 'IPv6'] },
      { clusterIP: 'None', ipFamilyPolicy: 'RequireDualStack' },
      { clusterIP: 'None', selector: undefined, ipFamilies: ['IPv6'] },
    ].map((spec) => service('a', spec)),
  ));

test("the items of a list are checked on 1.29 too, whose schemas don't list their values", async () => {
  const namespace = await freshNamespace(cluster);
  const model = await createApiServer({ kubeVersion: '1.29' });
  for (const one of [
    claim('1Gi'),
    { ...claim('1Gi'), spec: { ...claimSpec('1Gi'), accessModes: ['ReadWriteOnly'] } },
    quota({ pods: '1' }, { scopes: ['Terminated'] }),
    service('a', { ipFamilies: ['ipv4'] }),
    { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', spec: { policyTypes: ['ingress'] } },
  ]) {
    const object: any = { ...one, metadata: { name: 'a', namespace } };
    const real = await send(cluster, { verb: 'create', object, manager: 'ci' }, identityOf(object), true);
    const apply = () => model.apply(object, { fieldManager: 'ci' });
    if (real.status === 'stored') apply();
    else expect(apply).toThrow(/must be \w+ or /);
  }
});

test('updates of an object that the model has stored', async () => {
  const namespace = await freshNamespace(cluster);
  const model = await createApiServer();
  const classed = (annotation?, storageClassName?) => ({
    ...claim('1Gi'),
    metadata: { annotations: { 'volume.beta.kubernetes.io/storage-class': annotation } },
    spec: { ...claimSpec('1Gi'), storageClassName },
  });
  const volume = (volumeAttributesClassName?) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    spec: {
      accessModes: ['ReadWriteOnce'],
      capacity: { storage: '1Gi' },
      csi: { driver: 'a', volumeHandle: 'a' },
      volumeAttributesClassName,
    },
  });
  const headless = service('a', { clusterIP: 'None' });
  const histories: any[][] = [
    [service('a'), headless],
    [service('a', { type: 'ExternalName', externalName: 'a.test' }), headless, headless],
    [classed('a'), classed('b'), classed(), classed('a', 'b'), classed(undefined, 'a'), classed('a', 'a')],
    [classed('a'), classed('a', 'a'), classed(undefined, 'a')],
    [volume('a'), volume(), volume('b')],
  ];
  for (const [index, history] of histories.entries()) {
    for (const one of history) {
      const metadata = {
        ...one.metadata,
        name: `${namespace}-${index}`,
        ...(!CLUSTER_SCOPED.test(one.kind) && { namespace }),
      };
      const object = JSON.parse(JSON.stringify({ ...one, metadata }));
      const real = await send(cluster, { verb: 'apply', object, manager: 'ci', force: false }, identityOf(object));
      const apply = () => model.apply(object, { fieldManager: 'ci' });
      if (real.status === 'stored') apply();
      else expect(apply, JSON.stringify(object)).toThrow(/cannot be (?:changed|removed)/);
    }
  }
});
