// Flux's reconciliation, replayed. Each object is sent in the very bytes that the real Flux CLI sends for its dry run.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { condaBin } from '../binaries.ts';
import { folder, run } from '../cli.ts';
import type { Cluster } from '../control-plane.ts';
import { startFaultProxy } from '../fault-proxy.ts';
import { kustomization } from './plan.ts';
import { get, inGroups, inTurn, jsonPatch, pathOf, unite } from './requests.ts';

export interface FluxSync {
  readonly object: any;
  readonly spec: any;
}

const MANAGER = 'kustomize-controller';
const K = 'kustomize.toolkit.fluxcd.io/';

async function flux(args: string[], kubeconfig: string) {
  const env = { KUBECONFIG: kubeconfig, KUBERNETES_SERVICE_HOST: '', HOME: folder() };
  return run(join(await condaBin('flux=2.8.8'), 'flux'), args, { env });
}

/** Gives a server the CRD and the object without which `flux diff` does not run. No controller is installed. */
export async function prepareFlux(cluster: Cluster) {
  const { stdout } = await flux(['install', '--export', '--components=kustomize-controller'], cluster.kubeconfig);
  const crd = stdout.split('\n---\n').find((text) => text.includes('\nkind: CustomResourceDefinition'));
  await cluster.kubectl(['apply', '--server-side', '-f', '-'], crd);
  await cluster.kubectl(['wait', '--for=condition=Established', `crd/kustomizations.${K.slice(0, -1)}`]);
  const { ok, body } = await cluster.request('PATCH', `${pathOf(kustomization())}?fieldManager=test`, kustomization());
  if (!ok) throw new Error(body.message);
}

export function fluxDiff(kubeconfig: string, objects: readonly any[], spec = {}) {
  const text = objects.map((object) => JSON.stringify(object)).join('\n---\n');
  const dir = folder({ 'app/all.yaml': text, 'shop.yaml': JSON.stringify(kustomization(spec)) });
  const flags = ['--path', join(dir, 'app'), '--kustomization-file', join(dir, 'shop.yaml'), '--progress-bar=false'];
  return flux(['diff', 'kustomization', 'shop', '-n', 'default', '--kube-api-qps=1000', ...flags], kubeconfig);
}

/** Reconciles each object, and gives the names of those that fail. */
export async function replayFlux(cluster: Cluster, syncs: readonly FluxSync[]): Promise<Set<string>> {
  const failed = new Set<string>();
  // The force is the controller's business alone.
  await inGroups(
    syncs,
    ({ spec }) => ({ ...spec, force: undefined }),
    async (group) => {
      const proxy = await startFaultProxy(cluster);
      const { stderr } = await fluxDiff(
        proxy.kubeconfig,
        group.map(({ object }) => object),
        group[0].spec,
      );
      const bodies = new Map(
        proxy.requests.flatMap(({ method, url, body }) =>
          method === 'PATCH' ? [[url.split('?')[0], String(body)]] : [],
        ),
      );
      await inTurn(group, async ({ object, spec }) => {
        const live = await get(cluster, object);
        const skips =
          says('reconcile', 'disabled', object, live) ||
          says('ssa', 'ignore', object, live) ||
          (live && says('ssa', 'ifnotpresent', object));
        const body = bodies.get(pathOf(object));
        if (!!skips === !!body)
          throw new Error(`the Flux CLI ${body ? 'sent' : 'did not send'} ${pathOf(object)}: ${stderr}`);
        if (body && !(await reconcile(cluster, body, live, spec))) failed.add(object.metadata.name);
      });
    },
  );
  return failed;
}

const says = (key: string, value: string, ...objects: any[]) =>
  objects.some((one) =>
    [one?.metadata.labels, one?.metadata.annotations].some((map) => map?.[K + key]?.toLowerCase() === value),
  );

async function reconcile(cluster: Cluster, body: string, live: any, spec: any): Promise<boolean> {
  const object = JSON.parse(body);
  const apply = (more = '') =>
    cluster.request('PATCH', `${pathOf(object)}?fieldManager=${MANAGER}&force=true${more}`, body);
  const dryRun = await apply('&dryRun=All');
  if (!dryRun.ok) {
    const isImmutable =
      ['Invalid', 'Conflict'].includes(dryRun.body.reason) ||
      /is\simmutable|immutable\sfield/.test(dryRun.body.message);
    if (!live || !isImmutable || !(spec.force || says('force', 'enabled', object, live))) return false;
    await cluster.request('DELETE', `${pathOf(object)}?propagationPolicy=Background`);
    return (await apply()).ok;
  }
  const patch = live && !says('ssa', 'merge', object, live) ? cleanup(live) : [];
  if (patch.length) await jsonPatch(cluster, object, MANAGER, patch);
  const compared = ({ metadata, status: _status, ...rest }) => [
    metadata.labels ?? {},
    metadata.annotations ?? {},
    rest,
  ];
  const isIdle = live && !patch.length && isDeepStrictEqual(compared(live), compared(dryRun.body));
  return isIdle || (await apply()).ok;
}

function cleanup({ metadata }: any): unknown[] {
  const removals = (place: string, ...keys: string[]) =>
    keys
      .filter((key) => key in (metadata[place] ?? {}))
      .map((key) => ({ op: 'remove', path: `/metadata/${place}/${key.replace('/', '~1')}` }));
  const entries: any[] = metadata.managedFields ?? [];
  const isOwn = (entry) => entry.manager === MANAGER && entry.operation === 'Apply';
  const isTaken = ({ manager, operation, subresource }) =>
    !subresource &&
    (operation === 'Apply' ? /^kubectl/ : /^(kubectl|before-first-apply|kustomize-controller)/).test(manager);
  const [first, ...rest] = [...entries.filter(isOwn), ...entries.filter(isTaken)];
  const own = first && {
    ...first,
    manager: MANAGER,
    operation: 'Apply',
    fieldsV1: rest.map((one) => one.fieldsV1).reduce(unite, first.fieldsV1),
  };
  const value = [...entries.filter((entry) => !isOwn(entry) && !isTaken(entry)), own];
  return [
    ...removals(
      'annotations',
      'kubectl.kubernetes.io/last-applied-configuration',
      `${K}checksum`,
      'fluxcd.io/sync-checksum',
    ),
    ...removals('labels', 'fluxcd.io/sync-gc-mark'),
    ...(entries.some(isTaken) ? [{ op: 'replace', path: '/metadata/managedFields', value }] : []),
  ];
}
