import type { Notice } from '../../model/errors/errors.ts';
import { identityOf } from '../../model/object/identity.ts';
import { annotationWords } from '../../model/object/metadata.ts';
import { type JsonMap, at, stringAt } from '../../model/object/value.ts';
import { compareText } from '../../model/text/text-order.ts';
import { UNKNOWN_SETTING, unknownWords } from '../gitops/mistyped.ts';
import { kindOrder } from '../kind-order.ts';

export const HOOK_FINALIZER = 'argocd.argoproj.io/hook-finalizer';

const HOOK = 'argocd.argoproj.io/hook';
const DELETE_POLICY = 'argocd.argoproj.io/hook-delete-policy';
const WAVE = 'argocd.argoproj.io/sync-wave';
const INTEGER = /^[+-]?\d+$/;
const HELM_HOOK = 'helm.sh/hook';

const PHASES = ['PreSync', 'Sync', 'PostSync'];
const TYPES = [...PHASES, 'SyncFail', 'Skip'];
const HELM_PHASES = new Map([
  ['pre-install', 'PreSync'],
  ['pre-upgrade', 'PreSync'],
  ['post-install', 'PostSync'],
  ['post-upgrade', 'PostSync'],
]);
const POLICIES = new Map([
  ['before-hook-creation', 'BeforeHookCreation'],
  ['hook-succeeded', 'HookSucceeded'],
  ['hook-failed', 'HookFailed'],
]);

export interface Hook {
  /** The phases of a successful sync in which it runs. None for a Skip, SyncFail, test or delete hook. */
  readonly phases: readonly string[];
  readonly deletedFirst: boolean;
  readonly deletedOnSuccess: boolean;
}

/** The hook that an object's annotations define; undefined for a plain resource. */
export function hookOf(object: JsonMap): Hook | undefined {
  const [own, helm] = [HOOK, HELM_HOOK].map((key) => at(object, 'metadata', 'annotations', key));
  if (own === undefined && (helm === undefined || helm === 'crd-install')) return undefined;
  const stated = annotationWords(object, HOOK).filter((word) => TYPES.includes(word));
  const types = stated.length ? stated : annotationWords(object, HELM_HOOK).map((word) => HELM_PHASES.get(word));
  const policies = [
    ...annotationWords(object, DELETE_POLICY).filter((word) => [...POLICIES.values()].includes(word)),
    ...annotationWords(object, `${HELM_HOOK}-delete-policy`).flatMap((word) => POLICIES.get(word) ?? []),
  ];
  return {
    phases: PHASES.filter((phase) => types.includes(phase)),
    deletedFirst: !policies.length || policies.includes('BeforeHookCreation'),
    deletedOnSuccess: policies.includes('HookSucceeded'),
  };
}

export function waveOf(object: JsonMap): number {
  const stated = [WAVE, `${HELM_HOOK}-weight`].map((key) => stringAt(object, 'metadata', 'annotations', key));
  return Number(stated.find((text) => INTEGER.test(text)) ?? 0);
}

export function unknownHookWords(object: JsonMap): Notice[] {
  const wave = stringAt(object, 'metadata', 'annotations', WAVE);
  const message = `the value of ${WAVE} is not a whole number, and has no effect`;
  return [
    ...(wave && !INTEGER.test(wave) ? [{ code: UNKNOWN_SETTING, message }] : []),
    ...unknownWords(annotationWords(object, HOOK), [...TYPES, 'PreDelete', 'PostDelete'], `a value of ${HOOK}`),
    ...unknownWords(annotationWords(object, DELETE_POLICY), [...POLICIES.values()], `a value of ${DELETE_POLICY}`),
  ];
}

const compareKinds = kindOrder(`Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
  ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment
  HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService`);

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
