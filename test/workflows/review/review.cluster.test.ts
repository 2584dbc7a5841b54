// Random commits to a repository. What a review says with no cluster must be what real applies of the base and the head do.
import { rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { condaBin } from '../../support/binaries.ts';
import { fieldwise, folder, run } from '../../support/cli.ts';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { prepareFlux } from '../../support/gitops/flux-replay.ts';
import { get, inTurn, without } from '../../support/gitops/requests.ts';
import { reconcileKustomization, syncApplication } from '../../support/gitops/whole-sync.ts';
import { commit, configMap, helmRelease, kustomization, repository, texts } from '../../support/repository.ts';
import { changed, codes } from '../../support/review.ts';

const CASES = Number(process.env['FIELDWISE_REVIEW_CASES'] ?? 5);
const SEED = Number(process.env['FIELDWISE_REVIEW_SEED'] ?? 1);
const cluster = sharedCluster();
const bins = await Promise.all(['kustomize=5.8.1', 'kubernetes-helm=4.2.0'].map(condaBin));
const env = { ...cluster.env, PATH: [...bins, process.env['PATH']].join(delimiter), XDG_CACHE_HOME: folder() };

const mostly = (usual, ...others) => fc.oneof({ weight: 4, arbitrary: fc.constant(usual) }, fc.constantFrom(...others));
const pod = (image, more = {}) => ({ containers: [{ name: 'main', image }], ...more });
const KEPT = {
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  'argocd.argoproj.io/sync-options': 'Prune=false',
  'helm.sh/resource-policy': 'keep',
};

/** The choices that make up an app. Only the head may hold a value that is invalid on its own. */
const choices = (replicas) =>
  fc.record({
    a: fc.constantFrom('1', '2', undefined),
    b: fc.constantFrom('1', undefined),
    isImmutable: mostly(false, true),
    isKept: fc.boolean(),
    image: fc.constantFrom('web:1', 'web:2'),
    memory: fc.constantFrom('1Gi', '1024Mi'),
    replicas,
    selector: mostly('web', 'other'),
    isHeadless: mostly(false, true),
    job: mostly('job:1', 'job:2'),
  });
const commits = fc.record({
  base: choices(fc.constantFrom(1, 2)),
  head: choices(mostly(1, 2, -1)),
  forces: fc.boolean(),
  serverSide: fc.boolean(),
  isRemoved: mostly(false, true),
});

function objectsOf(one, namespace) {
  const object = (apiVersion, kind, name, rest, annotations?) => ({
    apiVersion,
    kind,
    metadata: { name, namespace, annotations },
    ...rest,
  });
  const labels = { app: one.selector };
  const container = { name: 'main', image: one.image, resources: { limits: { memory: one.memory } } };
  const all = [
    one.a && object('v1', 'ConfigMap', 'a', { data: { key: one.a }, immutable: one.isImmutable }),
    one.b && object('v1', 'ConfigMap', 'b', { data: { key: one.b } }, one.isKept ? KEPT : undefined),
    object('apps/v1', 'Deployment', 'web', {
      spec: {
        replicas: one.replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [container] } },
      },
    }),
    object('v1', 'Service', 'front', {
      spec: { clusterIP: one.isHeadless ? 'None' : undefined, selector: labels, ports: [{ port: 80 }] },
    }),
    object('batch/v1', 'Job', 'migrate', { spec: { template: { spec: pod(one.job, { restartPolicy: 'Never' }) } } }),
  ];
  return JSON.parse(JSON.stringify(all.filter(Boolean)));
}

const chartOf = (objects, version) => ({
  'Chart.yaml': { apiVersion: 'v2', name: 'shop', version },
  'templates/all.yaml': objects,
});
const below = (dir, files) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${dir}/${name}`, content]));
const helm = async (...args) => (await run('helm', args, { env })).code === 0;
const argoSpec = ({ namespace, serverSide }) => ({
  source: { repoURL: 'https://git.example.com/shop', path: `apps/${namespace}` },
  destination: { server: 'https://kubernetes.default.svc', namespace },
  syncPolicy: { automated: { prune: true }, syncOptions: serverSide ? ['ServerSideApply=true'] : [] },
});

/** For each controller: an app's definition, its files, and the real apply, which tells whether it succeeded. */
const CONTROLLERS = {
  Kustomization: {
    define: ({ namespace, forces }) => kustomization('shop', `apps/${namespace}`, { force: forces }),
    files: (objects) => ({ 'all.yaml': objects }),
    apply: ({ forces }, objects, former) =>
      reconcileKustomization(cluster, objects, { force: forces, prune: true }, former),
  },
  Application: {
    define: (one) => ({
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Application',
      metadata: { name: 'shop', namespace: 'argocd' },
      spec: argoSpec(one),
    }),
    files: (objects) => ({ 'all.yaml': objects }),
    apply: (one, objects) => syncApplication(cluster, objects, argoSpec(one)),
  },
  HelmRelease: {
    define: ({ namespace, serverSide }) =>
      helmRelease('shop', {
        releaseName: 'shop',
        targetNamespace: namespace,
        storageNamespace: namespace,
        install: { serverSideApply: serverSide },
        chart: { spec: { chart: `apps/${namespace}`, sourceRef: { kind: 'GitRepository', name: 'flux-system' } } },
      }),
    files: chartOf,
    apply: ({ namespace, serverSide }, objects) =>
      helm(
        'upgrade',
        '--install',
        'shop',
        folder(texts(chartOf(objects, '1.0.0'))),
        '-n',
        namespace,
        `--server-side=${serverSide}`,
      ),
    remove: ({ namespace }) => helm('uninstall', 'shop', '-n', namespace),
  },
};

const BOOKKEEPING = [
  'managedFields',
  'resourceVersion',
  'generation',
  'annotations/kubectl.kubernetes.io~1last-applied-configuration',
];

function observed(before, after) {
  if (!before || !after || after.metadata.deletionTimestamp) return before ? 'delete' : after && 'create';
  if (before.metadata.uid !== after.metadata.uid) return 'recreate';
  const [old, now] = [before, after].map((one) =>
    without(one, ['/status', ...BOOKKEEPING.map((key) => `/metadata/${key}`)]),
  );
  return isDeepStrictEqual(old, now) ? undefined : 'update';
}

test.each(Object.keys(CONTROLLERS))('a review of random commits agrees with real applies, for a %s', async (kind) => {
  const { define, files, apply, remove } = CONTROLLERS[kind];
  if (kind === 'Kustomization') await prepareFlux(cluster);
  const cases = await Promise.all(
    fc.sample(commits, { numRuns: CASES, seed: SEED + kind.length }).map(async (one) => {
      const namespace = await freshNamespace();
      const isRemoved = one.isRemoved && !!remove;
      return {
        ...one,
        namespace,
        isRemoved,
        base: objectsOf(one.base, namespace),
        head: isRemoved ? [] : objectsOf(one.head, namespace),
      };
    }),
  );
  const filesOf = (one, side, version) => ({
    [`clusters/${one.namespace}/app.yaml`]: define(one),
    ...below(`apps/${one.namespace}`, files(one[side], version)),
  });
  const dir = repository(Object.assign({}, ...cases.map((one) => filesOf(one, 'base', '1.0.0'))));
  for (const one of cases) {
    if (one.isRemoved) rmSync(join(dir, 'clusters', one.namespace), { recursive: true });
    else
      for (const [name, text] of Object.entries(texts(filesOf(one, 'head', '1.0.1'))))
        writeFileSync(join(dir, name), text);
  }
  commit(dir);
  const review = async (some, ...flags) => {
    const paths = some.map(({ namespace }) => `clusters/${namespace}`);
    const args = ['review', ...paths, '--base', 'HEAD^', '--offline', '-o', 'json', ...flags];
    const { stdout, stderr } = await fieldwise(args, { cwd: dir, env });
    expect(stderr).not.toContain('error');
    return JSON.parse(stdout).apps;
  };
  const verdictIn = (apps, one) => {
    const app = apps.find((other) => other.cluster === `clusters/${one.namespace}` && other.kind === kind);
    expect(app.errors).toEqual([]);
    const objects = app.objects.filter(
      (object) => object.namespace === one.namespace && object.kind !== kind && object.action !== 'unchanged',
    );
    if (objects.some(({ action }) => action === 'invalid')) return 'refused';
    return Object.fromEntries(objects.map(({ name, action, recreated }) => [name, recreated ? 'recreate' : action]));
  };
  const modelled = await review(cases);

  await inTurn(cases, async (one) => {
    const all = [...one.base, ...one.head];
    const read = () => Promise.all(all.map((object) => get(cluster, object)));
    expect(await apply(one, one.base, [])).toBe(true);
    const before = await read();
    // Only these replays mark their objects as the app in the repository would.
    const asked =
      kind === 'Application' && cases.indexOf(one) < 2 && (await review([one], '--kubeconfig', cluster.kubeconfig));
    const succeeded = await (one.isRemoved ? remove(one) : apply(one, one.head, one.base));
    const after = await read();
    const real = Object.fromEntries(
      all.map(({ metadata }, index) => [metadata.name, observed(before[index], after[index])]),
    );
    for (const apps of asked ? [modelled, asked] : [modelled])
      expect(verdictIn(apps, one), JSON.stringify(one)).toEqual(succeeded ? real : 'refused');
  });
});

test('a chart is told which APIs the real cluster has', async () => {
  await prepareFlux(cluster);
  const namespace = await freshNamespace();
  const gated = (name, api) =>
    `{{ if .Capabilities.APIVersions.Has "${api}" }}\n${JSON.stringify(configMap(name, {}, namespace))}\n{{ end }}\n`;
  const dir = changed(
    {
      'cluster/app.yaml': CONTROLLERS.HelmRelease.define({ namespace, serverSide: true }),
      [`apps/${namespace}/Chart.yaml`]: chartOf([], '1.0.0')['Chart.yaml'],
    },
    below(`apps/${namespace}`, {
      'templates/served.yaml': gated('served', 'kustomize.toolkit.fluxcd.io/v1'),
      'templates/absent.yaml': gated('absent', 'absent.example.com/v1'),
    }),
  );
  const args = ['review', 'cluster', '--offline', '-o', 'json', '--kubeconfig', cluster.kubeconfig];
  const { stdout } = await fieldwise(args, { cwd: dir, env });
  const release = JSON.parse(stdout).apps.find(({ kind }) => kind === 'HelmRelease');
  expect(release.objects).toMatchObject([{ name: 'served', action: 'create' }]);
  expect(codes(release.caveats)).not.toContain('CAPABILITIES_ASSUMED');
});
