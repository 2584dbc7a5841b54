import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { helmFailure } from '../../../src/appliers/helm/failure.ts';
import { parseRendering } from '../../../src/appliers/helm/rendering.ts';
import { unpackRecord } from '../../../src/io/cluster/helm-records.ts';
import { parseYaml } from '../../../src/model/yaml/read.ts';
import { renderHelmPlanText } from '../../../src/report/kinds/helm-plan.ts';
import { render } from '../../../src/report/render.ts';
import { helmPlan } from '../../../src/workflows/helm/plan.ts';
import { ROOT, fieldwise, folder } from '../../support/cli.ts';
import { errorOf } from '../../support/client.ts';
import { configMap, hook, secret, widgetCrd } from '../../support/helm/objects.ts';
import { recordOf } from '../../support/helm/records.ts';
import { type Step, manifestText, planStep, stateOf } from '../../support/helm/step.ts';
import { installed, revision } from './fleet.ts';
import packageJson from '../../../package.json' with { type: 'json' };

const planOn = async (saved: any[], step: Step) => planStep(await stateOf(saved), step);
const records = (...statuses: [number, string][]) =>
  statuses.map(([version, status]) => recordOf(revision('web', version, status)));

test('a flag that does not fit the method is explained once', async () => {
  const plan = await planOn(await installed('web', [configMap()]), { forceConflicts: true });
  expect(renderHelmPlanText(plan)).toBe(`\
Upgrade of shop/web from revision 1 to 2, by Helm 4.
Method: client-side, because auto follows revision 1, the latest, and Helm 3 stored it with no method.

error: Helm takes --force-conflicts only with server-side apply, and this write is client-side

This upgrade would fail, and leave revision 2 as failed.
  None of the chart's objects changes.
  Revision 1 still counts as deployed.
  Later upgrades by Helm 4 are client-side, unless --server-side says otherwise.
Ways out:
  Leave out --force-conflicts, as a client-side write never conflicts, or add --server-side=true to switch.
`);
});

test.each<[string, any[], Step, string, string]>([
  [
    'a pending release',
    records([1, 'deployed'], [2, 'pending-upgrade']),
    {},
    'RELEASE_PENDING',
    'helm rollback web 1 -n shop',
  ],
  ['a pruned revision', records([4, 'superseded'], [5, 'deployed']), { rollback: 2 }, 'NO_SUCH_REVISION', 'are 4, 5'],
  ['a release that is not there', [], {}, 'NO_SUCH_RELEASE', 'helm status -A'],
  [
    'a corrupt latest record',
    [recordOf(revision('web', 1, 'deployed'), { packed: 'AAAA' })],
    {},
    'CORRUPT_RECORD',
    'backup',
  ],
  ['both forces', records([1, 'deployed']), { forceConflicts: true, forceReplace: true }, 'USAGE', 'Give one of them'],
])('%s gets a message that says what to do', async (_what, saved, step, code, hint) => {
  expect(await errorOf(planOn(saved, step))).toMatchObject({ code, hint: expect.stringContaining(hint) });
});

test('an old record that is corrupt is only a caveat, and a pending release can be rolled back', async () => {
  const saved = [
    recordOf(revision('web', 1, 'superseded'), { packed: 'AAAA' }),
    ...records([2, 'deployed'], [3, 'pending-upgrade']),
  ];
  const { release, caveats } = await planOn(saved, { rollback: 0 });
  expect(release).toMatchObject({ toRevision: 2, revision: 4 });
  expect(caveats[0].code).toBe('CORRUPT_RECORD');
});

test('objects that name a release without a record are not quietly taken for an install', async () => {
  const [, live] = await installed('web', [configMap()]);
  expect((await planOn([live], { objects: [configMap()] })).caveats[0].code).toBe('NO_RELEASE_RECORD');
});

test("objects go to the record's namespace, which under Flux need not be where the record is", async () => {
  const [record, live] = await installed('web', [configMap({ mode: 'fast' }, 'web')], {
    fieldManager: 'helm-controller',
  });
  const moved = { ...record, metadata: { ...record.metadata, namespace: 'flux-system' } };
  const plan = await planStep(await stateOf([moved, live], 'flux-system'), { serverSide: 'true', forceReplace: true });
  expect(plan).toMatchObject({
    release: { namespace: 'shop', manager: 'helm-controller' },
    objects: [{ action: 'unchanged' }],
  });
});

test("another release's object is adopted only with --take-ownership", async () => {
  const [, live] = await installed('other', [configMap()]);
  expect(await planOn([live], { objects: [configMap()] })).toMatchObject({
    outcome: { status: 'refused' },
    objects: [{ errors: [{ code: 'NOT_ADOPTABLE' }] }],
  });
  expect((await planOn([live], { objects: [configMap()], takeOwnership: true })).outcome.status).toBe('deployed');
});

test('a client-side install skips a CRD of crds/ that exists', async () => {
  const [, live] = await installed('other', [widgetCrd()]);
  const { objects } = await planOn([live], { helm: 3, crds: [widgetCrd()], objects: [] });
  expect(objects).toMatchObject([{ action: 'unchanged', caveats: [{ code: 'SKIPPED' }] }]);
});

test.each([{ name: 'api' }, { namespace: 'staging' }])('a dry run that was made for %j is refused', async (other) => {
  const dryRun = parseRendering(JSON.stringify(revision('web', 1, 'pending-install', other)), 'dry-run.json');
  const input = { name: 'web', clusterState: await stateOf([]), unpack: unpackRecord, render: async () => dryRun };
  expect((await errorOf(helmPlan(input))).message).toContain('and not for shop/web');
});

test('a deletion says what goes with it', async () => {
  const { objects } = await planOn(await installed('web', [widgetCrd(), configMap()]), { objects: [configMap()] });
  expect(objects[1]).toMatchObject({ action: 'delete', caveats: [{ code: 'DELETES_CONTENTS' }] });
});

test('Secrets are masked in the objects, the hooks and the rollback', async () => {
  const hooked = { ...secret({ a: 'hunter3' }), metadata: hook('pre-upgrade').metadata };
  const rendering = async () =>
    parseRendering(manifestText([hooked, secret({ a: 'hunter4' }), configMap({ 'bad key': '1' })]), 'new.yaml');
  const clusterState = await stateOf(await installed('web', [secret({ a: 'hunter2' })]));
  const plan = await helmPlan({
    name: 'web',
    clusterState,
    unpack: unpackRecord,
    render: rendering,
    rollbackOnFailure: true,
  });
  expect(plan).toMatchObject({ hooks: [{ action: 'create' }], rollback: { objects: [{ action: 'update' }] } });
  for (const format of ['text', 'json', 'yaml', 'markdown', 'github', 'html'] as const) {
    const report = render(plan, format);
    expect(report).toContain('Correct the invalid objects');
    expect(report).not.toMatch(/hunter|aHVudGVy/);
  }
});

test('rendered text is split into objects, hooks and crds/', () => {
  const text =
    manifestText([widgetCrd()], 'app/charts/db/crds/a.yaml') +
    manifestText([configMap(), hook('test')], 'app/templates/crds/b.yaml');
  const { objects, hooks, crds } = parseRendering(text, 'all.yaml');
  expect([objects, hooks, crds].map((list) => list.map(({ source }) => source.line))).toEqual([[6], [9], [3]]);
});

test("a registry's progress is skipped, and a hidden Secret is refused", () => {
  const text = manifestText([configMap()]);
  expect(parseRendering(`Pulled: example/app:1\nDigest: sha256:00\n${text}`, 'all.yaml').objects).toHaveLength(1);
  expect(() => parseRendering(`${text}---\n# HIDDEN: The Secret output has been suppressed\n`, 'all.yaml')).toThrow(
    'all.yaml:5',
  );
});

test("Helm's own words are shown only with --show-secrets", () => {
  const stderr = 'Error: UPGRADE FAILED: execution error at (app/templates/a.yaml:2:4): hunter2';
  const { message, hint } = helmFailure(stderr, { program: 'helm' });
  expect(message).toBe(
    'helm could not render the chart: a template fails (app/templates/a.yaml:2): it calls required or fail',
  );
  expect(hint).not.toContain('hunter2');
  expect(helmFailure(stderr, { program: 'helm', showSecrets: true }).hint).toBe(stderr);
});

test('the command line gives its exit codes, and says what to do without helm', async () => {
  const files = {
    'live.json': JSON.stringify(await installed('web', [configMap()])),
    'new.yaml': manifestText([configMap({})]),
    'empty.yaml': '',
  };
  const cwd = folder(files);
  const plan = (...args: string[]) =>
    fieldwise(['helm', 'plan', 'web', '-n', 'shop', '--live', 'live.json', ...args], {
      cwd,
      env: { HELM_BIN: join(cwd, 'none') },
    });
  const runs = await Promise.all([
    plan('--server-side', 'true'),
    plan('--manifest', 'new.yaml'),
    plan('--force-conflicts'),
    plan('--manifest', 'empty.yaml'),
    plan('./chart', '--version', '1'),
    plan('--reset-values'),
  ]);
  expect(runs.map(({ code }) => code)).toEqual([0, 1, 3, 2, 2, 2]);
  expect(runs[4].stderr).toMatch(/cannot find the program .*\nInstall Helm/);
});

test("Helm's namespace wins over a project's default", async () => {
  const live = JSON.stringify(await installed('web', [configMap()]));
  const cwd = folder({ 'live.json': live, '.fieldwise.yaml': 'helm status:\n  namespace: other\n' });
  const list = async (HELM_NAMESPACE: string) => {
    const env = { HELM_NAMESPACE, FIELDWISE_NO_PROJECT: undefined };
    return JSON.parse((await fieldwise(['helm', 'status', '--live', 'live.json', '-o', 'json'], { cwd, env })).stdout)
      .releases.length;
  };
  expect(await Promise.all(['shop', ''].map(list))).toEqual([1, 0]);
});

test('the plugin has the version of the package', () => {
  expect(parseYaml(readFileSync(join(ROOT, 'plugin.yaml'), 'utf8'), 'plugin.yaml')).toMatchObject({
    version: packageJson.version,
  });
});
