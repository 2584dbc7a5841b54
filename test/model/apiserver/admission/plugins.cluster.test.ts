// The default admission plugins, against a server that has them.
import { beforeAll, describe, test } from 'vitest';
import { controllersRun, fullCluster } from '../../../support/cluster.ts';
import { apply, asText, livePlan, service } from '../../../support/live-plan.ts';
import { knowable } from '../../../support/stored.ts';
import { account, claim, enforce, limits, memory, object, pod, quota, scene, spec } from '../../../support/scenes.ts';

const cluster = fullCluster();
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

const nodePort = (name, port) => service(name, { type: 'NodePort', ports: [{ port: 80, nodePort: port }] });

const mirror = (name, container, more = {}) =>
  object(
    'v1',
    'Pod',
    name,
    { spec: spec(container, { nodeName: 'a', ...more }) },
    { annotations: { 'kubernetes.io/config.mirror': 'a' } },
  );
const volume = (source) => ({ volumes: [{ name: 'v', ...source }] });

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
  'a mirror pod may name no ServiceAccount, token or Secret': [
    [],
    [
      mirror('plain', { envFrom: [{ configMapRef: { name: 'a' } }] }, volume({ configMap: { name: 'a' } })),
      mirror('account', {}, { serviceAccountName: 'default' }),
      mirror('pull', {}, { imagePullSecrets: [{ name: 'a' }] }),
      mirror('env', { env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'a', key: 'a' } } }] }),
      mirror('env-from', { envFrom: [{ secretRef: { name: 'a' } }] }),
      mirror('volume', {}, volume({ secret: { secretName: 'a' } })),
      mirror('csi', {}, volume({ csi: { driver: 'a', nodePublishSecretRef: { name: 'a' } } })),
      mirror('projected', {}, volume({ projected: { sources: [{ secret: { name: 'a' } }] } })),
      mirror('token', {}, volume({ projected: { sources: [{ serviceAccountToken: { path: 'a' } }] } })),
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
