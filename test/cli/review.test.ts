import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { render, review } from '../../src/library/node.ts';
import { ROOT, fieldwise, folder, run, runBuilt } from '../support/cli.ts';
import {
  HOME,
  chart,
  commit,
  configMap,
  git,
  helmRelease,
  kustomization,
  repository,
  source,
  texts,
  useRenderers,
} from '../support/repository.ts';

useRenderers();

/** A repository with the base committed, and the change in its working tree. `null` deletes a file. */
function changed(base, change) {
  const dir = repository(base);
  for (const [name, content] of Object.entries(change)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    if (content === null) rmSync(join(dir, name), { recursive: true });
    else writeFileSync(join(dir, name), texts({ content })['content']);
  }
  return dir;
}

/** The report, with the apps that the change reaches by name, and a line for each of their objects. */
async function reviewed(base, change, options = {}): Promise<any> {
  const report = await review([join(changed(base, change), 'cluster')], { offline: true, ...options });
  const apps = report.apps.filter(({ reached }) => reached);
  const lines = apps.flatMap((app) =>
    app.objects.map(({ name, action, recreated, pods, warnings }) =>
      [
        `${app.name}: ${recreated ? 'recreate' : action} ${name}`,
        ...(pods?.outcome === 'refused' ? ['no pods'] : []),
        ...warnings.map(({ code }) => code),
      ].join(', '),
    ),
  );
  return { ...Object.fromEntries(apps.map((app) => [app.name, app])), report, lines, text: render(report) };
}

const codes = (notices) => notices.map(({ code }) => code);
const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop', ...metadata },
  ...rest,
});
const map = (name, data = {}) => configMap(name, data, 'shop');
const namespace = (labels = {}) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels } });
const deployment = (name, { app = name, image = 'web:1', spec = {}, pod = {}, container = {} }: any = {}) =>
  object('apps/v1', 'Deployment', name, {
    spec: {
      selector: { matchLabels: { app } },
      template: {
        metadata: { labels: { app } },
        spec: { containers: [{ name: 'main', image, ...container }], ...pod },
      },
      ...spec,
    },
  });
const claim = (storage) =>
  object('v1', 'PersistentVolumeClaim', 'data', {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
  });
const root = (...definitions) => ({ 'cluster/all.yaml': [kustomization('root', 'cluster'), ...definitions] });
/** A cluster with one Kustomization for each list of objects. */
const flux = (apps, spec = {}) => ({
  ...root(...Object.keys(apps).map((name) => kustomization(name, name, spec))),
  ...Object.fromEntries(Object.entries(apps).map(([name, objects]) => [`${name}/all.yaml`, objects])),
});
const release = (spec = {}) => helmRelease('web', { chart: { spec: { chart: 'chart', sourceRef: HOME } }, ...spec });
const application = (name, metadata = {}, spec = {}) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'Application',
  metadata: { name, namespace: 'argocd', ...metadata },
  spec: {
    source: { repoURL: 'https://git.example.com/shop', path: name },
    destination: { name: 'in-cluster', namespace: 'shop' },
    syncPolicy: { automated: { prune: true } },
    ...spec,
  },
});

describe('revisions', () => {
  const base = flux({ a: [map('a')] });

  test('the base is the merge base with the default branch, and the checkout is left alone', async () => {
    const dir = changed(base, { 'a/all.yaml': map('a', { on: 'branch' }) });
    git(dir, 'checkout', '-qb', 'topic');
    commit(dir);
    git(dir, 'checkout', '-q', 'main');
    writeFileSync(join(dir, 'a/more.yaml'), JSON.stringify(map('on-main')));
    commit(dir);
    git(dir, 'checkout', '-q', 'topic');
    const index = readFileSync(join(dir, '.git/index'));
    const { code, stdout } = await fieldwise(['review', '-o', 'json'], { cwd: dir });
    expect(readFileSync(join(dir, '.git/index'))).toEqual(index);
    const report = JSON.parse(stdout);
    expect([code, report.base, report.head]).toEqual([1, git(dir, 'rev-parse', 'main^'), '']);
    expect(report.apps).toMatchObject([
      { name: 'root', status: 'unchanged', files: [] },
      { name: 'a', status: 'changed', files: ['a/all.yaml'], objects: [{ name: 'a', action: 'update' }] },
    ]);
    expect((await fieldwise(['review', '--base', 'HEAD'], { cwd: dir })).code).toBe(0);

    const clone = folder();
    git(clone, 'clone', '-q', '--depth=1', `file://${dir}`, '.');
    git(clone, 'update-ref', '--no-deref', '-d', 'refs/remotes/origin/HEAD');
    expect(await fieldwise(['review'], { cwd: clone })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/shallow\n.*fetch-depth: 0/),
    });
    expect((await fieldwise(['review', '--base', 'nope'], { cwd: dir })).stderr).toContain('no revision nope');
  });

  test('an app that cannot be rendered exits 2 only if the change reaches it', async () => {
    const remote = helmRelease('remote', {
      chart: { spec: { chart: 'x', version: '1.0.0', sourceRef: { kind: 'HelmRepository', name: 'r' } } },
      valuesFrom: [{ kind: 'ConfigMap', name: 'v' }],
    });
    const values = (text) => configMap('v', { 'values.yaml': text });
    const files = flux({
      a: [map('a')],
      b: [remote, source('HelmRepository', 'r', { url: 'https://charts.example.com' })],
      c: [values('a: 1')],
    });
    const codeOf = async (change) => (await fieldwise(['review', '--offline'], { cwd: changed(files, change) })).code;
    expect(await codeOf({ 'a/all.yaml': map('a', { new: '1' }) })).toBe(1);
    expect(await codeOf({ 'c/all.yaml': values('a: 2') })).toBe(2);
  });

  test('the apps of a parent that breaks are not taken to be removed', async () => {
    const { lines, a, b } = await reviewed(
      { ...flux({ a: [kustomization('b', 'b')] }), 'b/all.yaml': map('b') },
      { 'a/all.yaml': 'a: [' },
    );
    expect([lines, a.status, b]).toEqual([[], 'unknown', undefined]);
  });
});

describe('a root app that breaks', () => {
  const overlay = { 'web/kustomization.yaml': { resources: ['a.yaml'] }, 'web/a.yaml': map('a') };
  const [ofFlux, ofArgo] = [kustomization('web', 'web'), application('web')];
  const reached = async (base, change) => {
    const { apps } = await review(
      [changed({ ...overlay, 'cluster/root.yaml': base }, { 'cluster/root.yaml': change })],
      { offline: true },
    );
    return apps.filter((app) => app.reached).map(({ name, status, errors }) => [name, status, ...codes(errors)]);
  };

  test.each([
    [ofFlux, { kind: 'Kustomisation' }],
    [ofFlux, { kind: undefined }],
    [ofFlux, { apiVersion: 'kustomize.toolkit.flux.io/v1' }],
    [ofFlux, { apiVersion: 'kustomize.config.k8s.io/v1beta1' }],
    [ofArgo, { kind: 'Aplication' }],
    [ofArgo, { apiVersion: 'argoproj.io' }],
  ])('by a misspelling is an error, and its overlay is not added: %#', async (app, typo) => {
    expect(await reached(app, JSON.stringify({ ...app, ...typo }))).toEqual([
      ['cluster/root.yaml', 'unknown', 'APP_MISSPELT'],
    ]);
  });

  test('has no overlay that is removed when it is mended', async () => {
    const apps = await reached({ ...ofFlux, kind: 'Kustomisation' }, ofFlux);
    expect(apps.filter(([name]) => name === 'web')).toEqual([['web', 'added']]);
  });

  test("below another app fails that app, and another project's kind is left alone", async () => {
    const base = { ...flux({ a: [kustomization('b', 'b')] }), 'b/all.yaml': map('b') };
    const { a, b } = await reviewed(base, { 'a/all.yaml': { ...kustomization('b', 'b'), kind: 'kustomization' } });
    expect([codes(a.errors), b]).toEqual([['APP_MISSPELT'], undefined]);
    const other = await reviewed(base, { 'b/other.yaml': { ...ofArgo, apiVersion: 'example.com/v1' } });
    expect(other.b.status).toBe('changed');
  });
});

test('an annotation names the file of REF:PATH, and a file with a colon keeps its name', async () => {
  const policy = { apiVersion: 'policy/v1beta1', kind: 'PodSecurityPolicy', metadata: { name: 'strict' } };
  const cwd = repository({ 'a/b.yaml': policy, 'system:c.yaml': policy });
  const annotated = async (file) => (await fieldwise(['validate', '-f', file, '-o', 'github'], { cwd })).stdout;
  expect(await annotated('main:a/b.yaml')).toContain('::error file=a/b.yaml,line=1,title=PodSecurityPolicy strict%3A');
  expect(await annotated('system:c.yaml')).toContain('::error file=system%3Ac.yaml,line=1,');
});

describe('the model cluster', () => {
  test("another app's namespace, CRD and quota count, and what no app defines is not missing", async () => {
    const crd = (properties) => ({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'disks.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Namespaced',
        names: { kind: 'Disk', plural: 'disks' },
        versions: [
          { name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object', properties } } },
        ],
      },
    });
    const guards = [
      namespace({ 'pod-security.kubernetes.io/enforce': 'baseline' }),
      object('v1', 'ResourceQuota', 'q', { spec: { hard: { pods: '2' } } }),
    ];
    const base = flux({
      a: [map('a')],
      busy: [deployment('busy', { spec: { replicas: 2 } })],
      z: [...guards, crd({ size: { type: 'integer' } })],
    });
    const { lines, report } = await reviewed(base, {
      'a/all.yaml': [
        map('a'),
        deployment('one-more'),
        object('example.com/v1', 'Disk', 'wrong', { size: 'big' }),
        object('example.com/v1', 'Disk', 'newer', { zone: 'a' }),
        object('other.example.com/v1', 'Thing', 'thing'),
        {
          ...deployment('elsewhere', { pod: { serviceAccountName: 'unseen' } }),
          metadata: { name: 'elsewhere', namespace: 'unseen' },
        },
      ],
      'z/all.yaml': [...guards, crd({ size: { type: 'integer' }, zone: { type: 'string' } })],
    });
    expect(lines).toEqual([
      'a: create one-more, no pods',
      'a: invalid wrong',
      'a: create newer',
      'a: create thing',
      'a: create elsewhere',
      'z: update disks.example.com',
    ]);
    expect(codes(report.caveats)).toEqual(['NO_SCHEMA']);
  });

  test('a claim may grow, and not shrink', async () => {
    const to = async (size) => (await reviewed(flux({ a: [claim('2Gi')] }), { 'a/all.yaml': claim(size) })).lines;
    expect([await to('3Gi'), await to('1Gi')]).toEqual([['a: update data'], ['a: invalid data']]);
  });

  test('a fault of the base is not blamed on the change, and hides nothing', async () => {
    const bad = (more = {}) => deployment('bad', { spec: { replicas: 'many' }, ...more });
    const host = (image) => deployment('host', { image, pod: { hostNetwork: true } });
    const base = flux({
      a: [bad(), host('web:1'), map('gone')],
      z: [namespace({ 'pod-security.kubernetes.io/enforce': 'baseline' })],
    });
    const { lines, a, report } = await reviewed(base, { 'a/all.yaml': [bad(), host('web:2')] });
    expect(lines).toEqual(['a: update host', 'a: delete gone']);
    expect([a.baseFaults.map(({ name }) => name), report.summary.invalid, report.summary.podsRefused]).toEqual([
      ['bad', 'host'],
      0,
      0,
    ]);
    const worse = await reviewed(base, {
      'a/all.yaml': [bad({ container: { name: 'Not_A_Name' } }), host('web:1'), map('gone')],
    });
    expect(worse.a.objects).toMatchObject([
      { action: 'invalid', errors: [{ field: expect.stringMatching(/containers.*name$/) }] },
    ]);
  });

  test('an unknown variable is no refusal, and an encrypted Secret changes only with its ciphertext', async () => {
    const ingress = (host) => object('networking.k8s.io/v1', 'Ingress', 'web', { spec: { rules: [{ host }] } });
    const secret = (name, data) =>
      object('v1', 'Secret', name, {
        stringData: { key: `ENC[AES256_GCM,data:${data},type:str]` },
        sops: { mac: data },
      });
    const spec = {
      decryption: { provider: 'sops' },
      postBuild: { substituteFrom: [{ kind: 'Secret', name: 'unseen' }] },
    };
    const { lines, a } = await reviewed(
      flux({ a: [ingress('a.${DOMAIN}'), secret('same', 'a'), secret('new', 'a')] }, spec),
      {
        'a/all.yaml': [ingress('b.${DOMAIN}'), secret('same', 'a'), secret('new', 'b')],
      },
    );
    expect(lines).toEqual(['a: update web', 'a: update new']);
    expect(a.objects[0].changes).toMatchObject([{ after: 'b.${DOMAIN}' }]);
  });
});

describe('between apps', () => {
  test('an object that moves is not deleted, unless its former app syncs first', async () => {
    const base = (spec) => flux({ a: [map('a'), claim('1Gi'), deployment('web')], b: [map('b')] }, spec);
    const change = {
      'a/all.yaml': map('a'),
      'b/all.yaml': [map('b'), claim('1Gi'), deployment('web', { app: 'other' })],
    };
    expect((await reviewed(base({}), change)).lines).toEqual([
      'b: update data, MOVE_MAY_DELETE',
      'b: recreate web, MOVE_MAY_DELETE',
    ]);
    expect((await reviewed(base({ prune: false }), change)).lines).toEqual(['b: update data', 'b: invalid web']);
  });

  test.each([
    [{}, true],
    [{ prune: false }, false],
    [{ deletionPolicy: 'Orphan' }, false],
    [{ prune: false, deletionPolicy: 'Delete' }, true],
    [{ suspend: true }, false],
  ])('removing a Kustomization with %j deletes its objects and its releases: %s', async (spec, deletes) => {
    const base = { ...root(kustomization('a', 'a', spec)), 'a/all.yaml': [release()], ...chart('chart', 'c') };
    const { lines, a, web } = await reviewed(base, root());
    expect(lines).toEqual(['root: delete a', ...(deletes ? ['a: delete web', 'web: delete web-c'] : [])]);
    expect([a.status, web.status, web.leftBehind.length]).toEqual(['removed', 'removed', deletes ? 0 : 1]);
  });

  test("removing an Application deletes its objects only with Argo CD's finalizer", async () => {
    const kept = object(
      'v1',
      'ConfigMap',
      'kept',
      {},
      { annotations: { 'argocd.argoproj.io/sync-options': 'Delete=false' } },
    );
    const base = {
      'cluster/root.yaml': application('apps'),
      'apps/all.yaml': [
        application('a', { finalizers: ['resources-finalizer.argocd.argoproj.io'] }),
        application('b'),
        application('c'),
      ],
      'a/all.yaml': [map('a'), kept],
      'b/all.yaml': map('b'),
      'c/all.yaml': map('c'),
    };
    const { lines } = await reviewed(base, { 'apps/all.yaml': application('c') });
    expect(lines).toEqual(['apps: delete a', 'apps: delete b', 'a: delete a']);
  });

  test.each([
    ['a folder', { 'cluster/all.yaml': [kustomization('root', 'cluster'), kustomization('a', 'a')] }],
    [
      'an overlay',
      { 'cluster/all.yaml': kustomization('a', 'a'), 'cluster/kustomization.yaml': 'resources: [all.yaml]' },
    ],
    [
      'a bootstrap',
      {
        'cluster/flux-system/all.yaml': kustomization('root', 'cluster'),
        'cluster/flux-system/kustomization.yaml': 'resources: [all.yaml]',
        'cluster/apps.yaml': kustomization('a', 'a'),
      },
    ],
    ["Argo CD's", { 'cluster/all.yaml': application('a', { finalizers: ['resources-finalizer.argocd.argoproj.io'] }) }],
  ])('bad YAML in the definitions of %s makes them unknown, and deletes nothing', async (_, files) => {
    const [name, text] = Object.entries(texts(files))[0]!;
    const dir = changed({ ...files, 'a/all.yaml': map('a') }, { [name]: text.replace('  name:', '\tname:') });
    const { apps } = await review([dir], { offline: true });
    expect(apps.filter(({ status }) => status === 'removed').map(({ name }) => name)).toEqual([]);
    expect(apps.filter(({ reached }) => reached).flatMap(({ errors }) => errors.map(({ message }) => message))).toEqual(
      [expect.stringMatching(/all.yaml:\d+: not valid YAML/)],
    );
  });

  test('apps that fail for one reason are each counted and named', async () => {
    const releases = ['a', 'b'].map((name) =>
      helmRelease(name, { chart: { spec: { chart: 'shop', sourceRef: { kind: 'HelmRepository', name: 'gone' } } } }),
    );
    const { text } = await reviewed(root(), root(...releases));
    expect(text).toContain('the same for HelmRelease flux-system/b (2 apps in all)');
    expect(text).toContain('could not be reviewed (2): HelmRelease flux-system/a, HelmRelease flux-system/b');
  });

  test('the same change in many apps is shown once, after a line for each app with the worst first', async () => {
    const apps = (image, selector) => ({
      a: [deployment('a', { image })],
      b: [deployment('b', { image })],
      c: [deployment('c', { app: selector })],
    });
    const { text, report } = await reviewed(flux(apps('web:1', 'c')), flux(apps('web:2', 'd')));
    expect(
      text
        .split('\n')
        .slice(0, 3)
        .map((line) => /^(.) cluster +Kustomization flux-system\/(\w)/.exec(line)?.slice(1).join('')),
    ).toEqual(['!c', '~a', '~b']);
    expect(text.match(/web:1 -> web:2/g)).toHaveLength(1);
    expect(text).toContain('the same for Deployment shop/b (2 objects in all)');
    for (const format of ['markdown', 'html'] as const)
      expect(render(report, format)).toContain('flux-system/c: 1 refused');
    expect(render(report, 'markdown', { maxLength: 1000 }).length).toBeLessThanOrEqual(1000);
    expect(render(report, 'github')).toMatch(/^::error file=.*c\/all.yaml,line=1/);
  });
});

describe('a change that no render reads', () => {
  const edit = { 'b/all.yaml': map('b', { new: '1' }) };
  const overlay = { 'env/prod/kustomization.yaml': { resources: ['../../b/all.yaml'] }, 'b/all.yaml': map('b') };
  const unknowns = async (base, change = edit) =>
    (await reviewed({ ...overlay, 'c/all.yaml': map('c'), ...base }, change)).report.apps
      .filter(({ reached }) => reached)
      .map(({ name, status }) => `${name} ${status}`);
  const hidden = {
    'an app that fails defines its app': [
      {
        ...root(kustomization('a', 'a')),
        'a/kustomization.yaml': { resources: ['b.yaml', 'https://example.invalid/a.yaml'] },
        'a/b.yaml': kustomization('b', 'env/prod'),
      },
      'a',
    ],
    'an unknown variable is in the path': [root(kustomization('a', './env/${ENV}')), 'a'],
    'a ResourceSet generates its app': [
      root(
        object('fluxcd.controlplane.io/v1', 'ResourceSet', 'set', {
          spec: { resources: [kustomization('b', './env/<< inputs.env >>')] },
        }),
      ),
      'root',
    ],
    'the clusters of an ApplicationSet are not known': [
      {
        'cluster/set.yaml': object('argoproj.io/v1alpha1', 'ApplicationSet', 'set', {
          spec: {
            generators: [{ clusters: { selector: { matchLabels: { a: 'b' } } } }],
            template: { metadata: { name: '{{name}}' }, spec: application('env/{{name}}').spec },
          },
        }),
      },
      'set',
    ],
  };

  test.each(Object.entries<any>(hidden))('is unknown if %s', async (_name, [base, name]) => {
    expect(await unknowns(base)).toEqual([`${name} unknown`]);
    expect(await unknowns(base, { 'c/all.yaml': map('c', { new: '1' }) } as any)).toEqual([]);
  });

  test('is named if its kustomization does not list it', async () => {
    const base = { ...flux({ a: [map('a')] }), 'a/kustomization.yaml': { resources: ['all.yaml'] } };
    const { report } = await reviewed(base, { 'a/new.yaml': map('new'), 'elsewhere/new.yaml': map('new') });
    expect(report.caveats).toMatchObject([{ code: 'FILES_NOT_READ', message: expect.stringContaining('a/new.yaml:') }]);
  });

  test('reaches the apps that follow the branch of --base', async () => {
    const source = { repoURL: 'https://git.example.com/shop', path: 'b', targetRevision: 'staging' };
    const dir = changed({ 'a.yaml': application('b', {}, { source }), 'b/all.yaml': map('b') }, edit);
    git(dir, 'branch', 'staging');
    const reviewOf = (base) => review([dir], { offline: true, base });
    expect((await reviewOf('staging')).summary.update).toBe(1);
    expect(await reviewOf('main')).toMatchObject({ summary: { update: 0 }, caveats: [{ code: 'FILES_NOT_READ' }] });
  });
});

const crdOf = (properties, versions = ['v1']) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'disks.example.com' },
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Disk', plural: 'disks' },
    versions: versions.map((name, index) => ({
      name,
      served: true,
      storage: !index,
      schema: { openAPIV3Schema: { type: 'object', properties } },
    })),
  },
});
const policy = (expression) => [
  {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name: 'p' },
    spec: {
      matchConstraints: {
        resourceRules: [
          { apiGroups: ['apps'], apiVersions: ['v1'], operations: ['CREATE', 'UPDATE'], resources: ['deployments'] },
        ],
      },
      validations: [{ expression }],
    },
  },
  {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: { name: 'p' },
    spec: { policyName: 'p', validationActions: ['Deny'] },
  },
];
const TRUSTED = "object.spec.template.spec.containers.all(c, c.image.startsWith('trusted/'))";

describe('the impact on apps that no changed file reaches', () => {
  const size = { size: { type: 'integer' } };
  const disk = (rest, version = 'v1') => object(`example.com/${version}`, 'Disk', 'disk', rest);
  const host = (hostNetwork) => deployment('web', { pod: { hostNetwork } });
  const baseline = namespace({ 'pod-security.kubernetes.io/enforce': 'baseline' });
  const limited = (memory) => deployment('web', { container: { resources: { limits: { memory } } } });
  const range = object('v1', 'LimitRange', 'r', { spec: { limits: [{ type: 'Container', max: { memory: '1Gi' } }] } });

  test.each([
    ['loses-field', [crdOf({ ...size, zone: { type: 'string' } })], [crdOf(size)], disk({ zone: 'a' }), disk({})],
    ['pods-refused', [namespace()], [baseline], host(true), host(false)],
    ['pods-refused', [map('z')], [map('z'), range], limited('2Gi'), limited('1Gi')],
    [
      'denied',
      [map('z')],
      [map('z'), ...policy(TRUSTED)],
      deployment('web'),
      deployment('web', { image: 'trusted/a' }),
    ],
  ])('%s is reported, unless the change mends the object too (%#)', async (effect, old, now, hurt, mended) => {
    const effects = async (change) =>
      (await reviewed(flux({ a: [hurt], z: old }), { 'z/all.yaml': now, ...change })).z.objects
        .flatMap(({ impact = [] }) => impact)
        .map((one) => one.effect);
    expect([await effects({}), await effects({ 'a/all.yaml': mended })]).toEqual([[effect], []]);
  });

  test('a field is lost although the change edits another field of its object', async () => {
    const zoned = crdOf({ ...size, zone: { type: 'string', default: 'a' } });
    const { z } = await reviewed(flux({ a: [disk({ size: 1 })], z: [zoned] }), {
      'z/all.yaml': [crdOf(size)],
      'a/all.yaml': disk({ size: 2 }),
    });
    expect(z.objects[0].impact).toMatchObject([{ effect: 'loses-field', field: expect.stringContaining('.zone') }]);
  });

  test('a quota hurts the pods that state no amount, and those that it has no room for', async () => {
    const web = (replicas) => deployment('web', { spec: { replicas } });
    const linesWith = async (hard, change = {}) =>
      (
        await reviewed(flux({ a: [web(3)], z: [map('z')] }), {
          'z/all.yaml': [map('z'), object('v1', 'ResourceQuota', 'q', { spec: { hard } })],
          ...change,
        })
      ).lines.at(-1);
    expect(await linesWith({ 'limits.memory': '1Gi' })).toBe('z: create q, HURTS_LIVE_OBJECTS');
    expect(await linesWith({ pods: '2' })).toBe('z: create q, QUOTA_BELOW_USE');
    expect(await linesWith({ pods: '2' }, { 'a/all.yaml': web(2) })).toBe('z: create q');
  });

  test("a CRD's version that another app still uses is named", async () => {
    const { text } = await reviewed(flux({ a: [disk({}, 'v1beta1')], z: [crdOf(size, ['v1', 'v1beta1'])] }), {
      'z/all.yaml': crdOf(size),
    });
    expect(text).toContain('stops serving example.com/v1beta1, so Kustomization flux-system/a can no longer sync');
  });
});

describe('an unknown variable', () => {
  const spec = { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'unseen' }] } };

  test("is no refusal by a policy, nor in a release's values", async () => {
    const template = JSON.stringify(map('NAME')).replace('NAME', '{{ .Values.name }}');
    const base = { ...flux({ a: [map('a')], z: policy(TRUSTED) }, spec), ...chart('chart', 'c') };
    const { lines, web } = await reviewed(
      { ...base, 'chart/templates/map.yaml': template },
      {
        'a/all.yaml': [
          map('a'),
          deployment('new', { image: '${REGISTRY}/a' }),
          release({ values: { name: 'a-${ENV}' } }),
        ],
      },
    );
    expect(lines.toSorted()).toEqual(['a: create new', 'a: create web', 'web: create a-${ENV}']);
    expect(codes(web.caveats)).toContain('VALUES_ASSUMED');
  });

  test('hides no refusal of another field', async () => {
    const web = (app) => deployment('web', { app, spec: { replicas: '${N}' } });
    expect((await reviewed(flux({ a: [web('a')] }, spec), { 'a/all.yaml': web('b') })).lines).toEqual([
      'a: invalid web',
    ]);
  });
});

test('rules and ignored fields hide changes, and never a refusal', async () => {
  const base = flux({ a: [map('a', { stamp: '1' }), map('b'), map('c', { stamp: '1' }), deployment('web')] });
  const change = {
    'a/all.yaml': [map('a', { stamp: '2' }), map('c', { stamp: '2', new: '1' }), deployment('web', { app: 'other' })],
  };
  const ignore = ['.data.stamp', '.spec'];
  const { lines, report } = await reviewed(base, change, { ignore });
  expect([lines, report.summary.hiddenChanges]).toEqual([['a: update c', 'a: invalid web'], 2]);
  const rules = 'ignore_rules:\n- name: maps\n  match: [{op: test, path: /kind, value: ConfigMap}]\n';
  const hidden = await reviewed(base, { 'a/all.yaml': [map('a'), deployment('web')] }, { rules });
  expect([hidden.a.status, hidden.report.summary.hiddenObjects]).toEqual(['unchanged', 3]);
  expect(hidden.text).toMatch(/hid/i);
});

test('an Application stays the same app when another folder gets one of its name', async () => {
  const base = {
    'prod/a.yaml': application('a'),
    'prod/b.yaml': application('b'),
    'a/all.yaml': map('a'),
    'b/all.yaml': map('b'),
  };
  const { apps } = await review([changed(base, { 'test/a.yaml': application('a') })], { offline: true });
  expect(apps.map(({ cluster, name, status }) => `${cluster} ${name} ${status}`).toSorted()).toEqual([
    'prod a unchanged',
    'prod b unchanged',
    'test a added',
  ]);
});

describe('charts', () => {
  const base = {
    ...flux({ a: [release()] }),
    ...chart('chart', 'c'),
    'chart/templates/random.yaml':
      'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: drawn\ndata:\n  seed: x{{ randAlphaNum 16 }}\n',
    'chart/templates/secret.yaml':
      'apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\nstringData:\n  key: hunter2-{{ .Chart.Version }}\n',
  };

  test('a random value is no change, and an edit without a new version is a warning', async () => {
    const edit = { 'chart/values.yaml': 'color: blue\n' };
    const { lines, web } = await reviewed(base, edit);
    expect([lines, codes(web.warnings)]).toEqual([['web: update web-c'], ['CHART_VERSION_UNCHANGED']]);
    const bumped = await reviewed(base, { ...chart('chart', 'c', '1.0.1'), ...edit });
    expect([bumped.lines.toSorted(), bumped.web.warnings]).toEqual([['web: update s', 'web: update web-c'], []]);
    expect(JSON.stringify(bumped)).not.toMatch(/hunter2|aHVudGVy/);
  });

  test('a release takes over an object, unless disableTakeOwnership is set', async () => {
    const base = { ...flux({ a: [map('a')], b: [configMap('web-c')] }), ...chart('chart', 'c') };
    const actionWith = async (install) =>
      (await reviewed(base, { 'a/all.yaml': [map('a'), release({ install })] })).web.objects[0].action;
    expect([await actionWith({}), await actionWith({ disableTakeOwnership: true })]).toEqual(['update', 'invalid']);
  });

  test('crds/ is upgraded only with upgrade.crds, and a changed hook is shown', async () => {
    const hook = (data) => ({
      ...map('hook', data),
      metadata: { name: 'hook', annotations: { 'helm.sh/hook': 'pre-upgrade' } },
    });
    const files = (version, properties) => ({
      ...chart('chart', 'c', version),
      'chart/crds/disk.yaml': crdOf(properties),
      'chart/templates/hook.yaml': hook({ version }),
    });
    const upgraded = (upgrade, install = {}) =>
      reviewed(
        { ...flux({ a: [release({ upgrade, install })] }), ...files('1.0.0', {}) },
        files('1.0.1', { zone: { type: 'string' } }),
      );
    const skipped = await upgraded({});
    expect([skipped.lines.toSorted(), codes(skipped.web.warnings)]).toEqual([
      ['web: update hook', 'web: update web-c'],
      ['CRDS_NOT_UPGRADED'],
    ]);
    const replaced = await upgraded({ crds: 'CreateReplace' }, { disableHooks: true });
    expect(replaced.lines).toEqual(expect.arrayContaining(['web: update disks.example.com', 'web: update hook']));
  });

  test('a HelmChart as chartRef may take its chart from an included repository', async () => {
    const url = 'https://git.example.com/charts';
    const objects = (color) => [
      source('GitRepository', 'charts', { url }),
      source('GitRepository', 'both', {
        url,
        include: [{ repository: { name: 'charts' }, fromPath: 'c', toPath: 'in' }],
      }),
      source('HelmChart', 'c', { chart: 'in', sourceRef: { kind: 'GitRepository', name: 'both' } }),
      helmRelease('web', { chartRef: { kind: 'HelmChart', name: 'c' }, values: { color } }),
    ];
    const given = [`${url}=${folder(texts(chart('c', 'c')))}`];
    const { lines } = await reviewed(flux({ a: objects('red') }), { 'a/all.yaml': objects('blue') }, { source: given });
    expect(lines).toEqual(['a: update web', 'web: update web-c']);
  });

  test("with saved objects, a release is upgraded from Helm's record, and not from the base", async () => {
    const marks = {
      labels: { 'app.kubernetes.io/managed-by': 'Helm' },
      annotations: { 'meta.helm.sh/release-name': 'web', 'meta.helm.sh/release-namespace': 'flux-system' },
    };
    const older = object('v1', 'ConfigMap', 'older', {}, { namespace: 'flux-system', ...marks });
    const stored = { name: 'web', namespace: 'flux-system', version: 4, info: { status: 'deployed' } };
    const content = gzipSync(JSON.stringify({ ...stored, manifest: `---\n${JSON.stringify(older)}\n` }));
    const record = object(
      'v1',
      'Secret',
      'sh.helm.release.v1.web.v4',
      { type: 'helm.sh/release.v1', data: { release: btoa(content.toString('base64')) } },
      { namespace: 'flux-system', labels: { owner: 'helm', name: 'web', version: '4', status: 'deployed' } },
    );
    const files = { ...flux({ a: [release()] }), ...chart('chart', 'c') };
    const { lines } = await reviewed(files, chart('chart', 'c', '1.0.1'), { live: [older, record] });
    expect(lines).toEqual(['web: create web-c', 'web: delete older']);
  });

  test('a release under another name is uninstalled first', async () => {
    const { lines, web } = await reviewed(
      { ...flux({ a: [release()] }), ...chart('chart', 'c') },
      { 'a/all.yaml': release({ releaseName: 'new' }) },
    );
    expect([lines, codes(web.warnings)]).toEqual([
      ['a: update web', 'web: delete web-c', 'web: create new-c'],
      ['REINSTALLED'],
    ]);
  });
});

test('with saved objects, the head is planned against them', async () => {
  const live = [deployment('web', { app: 'older' })];
  const { lines } = await reviewed(
    flux({ a: [deployment('web')] }),
    { 'a/all.yaml': deployment('web', { image: 'web:2' }) },
    { live },
  );
  expect(lines).toEqual(['a: invalid web']);
});

test("a respelling is no change, though Argo CD's annotation records it", async () => {
  const web = (memory) => deployment('web', { container: { resources: { limits: { memory } } } });
  const { a } = await reviewed(
    { 'cluster/a.yaml': application('a'), 'a/all.yaml': web('1Gi') },
    { 'a/all.yaml': web('1024Mi') },
  );
  expect(a).toMatchObject({ status: 'unchanged', files: ['a/all.yaml'] });
});

test("a row that leaves an ApplicationSet deletes its app's objects, in that cluster only", async () => {
  const set = (...names) => ({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'ApplicationSet',
    metadata: { name: 'set', namespace: 'argocd' },
    spec: {
      generators: [{ list: { elements: names.map((name) => ({ name })) } }],
      template: {
        metadata: { name: '{{name}}' },
        spec: application('a', {}, { destination: { name: '{{name}}', namespace: 'shop' } }).spec,
      },
    },
  });
  const { lines, west } = await reviewed(
    { 'cluster/set.yaml': set('east', 'west'), 'a/all.yaml': map('a') },
    { 'cluster/set.yaml': set('east', 'north') },
  );
  expect(lines).toEqual([
    'set: update set',
    'set: create north',
    'set: delete west',
    'north: create a',
    'west: delete a',
  ]);
  expect(west.cluster).toBe('cluster@west');
});

test('a plain overlay is applied with kubectl, which prunes nothing', async () => {
  const base = {
    'cluster/kustomization.yaml': { resources: ['all.yaml'] },
    'cluster/all.yaml': [deployment('web'), map('gone')],
  };
  const { lines, cluster } = await reviewed(base, { 'cluster/all.yaml': deployment('web', { app: 'other' }) });
  expect([lines, cluster.leftBehind.map(({ name }) => name), cluster.caveats]).toEqual([
    ['cluster: invalid web'],
    ['gone'],
    [],
  ]);
});

test('the action takes a review', async () => {
  const cwd = changed(flux({ a: [deployment('web')] }), { 'a/all.yaml': deployment('web', { app: 'other' }) });
  const summary = join(folder(), 'summary.md');
  const env = {
    INPUT_ARGS: 'review',
    INPUT_COMMENT: 'false',
    GITHUB_STEP_SUMMARY: summary,
    GITHUB_WORKSPACE: cwd,
    GITHUB_OUTPUT: '',
  };
  const { code, stdout } = await runBuilt('github-action', [], { cwd, env });
  expect([code, stdout]).toEqual([3, expect.stringContaining('::error file=a/all.yaml,line=1')]);
  expect(readFileSync(summary, 'utf8')).toContain('flux-system/a: 1 refused');
});

test('the README shows what the example prints', async () => {
  const { code, stdout } = await run(process.execPath, ['examples/repository/review.mjs']);
  expect(code).toBe(3);
  expect(readFileSync(join(ROOT, 'README.md'), 'utf8')).toContain(stdout);
});
