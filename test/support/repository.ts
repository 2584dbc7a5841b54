import { execFileSync } from 'node:child_process';
import { delimiter } from 'node:path';
import { withRepository } from '../../src/io/programs/repository.ts';
import { formatYamlStream } from '../../src/model/yaml/write.ts';
import { renderRepository } from '../../src/workflows/repository/render.ts';
import { afterAll, beforeAll, vi } from 'vitest';
import { condaBin } from './binaries.ts';
import { folder } from './cli.ts';

const PROGRAMS = ['kustomize=5.8.1', 'kubernetes-helm=4.2.0', 'flux=2.8.8'];

/** Puts the real programs on the PATH for a file's tests, with a cache and Helm settings of their own. */
export function useRenderers() {
  beforeAll(async () => {
    const bins = await Promise.all(PROGRAMS.map(condaBin));
    vi.stubEnv('PATH', [...bins, process.env['PATH']].join(delimiter));
    for (const name of ['XDG_CACHE_HOME', 'XDG_CONFIG_HOME', 'DOCKER_CONFIG']) vi.stubEnv(name, folder());
  }, 300_000);
  afterAll(() => void vi.unstubAllEnvs());
}

export const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd,
    encoding: 'utf8',
  }).trim();

export function commit(dir) {
  git(dir, 'add', '-A');
  git(dir, 'commit', '-qm', 'Change');
}

/** Files whose content may be an object or a list of objects. */
export const texts = (files) =>
  Object.fromEntries(
    Object.entries<any>(files).map(([name, content]) => [
      name,
      typeof content === 'string' ? content : formatYamlStream([content].flat()),
    ]),
  );

/** A git repository with these files committed on main. */
export function repository(files) {
  const dir = folder(texts(files));
  git(dir, 'init', '-qb', 'main');
  commit(dir);
  return dir;
}

export const configMap = (name, data = {}, namespace = 'flux-system') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data,
});
const fluxObject = (apiVersion, kind, name, spec) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'flux-system' },
  spec,
});
export const HOME = { kind: 'GitRepository', name: 'flux-system' };
export const kustomization = (name, path, spec = {}) =>
  fluxObject('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', name, {
    interval: '1h',
    prune: true,
    path,
    sourceRef: HOME,
    ...spec,
  });
export const helmRelease = (name, spec) => fluxObject('helm.toolkit.fluxcd.io/v2', 'HelmRelease', name, spec);
export const source = (kind, name, spec) => fluxObject('source.toolkit.fluxcd.io/v1', kind, name, spec);

/** A chart whose one ConfigMap shows its version and values. */
export const chart = (dir, name, version = '1.0.0', more = {}) => ({
  [`${dir}/Chart.yaml`]: { apiVersion: 'v2', name, version, ...more },
  [`${dir}/values.yaml`]: 'color: red\n',
  [`${dir}/templates/map.yaml`]:
    'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-{{ .Chart.Name }}\n' +
    'data:\n  version: {{ .Chart.Version | quote }}\n  values: {{ toJson .Values | quote }}\n',
});

/** The apps of a repository by name. It is offline unless the options say otherwise. */
export function render(dir, { paths = [], ref = '', wantsChart, onRun, ...options }: any = {}): Promise<any> {
  return withRepository([dir], { offline: true, ...options }, async ({ host, repository, settingsFor }) => {
    const tree = await (ref ? repository.treeAt(ref) : repository.workingTree());
    const run = (job) => {
      const result = host.run(job);
      onRun?.(job, result);
      return result;
    };
    const apps = await renderRepository({
      host: { ...host, run },
      repository,
      tree,
      paths,
      settings: settingsFor(tree),
      wantsChart,
    });
    return Object.fromEntries(
      apps.map((app) => [app.name, { ...app, objects: app.manifests.map(({ object }) => object) }]),
    );
  });
}
