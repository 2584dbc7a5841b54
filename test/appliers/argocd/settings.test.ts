// What Argo CD's source says of its settings, beyond what the replays cover.
import { expect, test } from 'vitest';
import { parseJqPath } from '../../../src/appliers/argocd/ignore-differences.ts';
import { kubectlServerSide } from '../../../src/appliers/kubectl/server-side.ts';
import { parsePattern } from '../../../src/model/fields/pattern.ts';
import { application, offlineSync, syncOf } from '../../support/gitops/plan.ts';
import { codes, configMap, editedBy, stored, verdicts, web } from '../../support/gitops/states.ts';
import { manifestsOf, offlinePlan } from '../../support/offline-plan.ts';

const ID = 'argocd.argoproj.io/tracking-id';
const plain = syncOf(application());
const withOptions = (syncOptions: string[], spec = {}) => syncOf(application({ syncPolicy: { syncOptions }, ...spec }));
const pruning = { syncPolicy: { automated: { prune: true } } };
const annotated = (name: string, annotations) => configMap(name, { a: '1' }, { annotations });
const config = (data) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'argocd-cm', namespace: 'argocd' },
  data,
});
const first = async (...args: Parameters<typeof offlineSync>): Promise<any> => (await offlineSync(...args)).objects[0];

test('an object without a namespace goes to the destination, and of two copies the last wins', async () => {
  const homeless = (a) => ({ ...configMap('a', { a }), metadata: { name: 'a' } });
  const { objects } = await offlineSync([homeless('1'), homeless('2')], [], plain);
  expect(objects).toMatchObject([
    { action: 'unchanged', caveats: [{ code: 'DUPLICATE_OBJECT' }] },
    { action: 'create', namespace: 'gitops', result: { data: { a: '2' } } },
  ]);
});

test.each([
  ['annotation', undefined, 'shop:/ConfigMap:gitops/a'],
  ['label', { 'example.com/app': 'shop' }, undefined],
  ['annotation+label', { 'example.com/app': 'shop' }, 'shop:/ConfigMap:gitops/a'],
])('argocd-cm sets the tracking method to %s', async (method, labels, id) => {
  const settings = config({
    'application.resourceTrackingMethod': method,
    'application.instanceLabelKey': 'example.com/app',
  });
  const { metadata } = (await first([configMap('a')], [settings], plain)).result;
  expect([metadata.labels, metadata.annotations[ID]]).toEqual([labels, id]);
});

test("an Application outside Argo CD's namespace goes by a longer name, unless its objects show otherwise", async () => {
  const elsewhere = syncOf({ ...application(), metadata: { name: 'shop', namespace: 'team' } });
  const plan: any = await offlineSync(
    [configMap('a'), configMap('b')],
    await stored([configMap('b')], plain),
    elsewhere,
  );
  expect(plan.objects.map(({ result }) => result.metadata.annotations[ID])).toEqual([
    'team_shop:/ConfigMap:gitops/a',
    'shop:/ConfigMap:gitops/b',
  ]);
  expect(codes(plan.caveats)).toContain('TRACKING_ASSUMED');
});

test('--app reads the live Application, and without one says what it assumes', async () => {
  const app = application({ syncPolicy: { syncOptions: ['ServerSideApply=true'] } });
  const live = await stored([configMap('a')], syncOf(app));
  const [read, assumed, unnamed] = await Promise.all([
    offlineSync([configMap('a')], [...live, app], { controller: 'argocd', app: 'shop' }),
    offlineSync([configMap('a')], live, { controller: 'argocd', app: 'shop' }),
    offlineSync([configMap('a')], live, { controller: 'argocd', syncOptions: ['ServerSideApply=true'] }),
  ]);
  expect([verdicts(read), verdicts(unnamed)]).toEqual([['a unchanged'], ['a unchanged']]);
  expect(codes(read.caveats)).not.toContain('DEFAULTS_ASSUMED');
  expect(codes(assumed.caveats)).toContain('DEFAULTS_ASSUMED');
  expect(assumed.objects[0].caveats[0].message).toContain('--sync-option ServerSideApply=true');
});

test('hooks that no successful sync runs are skipped, and a generated name is always new', async () => {
  const hook = (name, value, key = 'argocd.argoproj.io/hook') => annotated(name, { [key]: value });
  const generated = {
    ...configMap(''),
    metadata: { generateName: 'job-', annotations: { 'helm.sh/hook': 'pre-upgrade' } },
  };
  const plan = await offlineSync(
    [hook('a', 'Skip'), hook('b', 'SyncFail'), hook('c', 'test', 'helm.sh/hook'), generated],
    [],
    plain,
  );
  expect(verdicts(plan)).toEqual(['a unchanged', 'b unchanged', 'c unchanged', 'job-generated-4 create']);
});

test('a hook that is not deleted first is applied over, and a recreation outlives --ignore', async () => {
  const hook = (more = {}, a = '1') =>
    configMap('a', { a }, { annotations: { 'argocd.argoproj.io/hook': 'Sync', ...more } });
  const kept = hook({ 'argocd.argoproj.io/hook-delete-policy': 'HookFailed' });
  expect(await first([kept], await stored([kept], plain), plain)).toMatchObject({
    action: 'unchanged',
    recreated: false,
  });
  const filter = { rules: [], ignore: [parsePattern('.data')] };
  const plan = await offlineSync([hook({}, '2')], await stored([hook()], plain), plain, { filter });
  expect(plan.objects[0]).toMatchObject({ action: 'update', recreated: true, changes: [] });
  expect(plan.summary).toMatchObject({ update: 1, recreated: 1 });
});

test('CreateNamespace adds an untracked Namespace, by server-side apply when its metadata is managed', async () => {
  const added = async (policy, live = []): Promise<any> =>
    (
      await offlineSync(
        [configMap('a')],
        live,
        syncOf(application({ syncPolicy: { syncOptions: ['CreateNamespace=true'], ...policy } })),
      )
    ).objects[1];
  const { metadata } = (await added({})).result;
  expect([metadata.name, metadata.annotations[ID], metadata.managedFields[0].operation]).toEqual([
    'gitops',
    undefined,
    'Update',
  ]);
  expect((await added({ managedNamespaceMetadata: { labels: { a: 'b' } } })).result.metadata).toMatchObject({
    labels: { a: 'b' },
    managedFields: [{ operation: 'Apply' }],
  });
  expect(await added({}, await stored([configMap('a')], plain))).toBeUndefined();
});

const RULES = {
  'a JSON pointer': { jsonPointers: ['/spec/replicas', '/spec/template/spec/containers/0/image'] },
  'a manager': { managedFieldsManagers: ['robot'] },
  'a jq path': {
    jqPathExpressions: ['.spec.replicas', '.spec.template.spec.containers[] | select(.name == "web") | .image'],
  },
};

test.each(Object.entries(RULES))('%s keeps the live value only under RespectIgnoreDifferences', async (_, rule) => {
  const live = await editedBy('robot', web(5, 'web:9'), await stored([web(2)], plain));
  const spec = { ignoreDifferences: [{ group: 'apps', kind: 'Deploy*', ...rule }] };
  const next = { ...web(2), spec: { ...web(2).spec, minReadySeconds: 3 } };
  const respected = await first([next], live, withOptions(['RespectIgnoreDifferences=true'], spec));
  expect(respected.changes.map(({ field }) => field)).toEqual(['.spec.minReadySeconds']);

  const written = await first([web(2)], live, withOptions([], spec));
  expect([written.result.spec.replicas, codes(written.caveats)]).toEqual([2, ['IGNORED_BUT_WRITTEN']]);
  const selective = withOptions(['ApplyOutOfSyncOnly=true'], spec);
  expect((await first([web(2)], live, selective)).action).toBe('unchanged');
  expect((await first([next], live, selective)).result.spec.replicas).toBe(2);
});

test('a jq expression that is beyond us is a caveat, if what it starts from changes', async () => {
  const spec = { ignoreDifferences: [{ kind: 'ConfigMap', jqPathExpressions: ['.data | to_entries[]'] }] };
  const live = await stored([configMap('a', { a: '1' })], plain);
  const caveatsOf = async (data) => codes((await first([configMap('a', data)], live, withOptions([], spec))).caveats);
  expect([await caveatsOf({ a: '2' }), await caveatsOf({ a: '1' })]).toEqual([['JQ_NOT_EVALUATED'], []]);
});

test.each([
  [
    '.a[]?.b',
    [
      ['a', 0, 'b'],
      ['a', 1, 'b'],
    ],
  ],
  ['.a[1]', [['a', 1]]],
  ['.["x.y"]', [['x.y']]],
  ['."x.y"', [['x.y']]],
  ['.a[] | select(.b != 1)', [['a', 1]]],
  ['.missing.b', []],
  ['.a, .b', undefined],
  ['.a[] | select(.b | test("x"))', undefined],
  ['', undefined],
])('the jq path %s', (expression, places) => {
  expect(parseJqPath(expression)?.({ a: [{ b: 1 }, { b: 2 }], 'x.y': 1 })).toEqual(places);
});

test('pruning follows the tracking marks and the options of the live object', async () => {
  const options = (value) => ({ 'argocd.argoproj.io/sync-options': value });
  const live = await stored(
    [configMap('a'), configMap('b'), annotated('c', options('Prune=false')), annotated('d', options('Prune=confirm'))],
    plain,
  );
  const copy = annotated('copy', { [ID]: 'shop:/ConfigMap:gitops/b' });
  const pruned = await offlineSync([configMap('a')], [...live, copy], syncOf(application(pruning)));
  expect(verdicts(pruned)).toEqual(['a unchanged', 'b delete', 'd delete']);
  expect(codes(pruned.objects[2].caveats)).toEqual(['PRUNE_NEEDS_CONFIRMATION']);
  expect(pruned.leftBehind).toMatchObject([{ name: 'c', because: 'Prune=false is set' }]);

  const manual = await offlineSync([configMap('a')], live, plain);
  expect([verdicts(manual), manual.leftBehind.length]).toEqual([['a unchanged'], 3]);
  expect((await offlineSync([configMap('a')], live, { ...plain, syncOptions: ['Prune=true'] })).summary.delete).toBe(2);
});

test("pruning also follows the Application's status and --previous", async () => {
  const live = await stored([configMap('a'), configMap('b'), configMap('c')], plain);
  const resources = ['a', 'b', 'unsaved'].map((name) => ({
    version: 'v1',
    kind: 'ConfigMap',
    namespace: 'gitops',
    name,
  }));
  const sync = syncOf(application(pruning, { status: { resources } }));
  const plan = await offlineSync([configMap('a')], live, sync, { previous: manifestsOf([configMap('c')]) });
  expect(verdicts(plan)).toEqual(['a unchanged', 'b delete', 'c delete']);
  expect(plan.leftBehind).toMatchObject([{ name: 'unsaved', live: 'unknown' }]);
});

test("argocd-cm's exclusions and ignored differences count", async () => {
  const settings = config({
    'resource.exclusions': '- apiGroups: [""]\n  kinds: [ConfigMap]\n',
    'resource.customizations.ignoreDifferences.apps_Deployment': 'jsonPointers: [/spec/replicas]',
  });
  const live = await editedBy('robot', web(5), await stored([web(2)], plain));
  const plan: any = await offlineSync(
    [configMap('a'), web(2)],
    [settings, ...live],
    withOptions(['RespectIgnoreDifferences=true']),
  );
  expect([codes(plan.objects[0].caveats), plan.objects[1].result.spec.replicas]).toEqual([['SKIPPED'], 5]);
});

test.each([
  ['exclusions', '[{kinds: [Config*]}]', '', 'create'],
  ['exclusions', '[{apiGroups: ["{apps,}"], kinds: ["*"]}]', '', 'unchanged'],
  ['exclusions', '[{clusters: ["https://*.svc"]}]', 'https://kubernetes.default.svc', 'unchanged'],
  ['exclusions', '[{clusters: ["https://*.svc"]}]', 'https://prod.example', 'create'],
  ['inclusions', '[{kinds: [Secret]}]', '', 'unchanged'],
  ['inclusions', '[{kinds: [Secret]}, {kinds: [ConfigMap]}]', '', 'create'],
  ['inclusions', '[{kinds: [Secret], clusters: ["https://*.svc"]}]', 'https://prod.example', 'create'],
  ['inclusions', '[{kinds: [Secret]}, {clusters: ["https://*.svc"]}]', '', 'create'],
])('under the %s %s, a new ConfigMap for the server "%s" is: %s', async (key, filters, server, action) => {
  const sync = syncOf(application({ destination: { namespace: 'gitops', server } }));
  expect((await first([configMap('a')], [config({ [`resource.${key}`]: filters })], sync)).action).toBe(action);
});

test('an excluded kind is not pruned', async () => {
  const live = [
    config({ 'resource.exclusions': '[{kinds: [ConfigMap]}]' }),
    ...(await stored([configMap('a')], plain)),
  ];
  expect(verdicts(await offlineSync([web(1)], live, syncOf(application(pruning))))).toEqual(['web create']);
});

test('a malformed setting of argocd-cm is named', async () => {
  await expect(first([configMap('a')], [config({ 'resource.exclusions': 'all' })], plain)).rejects.toThrow(
    '.data.resource.exclusions of ConfigMap argocd/argocd-cm must be a list',
  );
});

test("another Application's object is noted, or refused", async () => {
  const other = syncOf({ ...application(), metadata: { name: 'other', namespace: 'argocd' } });
  const live = await stored([configMap('a')], other);
  expect(codes((await first([configMap('a')], live, plain)).caveats)).toEqual(['SHARED_OBJECT']);
  expect((await first([configMap('a')], live, withOptions(['FailOnSharedResource=true']))).action).toBe('invalid');
});

test('a shared object fails the sync before any prune, and a malformed one may', async () => {
  const other = syncOf({ ...application(), metadata: { name: 'other', namespace: 'argocd' } });
  const live = [...(await stored([configMap('a')], other)), ...(await stored([configMap('old')], plain))];
  const strict = { ...withOptions(['FailOnSharedResource=true']), syncOptions: ['Prune=true'] };
  expect((await offlineSync([configMap('a')], live, strict)).leftBehind).toMatchObject([
    { name: 'old', because: expect.stringContaining('before its first wave') },
  ]);
  const { objects } = await offlineSync([configMap('b', { a: 1 })], live, strict);
  expect(objects[1]).toMatchObject({
    action: 'delete',
    caveats: [{ message: expect.stringContaining('own dry run') }],
  });
});

test('a wave that is no number gets a warning', async () => {
  const { caveats } = await first([annotated('a', { 'argocd.argoproj.io/sync-wave': 'one' })], [], plain);
  expect(codes(caveats)).toEqual(['UNKNOWN_SETTING']);
});

test("Force=true among the Application's own options does nothing, and the plan says so", async () => {
  const frozen = (a) => ({ ...configMap('a', { a }), immutable: true });
  const plan = await offlineSync([frozen('2')], await stored([frozen('1')], plain), withOptions(['Force=true']));
  expect([verdicts(plan), codes(plan.caveats)[0]]).toEqual([['a invalid'], 'UNKNOWN_SETTING']);
});

test('a plan for kubectl names the right command for an object of Argo CD', async () => {
  const { objects } = await offlinePlan(
    [configMap('a')],
    await stored([configMap('a')], plain),
    kubectlServerSide('kubectl', false),
  );
  expect(objects[0].caveats[0]).toMatchObject({
    code: 'WRONG_CLIENT',
    message: expect.stringContaining('--client argocd --app shop'),
  });
});

test.each([
  [{ syncOptions: ['ServerSideApply=true'] }, 'did you mean spec.syncPolicy.syncOptions?'],
  [{ syncPolicy: { syncoptions: [] } }, 'did you mean spec.syncPolicy.syncOptions?'],
  [{ syncPolicy: { prune: true } }, 'did you mean spec.syncPolicy.automated.prune?'],
  [{ ignoreDifferences: [{ kind: 'A', jsonPointer: [] }] }, 'did you mean spec.ignoreDifferences.jsonPointers?'],
  [{ ignoreDifferences: [{ kind: 'A', jsonPointers: ['spec/replicas'] }] }, 'did you mean /spec/replicas?'],
  [{ ignoreDifferences: [{ kind: 'A', jsonPointers: ['.spec.ports[0].name'] }] }, 'did you mean /spec/ports/0/name?'],
  [{ ignoreDifferences: [{ kind: 'A', jsonPointers: ['/webhooks/*/caBundle'] }] }, 'no wildcard'],
  [{ syncPolicy: { syncOptions: ['Replace=yes'] } }, 'app.yaml:1: Replace=yes is not a sync option'],
  [{ source: { kustomize: { images: ['a=b'] } } }, 'kustomize.images'],
  [{ destination: { server: 'https://prod.example.com' } }, 'another cluster'],
])('%j gets a caveat', async (spec, words) => {
  const { caveats } = await offlineSync([configMap('a')], [], syncOf(application(spec)));
  expect(caveats[0].message).toContain(words);
});
