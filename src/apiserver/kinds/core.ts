import { type JsonMap, at, listAt, withAt } from '../../manifest/value.ts';
import { checkPodSpec, checkTemplate } from '../checks/workload.ts';
import { type KindRules, editedByAdmission } from './rules.ts';

const FINALIZERS = ['spec', 'finalizers'];

/** A claim's two ways of naming its source are kept equal. */
function mirrorDataSource(claim: JsonMap): JsonMap {
  const [source, reference] = [at(claim, 'spec', 'dataSource'), at(claim, 'spec', 'dataSourceRef')];
  if (source && !reference) return withAt(claim, ['spec', 'dataSourceRef'], source);
  return reference && !source ? withAt(claim, ['spec', 'dataSource'], reference) : claim;
}

export const CORE_RULES: Readonly<Record<string, KindRules>> = {
  Namespace: {
    create: (object) => withAt(object, FINALIZERS, [...new Set([...listAt(object, ...FINALIZERS), 'kubernetes'])]),
    update: (object, live) => withAt(object, FINALIZERS, at(live, ...FINALIZERS)),
  },
  Node: { createsStatus: true },
  PersistentVolume: { caveats: editedByAdmission('a finalizer') },
  PersistentVolumeClaim: {
    create: mirrorDataSource,
    update: mirrorDataSource,
    caveats: editedByAdmission('a finalizer and the default storage class'),
  },
  Pod: {
    check: (object) => checkPodSpec(object, ['spec']),
    caveats: editedByAdmission('a service account with its token volume, tolerations and a priority'),
    countsGenerations: true,
  },
  PodTemplate: { countsGenerations: true },
  ReplicationController: { check: checkTemplate, countsGenerations: true },
};
