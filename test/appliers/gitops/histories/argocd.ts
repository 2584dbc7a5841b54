import { present } from '../../kubectl/histories.ts';
import {
  A,
  AB,
  LAST_APPLIED,
  addX,
  argo,
  argoServerSide,
  autoscale,
  autoscaler,
  binding,
  configMap,
  deployment,
  job,
  kubectl,
  marked,
  namespace,
  role,
  row,
  widget,
  withOptions,
} from './parts.ts';

export const ARGO_CD = [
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
  row(
    'a replace resets replicas that the manifest lacks',
    [argo(deployment(), 'Replace=true'), autoscale, argo(deployment(), 'Replace=true')],
    'update',
    {
      values: { '.spec.replicas': 1 },
      warnings: ['TAKEN_FROM_AUTOSCALER'],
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

  row(
    'the Application names another manager to migrate from',
    [kubectl(AB, 'create', '--field-manager=old'), { ...argoServerSide(A), migrateFrom: 'old' }],
    'update',
    {
      values: { '.data.b': undefined },
      managers: ['argocd-controller/Apply'],
      warnings: ['EDIT_LOST'],
    },
  ),
  row(
    'ClientSideApplyMigration=false leaves that manager alone',
    [
      kubectl(AB, 'create', '--field-manager=old'),
      { ...argoServerSide(A, 'ClientSideApplyMigration=false'), migrateFrom: 'old' },
    ],
    'update',
    {
      values: { '.data.b': '2' },
    },
  ),
  row('kubectl patch is not folded in a migration', [kubectl(AB, 'apply'), addX, argoServerSide(A)], 'update', {
    values: { '.data': { a: '1', x: '9' } },
    managers: ['argocd-controller/Apply', 'kubectl-patch/Update'],
  }),
  row(
    'Replace=false on the manifest does nothing',
    [argo(A), addX, argo(withOptions('Replace=false', A), 'Replace=true')],
    'update',
    {
      values: { '.data.x': undefined },
      warnings: ['EDIT_LOST'],
    },
  ),
];
