import { expect, test } from 'vitest';
import { parseManifests } from '../../../../src/model/yaml/manifests.ts';
import { run } from '../../../support/cli.ts';
import { APPS, deployment, patch, widget } from '../../../support/flux-apps.ts';
import { kustomization, render, repository, useRenderers } from '../../../support/repository.ts';

useRenderers();

test.each([
  ['a folder with no kustomization', './plain', {}],
  ['names and namespace', './overlay', { targetNamespace: 'new', namePrefix: 'p-', nameSuffix: '-s' }],
  [
    'images',
    './overlay',
    {
      images: [
        { name: 'web', newTag: '3' },
        { name: 'proxy', newName: 'other' },
      ],
    },
  ],
  [
    'components and metadata',
    './base',
    {
      components: ['../extra', '../none'],
      ignoreMissingComponents: true,
      commonMetadata: { labels: { a: 'b' }, annotations: { c: '${NAME}' } },
    },
  ],
  ['a patch of a built-in kind', './base', { patches: [patch(deployment([{ name: 'proxy', image: 'new' }]))] }],
  [
    'a patch whose target is built in',
    './base',
    {
      patches: [
        patch({ ...deployment([{ name: 'proxy', image: 'new' }]), apiVersion: 'example.com/v1' }, { kind: 'Deploy.*' }),
      ],
    },
  ],
  [
    'a patch of a custom kind',
    './base',
    { targetNamespace: 'new', patches: [patch(widget({ list: [{ name: 'b' }], text: null }), { kind: 'Widget' })] },
  ],
  ['variables', './base', { postBuild: { substitute: { SIZE: '5', NAME: 'sh\nop' } } }],
])('a Kustomization comes out as from flux build: %s', async (_name, path, spec) => {
  const cwd = repository({ ...APPS, 'cluster/app.yaml': kustomization('app', path, spec) });
  const { app } = await render(cwd, { paths: ['cluster'] });
  const real = await run(
    'flux',
    ['build', 'ks', 'app', '--path', path, '--kustomization-file', 'cluster/app.yaml', '--dry-run'],
    { cwd },
  );
  const sorted = (objects) =>
    objects.toSorted((a, b) => (a.kind + a.metadata.name).localeCompare(b.kind + b.metadata.name));
  expect([real.code, app.error]).toEqual([0, undefined]);
  expect(sorted(app.objects)).toEqual(sorted(parseManifests(real.stdout, 'flux').map(({ object }) => object)));
});
