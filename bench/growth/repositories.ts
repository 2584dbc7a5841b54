// How `render` and `review` grow with a repository, in several layouts. The working tree changes each app.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { formatYaml } from '../../src/model/yaml/write.ts';
import { condaBin } from '../../test/support/binaries.ts';
import { crdFor } from '../../test/support/crd.ts';
import { built } from '../measure.ts';
import { writeWorkload } from '../workload.ts';
import { type Cases, compareSizes, userFolders } from './compare.ts';
import { upTo } from './inputs.ts';

type Side = 'left' | 'right';
/** The files of one app on one side, by path. */
type AppFiles = (name: string, side: Side, index: number) => Readonly<Record<string, string>>;

const SIZES = [100, 1000];
const URL = 'https://example.com/platform.git';

const yaml = (...objects: readonly object[]): string => objects.map((one) => formatYaml(one as never)).join('---\n');
const configMap = (name: string, side: Side): string =>
  yaml({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'default' }, data: { side } });

function application(name: string, namespace = 'default'): string {
  const spec = {
    project: 'default',
    source: { repoURL: URL, path: `apps/${name}`, targetRevision: 'HEAD' },
    destination: { server: 'https://kubernetes.default.svc', namespace },
    syncPolicy: { syncOptions: namespace === 'default' ? [] : ['CreateNamespace=true'] },
  };
  return yaml({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Application',
    metadata: { name, namespace: 'argocd' },
    spec,
  });
}

/** Argo CD Applications with ten of the workload's objects each. */
function ofWorkload(folder: string): AppFiles {
  const documents = (side: Side): string[] =>
    readFileSync(join(folder, `${side}.yaml`), 'utf8')
      .split(/^---\n/m)
      .slice(1);
  const sides = { left: documents('left'), right: documents('right') };
  return (name, side, index) => ({
    [`cluster/${name}.yaml`]: application(name),
    [`apps/${name}/all.yaml`]: sides[side].slice(index * 10, index * 10 + 10).join('---\n'),
  });
}

/** Applications that each bring a CRD, and a resource of it in a namespace of their own. */
export const withCrds: AppFiles = (name, side) => ({
  [`cluster/${name}.yaml`]: application(name, name),
  [`apps/${name}/all.yaml`]: yaml(
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
    crdFor(`${name}.example.com`, 'Widget', { [side]: { type: 'string' } }),
    {
      apiVersion: `${name}.example.com/v1`,
      kind: 'Widget',
      metadata: { name: 'one', namespace: name },
      [side]: 'set',
    },
  ),
});

/** Applications that share one namespace and its quota. Each has an account, a node port and a claim for each pod. */
const inOneNamespace: AppFiles = (name, side, index) => {
  const [metadata, labels, more] = [{ name, namespace: 'default' }, { name }, Number(side === 'right')];
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const spec = {
    replicas: 1 + more,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { serviceAccountName: name, containers: [{ name, image: name }] } },
    volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim }],
  };
  const ports = [{ port: 80, nodePort: 30_000 + 2 * index + more }];
  const hard = { pods: '1M', 'requests.storage': '1Pi' };
  return {
    [`cluster/${name}.yaml`]: application(name),
    [`apps/${name}/all.yaml`]: yaml(
      ...(index ? [] : [{ apiVersion: 'v1', kind: 'ResourceQuota', metadata, spec: { hard } }]),
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
      { apiVersion: 'v1', kind: 'Service', metadata, spec: { type: 'NodePort', ports } },
      { apiVersion: 'apps/v1', kind: 'StatefulSet', metadata, spec },
    ),
  };
};

/** Flux Kustomizations at the entry point that each have their own source, and wait for the one before. */
const withSources: AppFiles = (name, side, index) => {
  const metadata = { name, namespace: 'flux-system' };
  const sourceRef = { kind: 'GitRepository', name };
  const dependsOn = index ? [{ name: `app-${index - 1}` }] : [];
  return {
    [`cluster/${name}.yaml`]: yaml(
      {
        apiVersion: 'source.toolkit.fluxcd.io/v1',
        kind: 'GitRepository',
        metadata,
        spec: { interval: '1m', url: URL },
      },
      {
        apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
        kind: 'Kustomization',
        metadata,
        spec: { interval: '1m', prune: true, path: `./apps/${name}`, sourceRef, dependsOn },
      },
    ),
    [`apps/${name}/all.yaml`]: configMap(name, side),
  };
};

/** An entry point for each Application. */
const inClusters: AppFiles = (name, side) => ({
  [`clusters/${name}/kustomization.yaml`]: 'resources: [app.yaml]\n',
  [`clusters/${name}/app.yaml`]: application(name),
  [`apps/${name}/all.yaml`]: configMap(name, side),
});

/** Charts that nothing installs. */
const asCharts: AppFiles = (name, side) => ({
  [`charts/${name}/Chart.yaml`]: yaml({ apiVersion: 'v2', name, version: '1.0.0' }),
  [`charts/${name}/templates/all.yaml`]: configMap(name, side),
});

export function writeRepository(top: string, size: number, filesOf: AppFiles): void {
  const writeSide = (side: Side): void => {
    for (const [path, text] of upTo(size).flatMap((index) => Object.entries(filesOf(`app-${index}`, side, index)))) {
      mkdirSync(dirname(join(top, path)), { recursive: true });
      writeFileSync(join(top, path), text);
    }
  };
  writeSide('left');
  const author = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.com'];
  for (const args of [
    ['init', '-q'],
    ['remote', 'add', 'origin', URL],
    ['add', '.'],
    [...author, 'commit', '-qm', 'Base'],
  ])
    execFileSync('git', args, { cwd: top });
  writeSide('right');
}

/** Saves all the objects of the base beside a repository, and gives that file. */
export function writeSaved(top: string, size: number, filesOf: AppFiles): string {
  const texts = upTo(size).flatMap((index) => Object.values(filesOf(`app-${index}`, 'left', index)));
  writeFileSync(`${top}.yaml`, texts.join('---\n'));
  return `${top}.yaml`;
}

/** All that kustomize and Helm make is cached beforehand, since their time would hide the growth of ours. */
export async function benchApps(scratch: string, only: string): Promise<void> {
  const bins = await Promise.all(['kustomize=5.8.1', 'kubernetes-helm=3.19.0'].map(condaBin));
  const env = { ...userFolders(scratch), PATH: [...bins, process.env['PATH']].join(delimiter) };
  const casesAt = (size: number): Cases => {
    const layouts = {
      workload: ofWorkload(writeWorkload(scratch, size * 10)),
      CRDs: withCrds,
      'one namespace': inOneNamespace,
      sources: withSources,
      clusters: inClusters,
      charts: asCharts,
    };
    const cases = Object.entries(layouts).flatMap(([layout, filesOf]) => {
      const top = join(scratch, `${layout}-${size}`);
      writeRepository(top, size, filesOf);
      const review = ['review', '--base', 'HEAD'];
      const live = [withCrds, inOneNamespace].includes(filesOf) && ['--live', writeSaved(top, size, filesOf)];
      const runs = {
        render: ['render'],
        review,
        ...(live && { 'review --live': [...review, ...live], 'drift --live': ['drift', ...live] }),
      };
      return Object.entries(runs).map(([name, args]) => {
        const words = built('cli', ...args, top, '--offline');
        const before = (): void => void spawnSync(process.execPath, words.slice(1), { env, stdio: 'ignore' });
        return [`${layout}, ${name}`, { words, env, before }] as const;
      });
    });
    return Object.fromEntries(cases);
  };
  compareSizes(`from ${SIZES.join(' to ')} apps`, SIZES.map(casesAt), scratch, only);
}
