import { identityOf } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { compareText } from '../../model/text/text-order.ts';
import { kindOrder } from '../kind-order.ts';
import { hookOf, waveOf } from './hooks.ts';

const compareKinds = kindOrder(`Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
  ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment
  HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService`);
const PHASES = ['PreSync', 'Sync', 'PostSync'];

/** Argo CD moves a Namespace or a CRD ahead of the objects that need it, whatever its wave. */
function phaseOf(object: JsonMap): number {
  if (['Namespace', 'CustomResourceDefinition'].includes(identityOf(object).kind)) return -1;
  return PHASES.indexOf(hookOf(object)?.phases[0] ?? 'Sync');
}

/** The order of a sync: by phase, wave, kind and name. */
export function syncOrder(left: JsonMap, right: JsonMap): number {
  const [a, b] = [identityOf(left), identityOf(right)];
  return (
    phaseOf(left) - phaseOf(right) ||
    waveOf(left) - waveOf(right) ||
    compareKinds(a.kind, b.kind) ||
    compareText(a.name, b.name)
  );
}
