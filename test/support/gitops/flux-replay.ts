// Flux's reconciliation, replayed. Each object is sent in the very bytes that the real Flux CLI sends for its dry run.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import patches from 'fast-json-patch';
import { condaBin } from '../binaries.ts';
import { folder, run } from '../cli.ts';
import type { Cluster } from '../control-plane.ts';
import { startFaultProxy } from '../fault-proxy.ts';
import { kustomization } from './plan.ts';
import { get, inGroups, inTurn, jsonPatch, pathOf, pointed, unite, without } from './requests.ts';

export interface FluxSync {
  readonly object: any;
  readonly spec: any;
  readonly overrideManager?: string;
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

/** The body that Flux sends for each object that it does not skip, by its path. */
export async function sentByFlux(cluster: Cluster, objects: readonly any[], spec: any) {
  const proxy = await startFaultProxy(cluster);
  const { stderr } = await fluxDiff(proxy.kubeconfig, objects.map(withReadableLabels), buildSettings(spec));
  const sent = proxy.requests.filter(({ method }) => method === 'PATCH');
  return { bodies: new Map(sent.map(({ url, body }) => [url.split('?')[0], String(body)])), stderr };
}

/** These are the controller's business alone. */
const buildSettings = (spec) => ({ ...spec, force: undefined, ignore: undefined });

/** The CLI turns every label into text. The controller reads them as a map of strings, and on an error has none. */
function withReadableLabels(object: any) {
  const isReadable = Object.values(object.metadata.labels ?? {}).every((value) => typeof value === 'string');
  return isReadable ? object : without(object, ['/metadata/labels']);
}

/** Reconciles each object, and gives the names of those that fail. */
export async function replayFlux(cluster: Cluster, syncs: readonly FluxSync[]): Promise<Set<string>> {
  const failed = new Set<string>();
  await inGroups(
    syncs,
    ({ spec }) => buildSettings(spec),
    async (group) => {
      const { bodies, stderr } = await sentByFlux(
        cluster,
        group.map(({ object }) => object),
        group[0].spec,
      );
      await inTurn(group, async ({ object, ...settings }) => {
        const live = await get(cluster, object);
        const skips =
          says('reconcile', 'disabled', object, live) ||
          says('ssa', 'ignore', object, live) ||
          (live && says('ssa', 'ifnotpresent', object));
        const body = bodies.get(pathOf(object));
        if (!!skips === !!body)
          throw new Error(`the Flux CLI ${body ? 'sent' : 'did not send'} ${pathOf(object)}: ${stderr}`);
        if (body && !(await (await check(cluster, body, settings))?.())) failed.add(object.metadata.name);
      });
    },
  );
  return failed;
}

export const says = (key: string, value: string, ...objects: any[]) =>
  objects.some((one) =>
    [one?.metadata.labels, one?.metadata.annotations].some((map) => map?.[K + key]?.toLowerCase() === value),
  );

/** The dry run and the cleanup. If they pass, it gives the rest: a function that tells whether the apply succeeded. */
export async function check(cluster: Cluster, body: string, { spec, overrideManager }: Omit<FluxSync, 'object'>) {
  const object = JSON.parse(body);
  const live = await get(cluster, object);
  const send = (text: string, more = '') =>
    cluster.request('PATCH', `${pathOf(object)}?fieldManager=${MANAGER}&force=true${more}`, text);
  const applying = (text: string | undefined) => async () => !!text && (await send(text)).ok;
  const dryRun = await send(body, '&dryRun=All');
  if (!dryRun.ok) {
    const isImmutable =
      ['Invalid', 'Conflict'].includes(dryRun.body.reason) ||
      /is\simmutable|immutable\sfield/.test(dryRun.body.message);
    if (!live || !isImmutable || !(spec.force || says('force', 'enabled', object, live))) return undefined;
    await cluster.request('DELETE', `${pathOf(object)}?propagationPolicy=Background`);
    return (await send(body, '&dryRun=All')).ok ? applying(body) : undefined;
  }
  if (!live) return applying(body);
  const patch = says('ssa', 'merge', object, live) ? [] : cleanup(live, overrideManager);
  const cleaned = patch.length ? await jsonPatch(cluster, object, MANAGER, patch) : live;
  const ignored = (spec.ignore ?? []).flatMap(({ paths, target }) =>
    new RegExp(`^(?:${target?.kind ?? '.*'})$`).test(object.kind) ? paths : [],
  );
  const compared = (one) => {
    const { metadata, ...rest } = without(one, ['/status', ...ignored]);
    return [metadata.labels ?? {}, metadata.annotations ?? {}, rest];
  };
  if (!patch.length && isDeepStrictEqual(compared(live), compared(dryRun.body))) return async () => true;
  return applying(ignored.length ? resolveDrift(object, cleaned, dryRun.body, ignored) : body);
}

/** The body with each ignored field that differs removed or replaced; undefined if that JSON patch fails. */
function resolveDrift(object: any, live: any, dryRun: any, ignored: readonly string[]): string | undefined {
  const drifted = ignored.filter(
    (path) => path[0] !== '/' || !isDeepStrictEqual(pointed(live, path), pointed(dryRun, path)),
  );
  const others = (live.metadata.managedFields ?? []).filter(
    ({ manager, operation, subresource }) => operation === 'Apply' && manager !== MANAGER && !subresource,
  );
  const stripped = drifted.filter((path) =>
    others.some(({ fieldsV1 }) => claims(fieldsV1, live, path.replace(/^\//, '').split('/'))),
  );
  const adopted = drifted
    .filter((path) => !stripped.includes(path))
    .map((path) => ({ op: 'replace' as const, path, value: pointed(live, path) ?? null }));
  const rest = without(object, stripped);
  return patches.validate(adopted, rest) ? undefined : JSON.stringify(patches.applyPatch(rest, adopted).newDocument);
}

function claims(fields: any, value: any, [token, ...rest]: readonly string[]): boolean {
  if (!fields || token === undefined) return !!fields;
  const names = (key: string) =>
    key.startsWith('k:') &&
    Object.entries(JSON.parse(key.slice(2))).every(([name, one]) => value[token]?.[name] === one);
  return claims(fields[Array.isArray(value) ? Object.keys(fields).find(names) : `f:${token}`], value?.[token], rest);
}

function cleanup({ metadata }: any, overridden?: string): unknown[] {
  const removals = (place: string, ...keys: string[]) =>
    keys
      .filter((key) => key in (metadata[place] ?? {}))
      .map((key) => ({ op: 'remove', path: `/metadata/${place}/${key.replace('/', '~1')}` }));
  const entries: any[] = metadata.managedFields ?? [];
  const isOwn = (entry) => entry.manager === MANAGER && entry.operation === 'Apply';
  const isTaken = ({ manager, operation, subresource }) =>
    !subresource &&
    ((operation === 'Apply' ? /^kubectl/ : /^(kubectl|before-first-apply|kustomize-controller)/).test(manager) ||
      (!!overridden && manager.startsWith(overridden)));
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
