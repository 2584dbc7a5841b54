// One run of each controller over a whole set: its order, where it stops, and what it prunes. Each tells if it succeeded.
import type { Cluster } from '../control-plane.ts';
import { optionsOn, replayArgoCd } from './argocd-replay.ts';
import { check, says, sentByFlux } from './flux-replay.ts';
import { get, pathOf, stream } from './requests.ts';

const note = (object, key: string) => object.metadata.annotations?.[`argocd.argoproj.io/${key}`];
const waveOf = (object) => Number(note(object, 'sync-wave') ?? 0);
const PHASES = ['PreSync', 'Sync', 'PostSync'];

/** No garbage collector runs here, so this also takes off the finalizer of a foreground deletion. */
async function remove(cluster: Cluster, object: any, policy: string) {
  await cluster.request('DELETE', `${pathOf(object)}?propagationPolicy=${policy}`);
  await cluster.request('PATCH', pathOf(object), { metadata: { finalizers: null } }, 'application/merge-patch+json');
}

/** A sync that prunes. Of the live objects, it looks only at the ConfigMaps of the destination. */
export async function syncApplication(cluster: Cluster, manifests: readonly any[], spec: any): Promise<boolean> {
  const { namespace } = spec.destination;
  const { syncOptions: options = [], managedNamespaceMetadata: managed } = spec.syncPolicy;
  const space = {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: namespace, ...managed },
    spec: {},
    status: {},
  };
  if (options.includes('CreateNamespace=true') && (managed || !(await get(cluster, space)))) {
    if (managed)
      space.metadata.annotations = {
        ...managed.annotations,
        'argocd.argoproj.io/sync-options': 'ServerSideApply=true',
      };
    if ((await replayArgoCd(cluster, [{ object: space, options, untracked: true }], namespace)).size) return false;
  }
  const tried = await cluster.kubectl(['apply', '--dry-run=client', '--validate=false', '-f', '-'], stream(manifests));
  if (tried.code !== 0) return false;

  const done = new Set<string>();
  for (;;) {
    const { body } = await cluster.request('GET', `/api/v1/namespaces/${namespace}/configmaps`);
    const extra = body.items
      .map((item) => ({ ...item, apiVersion: 'v1', kind: 'ConfigMap' }))
      .filter((live) => note(live, 'tracking-id')?.startsWith('shop:'))
      .filter((live) => !manifests.some(({ metadata }) => metadata.name === live.metadata.name));
    const waves = [...new Set<number>(extra.map(waveOf))].sort((left, right) => left - right);
    const last = Math.max(0, ...[...manifests, ...extra].map(waveOf)) + 1;
    const tasks = [
      ...manifests.map((object) => ({
        object,
        phase: PHASES.indexOf(note(object, 'hook') ?? 'Sync'),
        wave: waveOf(object),
      })),
      ...extra.map((object) => {
        const isLast = [...options, ...optionsOn(object)].includes('PruneLast=true');
        return { object, phase: 1, wave: isLast ? last : waves.toReversed()[waves.indexOf(waveOf(object))] };
      }),
    ]
      .filter(({ object }) => !done.has(object.metadata.name))
      .sort((left, right) => left.phase - right.phase || left.wave - right.wave);
    if (!tasks.length) return true;
    const now = tasks.flatMap(({ object, phase, wave }) =>
      phase === tasks[0].phase && wave === tasks[0].wave ? object : [],
    );
    for (const object of now) {
      done.add(object.metadata.name);
      if (extra.includes(object) && !optionsOn(object).includes('Prune=false'))
        await remove(cluster, object, 'Foreground');
    }
    const syncs = now.flatMap((object) => (extra.includes(object) ? [] : { object, options }));
    if ((await replayArgoCd(cluster, syncs, namespace)).size) return false;
  }
}

/** A reconciliation. `inventory` has the objects of the last one. */
export async function reconcileKustomization(
  cluster: Cluster,
  manifests: readonly any[],
  spec: any,
  inventory: readonly any[],
): Promise<boolean> {
  const { bodies, stderr } = await sentByFlux(cluster, manifests, spec);
  if (stderr.includes('namespace not specified')) return false;
  const stageOf = (body: string) => {
    const { kind } = JSON.parse(body);
    return ['CustomResourceDefinition', 'Namespace', 'ClusterRole'].includes(kind) ? 0 : kind.endsWith('Class') ? 1 : 2;
  };
  for (const stage of [0, 1, 2]) {
    const members = [...bodies.values()].filter((body) => stageOf(body) === stage);
    const applies = await Promise.all(members.map((body) => check(cluster, body, { spec })));
    if (applies.includes(undefined)) return false;
    for (const apply of applies) if (!(await apply())) return false;
  }
  for (const object of spec.prune ? inventory.filter((one) => !bodies.has(pathOf(one))) : []) {
    const live = await get(cluster, object);
    const isOwn = says('name', 'shop', live) && says('namespace', 'default', live);
    const isKept =
      says('prune', 'disabled', live) || says('reconcile', 'disabled', live) || says('ssa', 'ignore', live);
    if (isOwn && !isKept) await remove(cluster, object, 'Background');
  }
  return true;
}
