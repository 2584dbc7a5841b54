import { configMap } from './repository.ts';

export const deployment = (containers) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: { template: { spec: { containers } } },
});
export const widget = (spec) => ({ apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w' }, spec });
export const APPS = {
  'base/kustomization.yaml': {
    resources: ['all.yaml'],
    configMapGenerator: [{ name: 'settings', files: ['../shared.txt'] }],
  },
  'base/all.yaml': [
    deployment([
      { name: 'web', image: 'web:1', envFrom: [{ configMapRef: { name: 'settings' } }] },
      { name: 'proxy', image: 'proxy:1' },
    ]),
    widget({ size: '${SIZE}', list: [{ name: 'a' }], text: '${GONE:=none} $${KEPT} $PLAIN ${NAME^^}' }),
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'old' } },
  ],
  'shared.txt': 'shared\n',
  'overlay/kustomization.yml': {
    resources: ['../base'],
    namePrefix: 'own-',
    images: [{ name: 'web', newName: 'mirror/web', newTag: '2' }],
  },
  'extra/kustomization.yaml': {
    apiVersion: 'kustomize.config.k8s.io/v1alpha1',
    kind: 'Component',
    resources: ['map.yaml'],
  },
  'extra/map.yaml': configMap('extra'),
  'plain/a.yaml': configMap('a'),
  'plain/b.json': JSON.stringify(configMap('b')),
  'plain/deep/kustomization.yaml': { resources: ['c.yaml'] },
  'plain/deep/c.yaml': configMap('c'),
  'plain/deep/unlisted.yaml': configMap('unlisted'),
};
export const patch = (object, target?) => ({ patch: JSON.stringify(object), ...(target && { target }) });
