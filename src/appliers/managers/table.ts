export const CATEGORIES = ['applier', 'manual', 'autoscaler', 'controller', 'legacy', 'unknown'] as const;
/** `manual` is a hand edit. `legacy` owns what an object had before it had managedFields. */
export type Category = (typeof CATEGORIES)[number];

/** What is known about one manager, or about all whose names start alike when `name` ends in `*`. */
export interface ManagerRule {
  readonly name: string;
  readonly category: Category;
  readonly product?: string;
}

/** Of the rules that fit a name, the first counts. */
export type ManagerTable = readonly ManagerRule[];

function rules(category: Category, products: Readonly<Record<string, readonly string[]>>): ManagerRule[] {
  return Object.entries(products).flatMap(([product, names]) => names.map((name) => ({ name, category, product })));
}

const KUBERNETES_LOOPS = (
  'endpoint endpointslice service deployment replicaset daemonset statefulset job cronjob ' +
  'pv-protection pvc-protection attach-detach persistentvolume node taint node-lifecycle'
).split(' ');
const CERTIFICATE_LOOPS = ['trigger', 'issuing', 'key-manager', 'request-manager', 'readiness'];

/** The managers that k8s-mf knows too. Its drop-in uses only these. */
export const COMMON_MANAGERS: ManagerTable = [
  ...rules('applier', {
    ArgoCD: ['argocd-controller', 'argocd-application-controller'],
    Helm: ['helm'],
    Flux: ['helm-controller', 'kustomize-controller', 'flux'],
    Sveltos: ['application/apply-patch', 'sveltos'],
    Tanka: ['tanka'],
    kubectl: ['kubectl'],
    'ConfigHub (legacy)': ['confighub*'],
  }),
  ...rules('manual', { kubectl: ['kubectl*'] }),
  ...rules('legacy', { 'legacy default': ['before-first-apply'] }),
  ...rules('autoscaler', { HPA: ['horizontal-pod-autoscaler-controller'], VPA: ['vpa-recommender', 'vpa-updater'] }),
  ...rules('controller', {
    Kubernetes: [
      'kube-controller-manager',
      'scheduler',
      'kube-scheduler',
      'kube-apiserver',
      ...KUBERNETES_LOOPS.map((loop) => `${loop}-controller`),
    ],
    'Cluster Autoscaler': ['cluster-autoscaler'],
    Descheduler: ['descheduler'],
    'Node Problem Detector': ['node-problem-detector'],
    'NodeLocal DNS': ['node-local-dns-sidecar'],
    'NGINX Ingress': ['ingress-nginx-controller'],
    Traefik: ['traefik'],
    'cert-manager': [
      ...['orders', 'challenges', 'ingress-shim', 'controller'].map((loop) => `cert-manager-${loop}`),
      ...CERTIFICATE_LOOPS.map((loop) => `cert-manager-certificates-${loop}`),
    ],
    'External Secrets': ['external-secrets'],
    'Sealed Secrets': ['sealed-secrets-controller'],
    'Operator SDK': ['operator-sdk'],
    Kopf: ['kopf'],
    Istio: ['istio-pilot', 'istiod', 'istio-galley'],
    Linkerd: ['linkerd-destination'],
  }),
];

export const BUILT_IN_MANAGERS: ManagerTable = [
  ...rules('applier', {
    kubectl: ['kubectl-client-side-apply', 'kubectl-last-applied', 'kubectl-create', 'kubectl-replace'],
    Terraform: ['Terraform', 'terraform-provider-*'],
    Pulumi: ['pulumi-kubernetes*', 'pulumi-resource-kubernetes*'],
    kapp: ['kapp'],
  }),
  ...rules('manual', { k9s: ['k9s'], 'Kubernetes Dashboard': ['dashboard'] }),
  ...rules('autoscaler', { KEDA: ['keda*'] }),
  ...rules('controller', {
    Kubernetes: [
      'kubelet',
      'kubeadm',
      'cloud-controller-manager',
      'clusterrole-aggregation-controller',
      'api-priority-and-fairness-*',
      'kube-apiserver-*',
    ],
    k3s: ['k3s', 'k3s-supervisor@*', 'deploy@*'],
    'cert-manager': ['cert-manager-*', 'cainjector'],
    'External Secrets': ['externalsecrets.external-secrets.io/*'],
    Istio: ['pilot-discovery'],
    'Prometheus Operator': ['PrometheusOperator'],
    'Argo Rollouts': ['rollouts-controller'],
  }),
  ...COMMON_MANAGERS,
];

export function findRule(table: ManagerTable, manager: string): ManagerRule | undefined {
  return table.find(({ name }) => (name.endsWith('*') ? manager.startsWith(name.slice(0, -1)) : name === manager));
}

import { type FileLine, FieldwiseError } from '../../model/errors/errors.ts';
import { type Json, at, isList, isMap, stringAt } from '../../model/object/value.ts';
import { parseDocuments } from '../../model/yaml/read.ts';

const HINT = `The file looks like this:
  formatVersion: 1
  managers:
    - { name: acme-deploy*, category: applier, product: Acme }`;

function fail(message: string, source: FileLine): never {
  throw new FieldwiseError('BAD_MANAGER_TABLE', message, { source, hint: HINT });
}

/** The rules in a user's table of managers. */
export function parseManagerTable(text: string, file: string): ManagerRule[] {
  return parseDocuments(text, file).flatMap(({ value, source, lineOf }) => {
    if (value === null) return [];
    if (at(value, 'formatVersion') !== 1) fail('formatVersion must be 1', source);
    const rules = at(value, 'managers');
    if (!isList(rules)) fail('managers must be a list', source);
    return rules.map((rule, index) =>
      parseRule(rule, (message) => fail(message, { file, line: lineOf(['managers', index]) })),
    );
  });
}

function parseRule(rule: Json, refuse: (message: string) => never): ManagerRule {
  if (!isMap(rule) || Object.keys(rule).some((key) => !['name', 'category', 'product'].includes(key)))
    return refuse('a manager has a name, a category and perhaps a product, and nothing else');
  const name = stringAt(rule, 'name');
  if (!name || name.slice(0, -1).includes('*')) return refuse('name must be a string, with * only at its end');
  const category = CATEGORIES.find((one) => one === rule['category']);
  if (!category) return refuse(`category must be one of ${CATEGORIES.join(', ')}`);
  const { product } = rule;
  if (product !== undefined && typeof product !== 'string') return refuse('product must be a string');
  return { name, category, ...(product && { product }) };
}
