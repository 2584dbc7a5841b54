// An application for the tests of drift, the programs that apply it, and hand edits to it.
import { join } from 'node:path';
import { expect } from 'vitest';
import { folder, run } from './cli.ts';
import type { Cluster } from './control-plane.ts';
import { replayArgoCd } from './gitops/argocd-replay.ts';
import { replayFlux } from './gitops/flux-replay.ts';
import { application, kustomization } from './gitops/plan.ts';
import { helmBin } from './helm/programs.ts';
import { asText, deployment, service } from './live-plan.ts';

export const GROUP = 'drift.example.com';
const RBAC = 'rbac.authorization.k8s.io';
const object = (apiVersion: string, kind: string, name: string, rest = {}) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...rest,
});
const container = {
  args: ['--level=info', '--port=80'],
  env: ['A', 'B', 'C'].map((name) => ({ name, value: name })),
  ports: [{ containerPort: 80 }],
  readinessProbe: { httpGet: { port: 80 } },
  resources: { limits: { cpu: 0.5 } },
};

/** Objects that the hand edits go to. */
export const editable = (name: string): any[] => [
  deployment(name, container, { replicas: 1 }, { tier: 'front' }),
  deployment(`${name}-plain`, container, {}, { tier: 'front' }),
  service(name),
  object('v1', 'ConfigMap', name, { data: { a: '1', b: "it's $(two)\n" } }),
  object('v1', 'Secret', name, { data: { a: btoa('hunter2-a'), b: btoa('hunter2-b') } }),
  object(`${RBAC}/v1`, 'Role', name, { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }),
  object('networking.k8s.io/v1', 'NetworkPolicy', name, { spec: { podSelector: {}, policyTypes: ['Ingress'] } }),
  object(`${GROUP}/v1`, 'Widget', name, { spec: { size: 2, parts: [{ name: 'a' }, { name: 'b' }] } }),
];

/** Objects that the server, admission or a controller adds to, or makes others for. */
export function tended(suffix: string): any[] {
  const { selector, template } = deployment('tended').spec;
  const once = { spec: { ...template.spec, restartPolicy: 'Never' } };
  const claim = {
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
    storageClassName: suffix,
  };
  const labels = { [`aggregate-${suffix}`]: 'yes' };
  const token = { name: 'token', annotations: { 'kubernetes.io/service-account.name': 'default' } };
  return [
    deployment('scaled'),
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'scaled', {
      spec: {
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'scaled' },
        minReplicas: 2,
        maxReplicas: 3,
      },
    }),
    object('apps/v1', 'StatefulSet', 'db', {
      spec: {
        selector,
        template,
        volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: { ...claim, storageClassName: 'none' } }],
      },
    }),
    object('apps/v1', 'DaemonSet', 'agent', { spec: { selector, template } }),
    object('batch/v1', 'Job', 'once', { spec: { template: once } }),
    object('v1', 'Pod', 'alone', once),
    service('outside', { type: 'LoadBalancer', externalTrafficPolicy: 'Local', clusterIP: '' }),
    service('headless', { clusterIP: 'None' }),
    object('v1', 'Secret', 'plain', { stringData: { password: 'hunter2-c' } }),
    { ...object('v1', 'Secret', 'token'), metadata: token, type: 'kubernetes.io/service-account-token' },
    object('v1', 'PersistentVolume', suffix, {
      spec: {
        accessModes: claim.accessModes,
        capacity: { storage: '1Gi' },
        storageClassName: suffix,
        hostPath: { path: '/none' },
      },
    }),
    object('v1', 'PersistentVolumeClaim', 'bound', { spec: claim }),
    object(`${RBAC}/v1`, 'ClusterRole', suffix, {
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] },
      rules: [],
    }),
    {
      ...object(`${RBAC}/v1`, 'ClusterRole', '', { rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }),
      metadata: { name: `${suffix}-part`, labels },
    },
  ];
}

export interface RealApplier {
  /** Applies the objects, and gives what went wrong. */
  readonly apply: (cluster: Cluster, objects: any[], namespace: string) => Promise<string>;
  /** What tells `drift` of it. Without `--release`, the manifests are on standard input. */
  readonly flags: (namespace: string) => string[];
  /** Its manager, if it applies server-side and does not force. */
  readonly conflictsAs?: string;
}

const failure = ({ code, stderr }: { code: number | null; stderr: string }) => (code ? stderr : '');
const byKubectl =
  (...flags: string[]): RealApplier['apply'] =>
  async (cluster, objects) =>
    failure(await cluster.kubectl(['apply', ...flags, '-f', '-'], asText(objects)));
const byHelm =
  (version: 3 | 4): RealApplier['apply'] =>
  async (cluster, objects, namespace) => {
    const chart = folder({
      'Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0\n',
      'all.txt': objects.map((one) => JSON.stringify(one)).join('\n---\n'),
      'templates/all.yaml': '{{ .Files.Get "all.txt" }}',
    });
    const args = ['upgrade', '--install', 'shop', chart, '-n', namespace, '--disable-openapi-validation', '--qps=500'];
    return failure(await run(await helmBin(version), args, { env: { ...cluster.env, HOME: folder() } }));
  };
const appFile = (app: object) => ['--app-file', join(folder({ 'app.json': JSON.stringify(app) }), 'app.json')];

export const APPLIERS: Record<string, RealApplier> = {
  'kubectl, server-side': {
    apply: byKubectl('--server-side', '--field-manager=ci'),
    flags: () => ['-f', '-'],
    conflictsAs: 'ci',
  },
  'kubectl, client-side': { apply: byKubectl(), flags: () => ['-f', '-'] },
  'Helm 3': { apply: byHelm(3), flags: () => ['--release', 'shop'] },
  'Helm 4': { apply: byHelm(4), flags: () => ['--release', 'shop'], conflictsAs: 'helm' },
  'Argo CD': {
    apply: async (cluster, objects, namespace) =>
      [
        ...(await replayArgoCd(
          cluster,
          objects.map((one) => ({ object: one, options: [] })),
          namespace,
        )),
      ].join(),
    flags: (namespace) => ['-f', '-', '--client', 'argocd', ...appFile(application({ destination: { namespace } }))],
  },
  Flux: {
    apply: async (cluster, objects) =>
      [
        ...(await replayFlux(
          cluster,
          objects.map((one) => ({ object: one, spec: {} })),
        )),
      ].join(),
    flags: () => ['-f', '-', '--client', 'flux', ...appFile(kustomization())],
  },
};

export interface Edit {
  readonly kind: string;
  /** The fields that it makes drift. The first has an author, unless the edit is `anonymous`. */
  readonly fields: readonly string[];
  readonly anonymous?: boolean;
  /** Of the edits that share this, an object gets only one. */
  readonly group: string;
  readonly subresource?: string;
  readonly patch: readonly object[];
}

const POINTER = '/spec/template/spec/containers/0';
const FIELD = '.spec.template.spec.containers[name="web"]';
const edit = (kind: string, field: string, op: string, path: string, value?: unknown, more = {}): Edit => ({
  kind,
  fields: [field],
  anonymous: op === 'remove',
  group: field,
  patch: [{ op, path, value }],
  ...more,
});
const inContainer = (field: string, op: string, path: string, value?: unknown, more = {}) =>
  edit('Deployment', FIELD + field, op, POINTER + path, value, more);
const env = { group: 'env' };

export const EDITS: readonly Edit[] = [
  inContainer('.securityContext', 'add', '/securityContext', { privileged: true }),
  inContainer('.image', 'replace', '/image', 'web:2'),
  inContainer('.readinessProbe', 'remove', '/readinessProbe'),
  inContainer('.args', 'remove', '/args/1', undefined, { anonymous: false }),
  inContainer('.resources.limits.cpu', 'replace', '/resources/limits/cpu', '2'),
  inContainer('.imagePullPolicy', 'replace', '/imagePullPolicy', 'Never'),
  inContainer('.ports[containerPort=80,protocol="TCP"]', 'remove', '/ports'),
  inContainer('.env[name="B"]', 'remove', '/env/1', undefined, env),
  inContainer('.env[name="DEBUG"]', 'add', '/env/0', { name: 'DEBUG', value: '1' }, env),
  inContainer('.env', '', '', undefined, {
    ...env,
    anonymous: true,
    patch: [{ op: 'move', from: `${POINTER}/env/2`, path: `${POINTER}/env/0` }],
  }),
  edit('Deployment', '.spec.template.spec.containers[name="shell"]', 'add', '/spec/template/spec/containers/-', {
    name: 'shell',
    image: 'sh:1',
  }),
  edit('Deployment', '.spec.template.spec.hostNetwork', 'add', '/spec/template/spec/hostNetwork', true, {
    group: `${FIELD}.ports[containerPort=80,protocol="TCP"]`,
  }),
  edit('Deployment', '.spec.replicas', 'add', '/spec/replicas', 0, { subresource: '/scale', anonymous: true }),
  edit('Deployment', '.spec.replicas', 'add', '/spec/replicas', 2, { subresource: '/scale' }),
  edit('Deployment', '.metadata.labels.tier', 'remove', '/metadata/labels/tier'),
  edit('Deployment', '.metadata.labels.hot', 'add', '/metadata/labels/hot', 'fix'),
  edit('Deployment', '.spec.strategy.type', 'replace', '/spec/strategy', { type: 'Recreate' }),
  edit('Service', '.spec.selector', 'add', '/spec/selector/app', 'other'),
  edit('Service', '.spec.ports[port=80,protocol="TCP"].targetPort', 'add', '/spec/ports/0/targetPort', 8080),
  edit('Service', '.spec.type', 'add', '/spec/type', 'NodePort', {
    fields: ['.spec.type', '.spec.externalTrafficPolicy'],
  }),
  ...['ConfigMap', 'Secret'].flatMap((kind) => [
    edit(kind, '.data.a', 'replace', '/data/a', btoa('hunter2-x')),
    edit(kind, '.data.b', 'remove', '/data/b'),
    edit(kind, '.data.c', 'add', '/data/c', btoa('hunter2-y')),
  ]),
  edit('Role', '.rules', 'add', '/rules/0/verbs/-', 'delete'),
  edit('NetworkPolicy', '.spec.ingress', 'add', '/spec/ingress', [{}]),
  edit('Widget', '.spec.size', 'replace', '/spec/size', 9),
  edit('Widget', '.spec.parts[name="a"]', 'remove', '/spec/parts/0'),
];

/** kubectl's own names, those that its applies have, and names that no table knows. */
export const EDITORS = [
  'kubectl-edit',
  'kubectl-patch',
  'kubectl',
  'kubectl-client-side-apply',
  'k9s',
  'node-fetch',
  'ann',
];

/** Runs the commands that a report prints. */
export async function runCommands(cluster: Cluster, commands: readonly string[]) {
  const { code, stderr } = await run('bash', ['-e'], {
    input: commands.map((one) => `${one} || exit 1\n`).join(''),
    env: cluster.env,
  });
  expect(code, stderr).toBe(0);
}
