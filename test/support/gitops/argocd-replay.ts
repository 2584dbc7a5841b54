// Argo CD's sync, replayed with the real kubectl that it embeds. The Application is `shop`.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import patches from 'fast-json-patch';
import { folder, run } from '../cli.ts';
import type { Cluster } from '../control-plane.ts';
import { get, inGroups, inTurn, jsonPatch, pointed, stream, unite, without } from './requests.ts';

export interface ArgoSync {
  readonly object: any;
  /** The Application's sync options, and `Force=true` for a forced sync. */
  readonly options: readonly string[];
  /** The pointers that `ignoreDifferences` covers. */
  readonly ignored?: readonly string[];
  readonly migrateFrom?: string;
  readonly untracked?: boolean;
}

const MANAGER = 'argocd-controller';
const EXECUTABLE = 'argocd-application-controller';
const UNCOMPARED = [
  '/metadata/generation',
  '/metadata/managedFields',
  '/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration',
];
const HOOK_FINALIZER = 'argocd.argoproj.io/hook-finalizer';
/** `kubectl auth reconcile` limits its own rate of requests, so a process gets only so many objects. */
const BATCH = 10;
export const optionsOn = (object) =>
  object?.metadata.annotations?.['argocd.argoproj.io/sync-options']?.split(',') ?? [];

/** Syncs each object, and gives the names of those that fail. */
export async function replayArgoCd(
  cluster: Cluster,
  syncs: readonly ArgoSync[],
  destination: string,
): Promise<Set<string>> {
  // Requests without a manager are recorded under the name that the program was started by.
  const program = join(folder(), EXECUTABLE);
  symlinkSync(cluster.binaries.kubectl, program);
  const kubectl = (args: string[], objects: any[]) =>
    run(program, [...args, '-f', '-'], { input: stream(objects), env: cluster.env });
  const failed = new Set<string>();
  const reconciled: any[] = [];
  const tasks: { object: any; args: string[] }[] = [];

  await inTurn(syncs, async ({ object: manifest, options, ignored = [], migrateFrom, untracked }) => {
    let object = structuredClone(manifest);
    const { name, namespace = destination } = object.metadata;
    const group = object.apiVersion.includes('/') ? object.apiVersion.split('/')[0] : '';
    const id = { 'argocd.argoproj.io/tracking-id': `shop:${group}/${object.kind}:${namespace}/${name}` };
    if (!untracked) object.metadata.annotations = { ...object.metadata.annotations, ...id };
    let live = await get(cluster, object);
    if (object.metadata.annotations?.['argocd.argoproj.io/hook']) {
      object.metadata.finalizers = [HOOK_FINALIZER];
      if (live) await kubectl(['delete'], [object]);
      live = undefined;
    }
    const isOn = (option: string) => [...options, ...optionsOn(object), ...optionsOn(live)].includes(option);
    const force = isOn('Force=true') ? ['--force'] : [];
    const serverSide =
      !optionsOn(object).includes('ServerSideApply=false') &&
      [...options, ...optionsOn(object)].includes('ServerSideApply=true');
    const lenient = (manager: string) => [`--field-manager=${manager}`, '--validate=warn'];
    if (live && options.includes('ApplyOutOfSyncOnly=true')) {
      // Argo CD predicts the apply by itself. Here the server does.
      const way = serverSide ? ['--server-side', '--force-conflicts'] : [];
      const { stdout } = await kubectl(
        ['apply', ...way, '--dry-run=server', '-o', 'json', ...lenient(MANAGER)],
        [object],
      );
      const [predicted, present] = [JSON.parse(stdout), live].map((one) => without(one, [...ignored, ...UNCOMPARED]));
      if (isDeepStrictEqual(predicted, present)) return;
    }
    if (live && options.includes('RespectIgnoreDifferences=true')) object = withLiveValues(object, live, ignored);
    if (serverSide && live && !options.includes('ClientSideApplyMigration=false'))
      await upgrade(cluster, live, migrateFrom);

    if (isOn('Replace=true')) {
      const spared = object.kind === 'Namespace';
      tasks.push({
        object,
        args: live ? ['replace', ...(spared ? [] : force), ...lenient(EXECUTABLE)] : ['create', ...lenient(EXECUTABLE)],
      });
    } else if (serverSide) {
      tasks.push({ object, args: ['apply', '--server-side', '--force-conflicts', ...force, ...lenient(MANAGER)] });
    } else {
      if (group === 'rbac.authorization.k8s.io') reconciled.push(object);
      tasks.push({ object, args: ['apply', ...force, ...lenient(MANAGER)] });
    }
  });

  const unreconciled = new Set<any>();
  const reconciles = async (objects: any[]) => (await kubectl(['auth', 'reconcile'], objects)).code === 0;
  const batches = Array.from({ length: Math.ceil(reconciled.length / BATCH) }, (_, index) =>
    reconciled.slice(index * BATCH, (index + 1) * BATCH),
  );
  await inTurn(batches, async (batch) => {
    if (await reconciles(batch)) return;
    for (const object of batch) if (!(await reconciles([object]))) unreconciled.add(object);
  });
  for (const { metadata } of unreconciled) failed.add(metadata.name);

  await inGroups(
    tasks.filter(({ object }) => !unreconciled.has(object)),
    ({ args }) => args,
    async (group) => {
      const [{ args }, objects] = [group[0], group.map(({ object }) => object)];
      const { stdout } = await kubectl([...args, '-o', 'name'], objects);
      const done = new Set(stdout.split('\n').map((line) => line.split('/')[1]));
      await inTurn(objects, async (object) => {
        // A forced replace also prints what it deletes.
        const succeeded =
          args[1] === '--force' && args[0] === 'replace' ? await get(cluster, object) : done.has(object.metadata.name);
        if (!succeeded) failed.add(object.metadata.name);
        else if (object.metadata.finalizers?.includes(HOOK_FINALIZER))
          await jsonPatch(cluster, object, EXECUTABLE, [{ op: 'remove', path: '/metadata/finalizers' }]);
      });
    },
  );
  return failed;
}

function withLiveValues(manifest: any, live: any, pointers: readonly string[]) {
  const copies = pointers.map((path) => ({ op: 'add' as const, path, value: pointed(live, path) }));
  return patches.applyPatch(
    without(manifest, pointers),
    copies.filter(({ value }) => value !== undefined),
  ).newDocument;
}

/** client-go's csaupgrade, for objects whose entries all have one API version. */
async function upgrade(cluster: Cluster, live: any, updater = 'kubectl-client-side-apply') {
  const entries: any[] = live.metadata.managedFields ?? [];
  const find = (manager, operation) =>
    entries.find((one) => one.manager === manager && one.operation === operation && !one.subresource);
  const [old, own] = [find(updater, 'Update'), find(MANAGER, 'Apply')];
  if (!old) return;
  const merged = own
    ? { ...own, fieldsV1: unite(own.fieldsV1, old.fieldsV1) }
    : { ...old, manager: MANAGER, operation: 'Apply' };
  const value = [merged, ...entries.filter((one) => one !== old && one !== own)];
  await jsonPatch(cluster, live, EXECUTABLE, [{ op: 'replace', path: '/metadata/managedFields', value }]);
}
