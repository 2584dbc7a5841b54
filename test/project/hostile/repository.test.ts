// A repository whose definitions are damaged gets a review or a refusal. Nothing is pulled.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { render, review } from '../../../src/library/node.ts';
import { formatYamlStream } from '../../../src/model/yaml/write.ts';
import {
  HOME,
  chart,
  configMap,
  helmRelease,
  kustomization,
  repository,
  source,
  useRenderers,
} from '../../support/repository.ts';
import { damaged, survives } from './support.ts';

useRenderers();

const repoURL = 'https://git.example.invalid/shop.git';
const argo = (kind, spec) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind,
  metadata: { name: kind.toLowerCase(), namespace: 'argocd' },
  spec,
});
const application = (source) => ({
  project: 'default',
  destination: { server: 'https://kubernetes.default.svc', namespace: 'shop' },
  source: { repoURL, ...source },
  syncPolicy: { automated: { prune: true }, syncOptions: ['CreateNamespace=true'] },
});
const patches = [{ target: { kind: 'ConfigMap' }, patch: '- {op: add, path: /data/p, value: q}' }];
const OVERLAY = { resources: ['map.yaml'], patches, configMapGenerator: [{ name: 'made', literals: ['a=b'] }] };
const CHART = {
  apiVersion: 'v2',
  name: 'shop',
  version: '1.0.0',
  dependencies: [{ name: 'part', version: '1.x', repository: 'file://../part' }],
};

const FILES = {
  'cluster/app.yaml': kustomization('app', 'app', {
    sourceRef: { kind: 'GitRepository', name: 'flux-system' },
    targetNamespace: 'shop',
    patches,
    images: [{ name: 'a', newTag: '1' }],
    dependsOn: [{ name: 'root' }],
    postBuild: { substitute: { a: 'b' }, substituteFrom: [{ kind: 'ConfigMap', name: 'settings', optional: true }] },
  }),
  'cluster/source.yaml': source('GitRepository', 'flux-system', {
    url: repoURL,
    ref: { branch: 'main' },
    ignore: '*.md\n!/app',
  }),
  'cluster/settings.yaml': configMap('settings', { color: 'blue' }),
  'cluster/release.yaml': helmRelease('shop', {
    chart: { spec: { chart: 'shop', sourceRef: HOME, valuesFiles: ['shop/values.yaml'] } },
    valuesFrom: [{ kind: 'ConfigMap', name: 'settings', valuesKey: 'color', targetPath: 'a.b[1]' }],
    values: { a: { c: 1 } },
    postRenderers: [{ kustomize: { patches } }],
  }),
  'argo/application.yaml': argo(
    'Application',
    application({
      path: 'shop',
      helm: { valueFiles: ['values.yaml'], parameters: [{ name: 'a', value: '$ARGOCD_APP_NAME' }] },
    }),
  ),
  'argo/set.yaml': argo('ApplicationSet', {
    goTemplate: true,
    generators: [
      {
        matrix: {
          generators: [
            { list: { elements: [{ team: 'a' }] } },
            { git: { repoURL, revision: 'HEAD', directories: [{ path: 'ap*' }] } },
          ],
        },
        selector: { matchExpressions: [{ key: 'team', operator: 'In', values: ['a'] }] },
      },
    ],
    template: {
      metadata: { name: '{{.team}}' },
      spec: application({ path: '{{.path.path}}', kustomize: { namePrefix: 'a-', images: ['a:1'] } }),
    },
    templatePatch: 'metadata: {labels: {team: {{.team}}}}',
  }),
  'app/kustomization.yaml': OVERLAY,
  'shop/Chart.yaml': CHART,
};

test('a damaged definition of an app gets a review or a refusal', async () => {
  const dir = repository({
    ...chart('shop', 'shop'),
    ...chart('part', 'part'),
    ...FILES,
    'cluster/root.yaml': kustomization('root', 'cluster'),
    'app/map.yaml': configMap('map', { a: '${a}' }),
  });
  const reviewed = () => review([dir], { offline: true });
  expect((await reviewed()).apps.filter(({ status }) => status === 'unchanged')).toHaveLength(6);

  const write = (name, content) => writeFileSync(join(dir, name), formatYamlStream([content]));
  const edits = fc
    .constantFrom(...Object.keys(FILES))
    .chain((name) => fc.tuple(fc.constant(name), damaged(FILES[name])));
  await survives(edits, 4, async ([name, content]) => {
    write(name, content);
    render(await reviewed().finally(() => write(name, FILES[name])));
  });
});
