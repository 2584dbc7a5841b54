import { type Identity, groupKind, identityOf } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { compareText } from '../../model/text/text-order.ts';
import { kindOrder } from '../kind-order.ts';

const compareKinds = kindOrder(`CustomResourceDefinition Namespace ClusterRole ClusterRoleBinding ResourceQuota
  ServiceAccount Role RoleBinding ConfigMap Secret Service LimitRange Deployment StatefulSet CronJob PodDisruptionBudget`);

/** Flux applies CRDs, Namespaces and ClusterRoles first, then classes, then the rest. */
export function stageOf(identity: Identity): number {
  if (/^(?:Namespace$|CustomResourceDefinition\.|ClusterRole\.)/.test(groupKind(identity))) return 0;
  return identity.kind.endsWith('Class') ? 1 : 2;
}

/** The order of a reconciliation: by stage, kind, namespace and name, with webhook configurations last. */
export function reconcileOrder(left: JsonMap, right: JsonMap): number {
  const [a, b] = [identityOf(left), identityOf(right)];
  const isWebhook = ({ kind }: Identity): number => Number(kind.endsWith('WebhookConfiguration'));
  return (
    stageOf(a) - stageOf(b) ||
    isWebhook(a) - isWebhook(b) ||
    compareKinds(a.kind, b.kind) ||
    compareText(a.namespace, b.namespace) ||
    compareText(a.name, b.name)
  );
}
