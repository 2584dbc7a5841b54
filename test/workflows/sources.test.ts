import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadManifests } from '../../src/workflows/sources.ts';
import { folder } from '../support/cli.ts';
import { HOST } from '../support/sources.ts';

const map = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });

test('paths, text and objects load in the order given', async () => {
  const file = join(folder({ 'a.json': JSON.stringify(map('a')) }), 'a.json');
  const sources = [{ file: 'text', text: JSON.stringify(map('b')) }, file, { file: 'objects', objects: map('c') }];
  expect(await loadManifests(sources, 'desired', HOST)).toMatchObject([
    { object: map('b'), source: { file: 'text' } },
    { object: map('a'), source: { file } },
    { object: map('c'), source: { file: 'objects' } },
  ]);
});

test('a nested kustomization is refused as desired manifests, and is plain files otherwise', async () => {
  const overlay = folder({ 'prod/kustomization.yaml': 'resources: []\n' });
  await expect(loadManifests([overlay], 'desired', HOST)).rejects.toMatchObject({ code: 'NOT_RENDERED' });
  expect(await loadManifests([overlay], 'literal', HOST)).toMatchObject([{ object: { resources: [] } }]);
});

test('a host without files refuses a path', async () => {
  await expect(loadManifests(['a.yaml'], 'literal', { warn() {} })).rejects.toMatchObject({ code: 'USAGE' });
});
