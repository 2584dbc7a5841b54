// What Flux's source says of its settings, beyond what the replays cover.
import { expect, test } from 'vitest';
import { helmClient } from '../../../src/appliers/helm/apply.ts';
import { application, kustomization, offlineSync, syncOf } from '../../support/gitops/plan.ts';
import { codes, configMap, editedBy, stored, verdicts, web } from '../../support/gitops/states.ts';
import { planStep, stateOf } from '../../support/helm/step.ts';
import { offlinePlan } from '../../support/offline-plan.ts';

const K = 'kustomize.toolkit.fluxcd.io/';
const plain = syncOf(kustomization());
const decrypting = syncOf(kustomization({ decryption: { provider: 'sops' } }));
const first = async (...args: Parameters<typeof offlineSync>): Promise<any> => (await offlineSync(...args)).objects[0];
const secret = (more) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's', namespace: 'gitops' }, ...more });
const ENC = 'ENC[AES256_GCM,data:abc=,iv:def=,tag:ghi=,type:str]';
const sops = { mac: ENC, version: '3.9.0' };

test('targetNamespace overrides every namespace, and without it there is no default', async () => {
  const homeless = { ...configMap('b'), metadata: { name: 'b' } };
  const moved = await offlineSync([configMap('a'), homeless], [], syncOf(kustomization({ targetNamespace: 'there' })));
  expect(moved.objects.map(({ namespace }) => namespace)).toEqual(['there', 'there']);
  const refused = await offlineSync([configMap('a'), homeless], [], plain);
  expect([verdicts(refused), codes(refused.caveats)[0]]).toEqual([['a create', 'b invalid'], 'SYNC_STOPS']);
  expect(await first([homeless], [], { controller: 'flux', namespace: 'said' })).toMatchObject({
    action: 'create',
    namespace: 'said',
  });
});

test('without the Kustomization, an object that states no namespace is unknown, and has not left the set', async () => {
  const homeless = { ...configMap('a'), metadata: { name: 'a' } };
  const plan = await offlineSync([homeless], await stored([configMap('a')], plain), {
    controller: 'flux',
    app: 'default/shop',
  });
  expect([verdicts(plan), plan.leftBehind]).toEqual([['a unknown'], []]);
});

test('an object that the input has twice is refused', async () => {
  const plan = await offlineSync([configMap('a'), configMap('a')], [], plain);
  expect(verdicts(plan)).toEqual(['a create', 'a invalid']);
  expect(plan.caveats[0].message).toMatch(/applies nothing$/);
});

test("without a Kustomization, the live object's labels are kept", async () => {
  const plan = await offlineSync([configMap('a')], await stored([configMap('a')], plain), { controller: 'flux' });
  expect([verdicts(plan), codes(plan.caveats)[0]]).toEqual([['a unchanged'], 'DEFAULTS_ASSUMED']);
});

test.each([
  ['data', { data: { password: ENC }, sops }],
  ['stringData', { stringData: { password: ENC }, sops }],
  ['a generated file', { data: { password: btoa(`key: ${ENC}\nsops: {}`) } }],
  ["flux build's mask", { data: { password: btoa('**SOPS**') } }],
])('a value encrypted in %s is unknown, not changed', async (_, fields) => {
  const live = await stored([secret({ stringData: { password: 'hunter2' } })], plain);
  expect(await first([secret(fields)], live, decrypting)).toMatchObject({
    action: 'unknown',
    changes: [],
    errors: [{ code: 'SOPS_ENCRYPTED', field: '.data.password' }],
  });
  expect(await first([secret(fields)], [], decrypting)).toMatchObject({
    action: 'create',
    caveats: [{ code: 'SOPS_ENCRYPTED' }],
  });
});

test('what changes beside an encrypted value shows, and the decrypted value of any kind is masked', async () => {
  const live = await stored([configMap('a', { a: 'hunter2', b: '1' })], plain);
  const plan = await offlineSync([{ ...configMap('a', { a: ENC, b: '2' }), sops }], live, decrypting, {
    showSecrets: false,
  });
  expect(plan.objects[0]).toMatchObject({ action: 'update', changes: [{ field: '.data.b' }], warnings: [] });
  expect(JSON.stringify(plan)).not.toContain('hunter2');
});

test('a stand-in for an encrypted value is never the reason for a refusal', async () => {
  const service = { ...secret({ spec: { type: 'ExternalName', externalName: ENC }, sops }), kind: 'Service' };
  expect((await first([service], [], decrypting)).action).toBe('unknown');
});

test('without decryption, a Secret is refused, unless the round trip hides that it is encrypted', async () => {
  expect(codes((await first([secret({ data: { a: ENC }, sops })], [], plain)).errors)).toEqual(['SOPS_NOT_DECRYPTED']);
  const sent = await first([secret({ stringData: { a: ENC }, sops })], [], plain);
  expect([sent.action, codes(sent.caveats)]).toEqual(['create', ['SOPS_NOT_DECRYPTED']]);
});

test.each([
  [{ labelSelector: 'a=b' }, 'update'],
  [{ labelSelector: `${K}name=shop`, group: 'apps' }, 'unchanged'],
  [{ annotationSelector: 'a' }, 'update'],
])('spec.ignore with the target %j', async (target, action) => {
  const live = await editedBy('robot', web(5), await stored([web(2)], plain));
  const sync = syncOf(kustomization({ ignore: [{ paths: ['/spec/replicas'], target }] }));
  expect((await first([web(2)], live, sync)).action).toBe(action);
});

test("--override-manager is read from the controller's Deployment", async () => {
  const live = await editedBy('k9s-edit', configMap('a', { x: '9' }), await stored([configMap('a')], plain));
  const controller = { ...web(), metadata: { name: 'kustomize-controller', namespace: 'flux-system' } };
  controller.spec.template.spec.containers[0].args = ['--override-manager=k9s'];
  expect((await first([configMap('a')], live, plain)).action).toBe('unchanged');
  expect((await first([configMap('a')], [...live, controller], plain)).changes).toMatchObject([
    { field: '.data.x', type: 'removed' },
  ]);
});

test('pruning follows the inventory, and spares what is protected or has lost its labels', async () => {
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'system:a' } };
  const protectedOne = configMap('b', {}, { annotations: { [`${K}prune`]: 'Disabled' } });
  const live = [...(await stored([configMap('a'), protectedOne, role, configMap('unlisted')], plain)), configMap('c')];
  const ids = [
    'gitops_a__ConfigMap',
    'gitops_b__ConfigMap',
    'gitops_c__ConfigMap',
    '_system__a_rbac.authorization.k8s.io_ClusterRole',
  ];
  const status = { inventory: { entries: ids.map((id) => ({ id, v: 'v1' })) } };
  // The file comes from Git, so only the live Kustomization has the inventory.
  const plan = await offlineSync(
    [configMap('a')],
    [...live, kustomization({}, { status })],
    syncOf(kustomization({ prune: true })),
  );
  expect(verdicts(plan)).toEqual(['a unchanged', 'system:a delete']);
  expect(plan.leftBehind.map(({ name }) => name)).toEqual(['b', 'c']);
});

test('after a refusal, not even what could not be read is pruned', async () => {
  const status = { inventory: { entries: [{ id: 'gitops_unsaved__ConfigMap', v: 'v1' }] } };
  const plan = await offlineSync(
    [configMap('a', { 'a b': '1' })],
    [],
    syncOf(kustomization({ prune: true }, { status })),
  );
  expect(plan.leftBehind).toMatchObject([{ live: 'unknown', because: expect.stringContaining('prunes nothing') }]);
});

test('without an inventory, pruning follows the labels of what Flux has applied', async () => {
  const space = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'old' } };
  const live = await stored([configMap('a'), space], plain);
  const copy = configMap('copy', {}, { labels: live[0].metadata.labels });
  const plan = await offlineSync([configMap('a')], [...live, copy], syncOf(kustomization({ prune: true })));
  expect([verdicts(plan), codes(plan.objects[1].warnings)]).toEqual([
    ['a unchanged', 'old delete'],
    ['DELETES_CONTENTS'],
  ]);
  expect(codes(plan.caveats)).toContain('PRUNING_PARTIAL');
  expect((await offlineSync([configMap('a')], live, plain)).leftBehind).toMatchObject([{ name: 'old', live: 'found' }]);
});

test('settings that only a build carries out are a caveat, unless the input is a build', async () => {
  const sync = syncOf(kustomization({ images: [{ name: 'web', newTag: '2' }], postBuild: { substitute: { A: '1' } } }));
  const raw = await offlineSync([configMap('a', { a: '${A}' })], [], sync);
  expect(raw.caveats[0].message).toContain('spec.images, spec.postBuild');
  const built = configMap('a', {}, { labels: { [`${K}name`]: 'shop', [`${K}namespace`]: 'default' } });
  expect(codes((await offlineSync([built], [], sync)).caveats)).not.toContain('NOT_BUILT');
});

test('the wrong client is noticed for objects of Flux and of Helm', async () => {
  const ofFlux = await first([configMap('a')], await stored([configMap('a')], plain), syncOf(application()));
  expect(ofFlux.caveats[0].message).toContain('fieldwise plan --client flux --app default/shop');
  const annotations = { 'meta.helm.sh/release-name': 'db', 'meta.helm.sh/release-namespace': 'data' };
  const { objects } = await offlinePlan(
    [configMap('a', {}, { annotations })],
    [],
    helmClient({ manager: 'helm', method: 'csa' }),
  );
  expect((await first([configMap('a')], [objects[0].result], plain)).caveats[0].message).toContain(
    'fieldwise helm plan db -n data',
  );
});

test("a Helm plan notices an object of Flux, and none of Helm's own", async () => {
  const step = { objects: [configMap('a')], takeOwnership: true };
  const planOn = async (live) => (await planStep(await stateOf(live, 'gitops'), step)).objects[0];
  const { caveats } = await planOn(await stored([configMap('a')], plain));
  expect(caveats[0].message).toContain('fieldwise plan --client flux --app default/shop');
  expect(codes((await planOn([(await planOn([])).result])).caveats)).not.toContain('WRONG_CLIENT');
});

test.each([
  [{ ...configMap('a', { a: ENC }), sops }, plain],
  [configMap('a', { a: ENC }), decrypting],
])('the live value under ciphertext is masked even where Flux does not decrypt it', async (manifest, sync) => {
  const live = await stored([configMap('a', { a: 'hunter2' })], plain);
  const plan = await offlineSync([manifest], live, sync, { showSecrets: false });
  expect(plan.objects[0].action).toBe('update');
  expect(JSON.stringify(plan)).not.toContain('hunter2');
});

test('an encrypted value in a list is found by the name of its item', async () => {
  const withEnv = (env) => {
    const deployment = web();
    deployment.spec.template.spec.containers[0].env = env;
    return deployment;
  };
  const password = { name: 'PW', value: 'hunter2' };
  const live = await stored([withEnv([password])], plain);
  live[0].spec.template.spec.containers[0].env.unshift({ name: 'INJECTED', value: 'x' });
  expect((await first([{ ...withEnv([{ ...password, value: ENC }]), sops }], live, decrypting)).action).toBe('unknown');
});

test('an encrypted immutable Secret says what a change would do', async () => {
  const live = await stored([secret({ immutable: true, stringData: { a: 'b' } })], plain);
  const { caveats } = await first([secret({ immutable: true, data: { a: ENC }, sops })], live, decrypting);
  expect(codes(caveats)).toContain('SOPS_IMMUTABLE');
});

test.each([
  [{ forse: true }, 'did you mean spec.force?'],
  [{ targetnamespace: 'a' }, 'did you mean spec.targetNamespace?'],
  [{ ignore: [{ path: ['/data'] }] }, 'did you mean spec.ignore.paths?'],
  [{ ignore: [{ paths: ['data/a'] }] }, 'app.yaml:1: "data/a" in spec.ignore ignores nothing'],
  [{ ignore: [{ paths: [''] }] }, 'starts with a slash'],
  [{ kubeConfig: { secretRef: { name: 'a' } } }, 'another cluster'],
])('%j gets a caveat', async (spec, words) => {
  const { caveats } = await offlineSync([configMap('a')], [], syncOf(kustomization(spec)));
  expect(caveats[0].message).toContain(words);
});

test('a dropped field that another manager shares is retained, though Flux finds no drift and applies nothing', async () => {
  const live = await editedBy(
    'ops',
    configMap('a', { b: '2' }),
    await stored([configMap('a', { a: '1', b: '2' })], plain),
  );
  expect(await first([configMap('a', { a: '1' })], live, plain)).toMatchObject({
    action: 'unchanged',
    retained: [{ field: '.data.b', reason: 'co-owned' }],
  });
});
