import { type Identity, groupKind, identityOf, label } from '../../model/object/identity.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { compareText } from '../../model/text/text-order.ts';
import type { Halt, Refused } from '../gitops/controller.ts';
import { kindOrder } from '../kind-order.ts';
import { whyUnsendable } from '../requests.ts';
import { IGNORE_FAILS } from './drift.ts';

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

// Flux builds, then applies in stages, and prunes last. It applies a stage only if all the stage's dry runs pass.

const BEFORE_ANY_REQUEST = ['DUPLICATE_OBJECT', 'SOPS_NOT_DECRYPTED'];
/** What is applied before each stage. */
const EARLIER = ['', ' but CRDs, Namespaces and ClusterRoles', ' but CRDs, Namespaces, ClusterRoles and classes'];

function failingStage({ manifest, identity, errors }: Refused): number {
  const isUnbuilt = whyUnsendable(manifest.object).length > 0;
  if (isUnbuilt || errors.some(({ code }) => BEFORE_ANY_REQUEST.includes(code))) return 0;
  return stageOf(identity);
}

function passesDryRun({ errors, failsAfterDryRun }: Refused): boolean {
  return !!failsAfterDryRun || errors.some(({ code }) => code === IGNORE_FAILS);
}

export function haltOfFlux(refused: readonly Refused[]): Halt | undefined {
  const [first] = refused.toSorted(
    (left, right) =>
      failingStage(left) - failingStage(right) || Number(passesDryRun(left)) - Number(passesDryRun(right)),
  );
  if (!first) return undefined;
  const reason = `while ${label(first.identity)} is refused, Flux prunes nothing`;
  const rest = passesDryRun(first) ? ' that comes after it' : EARLIER[failingStage(first)];
  return { message: `${reason}, and applies nothing${rest}`, decision: () => ({ keptBecause: reason }) };
}
