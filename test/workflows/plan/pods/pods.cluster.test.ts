// The default admission plugins and the pods of workloads, against a server that has them and its real controllers.
import { beforeAll, describe, expect, test } from 'vitest';
import { connect } from '../../../../src/io/cluster/client.ts';
import { connectedState } from '../../../../src/io/cluster/state.ts';
import { plan as planOf } from '../../../../src/workflows/plan/plan.ts';
import { claimsOf, podOf, revisionOf } from '../../../../src/workflows/plan/pods/children.ts';
import { folder } from '../../../support/cli.ts';
import { controllersRun, freshNamespace, fullCluster } from '../../../support/cluster.ts';
import {
  apply,
  asText,
  deployment,
  eventually,
  kubectl,
  livePlan,
  onCluster,
  service,
} from '../../../support/live-plan.ts';
import { kustomization, syncOf } from '../../../support/gitops/plan.ts';
import { manifestsOf } from '../../../support/offline-plan.ts';
import { knowable } from '../../../support/stored.ts';

const cluster = fullCluster();
const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
beforeAll(async () => {
  await controllersRun(cluster);
  const isDefault = (group) => ({ annotations: { [`${group}.kubernetes.io/is-default-class`]: 'true' } });
  await apply(cluster, 'default', [
    object('storage.k8s.io/v1', 'StorageClass', 'fast', { provisioner: 'example.com/disk' }, isDefault('storageclass')),
    object(
      'networking.k8s.io/v1',
      'IngressClass',
      'edge',
      { spec: { controller: 'example.com/edge' } },
      isDefault('ingressclass'),
    ),
    object('scheduling.k8s.io/v1', 'PriorityClass', 'usual', { value: 5, globalDefault: true }),
    object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', {
      handler: 'sandbox',
      overhead: { podFixed: { memory: '64Mi' } },
      scheduling: { nodeSelector: { pool: 'safe' }, tolerations: [{ key: 'safe', operator: 'Exists' }] },
    }),
  ]);
});

const spec = (container = {}, more = {}) => ({ containers: [{ name: 'web', image: 'web:1', ...container }], ...more });
const pod = (container = {}, more = {}, name = 'one') => object('v1', 'Pod', name, { spec: spec(container, more) });
const memory = (request, limit?) => ({
  resources: { requests: { memory: request }, ...(limit && { limits: { memory: limit } }) },
});
const quota = (hard, more = {}) => object('v1', 'ResourceQuota', 'budget', { spec: { hard, ...more } });
const limits = (...items) => object('v1', 'LimitRange', 'limits', { spec: { limits: items } });
const claimSpec = (storage) => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } });
const claim = (storage) => object('v1', 'PersistentVolumeClaim', 'data', { spec: claimSpec(storage) });
const account = (more = {}) => object('v1', 'ServiceAccount', 'app', more);
const nodePort = (name, port) => service(name, { type: 'NodePort', ports: [{ port: 80, nodePort: port }] });
const get = async (namespace, kind) =>
  JSON.parse(await kubectl(cluster, ['get', kind, '-n', namespace, '-o', 'json'])).items;

/** A namespace with these guards, once its controllers have settled. */
async function scene(guards: any[], labels = {}) {
  const namespace = await freshNamespace(cluster);
  await apply(cluster, namespace, [object('v1', 'Namespace', namespace, {}, { labels }), ...guards]);
  const list = async (plural) => (await cluster.request('GET', `/api/v1/namespaces/${namespace}/${plural}`)).body.items;
  await eventually(
    async () =>
      (await list('serviceaccounts')).some(({ metadata }) => metadata.name === 'default') &&
      (await list('resourcequotas')).every(
        ({ spec, status }) => Object.keys(status.used ?? {}).length === Object.keys(spec.hard).length,
      ),
  );
  return { namespace, list };
}

const enforce = (level) => ({ 'pod-security.kubernetes.io/enforce': level });
const OBJECTS: Record<string, [guards: any[], manifests: any[], labels?: object]> = {
  'a Pod gets its token, tolerations and priority': [[], [pod()]],
  "a Pod follows its ServiceAccount's settings": [
    [account({ automountServiceAccountToken: false, imagePullSecrets: [{ name: 'registry' }] })],
    [pod({}, { serviceAccountName: 'app' })],
  ],
  'a Pod comes before its ServiceAccount': [[], [pod({}, { serviceAccountName: 'app' }), account()]],
  'a Pod gets the overhead and scheduling of its RuntimeClass': [
    [],
    [
      pod(
        {},
        { runtimeClassName: 'sandbox', tolerations: [{ key: 'safe', operator: 'Exists', effect: 'NoSchedule' }] },
      ),
    ],
  ],
  'a class does not exist': [
    [],
    [pod({}, { priorityClassName: 'none' }), pod({}, { runtimeClassName: 'none' }, 'two')],
  ],
  'a LimitRange fills in defaults': [
    [limits({ type: 'Container', default: { memory: '256Mi', cpu: 1 } })],
    [pod(memory('64Mi'))],
  ],
  "a LimitRange bounds a pod's sum": [
    [limits({ type: 'Pod', max: { memory: '1Gi' } })],
    [pod(memory('64Mi', '2Gi')), pod(memory('64Mi', '1Gi'), {}, 'two')],
  ],
  'a claim gets its class and finalizer': [[], [claim('1Gi')]],
  "a quota counts a class's storage": [
    [quota({ 'fast.storageclass.storage.k8s.io/requests.storage': '1Gi' })],
    [claim('2Gi')],
  ],
  'a quota fills': [[quota({ 'requests.memory': '100Mi' })], [pod(memory('64Mi')), pod(memory('64Mi'), {}, 'two')]],
  "a quota's scope leaves a pod out": [
    [quota({ pods: '0' }, { scopes: ['BestEffort'] })],
    [pod(memory('64Mi')), pod({}, {}, 'two')],
  ],
  'an Ingress gets its class': [
    [],
    [
      object('networking.k8s.io/v1', 'Ingress', 'web', {
        spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } } },
      }),
    ],
  ],
  'a node port is taken by an earlier Service': [[], [nodePort('a', 30019), nodePort('b', 30019)]],
  'a cluster IP is out of range': [[], [service('far', { clusterIP: '192.0.2.1' })]],
  'Pod Security refuses a Pod': [
    [],
    [pod({ securityContext: { privileged: true } }), pod({}, {}, 'two')],
    enforce('baseline'),
  ],
};

describe.concurrent('objects', () => {
  test.for(Object.keys(OBJECTS))('%s', async (name, { expect }) => {
    const [guards, manifests, labels] = OBJECTS[name];
    const { namespace } = await scene(guards, labels);
    const plans = [];
    for (const engine of ['local', 'auto'] as const)
      plans.push(await livePlan(cluster, manifests, { namespace, engine }));
    for (const [index, manifest] of manifests.entries()) {
      const real = await cluster.kubectl(
        [
          'apply',
          '--server-side',
          '--field-manager=ci',
          '--show-managed-fields',
          '-n',
          namespace,
          '-f',
          '-',
          '-o',
          'json',
        ],
        asText([manifest]),
      );
      for (const { objects } of plans)
        expect(objects[index].action, real.stderr).toBe(real.code ? 'invalid' : 'create');
      if (real.code || manifest.kind === 'Service') continue;
      const stored = JSON.parse(real.stdout.replace(/kube-api-access-\w{5}/g, 'kube-api-access'));
      expect(knowable(plans[0].objects[index].result)).toEqual(knowable(stored));
    }
  });
});

const web = (container = {}, more = {}, podSpec = {}) => {
  const one: any = deployment('web', container, more);
  Object.assign(one.spec.template.spec, podSpec);
  return one;
};
const statefulSet = (name, more = {}) =>
  object('apps/v1', 'StatefulSet', name, { spec: { ...web().spec, serviceName: 'web', ...more } });
const job = (container) =>
  object('batch/v1', 'Job', 'once', { spec: { template: { spec: spec(container, { restartPolicy: 'Never' }) } } });
const autoscaler = (minReplicas, maxReplicas) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
    spec: { minReplicas, maxReplicas, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
  });
const next = { image: 'web:2' };

/** The guards, what runs already, the new manifests, the labels; then the outcome, and the new pods that appear. */
const WORKLOADS: Record<
  string,
  [guards: any[], before: any[], manifests: any[], outcome: string, pods: number, labels?: object]
> = {
  'a default limit is below the request': [
    [limits({ type: 'Container', default: { memory: '256Mi' } })],
    [],
    [web(memory('512Mi'))],
    'refused',
    0,
  ],
  'Pod Security enforces a level': [[], [], [web()], 'refused', 0, enforce('restricted')],
  'its ServiceAccount comes later in the input': [
    [],
    [],
    [web({}, {}, { serviceAccountName: 'app' }), account()],
    'admitted',
    1,
  ],
  'its ServiceAccount is missing': [[], [], [web({}, {}, { serviceAccountName: 'app' })], 'refused', 0],
  'a quota fits two of three': [[quota({ pods: '2' })], [], [web({}, { replicas: 3 })], 'limited', 2],
  "a quota fits two of an autoscaler's least three": [
    [quota({ pods: '2' })],
    [],
    [web(), autoscaler(3, 5)],
    'limited',
    2,
  ],
  "a quota fits an autoscaler's most": [
    [quota({ pods: '2' })],
    [],
    [web({}, { replicas: 3 }), autoscaler(1, 2)],
    'admitted',
    2,
  ],
  'a quota needs a request': [[quota({ 'requests.cpu': '1' })], [], [job({})], 'refused', 0],
  'a quota has no room for the surge': [[quota({ pods: '1' })], [web()], [web(next)], 'refused', 0],
  'Recreate frees the quota first': [
    [quota({ pods: '1' })],
    [web({}, { strategy: { type: 'Recreate' } })],
    [web(next, { strategy: { type: 'Recreate' } })],
    'admitted',
    1,
  ],
  "a StatefulSet's claim is too large": [
    [limits({ type: 'PersistentVolumeClaim', max: { storage: '1Gi' } })],
    [],
    [statefulSet('db', { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec('2Gi') }] })],
    'refused',
    0,
  ],
  "a StatefulSet's name is too long for its pods' labels": [[], [], [statefulSet('a'.repeat(58))], 'refused', 0],
  'a StatefulSet with a claim': [
    [],
    [],
    [statefulSet('db', { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec('2Gi') }] })],
    'admitted',
    1,
  ],
};

describe.concurrent('pods', () => {
  test.for(Object.keys(WORKLOADS))('%s', async (name, { expect }) => {
    const [guards, before, manifests, outcome, pods, labels] = WORKLOADS[name];
    const { namespace, list } = await scene(guards, labels);
    if (before.length) await apply(cluster, namespace, before);
    await eventually(async () => (await list('pods')).length === before.length);
    if (before.length) await eventually(async () => (await get(namespace, 'deployments'))[0].status.replicas === 1);
    const old = (await list('pods')).map(({ metadata }) => metadata.name);
    const [planned] = (await livePlan(cluster, manifests, { namespace })).objects;
    expect(planned.pods.outcome, JSON.stringify(planned.pods)).toBe(outcome);

    await apply(cluster, namespace, manifests);
    const fresh = async () => (await list('pods')).filter(({ metadata }) => !old.includes(metadata.name)).length;
    const wantsNoMore = async () => (await get(namespace, 'deployments')).every((one) => one.spec.replicas === pods);
    const failed = async () => (await list('events')).some(({ reason }) => reason === 'FailedCreate');
    await eventually(
      async () => (await fresh()) === pods && (await (outcome === 'admitted' ? wantsNoMore() : failed())),
    );
  });
});

test('what is judged is what the controllers create', async () => {
  const { namespace, list } = await scene([]);
  const taint = { key: 'test', value: namespace, effect: 'NoSchedule' };
  const tolerations = [{ operator: 'Exists' }];
  const { selector, template } = web({}, {}, { tolerations, nodeSelector: { test: namespace } }).spec;
  const node = object('v1', 'Node', namespace, { spec: { taints: [taint] } }, { labels: { test: namespace } });
  const sets = [object('apps/v1', 'DaemonSet', 'agent', { spec: { selector, template } }), statefulSet('db')];
  await apply(cluster, namespace, [node, ...sets]);
  await eventually(async () => (await list('pods')).length === 2);
  const [pods, revisions] = [await list('pods'), await get(namespace, 'controllerrevisions')];
  const owners = await get(namespace, 'daemonsets,statefulsets');
  await cluster.request('DELETE', `/api/v1/nodes/${namespace}`);

  const shape = ({ metadata, spec }: any) => ({
    generateName: metadata.generateName,
    labels: Object.keys(metadata.labels).sort(),
    owner: { ...metadata.ownerReferences[0], uid: '' },
    affinity: JSON.stringify(spec?.affinity)?.replace(/"values":.*/, ''),
    // The tolerations with a time limit come from admission.
    tolerations: spec?.tolerations?.filter((one) => !one.tolerationSeconds) ?? [],
  });
  expect(owners.map((one) => shape(podOf(one).pod))).toEqual(pods.map(shape));
  expect(owners.map((one) => shape(revisionOf(one)))).toEqual(revisions.map(shape));
});

test.each(['Retain', 'Delete'])(
  "a StatefulSet's claim has the owners that its controller gives it: %s",
  async (whenDeleted) => {
    const { namespace, list } = await scene([]);
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claimSpec('2Gi') }];
    await apply(cluster, namespace, [
      statefulSet('db', { volumeClaimTemplates, persistentVolumeClaimRetentionPolicy: { whenDeleted } }),
    ]);
    await eventually(async () => (await list('pods')).length === 1);
    const owners = ({ metadata }: any) => metadata.ownerReferences?.map(({ kind }) => kind);
    const [set] = await get(namespace, 'statefulsets');
    await eventually(async () => whenDeleted === 'Retain' || !!owners((await list('persistentvolumeclaims'))[0]));
    expect(claimsOf(set, 0).map(owners)).toEqual((await list('persistentvolumeclaims')).map(owners));
  },
);

test('a StatefulSet gets no pod if its ControllerRevision is refused', async () => {
  const { namespace } = await scene([quota({ 'count/controllerrevisions.apps': '0' })]);
  const [{ pods }] = (await livePlan(cluster, [statefulSet('db')], { namespace })).objects;
  expect(pods).toMatchObject({
    outcome: 'refused',
    errors: [{ message: expect.stringContaining('its ControllerRevision') }],
  });
});

describe.concurrent('what the apply itself changes', () => {
  const podsOf = async (namespace, manifests, options = {}) =>
    (await livePlan(cluster, manifests, { namespace, ...options })).objects.find(({ name }) => name === 'web').pods
      ?.outcome;
  /** Applies a Deployment, and waits until it has this many pods and its quota has counted them. */
  async function run({ namespace, list }, manifest, pods) {
    await apply(cluster, namespace, [manifest]);
    await eventually(async () => {
      const { body } = await cluster.request(
        'GET',
        `/apis/apps/v1/namespaces/${namespace}/deployments/${manifest.metadata.name}`,
      );
      const [{ status }] = await list('resourcequotas');
      return (
        body.status.observedGeneration === body.metadata.generation &&
        (body.status.replicas ?? 0) === pods &&
        status.used.pods === String(pods)
      );
    });
  }
  const flux = (namespace, spec = {}) => ({ sync: syncOf(kustomization({ targetNamespace: namespace, ...spec })) });
  const planFlux = async (namespace, manifests, engine, more = {}) => {
    const clusterState = connectedState(await connect({ kubeconfig: cluster.kubeconfig }), { engine });
    return planOf({ manifests: manifestsOf(manifests), clusterState, ...flux(namespace), ...more });
  };
  const newPods = async ({ list }) =>
    (await list('pods')).filter((one) => one.spec.containers[0].image === 'web:2').length;

  test('a rollback of a rollout that a quota stalled needs no pod', async ({ expect }) => {
    const place = await scene([quota({ pods: '1' })]);
    await run(place, web(), 1);
    await run(place, web(next), 1);
    expect(await podsOf(place.namespace, [web()])).toBeUndefined();
    const [args, snapshot] = [['-f', '-', '-n', place.namespace], `${folder()}/snapshot.jsonl`];
    await onCluster(cluster, ['snapshot', ...args, '--output-file', snapshot], [web()]);
    expect(
      (await onCluster(cluster, ['plan', ...args, '--field-manager', 'ci', '--live', snapshot], [web()])).code,
    ).toBe(1);
    expect(await podsOf(place.namespace, [web({ image: 'web:3' })])).toBe('refused');
  });

  test('the surge pod of a stalled rollout makes room for the next one', async ({ expect }) => {
    const place = await scene([quota({ pods: '2' })]);
    await run(place, web(), 1);
    await run(place, web({ image: 'web:broken' }), 2);
    expect(await podsOf(place.namespace, [web(next)])).toBe('admitted');
    await apply(cluster, place.namespace, [web(next)]);
    await eventually(async () => (await newPods(place)) === 1);
  });

  test('pods that were refused free no quota', async ({ expect }) => {
    const place = await scene([quota({ pods: '2' })]);
    await run(place, web({}, { replicas: 3, template: web({}, {}, { serviceAccountName: 'none' }).spec.template }), 0);
    expect(await podsOf(place.namespace, [web(next, { replicas: 3 }, { serviceAccountName: 'default' })])).toBe(
      'limited',
    );
  });

  test('a pruned workload frees its quota', async ({ expect }) => {
    const place = await scene([quota({ pods: '1' })]);
    const K = 'kustomize.toolkit.fluxcd.io/';
    const former = deployment('former', {}, {}, { [`${K}name`]: 'shop', [`${K}namespace`]: 'default' });
    await run(place, former, 1);
    for (const [prune, outcome] of [
      [true, 'admitted'],
      [false, 'refused'],
    ]) {
      const more = { ...flux(place.namespace, { prune }), previous: manifestsOf([former]) };
      expect((await planFlux(place.namespace, [web(next)], 'local', more)).objects[0].pods?.outcome).toBe(outcome);
    }
  });

  test('a quota that is added or raised counts for the objects after it', async ({ expect }) => {
    const [bare, full] = await Promise.all([scene([]), scene([quota({ persistentvolumeclaims: '0' })])]);
    for (const engine of ['local', 'auto'] as const) {
      const claimUnder = async ({ namespace }, most) =>
        (await livePlan(cluster, [quota({ persistentvolumeclaims: most }), claim('1Gi')], { namespace, engine }))
          .objects[1];
      expect(await claimUnder(bare, '0')).toMatchObject({ action: 'invalid' });
      expect(await claimUnder(full, '1')).toMatchObject({
        action: 'create',
        warnings: [{ code: 'QUOTA_JUST_RAISED' }],
      });
    }
  });

  test("Flux's dry runs do not see the earlier objects of their stage", async ({ expect }) => {
    const { namespace } = await scene([quota({ persistentvolumeclaims: '0', secrets: '1' })]);
    const stages = [
      [account(), pod({}, { serviceAccountName: 'app' })],
      [quota({ persistentvolumeclaims: '1' }), claim('1Gi')],
    ];
    for (const manifests of stages) {
      const real = await cluster.kubectl(
        ['apply', '--server-side', '--force-conflicts', '--dry-run=server', '-n', namespace, '-f', '-'],
        asText(manifests),
      );
      expect(real.stderr).toContain('forbidden');
      for (const engine of ['local', 'auto'] as const) {
        const [, second] = (await planFlux(namespace, manifests, engine)).objects;
        expect(second.action).toBe('invalid');
        expect(second.errors[0].message).toContain('Flux dry-runs it before');
      }
    }
    const { caveats } = await planFlux(namespace, [object('v1', 'Secret', 'a'), object('v1', 'Secret', 'b')], 'local');
    expect(caveats.find(({ code }) => code === 'SYNC_STOPS')?.message).toContain('nothing that comes after it');
  });
});

test('refused pods exit 3 and name their guard, and a warning fails only when that is asked for', async () => {
  const { namespace } = await scene([
    limits({ type: 'Container', default: { memory: '256Mi' } }),
    quota({ pods: '1' }),
  ]);
  const plan = (manifest, ...args) => onCluster(cluster, ['plan', '-f', '-', '-n', namespace, ...args], [manifest]);
  const refused = await plan(web(memory('512Mi')));
  expect(refused.code).toBe(3);
  expect(refused.stdout).toContain('applies, but its pods are refused');
  expect(refused.stdout).toContain(
    `the default memory limit 256Mi is below the request 512Mi (LimitRange ${namespace}/limits)`,
  );
  expect((await plan(web(memory('512Mi')), '--disable-admission-plugins', 'LimitRanger')).code).toBe(1);
  expect((await plan(web({}, { replicas: 2 }), '--fail-on', 'warnings')).code).toBe(1);
  expect((await plan(web(), '--fail-on', 'warnings')).code).toBe(0);
});
