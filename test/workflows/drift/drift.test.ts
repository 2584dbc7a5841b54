// The live objects come from the model. drift.cluster.test.ts holds the same logic to a real server.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import patches from 'fast-json-patch';
import { expect, test } from 'vitest';
import { createApiServer, drift, plan, render } from '../../../src/library/index.ts';
import { driftFrom } from '../../../src/library/node.ts';
import { ROOT, fieldwise, folder, run } from '../../support/cli.ts';
import { application, kustomization } from '../../support/gitops/plan.ts';
import { asText, deployment, secret } from '../../support/live-plan.ts';

const inShop = (object: any) => ({ ...object, metadata: { ...object.metadata, namespace: 'shop' } });
const CONTAINER = '.spec.template.spec.containers[name="web"]';
const container = (fields: object) => ({ spec: { template: { spec: { containers: [{ name: 'web', ...fields }] } } } });
const web = inShop(
  deployment('web', { args: ['--a=1', '--b=1'], readinessProbe: { tcpSocket: { port: 80 } } }, { replicas: 2 }),
);

/** The live objects after an apply with these options, and then each manager's patch to the first object. */
async function edited(manifests: any[], edits: Record<string, object>, options: any = { fieldManager: 'ci' }) {
  const server = await createApiServer();
  const { objects } = await plan(manifests, { ...options, live: [], showSecrets: true });
  for (const { result } of objects) server.create(result, { fieldManager: 'none' });
  const { apiVersion, kind, metadata } = manifests[0];
  const name = { apiVersion, kind, name: metadata.name, namespace: metadata.namespace };
  const type = apiVersion.includes('example') ? 'merge' : 'strategic';
  server.patch(
    name,
    { metadata: { managedFields: (objects[0].result.metadata as any).managedFields } },
    { fieldManager: 'none' },
  );
  for (const [fieldManager, patch] of Object.entries(edits)) server.patch(name, patch, { fieldManager, type });
  return server.list();
}

const found = ({ objects }) =>
  objects.flatMap(({ status, fields }) =>
    fields.length ? fields.map(({ field, manager, nextApply }) => `${field} ${manager} ${nextApply}`) : status,
  );

test('a conflict on one field keeps the apply from reverting another', async () => {
  const live = await edited([web], { ann: container({ image: 'web:2', readinessProbe: null }) });
  const report = await drift(web, { live });
  expect(found(report)).toEqual([`${CONTAINER}.image ann conflicts`, `${CONTAINER}.readinessProbe undefined keeps`]);
  expect(report.objects[0].fields[1].blocked).toBe(true);
  expect(report.appliers).toEqual(['ci, server-side']);
  expect(found(await drift(web, { live, fieldManager: 'ci', forceConflicts: true })).join()).not.toMatch(
    /keeps|conflicts/,
  );
});

test("a controller's name excuses only what that controller writes", async () => {
  const live = await edited([web], {
    'kube-controller-manager': container({ securityContext: { privileged: true } }),
    manager: { metadata: { finalizers: ['example.com/operator'] } },
    'kubectl-edit': { metadata: { finalizers: ['example.com/hand'] } },
    'kubectl-rollout': {
      spec: { template: { metadata: { annotations: { 'kubectl.kubernetes.io/restartedAt': 'now' } } } },
    },
    Reloader: { metadata: { annotations: { reloaded: 'yes' } } },
  });
  const managers = { formatVersion: 1, managers: [{ name: 'Reloader', category: 'controller' }] };
  expect(found(await drift(web, { live, managers }))).toEqual([
    '.metadata.finalizers[="example.com/hand"] kubectl-edit keeps',
    `${CONTAINER}.securityContext kube-controller-manager keeps`,
  ]);
});

test.each(['node-fetch', 'Terraform'])(
  'a scale by %s is drift, unless an autoscaler targets the object',
  async (fieldManager) => {
    const manifest = inShop(deployment('web'));
    const server = await createApiServer();
    const stored: any = server.create(manifest, { fieldManager: 'kubectl-create' });
    server.update({ ...stored, spec: { ...stored.spec, replicas: 4 } }, { fieldManager, subresource: 'scale' });
    const spec = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 5 };
    const autoscaler = inShop({
      apiVersion: 'autoscaling/v2',
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'web' },
      spec,
    });
    expect(found(await drift(manifest, { live: server.list() }))).toEqual([`.spec.replicas ${fieldManager} keeps`]);
    expect(found(await drift(manifest, { live: [...server.list(), autoscaler] }))).toEqual([]);
  },
);

test('an edit is found after the managedFields were cleared', async () => {
  const live = await edited([web], { ann: { ...container({ stdin: true }), metadata: { managedFields: [{}] } } });
  expect(found(await drift(web, { live }))).toEqual([`${CONTAINER}.stdin undefined keeps`]);
});

test('an injected caBundle is no drift, and one that was set by hand is', async () => {
  const hook = {
    name: 'a.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    clientConfig: { service: { name: 'a', namespace: 'a' }, caBundle: 'Cg==' },
  };
  const manifest = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'a' },
    webhooks: [hook],
  };
  const patch = { webhooks: [{ name: hook.name, clientConfig: { caBundle: btoa('certificate') } }] };
  const after = async (manager: string) =>
    found(await drift(manifest, { live: await edited([manifest], { [manager]: patch }) }));
  expect(await after('kube-webhook-certgen')).toEqual([]);
  expect(await after('kubectl-edit')).toHaveLength(1);
});

test('a caBundle where nothing injects one is a value like any other', async () => {
  const manifest = inShop({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { caBundle: 'a' } });
  const live = await edited([manifest], { curl: { data: { caBundle: 'b' } } });
  expect(found(await drift(manifest, { live }))).toEqual(['.data.caBundle curl conflicts']);
});

test('the report shows what an extra object holds, and says when a patch is only a part', async () => {
  const manifest = inShop(secret('db', { password: 'hunter2-a' }));
  const server = await createApiServer();
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' };
  for (const stray of [
    { apiVersion: `${roleRef.apiGroup}/v1`, kind: 'RoleBinding', metadata: { name: 'stray' }, roleRef },
    deployment('stray', { env: [{ name: 'DB_PASSWORD', value: 'hunter2-c' }] }),
    secret('stray', { a: 'hunter2-d' }),
  ])
    server.create(inShop(stray), { fieldManager: 'kubectl-create' });
  const live = await edited([manifest], { ann: { data: { password: btoa('hunter2-b'), more: btoa('hunter2-e') } } });
  const report = await drift(manifest, { live: [...live, ...server.list()] });
  expect(render(report, 'text')).toMatch(/To put a part of it back[^]*RoleBinding shop\/stray[^]*name: cluster-admin/);
  expect(report.summary.extra).toBe(3);
  expect(render(report, 'json')).not.toMatch(/hunter2|aHVudGVy/);
});

const IGNORING = {
  argocd: application({
    destination: { namespace: 'shop' },
    ignoreDifferences: [
      { group: 'apps', kind: 'Deployment', jsonPointers: ['/spec/replicas'], managedFieldsManagers: ['k9s'] },
    ],
  }),
  flux: kustomization({ ignore: [{ paths: ['/spec/replicas', '/metadata/annotations/note'] }] }),
};

test.each(['argocd', 'flux'] as const)('the ignore settings of %s count in drift and in audit', async (client) => {
  const app = IGNORING[client];
  const edits = { 'kubectl-edit': { spec: { replicas: 5 } }, k9s: { metadata: { annotations: { note: 'a' } } } };
  const live = await edited([web], edits, { client, appFile: app });
  const audit = async (objects: object[]) =>
    JSON.parse((await fieldwise(['audit', '-f', '-', '-o', 'json'], { input: asText(objects) })).stdout).findings;
  expect(found(await drift(web, { live }))).toHaveLength(2);
  expect(await audit(live)).toMatchObject([{ code: 'HAND_EDIT' }]);
  expect(found(await drift(web, { live: [...live, app] }))).toEqual([]);
  expect(await audit([...live, app])).toEqual([]);
});

test('an annotation that holds Flux off is drift unless the manifest has it', async () => {
  const annotations = { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' };
  const options = { client: 'flux', appFile: kustomization() } as const;
  const live = await edited([web], { ann: { metadata: { annotations }, spec: { replicas: 5 } } }, options);
  expect(found(await drift(web, { ...options, live }))).toEqual([
    '.metadata.annotations.kustomize.toolkit.fluxcd.io/reconcile ann keeps',
    '.spec.replicas ann keeps',
  ]);
  expect(found(await drift({ ...web, metadata: { ...web.metadata, annotations } }, { ...options, live }))).toEqual([]);
});

test('audit --manifest names a removed probe, and points to drift', async () => {
  const dir = folder({
    'web.json': JSON.stringify(web),
    'live.json': asText(await edited([web], { ann: container({ readinessProbe: null }) })),
  });
  const { code, stdout } = await fieldwise(['audit', '-f', 'live.json', '--manifest', 'web.json'], { cwd: dir });
  expect(stdout).toMatch(/DRIFT Deployment shop\/web[^]*readinessProbe[^]*fieldwise drift/);
  expect(code).toBe(1);
});

test('a patch leaves an ignored word of a list as it is', async () => {
  const live = await edited([web], { ann: container({ args: ['--a=2', '--b=2'] }) });
  const { objects } = await drift(web, { live, ignore: [`${CONTAINER}.args[0]`] });
  const reverted: any = patches.applyPatch(live[0], objects[0].revert as any, true, false).newDocument;
  expect(reverted.spec.template.spec.containers[0].args).toEqual(['--a=2', '--b=1']);
  expect((await drift(web, { live, ignore: [`${CONTAINER}.args`] })).summary).toMatchObject({
    drifted: 0,
    hiddenFields: 1,
  });
});

test('no patch is given for an immutable field', async () => {
  const [first, second] = ['a', 'b'].map((value) => inShop(secret('web', {}, { type: `example.com/${value}` })));
  const { objects } = await drift(first, { live: await edited([second], {}) });
  expect(objects).toMatchObject([
    { revert: [], caveats: [{ code: 'NO_REVERT' }], errors: [{ code: 'IMMUTABLE_FIELD' }] },
  ]);
  expect(objects[0].command).toBeUndefined();
});

test('no format holds a credential, and the JSON fits its schema', async () => {
  const withPassword = (value: string) => ({ env: [{ name: 'DB_PASSWORD', value }] });
  const manifest = inShop(deployment('web', withPassword('hunter2-old')));
  const live = await edited([manifest], { ann: container({ ...withPassword('hunter2-new'), image: 'web:2' }) });
  const report = await drift(manifest, { live });
  expect(report.objects[0].command).toContain('web:1');
  for (const format of ['text', 'json', 'yaml', 'markdown', 'github', 'html'] as const) {
    expect(render(report, format)).toContain('DB_PASSWORD');
    expect(render(report, format)).not.toContain('hunter2');
  }
  const schema = JSON.parse(readFileSync(join(ROOT, 'schemas/drift.schema.json'), 'utf8'));
  const ajv = new Ajv({ strict: false });
  expect(ajv.validate(schema, JSON.parse(render(report, 'json'))), ajv.errorsText()).toBe(true);
  expect((await drift(manifest, { live, showSecrets: true })).objects[0].command).toContain('hunter2-old');
});

test.each([1, 20_000])(
  'a shell hands kubectl the very patch, with a value that is repeated %d times',
  async (times) => {
    const manifest = inShop({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'a' },
      data: { 'a.txt': '\'"$(exit) `!`\n\u001b\u202e\\'.repeat(times) },
    });
    const [{ command, revert }] = (
      await drift(manifest, { live: await edited([manifest], { ann: { data: { 'a.txt': "it's" } } }) })
    ).objects;
    const kubectl = 'kubectl() { case "${*: -1}" in --patch-file=*) cat;; *) printf %s "${*: -1}";; esac; }';
    expect(JSON.parse((await run('bash', [], { input: `${kubectl}\n${command}` })).stdout)).toEqual(revert);
  },
);

test('what a file of saved objects lacks is unknown, and not missing', async () => {
  const report = await drift([web, inShop(deployment('other'))], { live: await edited([web], {}) });
  expect(report.objects).toMatchObject([{ name: 'other', status: 'unknown', errors: [{ code: 'NOT_SAVED' }] }]);
  expect(render(report, 'text')).toContain('Not everything could be compared');
});

test("Helm's objects are compared with given manifests even where its record cannot be read", async () => {
  const marks = { 'meta.helm.sh/release-name': 'shop', 'meta.helm.sh/release-namespace': 'shop' };
  const labels = { ...web.metadata.labels, 'app.kubernetes.io/managed-by': 'Helm' };
  const marked = { ...web, metadata: { ...web.metadata, labels, annotations: marks } };
  const report = await drift(web, {
    live: await edited([marked], { ann: { spec: { replicas: 5 } } }, { fieldManager: 'helm' }),
  });
  expect(found(report)).toEqual(['.spec.replicas ann conflicts']);
  expect(report.caveats.map(({ code }) => code)).toContain('NO_RELEASE_RECORD');
});

test('what an admission policy adds or changes is no drift, and a hand edit beside it is', async () => {
  const group = 'admissionregistration.k8s.io/v1beta1';
  const expression = '[JSONPatch{op: "add", path: "/spec/template/spec/containers/0/image", value: "mirror/web:1"}]';
  const resourceRules = [
    { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['deployments'] },
  ];
  const spec = {
    matchConstraints: { resourceRules },
    reinvocationPolicy: 'Never',
    mutations: [{ patchType: 'JSONPatch', jsonPatch: { expression } }],
  };
  const policy = [
    { apiVersion: group, kind: 'MutatingAdmissionPolicy', metadata: { name: 'mirror' }, spec },
    {
      apiVersion: group,
      kind: 'MutatingAdmissionPolicyBinding',
      metadata: { name: 'mirror' },
      spec: { policyName: 'mirror' },
    },
  ];
  const [{ result }] = (await plan(web, { live: policy, fieldManager: 'ci' })).objects;
  const live = await edited([web], { ann: container({ stdin: true }) });
  const mirrored = JSON.parse(JSON.stringify(live).replace('"web:1"', '"mirror/web:1"'));
  expect(JSON.stringify(result)).toContain('mirror/web:1');
  expect(found(await drift(web, { live: mirrored }))).toHaveLength(2);
  expect(found(await drift(web, { live: [...mirrored, ...policy] }))).toEqual([`${CONTAINER}.stdin ann keeps`]);
});

test("a repository's app is compared as its controller applies it", async () => {
  const app = application({
    ...IGNORING.argocd.spec,
    destination: { namespace: 'shop', server: 'https://kubernetes.default.svc' },
    source: { repoURL: 'https://example.invalid/shop.git', path: 'apps/shop' },
  });
  const dir = folder({ 'clusters/prod/shop.yaml': JSON.stringify(app), 'apps/shop/web.yaml': JSON.stringify(web) });
  await run('git', ['init', '-q'], { cwd: dir });
  await run('git', ['remote', 'add', 'origin', 'https://example.invalid/shop.git'], { cwd: dir });
  const live = await edited(
    [web],
    { ann: { spec: { replicas: 5, ...container({ image: 'web:2' }).spec } } },
    { client: 'argocd', appFile: app },
  );
  const report = await driftFrom({ paths: [join(dir, 'clusters/prod')] }, { live, app: 'shop', offline: true });
  expect(found(report)).toEqual([`${CONTAINER}.image ann reverts`]);
  expect(report.objects[0].app).toBe('Application argocd/shop');
});

test.each([[[]], [['-f', 'a', '--release', 'b']], [['--release', 'b', '--client', 'flux']]])(
  'drift %j is a usage error',
  async (args) => {
    expect(await fieldwise(['drift', ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/one thing|only with -f/),
    });
  },
);
