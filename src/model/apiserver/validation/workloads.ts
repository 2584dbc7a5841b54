import { selects } from '../../object/selector.ts';
import { type Json, isEmpty, mapAt } from '../../object/value.ts';
import { notEmpty } from './empty.ts';
import { DNS_LABEL, PERCENT } from './formats.ts';
import {
  type GroupRules,
  type Rule,
  type Test,
  forbidden,
  invalid,
  is,
  isNew,
  needing,
  not,
  notNegative,
  oneOf,
  only,
  required,
  text,
  when,
} from './rules.ts';

const isZero = (count: Json | undefined): boolean => count === 0 || (typeof count === 'string' && /^0+%$/.test(count));

/** A number of pods, or a percentage of them. */
export function share(key: string, capped = true): Rule {
  return when(
    needing<Test>([key], (struct) => struct[key] !== undefined),
    ...notEmpty(key),
    notNegative(key),
    text(key, PERCENT),
    invalid(
      key,
      'cannot be above 100%',
      ({ [key]: count }) => capped && typeof count === 'string' && Number.parseInt(count) > 100,
    ),
  );
}

export const SELECTS_TEMPLATE = invalid(
  'template.metadata.labels',
  'must match the selector',
  (spec) => !selects(mapAt(spec, 'selector'), mapAt(spec, 'template')),
);

const RUNS_FOR_EVER = [
  notNegative('replicas', 'minReadySeconds'),
  only('template.spec.restartPolicy', 'Always'),
  forbidden('template.spec.activeDeadlineSeconds', 'in a workload whose pods are restarted'),
];
const WORKLOAD = [
  required('selector'),
  invalid('selector', 'cannot be empty', (spec) => isEmpty(spec['selector'])),
  SELECTS_TEMPLATE,
  ...RUNS_FOR_EVER,
];
const CAN_PROGRESS = invalid(
  'maxUnavailable',
  'cannot be 0 when maxSurge is 0',
  (one) => isZero(one['maxUnavailable']) && isZero(one['maxSurge']),
);
const onlyWhenRolling = when(
  not(is('type', 'RollingUpdate')),
  forbidden('rollingUpdate', 'unless the type is RollingUpdate'),
);

export const APPS_RULES: GroupRules = {
  DeploymentSpec: [
    ...WORKLOAD,
    notNegative('revisionHistoryLimit'),
    invalid(
      'progressDeadlineSeconds',
      'must be above minReadySeconds',
      (spec) => Number(spec['progressDeadlineSeconds']) <= Number(spec['minReadySeconds'] ?? 0),
    ),
  ],
  DeploymentStrategy: [onlyWhenRolling],
  RollingUpdateDeployment: [share('maxUnavailable'), share('maxSurge', false), CAN_PROGRESS],
  DaemonSetSpec: [...WORKLOAD, notNegative('revisionHistoryLimit')],
  RollingUpdateDaemonSet: [
    when(
      (_rolling, { outline }) => outline.updateStrategy === 'RollingUpdate',
      share('maxUnavailable'),
      share('maxSurge'),
      CAN_PROGRESS,
      invalid(
        'maxSurge',
        'must be 0 unless maxUnavailable is',
        (one) => !isZero(one['maxUnavailable']) && !isZero(one['maxSurge']),
      ),
    ),
  ],
  ReplicaSetSpec: WORKLOAD,
  StatefulSet: [when(isNew, text('metadata.name', DNS_LABEL))],
  StatefulSetSpec: [
    ...WORKLOAD,
    when(
      (_spec, { gates, creating }) => creating && gates.StatefulSetServiceNameValidation,
      text('serviceName', DNS_LABEL),
    ),
    notNegative('ordinals.start', 'updateStrategy.rollingUpdate.partition'),
  ],
  StatefulSetUpdateStrategy: [onlyWhenRolling],
  RollingUpdateStatefulSetStrategy: [
    share('maxUnavailable'),
    invalid('maxUnavailable', 'cannot be 0', (one) => isZero(one['maxUnavailable'])),
  ],
  StatefulSetPersistentVolumeClaimRetentionPolicy: ['whenDeleted', 'whenScaled'].map((key) =>
    oneOf(key, 'Retain', 'Delete'),
  ),
  ControllerRevision: [required('data'), notNegative('revision')],
};

export const CONTROLLER_RULES: GroupRules = {
  ReplicationControllerSpec: [
    required('selector', 'template'),
    invalid(
      'template.metadata.labels',
      'must match the selector',
      (spec) => !selects({ matchLabels: mapAt(spec, 'selector') }, mapAt(spec, 'template')),
    ),
    ...RUNS_FOR_EVER,
  ],
};
