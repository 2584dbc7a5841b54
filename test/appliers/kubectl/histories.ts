// What kubectl does to an object with a past. histories.cluster.test.ts plays each history with the real kubectl
// and records it; histories.test.ts holds the plan to that recording, and to the fact that the row names.
import { kubectlClientSide } from '../../../src/appliers/kubectl/client-side.ts';
import { kubectlServerSide } from '../../../src/appliers/kubectl/server-side.ts';
import { apiClient } from '../../../src/appliers/requests.ts';
import { crdFor } from '../../support/crd.ts';

export const RECORDING = new URL('recordings/kubectl.json', import.meta.url);

export const WIDGET_CRD = crdFor('kubectl.example.com', 'Widget', {
  spec: {
    type: 'object',
    properties: {
      size: { type: 'integer' },
      colour: { type: 'string' },
      tags: { type: 'array', items: { type: 'string' } },
    },
  },
});

const configMap = (data, metadata = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data });
const secret = (stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: {}, stringData });
const widget = (spec) => ({ apiVersion: 'kubectl.example.com/v1', kind: 'Widget', metadata: {}, spec });
const service = (...ports) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: {},
  spec: { clusterIP: 'None', selector: { app: 'a' }, ports },
});
const deployment = (spec = {}, container = {}, pod = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: {},
  spec: {
    selector: { matchLabels: { app: 'a' } },
    template: {
      metadata: { labels: { app: 'a' } },
      spec: { containers: [{ name: 'c', image: 'app:1', ...container }], ...pod },
    },
    ...spec,
  },
});
export const autoscaler = (maxReplicas) => ({
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  metadata: {},
  spec: {
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    maxReplicas,
    metrics: [
      { type: 'Resource', resource: { name: 'memory', target: { type: 'AverageValue', averageValue: '200Mi' } } },
    ],
  },
});
const env = (...pairs) => deployment({}, { env: pairs.map((pair) => ({ name: pair[0], value: pair.slice(2) })) });
const ENV = '.spec.template.spec.containers[name="c"].env';

/** Each step is one kubectl command, given the object on stdin. A last step also has the client that plans it. */
const clientSide = (object) => ({ object, args: ['apply'], client: kubectlClientSide('kubectl-client-side-apply') });
const serverSide = (object, manager = 'kubectl', force = false) => ({
  object,
  args: ['apply', '--server-side', `--field-manager=${manager}`, `--force-conflicts=${force}`],
  client: kubectlServerSide(manager, force),
});
const bareApply = (object) => ({ object, client: apiClient('kubectl', false) });
const create = (object, ...flags) => ({ object, args: ['create', ...flags] });
const patch = (change, type = 'strategic') => ({
  args: ['patch', `--type=${type}`, `--patch=${JSON.stringify(change)}`],
});
const scale = (replicas) => ({ args: ['scale', `--replicas=${replicas}`] });
const setEnv = (setting) => ({ args: ['set', 'env', setting] });
const clearEntries = patch({ metadata: { managedFields: [{}] } }, 'merge');
const ANNOTATION = '.metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]';
export const present = Symbol.for('present');

export const HISTORIES: readonly {
  name: string;
  steps: any[];
  action: string;
  /** Fields of the stored object afterwards. Undefined means absent. */
  values?: Record<string, unknown>;
  managers?: string[];
  conflicts?: string[];
  retained?: string[];
  overwrites?: string[];
  caveats?: string[];
}[] = [
  {
    name: 'a client-side create has both managedFields and the annotation',
    steps: [clientSide(configMap({ a: '1' }))],
    action: 'create',
    values: { [ANNOTATION]: present },
    managers: ['kubectl-client-side-apply'],
  },
  {
    name: 'an unchanged client-side apply changes nothing',
    steps: [clientSide(deployment()), clientSide(deployment())],
    action: 'unchanged',
  },
  {
    name: 'the move to server-side passes changed values, deletes dropped fields and keeps the annotation',
    steps: [clientSide(configMap({ a: '1', b: '2' })), serverSide(configMap({ a: '9' }))],
    action: 'update',
    values: { '.data': { a: '9' }, [ANNOTATION]: present },
    managers: ['kubectl', 'kubectl-last-applied'],
  },
  {
    name: 'under another manager, a changed value conflicts with client-side apply',
    steps: [clientSide(configMap({ a: '1', b: '2' })), serverSide(configMap({ a: '9' }), 'ci')],
    action: 'conflict',
    conflicts: ['.data.a kubectl-client-side-apply'],
  },
  {
    name: 'under another manager, an apply that passes takes dropped fields and the annotation with it',
    steps: [clientSide(configMap({ a: '1', b: '2' })), serverSide(configMap({ a: '1' }), 'ci')],
    action: 'update',
    values: { '.data': { a: '1' }, [ANNOTATION]: undefined },
    managers: ['ci'],
  },
  {
    name: 'a bare apply as kubectl is forgiven its conflicts, but dropped fields stay',
    steps: [clientSide(configMap({ a: '1', b: '2' })), bareApply(configMap({ a: '9' }))],
    action: 'update',
    values: { '.data': { a: '9', b: '2' } },
    managers: ['kubectl', 'kubectl-client-side-apply'],
    retained: ['.data.b other-owner'],
  },
  {
    name: 'a field edited by hand since the last client-side apply conflicts with its editor',
    steps: [clientSide(configMap({ a: '1' })), patch({ data: { a: '5' } }), serverSide(configMap({ a: '1' }))],
    action: 'conflict',
    conflicts: ['.data.a kubectl-patch'],
  },
  {
    name: 'force overwrites that edit',
    steps: [
      clientSide(configMap({ a: '1' })),
      patch({ data: { a: '5' } }),
      serverSide(configMap({ a: '1' }), 'kubectl', true),
    ],
    action: 'update',
    values: { '.data.a': '1' },
    overwrites: ['.data.a kubectl-patch'],
  },
  {
    name: 'a migrated object can go back to client-side apply, and dropped fields go',
    steps: [
      clientSide(configMap({ a: '1' })),
      serverSide(configMap({ a: '1', b: '2' })),
      clientSide(configMap({ a: '1' })),
    ],
    action: 'update',
    values: { '.data': { a: '1' } },
  },
  {
    name: 'an object created server-side has no annotation, so client-side apply keeps dropped fields',
    steps: [serverSide(configMap({ a: '1', b: '2' })), clientSide(configMap({ a: '1' }))],
    action: 'update',
    values: { '.data': { a: '1', b: '2' } },
    retained: ['.data.b other-owner'],
    caveats: ['NO_LAST_APPLIED'],
  },
  {
    name: 'kubectl does not migrate what kubectl create owns',
    steps: [create(deployment({ minReadySeconds: 7 })), serverSide(deployment())],
    action: 'unchanged',
    values: { '.spec.minReadySeconds': 7 },
    managers: ['kubectl', 'kubectl-create'],
    retained: ['.spec.minReadySeconds other-owner'],
  },
  {
    name: 'kubectl migrates what kubectl create --save-config owns',
    steps: [create(configMap({ a: '1', b: '2' }), '--save-config'), serverSide(configMap({ a: '1' }))],
    action: 'update',
    values: { '.data': { a: '1' } },
    managers: ['kubectl', 'kubectl-last-applied'],
  },
  {
    name: 'kubectl migrates before-first-apply when that owns the annotation',
    steps: [clientSide(configMap({ a: '1', b: '2' })), clearEntries, serverSide(configMap({ a: '1' }))],
    action: 'update',
    values: { '.data': { a: '1' } },
    caveats: ['NO_MANAGED_FIELDS'],
  },
  {
    name: 'the move deletes a default that no longer applies',
    steps: [clientSide(deployment({}, { image: 'app:latest' })), clientSide(deployment()), serverSide(deployment())],
    action: 'update',
    values: { '.spec.template.spec.containers[0].imagePullPolicy': 'IfNotPresent' },
  },
  {
    name: 'client-side apply silently overwrites a hand edit',
    steps: [clientSide(env('A=1')), setEnv('A=2'), clientSide(env('A=1'))],
    action: 'update',
    values: { [`${ENV}[0].value`]: '1' },
    overwrites: [`${ENV}[name="A"].value kubectl-set`],
  },
  {
    name: 'client-side apply keeps what was added by hand',
    steps: [clientSide(env('A=1')), setEnv('B=2'), clientSide(env('A=1'))],
    action: 'unchanged',
  },
  {
    name: 'client-side apply resets dropped replicas, even after a scaler changed them',
    steps: [clientSide(deployment({ replicas: 2 })), scale(5), clientSide(deployment())],
    action: 'update',
    values: { '.spec.replicas': 1 },
    overwrites: ['.spec.replicas kubectl'],
  },
  {
    name: 'server-side apply keeps dropped replicas once a scaler has changed them',
    steps: [serverSide(deployment({ replicas: 2 })), scale(5), serverSide(deployment())],
    action: 'unchanged',
    values: { '.spec.replicas': 5 },
  },
  {
    name: "a dropped list item takes another manager's field inside it along",
    steps: [serverSide(env('A=1')), setEnv('A=2'), serverSide(deployment())],
    action: 'update',
    values: { [ENV]: undefined },
    overwrites: [`${ENV}[name="A"].value kubectl-set`],
  },
  {
    name: 'a dropped field stays while another applier owns it too',
    steps: [serverSide(env('A=1'), 'ops'), serverSide(env('A=1')), serverSide(deployment())],
    action: 'unchanged',
    retained: [`${ENV}[name="A"] co-owned`],
  },
  {
    name: 'a dropped serviceAccountName comes back from its alias',
    steps: [serverSide(deployment({}, {}, { serviceAccountName: 'robot' })), serverSide(deployment())],
    action: 'unchanged',
    retained: ['.spec.template.spec.serviceAccountName restored'],
  },
  {
    name: 'a dropped field that had its default value stays',
    steps: [serverSide(deployment({ replicas: 1 })), serverSide(deployment())],
    action: 'unchanged',
    retained: ['.spec.replicas default'],
  },
  {
    name: 'a key dropped from stringData stays in data under client-side apply',
    steps: [clientSide(secret({ a: '1', b: '2' })), clientSide(secret({ a: '1' }))],
    action: 'update',
    values: { '.data': { a: 'MQ==', b: 'Mg==' } },
    retained: ['.data.b string-data'],
  },
  {
    name: 'client-side apply copies stringData into the annotation in clear',
    steps: [clientSide(secret({ a: 'clear' })), clientSide(secret({ a: 'clear' }))],
    action: 'unchanged',
    values: { [ANNOTATION]: /"stringData":\{"a":"clear"\}/ },
  },
  {
    name: 'client-side apply can switch to Recreate',
    steps: [clientSide(deployment()), clientSide(deployment({ strategy: { type: 'Recreate' } }))],
    action: 'update',
    values: { '.spec.strategy': { type: 'Recreate' } },
  },
  {
    name: 'client-side apply stores two variables of one name',
    steps: [clientSide(env('A=1', 'A=2'))],
    action: 'create',
    values: { [`${ENV}[1].value`]: '2' },
  },
  {
    name: 'listing only one of them later deletes both',
    steps: [clientSide(env('A=1', 'A=2', 'B=3')), clientSide(env('A=2', 'B=3'))],
    action: 'update',
    values: { [ENV]: [{ name: 'B', value: '3' }] },
  },
  {
    name: 'kubectl cannot patch duplicates that stand apart',
    steps: [clientSide(env('A=1', 'B=2')), clientSide(env('A=3', 'B=4', 'A=5'))],
    action: 'invalid',
  },
  {
    name: 'an item that the manifest now lists twice has not been dropped',
    steps: [clientSide(env('A=1', 'B=2')), clientSide(env('A=2', 'A=1', 'B=3'))],
    action: 'update',
  },
  {
    name: 'a UDP port added beside a TCP port of its number is silently lost',
    steps: [
      clientSide(service({ name: 'tcp', port: 53, protocol: 'TCP' })),
      clientSide(service({ name: 'tcp', port: 53, protocol: 'TCP' }, { name: 'udp', port: 53, protocol: 'UDP' })),
    ],
    action: 'update',
    values: { '.spec.ports[1]': undefined },
  },
  {
    name: 'a client-side create leaves out a null in a string map',
    steps: [clientSide(configMap({ a: '1', b: null }))],
    action: 'create',
    values: { '.data': { a: '1' } },
  },
  {
    name: 'a client-side apply deletes a key that is set to null',
    steps: [clientSide(configMap({ a: '1', b: '2' })), clientSide(configMap({ a: '1', b: null }))],
    action: 'update',
    values: { '.data': { a: '1' } },
  },
  {
    name: 'a client-side create leaves out a null in a custom resource',
    steps: [clientSide(widget({ size: 1, colour: null }))],
    action: 'create',
    values: { '.spec': { size: 1 } },
  },
  {
    name: 'a custom resource gets a merge patch, which replaces lists whole',
    steps: [
      clientSide(widget({ size: 1, tags: ['a'] })),
      patch({ spec: { colour: 'red', tags: ['a', 'b'] } }, 'merge'),
      clientSide(widget({ tags: ['a'] })),
    ],
    action: 'update',
    values: { '.spec': { colour: 'red', tags: ['a'] } },
    overwrites: ['.spec.tags kubectl-patch'],
  },
  {
    name: 'kubectl cannot change a list inside an item that the live object has lost',
    steps: [
      clientSide(deployment({}, { ports: [{ containerPort: 80 }] })),
      patch([{ op: 'replace', path: '/spec/template/spec/containers/0/name', value: 'other' }], 'json'),
      clientSide(deployment({}, { ports: [{ containerPort: 81 }] })),
    ],
    action: 'invalid',
    caveats: ['STRAY_DIRECTIVES'],
  },
  {
    name: 'client-side apply refuses an unknown field',
    steps: [clientSide(deployment()), clientSide(deployment({ replica: 3 }))],
    action: 'invalid',
  },
  {
    name: "client-side apply merges finalizers with other managers'",
    steps: [
      clientSide(configMap({}, { finalizers: ['example.com/a', 'example.com/b'] })),
      patch({ metadata: { finalizers: ['example.com/c'] } }),
      clientSide(configMap({}, { finalizers: ['example.com/b'] })),
    ],
    action: 'update',
    values: { '.metadata.finalizers': ['example.com/c', 'example.com/b'] },
  },
  {
    name: 'any client-side change takes the metrics of an autoscaler with an amount such as 200Mi',
    steps: [clientSide(autoscaler(3)), patch({ spec: { minReplicas: 2 } }), clientSide(autoscaler(4))],
    action: 'update',
    managers: ['kubectl-client-side-apply', 'kubectl-patch'],
    caveats: ['OWNER_UNCERTAIN'],
  },
  {
    name: 'metrics that client-side apply already owns stay with it',
    steps: [clientSide(autoscaler(3)), clientSide(autoscaler(4))],
    action: 'update',
    managers: ['kubectl-client-side-apply'],
  },
];

export const NAMESPACE = 'kubectl-histories';

/** A step's object under the name that its history uses. */
export function named(object, history: string) {
  const name = history
    .toLowerCase()
    .replace(/[^a-z]+/g, '-')
    .slice(0, 60)
    .replace(/-$/, '');
  return { ...object, metadata: { ...object.metadata, name, namespace: NAMESPACE } };
}
