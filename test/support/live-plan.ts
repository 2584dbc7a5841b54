import { expect, vi } from 'vitest';
import type { Applier } from '../../src/appliers/flow.ts';
import { kubectlServerSide } from '../../src/appliers/kubectl/server-side.ts';
import type { EngineChoice } from '../../src/cluster/engine.ts';
import { connect } from '../../src/io/cluster/client.ts';
import { connectedState } from '../../src/io/cluster/state.ts';
import { type PlanInput, plan } from '../../src/workflows/plan/plan.ts';
import { fieldwise, folder } from './cli.ts';
import type { Cluster } from './control-plane.ts';
import { crdFor } from './crd.ts';
import { manifestsOf } from './offline-plan.ts';

export interface LiveOptions extends Partial<PlanInput> {
  engine?: EngineChoice;
  namespace?: string;
  context?: string;
  client?: Applier;
}

/** What `plan` answers against a cluster, without starting a process. The default client is `kubectl` as `ci`. */
export async function livePlan({ kubeconfig }: { kubeconfig: string }, objects: any[], options: LiveOptions = {}) {
  const { engine, namespace, context, client = kubectlServerSide('ci', false), ...more } = options;
  const cluster = await connect({ kubeconfig, namespace, context, env: { XDG_CACHE_HOME: folder() } });
  const clusterState = connectedState(cluster, { engine });
  const report = await plan({ manifests: manifestsOf(objects), clusterState, client, ...more });
  return JSON.parse(JSON.stringify(report)) as Record<string, any> & { objects: any[] };
}

/** Runs the command line against a cluster, with these objects on standard input. */
export const onCluster = ({ kubeconfig }: { kubeconfig: string }, args: string[], objects: object[] = []) =>
  fieldwise(args, { input: asText(objects), env: { KUBECONFIG: kubeconfig, XDG_CACHE_HOME: folder() } });

export const asText = (objects: object[]) => objects.map((object) => JSON.stringify(object)).join('\n');

/** Runs kubectl as the admin, and expects it to succeed. */
export async function kubectl(cluster: Cluster, args: string[], objects: object[] = []) {
  const { code, stdout, stderr } = await cluster.kubectl(args, asText(objects));
  expect(code, stderr).toBe(0);
  return stdout;
}

export const apply = (cluster: Cluster, namespace: string, objects: object[], manager = 'ci') =>
  kubectl(cluster, ['apply', '--server-side', `--field-manager=${manager}`, '-n', namespace, '-f', '-'], objects);

export const eventually = (holds: () => Promise<boolean>) => vi.waitUntil(holds, { interval: 200, timeout: 90_000 });

/** Creates a CRD, and waits until its schema is published. */
export async function install(cluster: Cluster, crd: any) {
  await apply(cluster, 'default', [crd]);
  const published = async () => JSON.stringify((await cluster.request('GET', '/openapi/v3')).body);
  await eventually(async () => (await published()).includes(`apis/${crd.spec.group}/v1`));
}

export const codesOf = (notices: { code: string }[]) => notices.map(({ code }) => code);
export const actionsOf = ({ objects }: { objects: any[] }) => objects.map(({ action }) => action);

export const namespaceNamed = (name: string, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'Namespace',
  metadata: { name, labels },
});

export const secret = (name: string, data: Record<string, string>, more = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name },
  data: Object.fromEntries(Object.entries(data).map(([key, value]) => [key, btoa(value)])),
  ...more,
});

export const service = (name: string, spec = {}) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec },
});

export const deployment = (name: string, container = {}, spec = {}, labels = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name, labels: { app: name, ...labels } },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name: 'web', image: 'web:1', ...container }] },
    },
    ...spec,
  },
});

/** A CRD with a default and a keyed list, which only its schema tells of. */
export function widgetCrd(group: string, more = {}) {
  const parts = {
    type: 'array',
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['name'],
    items: { type: 'object', required: ['name'], properties: { name: { type: 'string' } } },
  };
  const spec = { type: 'object', properties: { size: { type: 'integer', default: 3 }, parts, ...more } };
  return crdFor(group, 'Widget', { spec }, { hasStatus: true });
}

export const widget = (group: string, spec = {}) => ({
  apiVersion: `${group}/v1`,
  kind: 'Widget',
  metadata: { name: 'one' },
  spec,
});
