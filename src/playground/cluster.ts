// The cluster in memory: what a list of requests leaves in it, and who owns each field.
import { savedObjectsState, savedState } from '../cluster/saved/objects.ts';
import type { ClusterState } from '../cluster/state.ts';
import { write } from '../model/apiserver/write.ts';
import type { Notice } from '../model/errors/errors.ts';
import { BUILT_IN_NAMESPACES, identityOf, objectKey } from '../model/object/identity.ts';
import { SYSTEM_PRIORITIES } from '../model/object/priority-classes.ts';
import type { JsonMap } from '../model/object/value.ts';
import { loadBundle } from '../model/schema/bundle.ts';
import { createCatalog } from '../model/schema/catalog.ts';
import { blame } from '../workflows/ownership/ownership.ts';
import { plan } from '../workflows/plan/plan.ts';
import type { PlannedObject } from '../workflows/plan/result.ts';
import type { BlameReport } from '../workflows/redact/ownership.ts';
import type { Redacted } from '../workflows/redact/redacted.ts';
import { type Request, clientFor, manifestsOf } from './request.ts';

export interface Cluster {
  /** The objects that requests have written, the most recently written first. */
  readonly objects: readonly JsonMap[];
  readonly last?: Exchange;
}

/** A request, and what it did to each object of its manifest. */
export interface Exchange {
  readonly request: Request;
  readonly results: readonly PlannedObject[];
  /** About the manifest as a whole, such as a repeated key. */
  readonly caveats: readonly Notice[];
}

const ADMINISTRATOR = { username: 'admin', groups: ['system:masters', 'system:authenticated'] };
const bundle = await loadBundle();
const server = { catalog: createCatalog(bundle, []), now: '2000-01-01T00:00:00Z' };

/** What an API server creates when it starts, as far as admission reads it. */
const BUILT_IN: readonly JsonMap[] = [
  ...BUILT_IN_NAMESPACES.map((name) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name },
  })),
  ...[...SYSTEM_PRIORITIES].map(([name, value]) => ({
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name },
    value,
  })),
].map((object) => {
  const outcome = write({ verb: 'create', object, manager: 'kube-apiserver' }, undefined, server);
  if (outcome.status === 'stored') return outcome.object;
  throw new Error(`the built-in ${identityOf(object).name} is refused`);
});

/** Unlike saved objects, this state is complete: what it lacks does not exist. */
export function clusterStateOf({ objects }: Cluster): ClusterState {
  const all = [...BUILT_IN, ...objects];
  // No controller runs here to compute a quota's status.
  const admission = { user: ADMINISTRATOR, settlesQuotas: true };
  return { ...savedObjectsState(all, { bundle }), origin: 'cluster', live: savedState(all, () => []), admission };
}

/** The cluster after a request. An object that is refused stays as it was. */
export async function send(cluster: Cluster, request: Request): Promise<Required<Cluster>> {
  const planned = await plan({
    manifests: manifestsOf(request),
    clusterState: clusterStateOf(cluster),
    client: clientFor(request),
    showSecrets: true,
  });
  // A patch is not a whole manifest, so a field that it lacks has not been dropped.
  const isApply = request.method === 'server-side' || request.method === 'client-side';
  const results = planned.objects.map((one) => (isApply ? one : { ...one, retained: [] }));
  const written = new Map(results.flatMap(({ result }) => (result ? [[objectKey(result), result] as const] : [])));
  const untouched = cluster.objects.filter((object) => !written.has(objectKey(object)));
  return { objects: [...written.values(), ...untouched], last: { request, results, caveats: planned.caveats } };
}

/** Each sent request is an object of its own, and always follows the same requests. */
const clusterAfter = new WeakMap<Request, Cluster>();

/** A new cluster after these requests. */
export async function replay(requests: readonly Request[]): Promise<Cluster> {
  let cluster: Cluster = { objects: [] };
  for (const request of requests) {
    cluster = clusterAfter.get(request) ?? (await send(cluster, request));
    clusterAfter.set(request, cluster);
  }
  return cluster;
}

export function ownership(cluster: Cluster): Promise<Redacted<BlameReport>> {
  return blame({ objects: cluster.objects, clusterState: clusterStateOf(cluster), showSecrets: true });
}
