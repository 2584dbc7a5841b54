import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { snapshotState } from '../../../src/cluster/saved/offline.ts';
import { type Snapshot, parseSnapshot } from '../../../src/cluster/saved/snapshot.ts';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import { loadBundle } from '../../../src/model/schema/bundle.ts';
import { parseManifests } from '../../../src/model/yaml/manifests.ts';
import { audit } from '../../../src/workflows/ownership/audit/audit.ts';
import { blame, extract, why } from '../../../src/workflows/ownership/ownership.ts';

const SAMPLE = 'test/workflows/plan/fixtures/snapshot-version-1.jsonl';
const sample = parseSnapshot(parseManifests(readFileSync(SAMPLE, 'utf8'), SAMPLE)) as Snapshot;
const options = { bundle: await loadBundle(), now: 0 };
const clusterState = snapshotState(sample, options);
const db = { clusterState, objects: sample.objects.filter((object: any) => object.metadata.name === 'db') };
const field = parsePattern('.data.password');

test("each report on a snapshot gives the snapshot's age", async () => {
  for (const { caveats } of [await blame(db), await why({ ...db, field }), await audit({ clusterState })])
    expect(caveats.map(({ code }) => code)).toContain('SNAPSHOT_AGE');
});

test('a mask is not taken for a value', async () => {
  const { objects } = await why({ ...db, field, showSecrets: true });
  expect(objects[0]?.fields).toMatchObject([{ value: '***', ifDropped: { outcome: 'removed' } }]);
  expect((await extract(db))[0]?.caveats.map(({ code }) => code)).toContain('MASKED_SECRET');
});

test('an audit names what the snapshot could not read', async () => {
  const unreadable = [{ kind: 'Service', namespace: 'shop', name: '', reason: 'services is forbidden' }];
  const schemas = { ...sample.schemas, unavailable: ['metrics.k8s.io/v1beta1', 'example.com/v1'] };
  const { skipped } = await audit({ clusterState: snapshotState({ ...sample, unreadable, schemas }, options) });
  expect(skipped.filter(({ code }) => code !== 'OUT_OF_SCOPE')).toMatchObject([
    { kind: 'Service', code: 'CLUSTER_FORBIDDEN' },
    { kind: 'example.com/v1', code: 'CLUSTER_API_UNAVAILABLE' },
  ]);
});
