import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { decodeRecord, encodedRecord } from '../../../src/appliers/helm/record.ts';
import { unpackRecord } from '../../../src/io/cluster/helm-records.ts';
import { renderHelmStatusText } from '../../../src/report/kinds/helm-status.ts';
import { helmStatus } from '../../../src/workflows/helm/status.ts';
import { configMap, deployment, secret } from '../../support/helm/objects.ts';
import { pack, recordOf } from '../../support/helm/records.ts';
import { manifestText, planStep, stateOf } from '../../support/helm/step.ts';
import { installed, revision } from './fleet.ts';
import fc from 'fast-check';

const statusOf = async (saved: any[], more = {}) =>
  helmStatus({ clusterState: await stateOf(saved), unpack: unpackRecord, ...more });
const SSA = { apply_method: 'ssa' };
const FLUX = { labels: { 'helm.toolkit.fluxcd.io/name': 'web', 'helm.toolkit.fluxcd.io/namespace': 'flux-system' } };

test('the next method is that of the highest revision, even a failed one', async () => {
  const history = [
    revision('web', 10, 'failed', SSA),
    revision('web', 9, 'deployed'),
    revision('web', 8, 'superseded'),
  ];
  const status = await statusOf([
    ...history.map((one) => recordOf(one)),
    recordOf(revision('api', 1, 'deployed', SSA), { kind: 'ConfigMap' }),
  ]);
  expect(renderHelmStatusText(status)).toBe(`\
NAMESPACE  NAME  REVISION  STATUS    NEXT UPGRADE  HISTORY
shop       api   1         deployed  server-side   1 ssa
shop       web   10        failed    server-side   8-9 csa, 10 ssa (failed)

shop/api: server-side next, because auto follows revision 1, the latest, and it was applied server-side
  next step: Nothing to do.

shop/web: server-side next, because auto follows revision 10, the latest although it failed, and it was applied server-side
  next step: Its last server-side write failed, and the next upgrade tries again. See how: fieldwise helm plan web --server-side true -n shop

2 releases: the next upgrade is client-side for 0 and server-side for 2.
`);
});

test('an old record gives its method, whatever its manifest ends in, and is still found to be corrupt', async () => {
  const asGoWrites = (version: number, manifest: string, more = {}) => ({
    name: 'web',
    info: { status: 'superseded' },
    manifest,
    version,
    namespace: 'shop',
    ...more,
  });
  const records = [
    recordOf(asGoWrites(1, '', SSA)),
    recordOf(asGoWrites(2, ',"version":2,"namespace":"shop","apply_method":"ssa"}')),
    recordOf(asGoWrites(3, ''), { packed: pack(JSON.stringify(asGoWrites(3, '')).slice(0, -5)) }),
    recordOf(asGoWrites(4, manifestText([configMap()]), { apply_method: 'csa' })),
  ];
  const [{ history, check }] = (await statusOf(records, { check: true })).releases;
  expect(history.map(({ method }) => method)).toEqual(['ssa', 'csa', 'unknown', 'csa']);
  expect(check?.findings).toMatchObject([{ code: 'CREATED' }]);
});

test('a record that is not compressed is read too', async () => {
  const release = revision('web', 1, 'deployed', SSA);
  expect((await statusOf([recordOf(release, { packed: btoa(JSON.stringify(release)) })])).releases[0].nextMethod).toBe(
    'ssa',
  );
});

test('a record is found by its labels, whatever it is called', async () => {
  const copy = recordOf(revision('web', 2, 'failed'));
  copy.metadata.name = 'web-backup';
  const { releases } = await statusOf([recordOf(revision('web', 1, 'deployed')), copy]);
  expect(releases).toMatchObject([{ name: 'web', revision: 2, status: 'failed' }]);
});

test.each([
  ['cut short', pack(JSON.stringify(revision('bad', 1, 'deployed'))).slice(0, 40), 'CORRUPT_RECORD'],
  ['not base64', `!${pack(JSON.stringify(revision('bad', 1, 'deployed')))}`, 'CORRUPT_RECORD'],
  ['not JSON', pack('password: hunter2'), 'CORRUPT_RECORD'],
  ['not a release', pack('["hunter2"]'), 'CORRUPT_RECORD'],
  ['empty', '', 'CORRUPT_RECORD'],
  ['too much to parse', pack(`[${'{},'.repeat(2 ** 20)}{}]`), 'RECORD_TOO_LARGE'],
  [
    'too large, though its trailer says that it is empty',
    Buffer.concat([...Array(257).fill(gzipSync(Buffer.alloc(2 ** 20))), gzipSync('')]).toString('base64'),
    'RECORD_TOO_LARGE',
  ],
])('a record that is %s is named, and the others are still listed', async (_what, packed, code) => {
  const status = await statusOf([
    recordOf(revision('bad', 1, 'deployed'), { packed }),
    recordOf(revision('good', 1, 'deployed')),
  ]);
  expect(status.releases).toMatchObject([
    {
      name: 'bad',
      nextMethod: 'unknown',
      errors: [{ code, message: expect.stringContaining('Secret shop/sh.helm.release.v1.bad.v1') }],
    },
    { name: 'good', nextMethod: 'csa', errors: [] },
  ]);
  expect(JSON.stringify(status)).not.toContain('hunter2');
});

test('whatever a record holds, reading it gives a release or a problem', () => {
  const contents = fc.oneof(
    fc.string(),
    fc.json(),
    fc
      .record({ name: fc.constant('web'), info: fc.jsonValue(), manifest: fc.jsonValue() })
      .map((one) => JSON.stringify(one)),
  );
  const property = fc.property(contents, fc.boolean(), (text, compressed) => {
    const record = recordOf(revision('web', 1, 'deployed'), { packed: compressed ? pack(text) : text });
    expect(decodeRecord(encodedRecord(record)!, unpackRecord, compressed)).toMatchObject({
      release: 'web',
      revision: 1,
    });
  });
  fc.assert(property, { seed: 1 });
});

test('a pending release gets the rollback that frees it, for the same cluster and driver', async () => {
  const records = [revision('web', 1, 'deployed'), revision('web', 2, 'pending-upgrade')].map((one) =>
    recordOf(one, { kind: 'ConfigMap' }),
  );
  const { releases } = await statusOf(records, { check: true, access: { context: 'my prod' } });
  expect(releases[0].check?.verdict).toBe('unknown');
  expect(releases[0].nextStep).toContain("HELM_DRIVER=configmap helm rollback web 1 -n shop --kube-context 'my prod'");
});

test('a pending release gets no rollback command if that rollback is refused', async () => {
  const frozen = (mode: string) => [{ ...configMap({ mode }, 'web'), immutable: true }];
  const [, live] = await installed('web', frozen('slow'));
  const records = [
    revision('web', 1, 'deployed', { manifest: manifestText(frozen('fast')) }),
    revision('web', 2, 'pending-upgrade', { manifest: manifestText(frozen('slow')) }),
  ].map((one) => recordOf(one));
  const [{ nextStep }] = (await statusOf([...records, live], { check: true, allNamespaces: true })).releases;
  expect(nextStep).toMatch(/is refused or cannot be planned\. See why: fieldwise helm plan web --rollback 1 -n shop$/);
});

test('a check sorts the fleet, and names fields but no values', async () => {
  const named = (name: string, object: any) => ({ ...object, metadata: { name } });
  const [, stale] = await installed('rolls', [named('rolls', deployment({}, { image: 'web:latest' }))]);
  stale.spec.template.spec.containers[0].image = 'web:1';
  const [record, taken] = await installed('fights', [configMap({ mode: 'fast' }, 'fights')]);
  const editor = {
    manager: 'kubectl-edit',
    operation: 'Update',
    apiVersion: 'v1',
    fieldsType: 'FieldsV1',
    fieldsV1: { 'f:data': { 'f:mode': {} } },
  };
  const stored = (name: string, object: any) =>
    recordOf(revision(name, 1, 'deployed', { manifest: manifestText([object]), config: { key: 'hunter2' } }));
  const saved = [
    ...(await installed('broken', [named('broken', deployment({ replica: 1 }))])),
    record,
    { ...taken, data: { mode: 'edited' }, metadata: { ...taken.metadata, managedFields: [editor] } },
    stale,
    stored('rolls', named('rolls', deployment({}))),
    (await installed('loses', [secret({ a: '1', b: 'hunter2' })]))[1],
    stored('loses', secret({ a: '1' })),
    ...(await installed('well', [configMap()])),
    recordOf(revision('gone', 1, 'uninstalled')),
  ];
  const status = await statusOf(saved, { check: true });
  expect(status.releases.map(({ name, check }) => [name, check?.verdict, check?.findings[0]?.field])).toEqual([
    ['well', 'safe', undefined],
    ['loses', 'changes', '.data.b'],
    ['rolls', 'restarts-pods', '.spec.template.spec.containers[name="web"].imagePullPolicy'],
    ['fights', 'conflicts', '.data.mode'],
    ['broken', 'invalid', '.spec.replica'],
    ['gone', undefined, undefined],
  ]);
  expect(status.releases[0].nextStep).toBe(
    'Switch it: run helm upgrade well CHART --version 1.2.3 --reuse-values --server-side=true -n shop',
  );
  expect(JSON.stringify(status)).not.toMatch(/hunter2|aHVudGVyMg/);
});

test('without managedFields a switch is unknown, and not safe', async () => {
  const [record, live] = await installed('web', [configMap()]);
  const bare = { ...live, metadata: { ...live.metadata, managedFields: [] } };
  expect((await statusOf([record, bare], { check: true })).releases[0].check).toMatchObject({
    verdict: 'unknown',
    findings: [{ code: 'NO_MANAGED_FIELDS', object: { name: 'settings' } }],
  });
});

test.each([
  ['a.yaml', 'roll: {{ randAlphaNum 5 | quote }}', 'randAlphaNum'],
  ['_helpers.tpl', '{{- $ca := genCA "x" 365 }}{{ (now).Unix }}', 'genCA, now'],
  ['a.yaml', '{{ $.Release.Revision }}', '.Release.Revision'],
  ['a.yaml', '# now\n{{/* lookup */}}{{ .Values.now | default "uuidv4" }}{{ $now }}', undefined],
  ['NOTES.txt', '{{ now }}', undefined],
])('templates/%s with %j can render differently through %s', async (file, text, used) => {
  const chart = { metadata: { name: 'app' }, templates: [{ name: `templates/${file}`, data: btoa(text) }] };
  const saved = await installed('web', [configMap()], { more: { chart } });
  const [{ check, nextStep }] = (await statusOf(saved, { check: true })).releases;
  const usedIn = (caveats: any) => /the chart uses (.*?), so/.exec(JSON.stringify(caveats))?.[1];
  expect(usedIn(check?.caveats)).toBe(used);
  expect(nextStep.includes('fieldwise helm plan web CHART --reuse-values --server-side true -n shop')).toBe(!!used);
  const clusterState = await stateOf(saved);
  expect(usedIn((await planStep(clusterState, {})).caveats)).toBe(used);
  expect(usedIn((await planStep(clusterState, { rollback: 1 })).caveats)).toBeUndefined();
});

test('under Flux the next step is a change to the HelmRelease', async () => {
  const saved = await installed('web', [configMap({}, 'settings', FLUX)], { fieldManager: 'helm-controller' });
  for (const check of [false, true]) {
    const [{ nextStep }] = (await statusOf(saved, { check })).releases;
    expect(nextStep).toContain('set spec.upgrade.serverSideApply: enabled in the HelmRelease flux-system/web');
  }
});
