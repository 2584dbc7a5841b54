import { type JsonMap, at, isMap, listAt, mapAt, withAt } from '../../object/value.ts';
import type { Gates } from '../../schema/feature-gates.ts';
import { type Defaulter, type GroupDefaults, always, fill, fillUnder } from './fill.ts';

/** An internal field of a DaemonSet that `apps/v1` can only show as an annotation. */
export const TEMPLATE_GENERATION = ['metadata', 'annotations', 'deprecated.daemonset.template.generation'];

function rollingUpdate(defaults: JsonMap): Defaulter {
  return (sent) => {
    const strategy = fill(sent, { type: 'RollingUpdate' });
    return strategy['type'] === 'RollingUpdate' ? fillUnder(strategy, 'rollingUpdate', defaults) : strategy;
  };
}

function statefulSetSpec(sent: JsonMap): JsonMap {
  const spec = fill(sent, { podManagementPolicy: 'OrderedReady', replicas: 1, revisionHistoryLimit: 10 });
  const claims = listAt(spec, 'volumeClaimTemplates').filter(isMap);
  const typed = claims.map((claim) => ({ ...claim, apiVersion: 'v1', kind: 'PersistentVolumeClaim' }));
  const policy = { whenDeleted: 'Retain', whenScaled: 'Retain' };
  return fillUnder(
    claims.length ? { ...spec, volumeClaimTemplates: typed } : spec,
    'persistentVolumeClaimRetentionPolicy',
    policy,
  );
}

export const appsDefaults = (gates: Gates): GroupDefaults => ({
  DeploymentSpec: always({ replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 }),
  DeploymentStrategy: rollingUpdate({ maxSurge: '25%', maxUnavailable: '25%' }),
  DaemonSet: (set) => withAt(set, TEMPLATE_GENERATION, at(set, ...TEMPLATE_GENERATION) ?? '0'),
  DaemonSetSpec: always({ revisionHistoryLimit: 10 }),
  DaemonSetUpdateStrategy: rollingUpdate({ maxSurge: 0, maxUnavailable: 1 }),
  ReplicaSetSpec: always({ replicas: 1 }),
  StatefulSetSpec: statefulSetSpec,
  // Unlike a Deployment, a StatefulSet that states its type gets no default rollingUpdate.
  StatefulSetUpdateStrategy: (strategy) => {
    const rolls = !strategy['type'] || (strategy['type'] === 'RollingUpdate' && strategy['rollingUpdate']);
    if (!rolls) return strategy;
    const defaults = { partition: 0, ...(gates.MaxUnavailableStatefulSet && { maxUnavailable: 1 }) };
    return { type: 'RollingUpdate', rollingUpdate: fill(mapAt(strategy, 'rollingUpdate'), defaults) };
  },
});
