// What Argo CD and Flux do to an object with a past. `test/cluster/gitops.test.ts` replays each history against a real
// server and records it; `gitops.test.ts` holds the plan to that recording, and to the fact that the row names.
import type { Step } from '../support/gitops/plan.ts';
import { present } from './kubectl-histories.ts';

export const RECORDING = new URL('./recordings/gitops.json', import.meta.url);
export const NAMESPACE = 'gitops';

const K = 'kustomize.toolkit.fluxcd.io/';
const RBAC = 'rbac.authorization.k8s.io';
const marked = (key: string, value: string, object, place = 'annotations') => ({
  ...object,
  metadata: { ...object.metadata, [place]: { [key]: value } },
});
const withOptions = (options: string, object) => marked('argocd.argoproj.io/sync-options', options, object);
const configMap = (data, more = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: {}, data, ...more });
const [AB, A] = [configMap({ a: '1', b: '2' }), configMap({ a: '1' })];
const frozen = (a: string) => configMap({ a }, { immutable: true });
const secret = (stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: {}, stringData });
const service = (port) => ({ apiVersion: 'v1', kind: 'Service', metadata: {}, spec: { ports: [port] } });
const widget = (spec) => ({ apiVersion: 'kubectl.example.com/v1', kind: 'Widget', metadata: {}, spec });
const pod = (container = {}, app = 'a') => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: 'c', image: 'app:1', ...container }] },
});
const deployment = (spec = {}, container = {}, app = 'a') => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: {},
  spec: { selector: { matchLabels: { app } }, template: pod(container, app), ...spec },
});
const job = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: {},
  spec: { template: { spec: { ...pod().spec, restartPolicy: 'Never' } } },
};
const role = (verbs, more = {}, kind = 'Role') => ({
  apiVersion: `${RBAC}/v1`,
  kind,
  metadata: {},
  rules: [{ apiGroups: [''], resources: ['pods'], verbs, ...more }],
});
const binding = (name: string, users = ['ann'], group: object = { apiGroup: RBAC }) => ({
  apiVersion: `${RBAC}/v1`,
  kind: 'RoleBinding',
  metadata: {},
  roleRef: { ...group, kind: 'Role', name },
  subjects: users.map((user) => ({ apiGroup: RBAC, kind: 'User', name: user })),
});
const autoscaler = (maxReplicas: number) => ({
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
const namespace = (labels) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { labels } });

const argo = (object, ...options: string[]): Step => ({ object, argocd: options });
const argoServerSide = (object, ...options: string[]) => argo(object, 'ServerSideApply=true', ...options);
const flux = (object, spec = {}): Step => ({ object, flux: spec });
const kubectl = (object, ...args: string[]): Step => ({ object, kubectl: args });
const patch = (change, ...flags: string[]) =>
  kubectl(undefined, 'patch', '--type=merge', `--patch=${JSON.stringify(change)}`, ...flags);
const addX = patch({ data: { x: '9' } });
const scale = kubectl(undefined, 'scale', '--replicas=5');
const autoscale: Step = {
  request: {
    query: '/scale?fieldManager=kube-controller-manager',
    type: 'application/merge-patch+json',
    body: { spec: { replicas: 5 } },
  },
};
const setEnv = kubectl(undefined, 'set', 'env', 'DEBUG=1');
const restart = kubectl(undefined, 'rollout', 'restart');

const LAST_APPLIED = '.metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]';
const CONTAINER = '.spec.template.spec.containers[name="c"]';
const RESTARTED = '.spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]';

export interface History {
  name: string;
  steps: Step[];
  action: string;
  /** Fields of the stored object afterwards. Undefined means absent. */
  values?: Record<string, unknown>;
  managers?: string[];
  warnings?: string[];
  errors?: string[];
  restartsPods?: boolean;
}

const row = (name: string, steps: Step[], action: string, more: Partial<History> = {}): History => ({
  name,
  steps,
  action,
  ...more,
});

const ARGO_CD = [
  row('Argo CD is client-side by default', [argo(A)], 'create', {
    values: {
      [LAST_APPLIED]: present,
      '.metadata.annotations["argocd.argoproj.io/tracking-id"]': /^shop:\/ConfigMap:gitops\//,
    },
    managers: ['argocd-controller/Update'],
  }),
  row('a client-side sync deletes what the manifest dropped', [argo(AB), argo(A)], 'update', {
    values: { '.data.b': undefined },
  }),
  row(
    'a client-side sync patches a custom resource',
    [argo(widget({ size: 1, colour: 'red' })), argo(widget({ size: 2 }))],
    'update',
    {
      values: { '.spec': { size: 2 } },
    },
  ),
  row('the reconcile creates a role, under the name of the executable', [argo(role(['get']))], 'create', {
    managers: ['argocd-application-controller/Update', 'argocd-controller/Update'],
  }),
  row('a cluster role is marked with the destination namespace', [argo(role(['get'], {}, 'ClusterRole'))], 'create', {
    values: { '.metadata.annotations["argocd.argoproj.io/tracking-id"]': /ClusterRole:gitops\// },
  }),
  row(
    'the apply after the reconcile takes a verb away',
    [argo(role(['get', 'list'])), argo(role(['get', 'watch']))],
    'update',
    {
      values: { '.rules': role(['get', 'watch']).rules },
    },
  ),
  row(
    'the apply after the reconcile takes a subject away',
    [argo(binding('a', ['ann', 'bob'])), argo(binding('a', ['cy']))],
    'update',
    {
      values: { '.subjects': binding('a', ['cy']).subjects },
    },
  ),
  row('the reconcile recreates a binding whose role changes', [argo(binding('a')), argo(binding('b'))], 'update', {
    values: { '.roleRef.name': 'b' },
    warnings: ['RECREATED'],
  }),
  row(
    'a roleRef without its group is recreated on every sync',
    [argo(binding('a', ['ann'], {})), argo(binding('a', ['ann'], {}))],
    'update',
    {
      warnings: ['RECREATED'],
    },
  ),
  row(
    'a server-side sync skips the reconcile, so a new role is refused',
    [argoServerSide(binding('a')), argoServerSide(binding('b'))],
    'invalid',
    {
      errors: ['IMMUTABLE_FIELD'],
    },
  ),
  row(
    "a server-side sync takes over kubectl's client-side fields",
    [kubectl(AB, 'apply'), argoServerSide(A)],
    'update',
    {
      values: { '.data.b': undefined, [LAST_APPLIED]: undefined },
      managers: ['argocd-controller/Apply'],
    },
  ),
  row("kubectl's own fold moves Argo CD's client-side entry", [argo(AB), argoServerSide(A)], 'update', {
    values: { '.data.b': undefined, [LAST_APPLIED]: undefined },
    managers: ['argocd-controller/Apply'],
  }),
  row(
    'ClientSideApplyMigration=false does not stop that fold',
    [kubectl(AB, 'apply'), argoServerSide(A, 'ClientSideApplyMigration=false')],
    'update',
    {
      values: { '.data.b': undefined },
    },
  ),
  row(
    'the fold of an autoscaler takes its metrics',
    [kubectl(autoscaler(3), 'apply'), argoServerSide(autoscaler(4))],
    'update',
  ),
  row(
    "kubectl's fold of an autoscaler takes its metrics",
    [argo(autoscaler(3)), argoServerSide(autoscaler(4))],
    'update',
  ),
  row('kubectl create is never folded', [kubectl(AB, 'create'), argoServerSide(A)], 'update', {
    values: { '.data.b': '2' },
    managers: ['argocd-controller/Apply', 'kubectl-create/Update'],
  }),
  row(
    "the manifest's ServerSideApply=false wins",
    [argoServerSide(withOptions('ServerSideApply=false', A))],
    'create',
    {
      managers: ['argocd-controller/Update'],
    },
  ),
  row(
    "a replace loses others' fields and the annotation",
    [argo(A), addX, argoServerSide(A, 'Replace=true')],
    'update',
    {
      values: { '.data.x': undefined, [LAST_APPLIED]: undefined },
      warnings: ['EDIT_LOST'],
    },
  ),
  row('a replace creates what is absent', [argo(A, 'Replace=true')], 'create', {
    managers: ['argocd-application-controller/Update'],
  }),
  row('Replace=true on the live object counts', [argo(withOptions('Replace=true', A)), addX, argo(A)], 'update', {
    values: { '.data.x': undefined },
    warnings: ['EDIT_LOST'],
  }),
  row('force leaves a valid patch alone', [argo(AB), argo(A, 'Force=true')], 'update'),
  row(
    'force recreates for an immutable field',
    [argo(deployment()), argo(deployment({}, {}, 'b'), 'Force=true')],
    'update',
    {
      warnings: ['RECREATED'],
      restartsPods: true,
    },
  ),
  row(
    'force puts the old object back when the new one is invalid',
    [argo(deployment()), argo(deployment({ replicas: -1 }), 'Force=true')],
    'invalid',
    {
      warnings: ['RESTORED'],
      errors: ['INVALID_VALUE'],
      restartsPods: true,
    },
  ),
  row('force deletes even for a wrong type', [argo(A), argo(configMap({ a: 1 }), 'Force=true')], 'invalid', {
    warnings: ['RESTORED'],
    errors: ['WRONG_TYPE'],
  }),
  row('a forced replace always recreates', [argo(job), argo(job, 'Replace=true', 'Force=true')], 'update', {
    warnings: ['RECREATED'],
    restartsPods: true,
  }),
  row(
    'a forced replace with a bad manifest leaves nothing',
    [argo(A), argo(configMap({ 'a b': '1' }), 'Replace=true', 'Force=true')],
    'invalid',
    {
      warnings: ['LEFT_DELETED'],
      errors: ['INVALID_VALUE'],
    },
  ),
  row(
    'a forced replace spares a namespace',
    [argo(namespace({ a: '1' })), argo(namespace({ a: '2' }), 'Replace=true', 'Force=true')],
    'update',
  ),
  row('force does not go with server-side apply', [argoServerSide(A), argoServerSide(AB, 'Force=true')], 'invalid', {
    errors: ['OPTIONS_CONFLICT'],
  }),
  row(
    'a hook is deleted and created again',
    [1, 2].map(() => argo(marked('argocd.argoproj.io/hook', 'PreSync', job))),
    'update',
    {
      values: { '.metadata.finalizers': undefined },
      warnings: ['RECREATED'],
      restartsPods: true,
    },
  ),
];

const FLUX = [
  row(
    'Flux adds its labels and commonMetadata at the top only',
    [flux(deployment(), { commonMetadata: { labels: { team: 'a' }, annotations: { note: 'b' } } })],
    'create',
    {
      values: {
        '.metadata.labels': { [`${K}name`]: 'shop', [`${K}namespace`]: 'default', team: 'a' },
        '.spec.template.metadata.labels': { app: 'a' },
      },
      managers: ['kustomize-controller/Apply'],
    },
  ),
  row(
    'Flux sends a Go round trip',
    [flux(deployment({ paused: false }, { ports: [{ containerPort: 80 }], resources: { limits: { cpu: 0.5 } } }))],
    'create',
    {
      values: {
        '.metadata.managedFields[0].fieldsV1["f:spec"]["f:strategy"]': {},
        '.metadata.managedFields[0].fieldsV1["f:spec"]["f:paused"]': undefined,
      },
    },
  ),
  row(
    'Flux claims the target port that a Service leaves out',
    [flux(service({ port: 80 })), flux(service({ port: 81 }))],
    'update',
    {
      values: { '.spec.ports[0].targetPort': 81 },
    },
  ),
  row(
    'Flux sends stringData as data, so a dropped key goes',
    [flux(secret({ a: 'one', b: 'two' })), flux(secret({ a: 'one' }))],
    'update',
    {
      values: { '.data.b': undefined },
    },
  ),
  row(
    'a role makes no round trip, so its unknown field is refused',
    [flux({ ...role(['get']), rule: [] })],
    'invalid',
    { errors: ['UNKNOWN_FIELD'] },
  ),
  row(
    'after a wrong type the object is sent as written',
    [flux(deployment()), flux(deployment({ replicas: 'two' }), { force: true })],
    'invalid',
    {
      errors: ['WRONG_TYPE'],
    },
  ),
  row("Flux takes over kubectl's client-side fields and annotation", [kubectl(AB, 'apply'), flux(A)], 'update', {
    values: { '.data.b': undefined, [LAST_APPLIED]: undefined },
    managers: ['kustomize-controller/Apply'],
  }),
  row("Flux takes over kubectl's server-side fields", [kubectl(AB, 'apply', '--server-side'), flux(A)], 'update', {
    warnings: ['EDIT_LOST'],
    values: { '.data.b': undefined },
  }),
  row(
    'the cleanup of an autoscaler takes its metrics',
    [kubectl(autoscaler(3), 'apply'), flux(autoscaler(4))],
    'update',
  ),
  row('Flux deletes what a later kubectl apply added', [flux(A), kubectl(AB, 'apply'), flux(A)], 'update', {
    values: { '.data.b': undefined },
    warnings: ['EDIT_LOST'],
  }),
  row(
    'Flux removes its obsolete marks',
    [
      flux(A),
      patch(
        { metadata: { labels: { 'fluxcd.io/sync-gc-mark': 'x' }, annotations: { [`${K}checksum`]: 'y' } } },
        '--field-manager=flux',
      ),
      flux(A),
    ],
    'update',
    {
      values: { '.metadata.annotations': undefined },
    },
  ),
  row(
    'a change of ownership alone is not applied',
    [flux(A), patch({ data: { b: '2' } }, '--field-manager=other'), flux(AB)],
    'unchanged',
    {
      values: { '.metadata.managedFields[manager="kustomize-controller"].fieldsV1["f:data"]': { 'f:a': {} } },
    },
  ),
  row(
    'a new finalizer alone is not applied',
    [flux(A), flux({ ...A, metadata: { finalizers: ['example.com/a'] } })],
    'unchanged',
  ),
  row(
    'ssa: Merge keeps a hand edit',
    [flux(marked(`${K}ssa`, 'merge', A)), addX, flux(marked(`${K}ssa`, 'merge', AB))],
    'update',
    { values: { '.data.x': '9' } },
  ),
  row('ssa: IfNotPresent skips what exists', [flux(A), flux(marked(`${K}ssa`, 'IfNotPresent', AB))], 'unchanged'),
  row('ssa: Ignore skips even the create', [flux(marked(`${K}ssa`, 'Ignore', A, 'labels'))], 'unchanged'),
  row(
    'reconcile: disabled counts on the live object',
    [flux(A), patch({ metadata: { annotations: { [`${K}reconcile`]: 'disabled' } } }), flux(AB)],
    'unchanged',
  ),
  row('Flux refuses an immutable change without force', [flux(frozen('1')), flux(frozen('2'))], 'invalid', {
    errors: ['IMMUTABLE_FIELD'],
  }),
  row('force: enabled recreates', [flux(frozen('1')), flux(marked(`${K}force`, 'Enabled', frozen('2')))], 'update', {
    warnings: ['RECREATED'],
  }),
  row(
    'spec.force with a bad manifest leaves the object deleted',
    [flux(deployment()), flux(deployment({ replicas: -1 }), { force: true })],
    'invalid',
    {
      warnings: ['LEFT_DELETED'],
      errors: ['INVALID_VALUE'],
    },
  ),
  row(
    'Flux resets the replicas of a Deployment from kubectl create',
    [kubectl(deployment({ replicas: 3 }), 'create'), flux(deployment())],
    'update',
    {
      values: { '.spec.replicas': 1 },
      warnings: ['EDIT_LOST'],
    },
  ),
  row(
    'without managedFields, the first run keeps unlisted fields',
    [kubectl(AB, 'create'), patch({ metadata: { managedFields: [{}] } }), flux(A)],
    'update',
    {
      values: { '.data.b': '2' },
    },
  ),
  row(
    'without managedFields, the second run deletes them',
    [kubectl(AB, 'create'), patch({ metadata: { managedFields: [{}] } }), flux(A), flux(A)],
    'update',
    {
      values: { '.data.b': undefined },
    },
  ),
];

/** The same edit under each way of applying. */
const SURPRISES = Object.entries({
  'Argo CD client-side': argo,
  'Argo CD server-side': argoServerSide,
  Flux: flux,
}).flatMap(([who, sync], column) => {
  const [isClientSide, isFlux] = [column === 0, column === 2];
  const added = (what: string, object, edit: Step, field: string) =>
    row(
      `${who} ${isFlux ? 'deletes' : 'keeps'} what ${what} added`,
      [sync(object), edit, sync(object)],
      isFlux ? 'update' : 'unchanged',
      {
        values: { [field]: isFlux ? undefined : present },
        warnings: isFlux ? ['EDIT_LOST'] : [],
        restartsPods: isFlux && object.kind === 'Deployment',
      },
    );
  const two = deployment({ replicas: 2 });
  return [
    added('kubectl patch', A, addX, '.data.x'),
    added('kubectl set env', deployment(), setEnv, `${CONTAINER}.env`),
    added('kubectl rollout restart', deployment(), restart, RESTARTED),
    row(
      `${who} keeps what another manager added`,
      [sync(A), patch({ data: { x: '9' } }, '--field-manager=ops'), sync(A)],
      'unchanged',
      { values: { '.data.x': '9' } },
    ),
    row(`${who} undoes kubectl scale`, [sync(two), scale, sync(two)], 'update', {
      values: { '.spec.replicas': 2 },
      warnings: ['EDIT_LOST'],
    }),
    row(`${who} undoes an autoscaler`, [sync(two), autoscale, sync(two)], 'update', {
      values: { '.spec.replicas': 2 },
      warnings: ['TAKEN_FROM_AUTOSCALER'],
    }),
    row(
      `${who}, when scaled replicas are dropped`,
      [sync(two), autoscale, sync(deployment())],
      isClientSide ? 'update' : 'unchanged',
      {
        values: { '.spec.replicas': isClientSide ? 1 : 5 },
        warnings: isClientSide ? ['TAKEN_FROM_AUTOSCALER'] : [],
      },
    ),
    row(
      `${who}, on an unknown field`,
      [sync(deployment({ replica: 3 }))],
      column === 1 ? 'invalid' : 'create',
      column === 1 ? { errors: ['UNKNOWN_FIELD'] } : { warnings: ['FIELD_DROPPED'] },
    ),
  ];
});

/** Each step has its object, named after the row. */
export const HISTORIES = [...ARGO_CD, ...FLUX, ...SURPRISES].map((history) => {
  const name = history.name
    .toLowerCase()
    .replace(/[^a-z]+/g, '-')
    .slice(0, 60)
    .replace(/-$/, '');
  const named = (object) => ({
    ...object,
    metadata: { ...object.metadata, name, ...(!/^(Cluster|Namespace)/.test(object.kind) && { namespace: NAMESPACE }) },
  });
  return {
    ...history,
    steps: history.steps.map((step) => ({ ...step, object: named(step.object ?? history.steps[0].object) })),
  };
});
