import { configMap } from './repository.ts';

export const repoURL = 'https://git.example.com/shop/deploy.git';
export const argo = (kind, name, spec) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind,
  metadata: { name, namespace: 'argocd' },
  spec,
});
export const specOf = (path, source = {}, more = {}) => ({
  project: 'default',
  destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' },
  source: { repoURL, path, ...source },
  ...more,
});
export const app = (name, path, source = {}, more = {}) => argo('Application', name, specOf(path, source, more));
export const argoConfig = (data) => configMap('argocd-cm', data, 'argocd');
export const clusterSecret = (name, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'argocd', labels: { 'argocd.argoproj.io/secret-type': 'cluster', ...labels } },
  stringData: { name, server: `https://${name}.example.com` },
});
export const names = ({ objects }) => objects.map(({ metadata }) => metadata.name);
export const valuesOf = ({ objects }) => JSON.parse(objects[0].data.values);
