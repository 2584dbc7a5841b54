import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { render, review } from '../../src/library/node.ts';
import { crdFor } from './crd.ts';
import { HOME, configMap, helmRelease, kustomization, repository, texts } from './repository.ts';

/** A repository with the base committed, and the change in its working tree. `null` deletes a file. */
export function changed(base, change) {
  const dir = repository(base);
  for (const [name, content] of Object.entries(change)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    if (content === null) rmSync(join(dir, name), { recursive: true });
    else writeFileSync(join(dir, name), texts({ content })['content']);
  }
  return dir;
}

/** The report, with the apps that the change reaches by name, and a line for each of their objects. */
export async function reviewed(base, change, options = {}): Promise<any> {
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

export const codes = (notices) => notices.map(({ code }) => code);
export const object = (apiVersion, kind, name, rest = {}, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop', ...metadata },
  ...rest,
});
export const map = (name, data = {}) => configMap(name, data, 'shop');
export const namespace = (labels = {}) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop', labels } });
export const deployment = (name, { app = name, image = 'web:1', spec = {}, pod = {}, container = {} }: any = {}) =>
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
export const claim = (storage) =>
  object('v1', 'PersistentVolumeClaim', 'data', {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
  });
export const root = (...definitions) => ({ 'cluster/all.yaml': [kustomization('root', 'cluster'), ...definitions] });
/** A cluster with one Kustomization for each list of objects. */
export const flux = (apps, spec = {}) => ({
  ...root(...Object.keys(apps).map((name) => kustomization(name, name, spec))),
  ...Object.fromEntries(Object.entries(apps).map(([name, objects]) => [`${name}/all.yaml`, objects])),
});
export const release = (spec = {}) =>
  helmRelease('web', { chart: { spec: { chart: 'chart', sourceRef: HOME } }, ...spec });
export const application = (name, metadata = {}, spec = {}) => ({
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
export const crdOf = (properties, versions = ['v1']) => crdFor('example.com', 'Disk', properties, { versions });
