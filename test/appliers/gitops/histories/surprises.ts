import type { Step } from '../../../support/gitops/plan.ts';
import { present } from '../../kubectl/histories.ts';
import {
  A,
  CONTAINER,
  RESTARTED,
  addX,
  argo,
  argoServerSide,
  autoscale,
  deployment,
  flux,
  patch,
  restart,
  row,
  scale,
  setEnv,
} from './parts.ts';

/** The same edit under each way of applying. */
export const SURPRISES = Object.entries({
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
