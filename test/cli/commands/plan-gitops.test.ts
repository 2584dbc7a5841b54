import { expect, test } from 'vitest';
import { fieldwise, folder } from '../../support/cli.ts';
import { application, kustomization, syncOf } from '../../support/gitops/plan.ts';
import { configMap, editedBy, stored, web } from '../../support/gitops/states.ts';

function inFolder(files: Record<string, unknown[]>) {
  const texts = Object.entries({ 'in.yaml': [configMap('a')], 'live.yaml': [], ...files }).map(([name, objects]) => [
    name,
    objects.map((object) => JSON.stringify(object)).join('\n---\n'),
  ]);
  const cwd = folder(Object.fromEntries(texts));
  return (...args: string[]) => fieldwise([...args, '--live', 'live.yaml'], { cwd });
}

test('a plan starts with its warnings, the gravest first', async () => {
  const frozen = (a) => ({ ...configMap('frozen', { a }), immutable: true });
  const app = kustomization({ force: true });
  const [cm, ...rest] = await stored([configMap('a'), frozen('1'), web(2)], syncOf(app));
  const run = inFolder({
    'in.yaml': [{ ...web(2), spec: { ...web(2).spec, replica: 3 } }, configMap('a'), frozen('2')],
    'live.yaml': [...(await editedBy('kubectl', configMap('a', { x: '9' }), [cm])), ...rest],
    'app.yaml': [app],
  });
  const { code, stdout } = await run('plan', '-f', 'in.yaml', '--client', 'flux', '--app-file', 'app.yaml');
  expect(code).toBe(1);
  expect(stdout.split('\n').slice(0, 3)).toEqual([
    'warning: ConfigMap gitops/frozen is deleted and created again: .data cannot be changed, and spec.force is set',
    'warning: ConfigMap gitops/a: .data.x is a hand edit (kubectl), and is deleted',
    'warning: Deployment gitops/web: .spec.replica is an unknown field, and is dropped; did you mean replicas?',
  ]);
  expect(stdout).toContain('2 to update, 1 unchanged. Deleted and created again: 1 object.');
});

test('an unknown option or annotation value gets a warning, and the plan goes on', async () => {
  const annotations = {
    'argocd.argoproj.io/sync-options': 'replace=true',
    'argocd.argoproj.io/hook-delete-policy': 'HookSucceded',
  };
  const run = inFolder({
    'in.yaml': [
      configMap('a', {}, { annotations }),
      configMap('b', {}, { labels: { 'kustomize.toolkit.fluxcd.io/ssa': 'merg' } }),
    ],
  });
  const argo = await run('plan', '-f', 'in.yaml', '--client', 'argocd', '--sync-option', 'ServerSideAply=true');
  expect([argo.code, argo.stderr.match(/did you mean .*/g)]).toEqual([
    1,
    ['did you mean ServerSideApply=true?', 'did you mean Replace=true?', 'did you mean HookSucceeded?'],
  ]);
  expect((await run('plan', '-f', 'in.yaml', '--client', 'flux')).stderr).toMatch(
    /^warning: in.yaml:3: merg .* did you mean Merge\?\n$/,
  );
});

test.each([
  ['--client argocd --app-file in.yaml', 'neither an Argo CD Application nor a Flux Kustomization'],
  ['--client flux --app-file kustomization.yaml', "Kustomize's own file"],
  ['--client flux --app-file apps.yaml', 'use --client argocd'],
  ['--client argocd --app-file apps.yaml', 'Choose with --app. It has: argocd/shop, other'],
  [
    '--client argocd --app-file apps.yaml --app other',
    'apps.yaml:3: .spec.syncPolicy.syncOptions of Application other must be a list',
  ],
  [
    '--client flux --app-file selector.yaml',
    'selector.yaml:1: .spec.ignore.0.target.labelSelector of Kustomization default/shop is not a selector',
  ],
  [
    '--client flux --app-file glob.yaml',
    'glob.yaml:1: .spec.ignore.0.target.kind of Kustomization default/shop is not a regular expression',
  ],
  ['--client flux -f kustomization.yaml', 'Name its folder'],
  ['--client argocd -f base/kustomization.yaml', "base/kustomization.yaml:1: this file is Kustomize's own"],
  ['--client argocd -f Chart.yaml', 'Name its folder'],
  ['--client flux --app shop', 'NAMESPACE/NAME'],
  ['--client flux --sync-option Force=true', "Sync options are Argo CD's"],
  ['--client argocd --server-side', '--sync-option ServerSideApply=true'],
  ['--app shop', 'Add --client argocd or --client flux'],
])('%s is explained', async (flags, words) => {
  const run = inFolder({
    'kustomization.yaml': [{ apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' }],
    'selector.yaml': [kustomization({ ignore: [{ paths: ['/data'], target: { labelSelector: 'a: b' } }] })],
    'glob.yaml': [kustomization({ ignore: [{ paths: ['/data'], target: { kind: '*' } }] })],
    'base/kustomization.yaml': [{ resources: [] }],
    'Chart.yaml': [{ apiVersion: 'v2', name: 'shop' }],
    'apps.yaml': [
      application(),
      { ...application({ syncPolicy: { syncOptions: 'Replace=true' } }), metadata: { name: 'other' } },
    ],
  });
  expect(await run('plan', '-f', 'in.yaml', ...flags.split(' '))).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining(words),
  });
});

const argo = (...syncOptions: string[]) => ({ ...syncOf(application()), syncOptions });

/** A live object after another manager's update. */
async function updatedBy(manager: string, object: any, live: any[], more = {}) {
  const [edited] = await editedBy(manager, object, live);
  edited.metadata.managedFields = edited.metadata.managedFields.map((entry) =>
    entry.manager === manager ? { ...entry, operation: 'Update', ...more } : entry,
  );
  return edited;
}

const auditOf = async (run) => JSON.parse((await run('audit', '-o', 'json')).stdout).findings;

test.each([
  [
    'Flux',
    syncOf(kustomization()),
    'removed',
    'Flux undoes the edit',
    /without spec.ignore.*--client flux --app default\/shop$/,
  ],
  ['Argo CD', argo('ServerSideApply=true'), 'kept', 'silently undoes', /sync server-side.*--client argocd --app shop$/],
  ['Argo CD with Replace', argo('Replace=true'), 'removed', 'replaces the object', /sync with Replace=true/],
])('why and audit follow the policy of %s, and say what they assume', async (_, sync, dropped, finding, assumed) => {
  const live = await stored([configMap('a')], sync);
  const run = inFolder({ 'live.yaml': [await updatedBy('kubectl-patch', configMap('a', { a: '1', x: '9' }), live)] });
  const caveats = [{ code: 'DEFAULTS_ASSUMED', message: expect.stringMatching(assumed) }];
  const [why] = JSON.parse((await run('why', 'configmap/a', '.data.x', '-o', 'json')).stdout).objects;
  expect(why).toMatchObject({
    caveats,
    fields: [{ ifDropped: { outcome: dropped }, ifChanged: { outcome: 'changed' } }],
  });
  expect(await auditOf(run)).toMatchObject([
    { severity: 'warning', message: expect.stringContaining(finding), caveats },
  ]);
  expect((await run('audit')).stdout).toMatch(/^  note: its \w+ is not read/m);
});

test('audit knows that Flux skips a paused object, and that a replace resets replicas which no manifest has', async () => {
  const annotations = { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' };
  const paused = configMap('a', { a: '2' }, { annotations });
  const scaled = await updatedBy('kube-controller-manager', web(5), await stored([web()], argo('Replace=true')), {
    subresource: 'scale',
  });
  const edited = await updatedBy('kubectl-edit', paused, await stored([configMap('a')], syncOf(kustomization())));
  expect(await auditOf(inFolder({ 'live.yaml': [edited, scaled] }))).toMatchObject([
    { code: 'HAND_EDIT', severity: 'info', caveats: [{ code: 'SKIPPED' }] },
    { code: 'AUTOSCALER_FIGHT', severity: 'error', message: expect.stringContaining('replaces the object') },
  ]);
});
