// The objects and steps that the histories are made of.
import type { Step } from '../../../support/gitops/plan.ts';

export const K = 'kustomize.toolkit.fluxcd.io/';
const RBAC = 'rbac.authorization.k8s.io';
export const marked = (key: string, value: string, object, place = 'annotations') => ({
  ...object,
  metadata: { ...object.metadata, [place]: { [key]: value } },
});
export const withOptions = (options: string, object) => marked('argocd.argoproj.io/sync-options', options, object);
export const configMap = (data, more = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: {}, data, ...more });
export const [AB, A] = [configMap({ a: '1', b: '2' }), configMap({ a: '1' })];
export const frozen = (a: string) => configMap({ a }, { immutable: true });
export const secret = (stringData) => ({ apiVersion: 'v1', kind: 'Secret', metadata: {}, stringData });
export const service = (port) => ({ apiVersion: 'v1', kind: 'Service', metadata: {}, spec: { ports: [port] } });
export const widget = (spec) => ({ apiVersion: 'kubectl.example.com/v1', kind: 'Widget', metadata: {}, spec });
export const pod = (container = {}, app = 'a') => ({
  metadata: { labels: { app } },
  spec: { containers: [{ name: 'c', image: 'app:1', ...container }] },
});
export const deployment = (spec = {}, container = {}, app = 'a') => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: {},
  spec: { selector: { matchLabels: { app } }, template: pod(container, app), ...spec },
});
export const job = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: {},
  spec: { template: { spec: { ...pod().spec, restartPolicy: 'Never' } } },
};
export const role = (verbs, more = {}, kind = 'Role') => ({
  apiVersion: `${RBAC}/v1`,
  kind,
  metadata: {},
  rules: [{ apiGroups: [''], resources: ['pods'], verbs, ...more }],
});
export const binding = (name: string, users = ['ann'], group: object = { apiGroup: RBAC }) => ({
  apiVersion: `${RBAC}/v1`,
  kind: 'RoleBinding',
  metadata: {},
  roleRef: { ...group, kind: 'Role', name },
  subjects: users.map((user) => ({ apiGroup: RBAC, kind: 'User', name: user })),
});
export { autoscaler } from '../../kubectl/histories.ts';
export const namespace = (labels) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { labels } });

export const argo = (object, ...options: string[]): Step => ({ object, argocd: options });
export const argoServerSide = (object, ...options: string[]) => argo(object, 'ServerSideApply=true', ...options);
/** A sync under one rule of `ignoreDifferences`. `covers` has the pointers that a jq path or a manager comes to. */
export const ignoring = (rule, object, options: string[], covers: string[] = rule.jsonPointers): Step => ({
  ...argo(object, ...options),
  ignore: { rule: { group: '*', kind: object.kind, ...rule }, covers },
});
export const flux = (object, spec = {}): Step => ({ object, flux: spec });
export const kubectl = (object, ...args: string[]): Step => ({ object, kubectl: args });
export const patch = (change, ...flags: string[]) =>
  kubectl(undefined, 'patch', '--type=merge', `--patch=${JSON.stringify(change)}`, ...flags);
export const addX = patch({ data: { x: '9' } });
export const scale = kubectl(undefined, 'scale', '--replicas=5');
export const autoscale: Step = {
  request: {
    query: '/scale?fieldManager=kube-controller-manager',
    type: 'application/merge-patch+json',
    body: { spec: { replicas: 5 } },
  },
};
export const applyAs = (manager: string, object): Step =>
  kubectl(object, 'apply', '--server-side', '--force-conflicts', `--field-manager=${manager}`);
export const setEnv = kubectl(undefined, 'set', 'env', 'DEBUG=1');
export const restart = kubectl(undefined, 'rollout', 'restart');

export const LAST_APPLIED = '.metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]';
export const CONTAINER = '.spec.template.spec.containers[name="c"]';
export const RESTARTED = '.spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]';

export interface History {
  name: string;
  steps: Step[];
  action: string;
  /** Fields of the stored object afterwards. Undefined means absent. */
  values?: Record<string, unknown>;
  managers?: string[];
  warnings?: string[];
  errors?: string[];
  /** Some of the caveats. */
  caveats?: string[];
  restartsPods?: boolean;
}

export const row = (name: string, steps: Step[], action: string, more: Partial<History> = {}): History => ({
  name,
  steps,
  action,
  ...more,
});
