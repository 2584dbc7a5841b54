import { compareText } from '../../model/text/text-order.ts';

/** The order in which Helm writes a chart's objects. Other kinds follow, by their names. */
const KINDS = `PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
  ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment
  HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration
  ValidatingWebhookConfiguration`.split(/\s+/);

/** Compares two kinds by when Helm writes them. */
export function compareKinds(left: string, right: string): number {
  const rank = (kind: string): number => (KINDS.includes(kind) ? KINDS.indexOf(kind) : KINDS.length);
  return rank(left) - rank(right) || compareText(left, right);
}
