import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { kubectlClientSide } from '../../../src/appliers/kubectl/client-side.ts';
import { kubectlServerSide } from '../../../src/appliers/kubectl/server-side.ts';
import { listAll } from '../../../src/cluster/live-state.ts';
import { snapshotState } from '../../../src/cluster/saved/offline.ts';
import { type Snapshot, formatSnapshot, parseSnapshot } from '../../../src/cluster/saved/snapshot.ts';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { plan } from '../../../src/workflows/plan/plan.ts';
import { redactSnapshot } from '../../../src/workflows/redact/snapshot.ts';
import { fieldwise, folder } from '../../support/cli.ts';
import { configMap } from '../../support/client.ts';
import { asText, codesOf, secret } from '../../support/live-plan.ts';
import { manifestsOf } from '../../support/offline-plan.ts';

// In the namespace shop: `settings` and `db`, applied by ci; `plain`, applied client-side; `token`, from kubectl create.
const SAMPLE = join(import.meta.dirname, 'fixtures/snapshot-version-1.jsonl');
const text = readFileSync(SAMPLE, 'utf8');
const read = (content: string) => parseSnapshot(parseManifests(content, 'snapshot.json')) as Snapshot;
const sample = read(text);
const clusterState = snapshotState(sample, {
  bundle: await loadBundle(),
  namespace: 'shop',
  now: Date.parse(sample.takenAt) + 5.5 * 3_600_000,
});
const planned = (objects: any[], client = kubectlServerSide('ci', false)) =>
  plan({ manifests: manifestsOf(objects), clusterState, client });

describe('format 1', () => {
  test('without guards, says once that it has none', async () => {
    const { caveats, objects } = await planned([configMap('settings', { colour: 'blue' }), configMap('absent')]);
    expect(caveats.slice(1)).toEqual([
      { code: 'GUARDS_UNREADABLE', message: expect.stringContaining('saved no policies') },
    ]);
    expect(objects.flatMap((one) => one.caveats)).toEqual([]);
  });

  test('is planned against, with its age and its scope', async () => {
    const report = await planned([configMap('settings', { colour: 'blue' }), configMap('absent'), configMap('other')]);
    expect(report.objects).toMatchObject([
      { action: 'update' },
      { action: 'create' },
      { action: 'unknown', errors: [{ code: 'OUT_OF_SCOPE' }] },
    ]);
    expect(report.caveats[0]).toEqual({ code: 'SNAPSHOT_AGE', message: expect.stringMatching(/5 hours ago$/) });
  });

  test('is read back as it was written', () => {
    expect(read([...formatSnapshot(sample)].join(''))).toEqual(sample);
  });

  test('lists what it has, and refuses to list a namespace that it holds only part of', async () => {
    const maps = { apiVersion: 'v1', kind: 'ConfigMap' };
    expect(await listAll(clusterState.live, { ...maps, labelSelector: 'app=web' })).toHaveLength(1);
    expect(await listAll(clusterState.live, { ...maps, labelSelector: 'app!=web' })).toEqual([]);
    await expect(listAll(clusterState.live, { ...maps, namespace: 'shop' })).rejects.toMatchObject({
      code: 'OUT_OF_SCOPE',
    });
  });

  test.each([
    ['SNAPSHOT_DAMAGED', text.slice(0, text.lastIndexOf('\n{'))],
    ['SNAPSHOT_DAMAGED', text.replace('"scope":[', '"scope":[1,')],
    ['SNAPSHOT_DAMAGED', text.replace(/("x-kubernetes-list-map-keys":)\[.*?\]/, '$1true')],
    ['SNAPSHOT_VERSION', text.replace('"formatVersion":1', '"formatVersion":2')],
  ])('is refused with %s when it cannot be trusted', (code, content) => {
    expect(() => read(content)).toThrow(expect.objectContaining({ code }));
  });

  test("takes the context's namespace without dialling", async () => {
    const config = {
      contexts: [{ name: 'a', context: { cluster: 'a', namespace: 'shop' } }],
      clusters: [{ name: 'a', cluster: {} }],
      'current-context': 'a',
    };
    const env = { KUBECONFIG: join(folder({ config: JSON.stringify(config) }), 'config') };
    const { code, stdout } = await fieldwise(['plan', '-f', '-', '--live', SAMPLE], {
      env,
      input: asText([configMap('absent')]),
    });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/^\+ ConfigMap shop\/absent[^]* ago\n/)]);
  });
});

describe('a masked Secret', () => {
  const csa = kubectlClientSide('kubectl-client-side-apply');
  const plain = (stringData: object) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'plain' }, stringData });
  const labelled = (object: any) => ({ ...object, metadata: { ...object.metadata, labels: { a: 'b' } } });

  test.each([
    ['is unknown when only its values could differ', secret('db', { user: 'a', password: 'b' }), 'unknown', []],
    ['is updated when a key goes', secret('db', { user: 'a' }), 'update', ['.data.password']],
    ['is updated when a key comes', secret('db', { user: 'z', password: 'z', port: '1' }), 'update', ['.data.port']],
    ['is unchanged when no value is sent', { ...secret('token', {}), data: undefined }, 'unchanged', []],
    [
      "is unknown when it may conflict over another's value",
      labelled(secret('token', { k: 'v' })),
      'unknown',
      ['.metadata.labels.a'],
    ],
    ['is unknown to a client-side apply of the same keys', plain({ a: '1', b: '2' }), 'unknown', [], csa],
    [
      'is unknown when all that surely changes is the last-applied annotation',
      plain({ a: '1', b: '2' }),
      'unknown',
      [],
      kubectlServerSide('kubectl', false),
    ],
    ['is updated by a client-side apply of more keys', plain({ a: '1', b: '2', c: '3' }), 'update', ['.data.c'], csa],
  ])('%s', async (_, manifest, action, fields, client = kubectlServerSide('ci', false)) => {
    const [object] = (await planned([JSON.parse(JSON.stringify(manifest))], client)).objects;
    expect([object?.action, object?.changes.map(({ field }) => field)]).toEqual([action, fields]);
    expect(codesOf([...(object?.caveats ?? [])])).toContain('MASKED_SECRET');
  });

  test.each([
    [['.metadata.labels'], 'unknown'],
    [['.metadata.labels', '.data'], 'unchanged'],
  ])('with a new label, and %j ignored, is %s', async (fields, action) => {
    const manifests = manifestsOf([labelled(secret('db', { user: 'a', password: 'b' }))]);
    const filter = { rules: [], ignore: fields.map(parsePattern) };
    const report = await plan({ manifests, clusterState, client: kubectlServerSide('ci', false), filter });
    expect(report.objects).toMatchObject([{ action, changes: [] }]);
  });
});

test('an object that carries a Secret is masked too, and so cannot be planned', async () => {
  const carrier = { ...configMap('settings'), data: { 'secret.yaml': 'kind: Secret\ndata: {a: eA==}\n' } };
  const { result } = (await planned([carrier])).objects[0]!;
  const masked = redactSnapshot({ ...sample, objects: [{ ...result, data: carrier.data }] }, {});
  const saved = snapshotState(masked, { bundle: await loadBundle(), namespace: 'shop', now: 0 });
  const report = await plan({
    manifests: manifestsOf([carrier]),
    clusterState: saved,
    client: kubectlServerSide('ci', false),
  });
  expect(report.objects).toMatchObject([{ action: 'unknown' }]);
});
