// Plans of whole sets against the replayed controllers: what is pruned, where a failure stops, and what is added.
import { beforeEach, expect, test } from 'vitest';
import { connect } from '../../../../src/io/cluster/client.ts';
import { connectedState } from '../../../../src/io/cluster/state.ts';
import { plan as planOf } from '../../../../src/workflows/plan/plan.ts';
import { freshNamespace, sharedCluster } from '../../../support/cluster.ts';
import { replayArgoCd } from '../../../support/gitops/argocd-replay.ts';
import { fluxDiff, prepareFlux, replayFlux, sentByFlux } from '../../../support/gitops/flux-replay.ts';
import { application, kustomization, settled, syncOf } from '../../../support/gitops/plan.ts';
import { get, pathOf } from '../../../support/gitops/requests.ts';
import { codes, configMap } from '../../../support/gitops/states.ts';
import { reconcileKustomization, syncApplication } from '../../../support/gitops/whole-sync.ts';
import { manifestsOf } from '../../../support/offline-plan.ts';

const cluster = sharedCluster();
const K = 'kustomize.toolkit.fluxcd.io/';
const MERGE = 'application/merge-patch+json';

let prepared: Promise<void> | undefined;
beforeEach(() => (prepared ??= prepareFlux(cluster)));

async function plan(manifests: any[], app: any): Promise<any> {
  const clusterState = connectedState(await connect({ kubeconfig: cluster.kubeconfig }), { engine: 'local' });
  return planOf({ manifests: manifestsOf(manifests), clusterState, sync: syncOf(app) });
}

const inside = (namespace: string, objects: any[]) =>
  objects.map((object) => ({ ...object, metadata: { ...object.metadata, namespace } }));
const names = (objects: any[]): string[] => objects.map((one): string => one.name ?? one.metadata.name).sort();

/** Holds a plan to what a run has left of the stale objects and, if it succeeded, of the others. Gives the pruned names. */
async function agree(planned: any, succeeded: boolean, stale: any[]): Promise<string[]> {
  const left = (await Promise.all(stale.map((object) => get(cluster, object)))).filter(Boolean);
  const pruned = names(stale).filter((name) => !names(left).includes(name));
  expect(planned.summary.invalid === 0).toBe(succeeded);
  expect(names(planned.objects.filter(({ action }) => action === 'delete'))).toEqual(pruned);
  expect(names(planned.leftBehind)).toEqual(names(left));
  for (const { result } of succeeded ? planned.objects : [])
    if (result) expect(settled(result)).toEqual(settled(await get(cluster, result)));
  return pruned;
}

const noted = (name: string, notes: object = {}, data: object = { a: '1' }) => {
  const annotations = Object.entries(notes).map(([key, value]) => [`argocd.argoproj.io/${key}`, String(value)]);
  return configMap(name, data, { annotations: Object.fromEntries(annotations) });
};
const wave = (name: string, number: number, more = {}) => noted(name, { 'sync-wave': number, ...more });
const bad = (notes = {}) => noted('bad', notes, { 'a b': '1' });
const [KEEP, LAST] = ['Prune=false', 'PruneLast=true'].map((option) => ({ 'sync-options': option }));

test.each([
  ['prunes all that is not protected', [noted('a'), noted('b', KEEP), noted('c', LAST)], noted('new'), [], ['a', 'c']],
  ['prunes before the applies of a wave fail', [noted('a'), noted('b', LAST)], bad(), [], ['a'], 'PruneLast'],
  ['prunes nothing under PruneLast after a failure', [noted('a')], bad(), ['PruneLast=true'], [], 'PruneLast'],
  ['does not reach the prunes of a later wave', [noted('a')], bad({ 'sync-wave': -1 }), [], [], 'in wave -1'],
  [
    'mirrors the waves of the prunes anew each time',
    [wave('a', 0), wave('b', 5)],
    bad({ 'sync-wave': 2 }),
    [],
    ['a', 'b'],
  ],
  [
    'counts a protected object among those waves',
    [wave('a', 0), wave('b', 5, KEEP)],
    bad({ 'sync-wave': 2 }),
    [],
    [],
    'in wave 2',
  ],
  ['prunes nothing after a PreSync hook fails', [wave('a', -5)], bad({ hook: 'PreSync' }), [], [], 'PreSync'],
  ['has pruned all when a PostSync hook fails', [noted('a', LAST)], bad({ hook: 'PostSync' }), [], ['a']],
  [
    'prunes nothing when a version is not served',
    [noted('a')],
    { ...wave('bad', 9), apiVersion: 'apps/v1beta1', kind: 'Deployment' },
    [],
    [],
    'before its first wave',
  ],
])('Argo CD %s', async (_, old, next, syncOptions, pruned, reason?: string) => {
  const namespace = await freshNamespace();
  const [stale, manifests] = [inside(namespace, old), inside(namespace, [next])];
  await replayArgoCd(
    cluster,
    stale.map((object) => ({ object, options: [] })),
    namespace,
  );
  const spec = { destination: { namespace }, syncPolicy: { automated: { prune: true }, syncOptions } };
  const resources = names(stale).map((name) => ({ version: 'v1', kind: 'ConfigMap', namespace, name }));
  const planned = await plan(manifests, application(spec, { status: { resources } }));
  expect(await agree(planned, await syncApplication(cluster, manifests, spec), stale)).toEqual(pruned);
  if (reason) expect(planned.leftBehind[0].because).toContain(reason);
  for (const { action, caveats } of planned.objects)
    expect(codes(caveats).includes('PRUNED_BEFORE_FAILURE')).toBe(action === 'delete' && planned.summary.invalid > 0);
});

test.each([
  ['creates an absent Namespace', false, undefined, [], 'create'],
  ['creates it as the Application applies', false, undefined, ['ServerSideApply=true'], 'create'],
  ['leaves alone one that exists', true, undefined, [], undefined],
  ['creates one with managed metadata', false, { labels: { a: 'b' }, annotations: { c: 'd' } }, [], 'create'],
  ['applies managed metadata to one that exists', true, { labels: { a: 'b' } }, [], 'update'],
])('CreateNamespace %s', async (_, exists, managedNamespaceMetadata, options, action) => {
  const namespace = `${await freshNamespace()}${exists ? '' : '-new'}`;
  const manifests = inside(namespace, [configMap('a')]);
  const syncPolicy = { syncOptions: ['CreateNamespace=true', ...options], managedNamespaceMetadata };
  const spec = { destination: { namespace }, syncPolicy };
  const resources = [{ version: 'v1', kind: 'ConfigMap', namespace, name: 'a' }];
  const planned = await plan(manifests, application(spec, { status: { resources } }));
  await agree(planned, await syncApplication(cluster, manifests, spec), []);
  expect([planned.objects[0].action, planned.objects[1]?.action]).toEqual(['create', action]);
});

const inventoryOf = (objects: any[]) => ({
  inventory: {
    entries: objects.map(({ metadata }) => ({ id: `${metadata.namespace}_${metadata.name}__ConfigMap`, v: 'v1' })),
  },
});
const protectedOne = configMap('protected', {}, { annotations: { [`${K}prune`]: 'disabled' } });

async function appliedByFlux(objects: any[]) {
  const namespace = await freshNamespace();
  const applied = inside(namespace, objects);
  await replayFlux(
    cluster,
    applied.map((object) => ({ object, spec: {} })),
  );
  return { namespace, applied };
}

test('Flux prunes what has its labels and is not protected, and only under spec.prune', async () => {
  const { namespace, applied } = await appliedByFlux([configMap('gone'), protectedOne, configMap('moved')]);
  await cluster.request('PATCH', pathOf(applied[2]), { metadata: { labels: { [`${K}name`]: 'other' } } }, MERGE);
  const manifests = inside(namespace, [configMap('new')]);
  for (const prune of [false, true]) {
    const planned = await plan(manifests, kustomization({ prune }, { status: inventoryOf(applied) }));
    const succeeded = await reconcileKustomization(cluster, manifests, { prune }, applied);
    expect(await agree(planned, succeeded, applied)).toEqual(prune ? ['gone'] : []);
  }
});

test('a refusal stops its whole stage of Flux, and all pruning', async () => {
  const { namespace, applied } = await appliedByFlux([configMap('gone')]);
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: namespace } };
  const manifests = [role, ...inside(namespace, [configMap('good'), bad()])];
  const planned = await plan(manifests, kustomization({ prune: true }, { status: inventoryOf(applied) }));
  const succeeded = await reconcileKustomization(cluster, manifests, { prune: true }, applied);
  expect(await agree(planned, succeeded, applied)).toEqual([]);
  expect(await Promise.all(manifests.map(async (one) => !!(await get(cluster, one))))).toEqual([true, false, false]);
  expect(planned.leftBehind[0].because).toBe(`while ConfigMap ${namespace}/bad is refused, Flux prunes nothing`);
  expect(planned.caveats[0].message).toContain('applies nothing but CRDs, Namespaces, ClusterRoles');
});

test('targetNamespace overrides every namespace, and without it Flux has no default', async () => {
  const manifests = [configMap('stated'), { ...configMap('homeless'), metadata: { name: 'homeless' } }];
  const namespace = await freshNamespace();
  for (const spec of [{}, { targetNamespace: namespace }]) {
    const chosen = manifests.slice(spec.targetNamespace ? 0 : 1);
    const planned = await plan(chosen, kustomization(spec, { status: inventoryOf([]) }));
    await agree(planned, await reconcileKustomization(cluster, chosen, spec, []), []);
    expect(planned.objects.map((one) => `${one.action} ${one.namespace}`)).toEqual(
      spec.targetNamespace ? [`create ${namespace}`, `create ${namespace}`] : ['invalid '],
    );
  }
});

test('flux diff misses the hand edit that Flux deletes, and spec.force', async () => {
  const frozen = (a: string) => ({ ...configMap('frozen', { a }), immutable: true });
  const { namespace, applied } = await appliedByFlux([configMap('edited'), frozen('1')]);
  await cluster.request('PATCH', `${pathOf(applied[0])}?fieldManager=kubectl-patch`, { data: { x: '9' } }, MERGE);
  const [edited, changed] = inside(namespace, [configMap('edited'), frozen('2')]);
  expect(await fluxDiff(cluster.kubeconfig, [edited])).toMatchObject({ code: 0, stdout: '' });
  expect((await fluxDiff(cluster.kubeconfig, [changed], { force: true })).stderr).toContain('immutable');
  const forced = { ...changed, metadata: { ...changed.metadata, annotations: { [`${K}force`]: 'enabled' } } };
  expect((await fluxDiff(cluster.kubeconfig, [forced])).stdout).toContain('frozen created');
  const planned = await plan([edited, changed], kustomization({ force: true }, { status: inventoryOf([]) }));
  await agree(planned, await reconcileKustomization(cluster, [edited, changed], { force: true }, []), []);
  expect(planned.objects.map(({ warnings }) => codes(warnings))).toEqual([['EDIT_LOST'], ['RECREATED']]);
});

test('flux diff lists a protected object as deleted, and sends a mask that the plan takes as unknown', async () => {
  const secret = (more) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, ...more });
  const { namespace, applied } = await appliedByFlux([protectedOne, secret({ stringData: { a: 'plain' } })]);
  const ciphertext = 'ENC[AES256_GCM,data:abc=,iv:def=,tag:ghi=,type:str]';
  const manifests = inside(namespace, [
    secret({ data: { a: ciphertext }, sops: { mac: ciphertext, version: '3.9.0' } }),
  ]);
  const spec = { prune: true, decryption: { provider: 'sops' } };
  const setStatus = (status) => cluster.request('PATCH', `${pathOf(kustomization())}/status`, { status }, MERGE);
  await setStatus(inventoryOf([applied[0]]));
  try {
    expect((await fluxDiff(cluster.kubeconfig, manifests, spec)).stdout).toContain(`${namespace}/protected deleted`);
    const [body] = (await sentByFlux(cluster, manifests, spec)).bodies.values();
    expect(atob(JSON.parse(body).data.a)).toBe('**SOPS**');
    const planned = await plan([JSON.parse(body)], kustomization(spec));
    expect(planned).toMatchObject({ objects: [{ action: 'unknown' }], leftBehind: [{ name: 'protected' }] });
  } finally {
    await setStatus({ inventory: null });
  }
});
