// The pods of workloads, against a server with its real controllers.
import { beforeAll, describe, expect, test } from 'vitest';
import { claimsOf, podOf, revisionOf } from '../../../../src/workflows/plan/pods/children.ts';
import { controllersRun, fullCluster } from '../../../support/cluster.ts';
import { apply, eventually, kubectl, livePlan, onCluster } from '../../../support/live-plan.ts';
import {
  account,
  claim,
  claimSpec,
  enforce,
  limits,
  memory,
  next,
  object,
  pod,
  quota,
  scene,
  spec,
  web,
} from '../../../support/scenes.ts';

const cluster = fullCluster();
beforeAll(() => controllersRun(cluster));

const get = async (namespace, kind) =>
  JSON.parse(await kubectl(cluster, ['get', kind, '-n', namespace, '-o', 'json'])).items;
const statefulSet = (name, more = {}) =>
  object('apps/v1', 'StatefulSet', name, { spec: { ...web().spec, serviceName: 'web', ...more } });
const job = (container, more = {}) =>
  object('batch/v1', 'Job', 'once', {
    spec: { template: { spec: spec(container, { restartPolicy: 'Never' }) }, ...more },
  });
const claimNamed = (name, more = {}) => ({ metadata: { name, ...more }, spec: claimSpec('1Gi') });
const twoAtOnce = { replicas: 2, podManagementPolicy: 'Parallel', volumeClaimTemplates: [claimNamed('data')] };
const autoscaler = (minReplicas, maxReplicas) =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', 'web', {
    spec: { minReplicas, maxReplicas, scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
  });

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
  "only a StatefulSet's first pod has its claim already": [
    [quota({ persistentvolumeclaims: '1' })],
    [],
    [object('v1', 'PersistentVolumeClaim', 'data-db-0', { spec: claimSpec('1Gi') }), statefulSet('db', twoAtOnce)],
    'limited',
    1,
  ],
  'new ordinals need new claims': [
    [quota({ persistentvolumeclaims: '1' })],
    [statefulSet('db', { ...twoAtOnce, replicas: 1 })],
    [statefulSet('db', { ...twoAtOnce, replicas: 1, ordinals: { start: 3 } })],
    'refused',
    0,
  ],
  "a claim gets its template's finalizer, which is invalid": [
    [],
    [],
    [statefulSet('db', { volumeClaimTemplates: [claimNamed('data', { finalizers: ['keep'] })] })],
    'refused',
    0,
  ],
  'two Deployments share a quota of one ReplicaSet': [
    [quota({ 'count/replicasets.apps': '1' })],
    [],
    [web(), { ...web(), metadata: { name: 'other' } }],
    'refused',
    1,
  ],
  "a running Job's parallelism is raised": [
    [quota({ pods: '2' })],
    [job({}, { completions: 5 })],
    [job({}, { completions: 5, parallelism: 3 })],
    'limited',
    1,
  ],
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
    for (const { kind } of before)
      await eventually(async () =>
        (await get(namespace, kind)).some(({ status }) => (status.replicas ?? status.active) === 1),
      );
    const old = (await list('pods')).map(({ metadata }) => metadata.name);
    const planned = (await livePlan(cluster, manifests, { namespace })).objects.findLast((one) => one.pods);
    expect(planned.pods.outcome, JSON.stringify(planned.pods)).toBe(outcome);

    await apply(cluster, namespace, manifests);
    const fresh = async () => (await list('pods')).filter(({ metadata }) => !old.includes(metadata.name)).length;
    const wantsNoMore = async () => (await get(namespace, 'deployments')).every((one) => one.spec.replicas === pods);
    const failed = async () =>
      (await list('events')).some(({ reason }) => /^(?:FailedCreate|ReplicaSetCreateError)$/.test(reason));
    await eventually(
      async () => (await fresh()) === pods && (await (outcome === 'admitted' ? wantsNoMore() : failed())),
    );
  });

  const scratch = (storage) => ({
    volumes: [{ name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: claimSpec(storage) } } }],
  });
  const withScratch = (storage, more = {}, container = {}) => web(container, more, scratch(storage));
  const largest = limits({ type: 'PersistentVolumeClaim', max: { storage: '1Gi' } });
  const storage = quota({ 'requests.storage': '2Gi' });
  const recreate = { strategy: { type: 'Recreate' } };
  /** The guard, what runs already and its claims, the new manifest; then the outcome, and the new pods and claims. */
  const EPHEMERAL = {
    'is above a limit range': [largest, [], 0, withScratch('2Gi'), 'never start', 1, 0],
    'is within a limit range': [largest, [], 0, withScratch('1Gi'), 'admitted', 1, 1],
    'of a bare Pod is above a quota': [storage, [], 0, pod({}, scratch('3Gi')), 'never start', 1, 0],
    'of a bare Pod fits a quota': [storage, [], 0, pod({}, scratch('2Gi')), 'admitted', 1, 1],
    'fits a quota for two pods of three': [storage, [], 0, withScratch('1Gi', { replicas: 3 }), 'limited', 3, 2],
    'has no room in the surge': [storage, [withScratch('2Gi')], 1, withScratch('2Gi', {}, next), 'never start', 1, 0],
    'takes the room of the one before': [
      storage,
      [withScratch('2Gi', recreate)],
      1,
      withScratch('2Gi', recreate, next),
      'admitted',
      1,
      1,
    ],
    'gets no room from one that was refused': [
      storage,
      [claim('2Gi'), withScratch('3Gi', recreate)],
      1,
      withScratch('1Gi', recreate),
      'never start',
      1,
      0,
    ],
    'is refused, and so is its pod': [[largest, quota({ pods: '0' })], [], 0, withScratch('2Gi'), 'refused', 0, 0],
  };
  test.for(Object.keys(EPHEMERAL))('whose ephemeral claim %s', async (name, { expect }) => {
    const [guard, before, held, manifest, outcome, pods, claims] = EPHEMERAL[name];
    const { namespace, list } = await scene([guard].flat());
    const names = async (plural) => (await list(plural)).map(({ metadata }) => metadata.name);
    if (before.length) {
      await apply(cluster, namespace, before);
      await eventually(
        async () =>
          (await names('persistentvolumeclaims')).length === held &&
          (await get(namespace, 'deployments'))[0].status.replicas === 1,
      );
    }
    const old = [...(await names('pods')), ...(await names('persistentvolumeclaims'))];
    const { objects, summary } = await livePlan(cluster, [manifest], { namespace });
    const [planned] = objects;
    expect(planned.pods.outcome, JSON.stringify(planned.pods)).toBe(outcome.replace('never start', 'admitted'));
    expect(summary.podsRefused).toBe(Number(claims === 0));
    for (const { field } of pods ? planned.pods.errors : planned.pods.errors.slice(0, 1))
      expect(field).toMatch(/\.volumes\[name="scratch"\]\.ephemeral\.volumeClaimTemplate\.spec\.resources/);

    await apply(cluster, namespace, [manifest]);
    const fresh = async (plural) => (await names(plural)).filter((one) => !old.includes(one)).length;
    const failed = async () =>
      (await list('events')).some(
        ({ message, involvedObject }) =>
          (pods ? /^ephemeral volume.*forbidden/ : /exceeded quota/).test(message) &&
          !old.includes(involvedObject.name),
      );
    await eventually(
      async () =>
        (await fresh('pods')) === pods &&
        (await fresh('persistentvolumeclaims')) === claims &&
        (outcome === 'admitted' || (await failed())),
    );
  });

  const onNode = (name) => ({ tolerations: [{ operator: 'Exists' }], nodeSelector: { test: name } });
  /** A workload of each kind that needs something more before its controller creates a pod, and that step. */
  const WAITING = {
    DaemonSet: {
      manifest(namespace, container) {
        const { selector, template } = web(container, {}, onNode(namespace)).spec;
        return object('apps/v1', 'DaemonSet', 'agent', { spec: { selector, template } });
      },
      async start(namespace, onTestFinished) {
        await apply(cluster, namespace, [object('v1', 'Node', namespace, {}, { labels: { test: namespace } })]);
        onTestFinished(() => cluster.request('DELETE', `/api/v1/nodes/${namespace}`));
      },
    },
    CronJob: {
      manifest: (_, container) =>
        object('batch/v1', 'CronJob', 'daily', {
          spec: { schedule: '@daily', concurrencyPolicy: 'Forbid', jobTemplate: { spec: job(container).spec } },
        }),
      // The controller makes up for a missed run at once.
      start(namespace) {
        const status = { lastScheduleTime: new Date(Date.now() - 48 * 3_600_000).toISOString() };
        const patch = ['--subresource=status', '--type=merge', '-p', JSON.stringify({ status })];
        return kubectl(cluster, ['patch', 'cronjob/daily', '-n', namespace, ...patch]);
      },
    },
  };
  test.for([
    ['DaemonSet', '512Mi', 'refused'],
    ['DaemonSet', '128Mi', 'admitted'],
    ['CronJob', '512Mi', 'refused'],
    ['CronJob', '128Mi', 'admitted'],
  ])('of a %s that ask for %s under a default limit are %s', async ([kind, request, outcome], context) => {
    const { namespace, list } = await scene([limits({ type: 'Container', default: { memory: '256Mi' } })]);
    const manifests = [WAITING[kind].manifest(namespace, memory(request))];
    context.expect((await livePlan(cluster, manifests, { namespace })).objects[0].pods.outcome).toBe(outcome);

    await apply(cluster, namespace, manifests);
    await WAITING[kind].start(namespace, context.onTestFinished);
    const failed = async () => (await list('events')).some(({ reason }) => reason === 'FailedCreate');
    await eventually(async () => (await failed()) || (await list('pods')).length > 0);
    context.expect((await list('pods')).length ? 'admitted' : 'refused').toBe(outcome);
  });

  test('in a namespace that the same apply creates are judged by its labels', async ({ expect }) => {
    const namespace = 'pods-new-labels';
    const manifests = [object('v1', 'Namespace', namespace, {}, { labels: enforce('restricted') }), web()];
    for (const engine of ['local', 'auto'] as const)
      expect((await livePlan(cluster, manifests, { namespace, engine })).objects[1].pods).toMatchObject({
        outcome: 'refused',
        errors: expect.arrayContaining([expect.objectContaining({ message: expect.stringContaining('PodSecurity') })]),
      });
    await apply(cluster, namespace, manifests);
    await eventually(async () => (await get(namespace, 'events')).some(({ message }) => /PodSecurity/.test(message)));
  });

  test('a rollback needs no room for a ReplicaSet that was kept', async ({ expect }) => {
    const { namespace, list } = await scene([quota({ 'count/replicasets.apps': '2' })]);
    const version = (image) => [web({ image }, { strategy: { type: 'Recreate' } })];
    const rollOut = async (image) => {
      await apply(cluster, namespace, version(image));
      await eventually(async () => (await list('pods')).map((one) => one.spec.containers[0].image).join() === image);
    };
    await rollOut('web:1');
    await rollOut('web:2');
    const outcomeOf = async (image) => (await livePlan(cluster, version(image), { namespace })).objects[0].pods.outcome;
    expect([await outcomeOf('web:3'), await outcomeOf('web:1')]).toEqual(['refused', 'admitted']);
    await rollOut('web:1');
  });

  test('the pods of a Job that another controller manages are not judged', async ({ expect }) => {
    const { namespace } = await scene([quota({ pods: '0' })]);
    const [planned] = (await livePlan(cluster, [job({}, { managedBy: 'example.com/queue' })], { namespace })).objects;
    expect([planned.action, planned.pods]).toEqual(['create', undefined]);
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
    errors: [{ message: expect.stringContaining('the ControllerRevision needs') }],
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
