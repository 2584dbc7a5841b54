// What Helm is known to do. Each row is predicted, run with the real Helm, and compared object by object.
import { expect } from 'vitest';
import type { Release } from '../support/helm/lab.ts';
import {
  autoscaler,
  configMap,
  deployment,
  hook,
  inContainer,
  secret,
  service,
  widget,
  widgetCrd,
} from '../support/helm/objects.ts';
import type { Step } from '../support/helm/step.ts';

/** Predicts a step, runs it, and requires that the two agree and that the plan matches `expected`. */
export type Check = (step: Step, expected?: object) => Promise<any>;
export type Scenarios = Record<string, (release: Release, check: Check) => Promise<unknown>>;

export const SWITCH = { serverSide: 'true' } as const;
const ok = (method: string) => ({ release: { method }, outcome: { status: 'deployed' } });
const failed = { outcome: { status: 'failed' } };
const refused = { outcome: { status: 'refused' } };
const only = (object: object) => ({ objects: [object] });
const conflict = (manager: string, field: string, more = {}) =>
  only({ action: 'conflict', conflicts: [{ manager, field, ...more }] });
const error = (code: string) => ({ outcome: { errors: [{ code }] } });
const codes = ({ caveats }) => caveats.map(({ code }) => code);
const scale = (release: Release, manager: string) =>
  release.edit(deployment(), manager, { spec: { replicas: 5 } }, 'scale');
const KEEP = { annotations: { 'helm.sh/resource-policy': 'keep' } };
const [fast, slow] = [[configMap()], [configMap({ mode: 'slow' })]];
const web = [deployment()];

export const METHOD: Scenarios = {
  async 'an install is server-side, and so are its upgrades'(_, check) {
    await check({ objects: [configMap(), service(), deployment()] }, ok('ssa'));
    await check({ objects: slow }, { ...ok('ssa'), summary: { update: 1, delete: 2 } });
  },
  async 'auto keeps a release of Helm 3 client-side, and a rollback follows its target'(_, check) {
    await check({ helm: 3, objects: fast }, ok('csa'));
    await check({ objects: slow }, ok('csa'));
    await check({ ...SWITCH, objects: slow }, { release: { method: 'ssa', switches: true } });
    await check({ rollback: 1 }, ok('csa'));
    await check({ rollback: 3 }, ok('ssa'));
  },
  async 'only false makes an install client-side'(_, check) {
    await check({ serverSide: 'false', objects: fast }, ok('csa'));
  },
  async 'Helm 3 upgrades a server-side release client-side, and auto then stays so'(release, check) {
    await release.must({ objects: fast });
    await check({ helm: 3, objects: slow }, ok('csa'));
    await check({ objects: fast }, ok('csa'));
  },
  async 'the rollback on failure inherits the flag, and hits the same conflict'(release, check) {
    await release.must({ helm: 3, objects: fast });
    await release.edit(configMap(), 'kubectl-edit', { data: { mode: 'edited' } });
    await check(
      { ...SWITCH, rollbackOnFailure: true, objects: slow },
      { ...failed, rollback: { ...failed, release: { method: 'ssa' } } },
    );
  },
  async 'force-replace while server-side stores a failed revision'(release, check) {
    await release.must({ objects: fast });
    await check({ forceReplace: true, objects: slow }, error('FORCE_REPLACE_WITH_SERVER_SIDE'));
  },
  async 'force-conflicts while client-side stores a failed revision'(release, check) {
    await release.must({ helm: 3, objects: fast });
    await check({ forceConflicts: true, objects: slow }, error('FORCE_CONFLICTS_WITH_CLIENT_SIDE'));
  },
  'an install that adopts nothing accepts force-replace': (_, check) =>
    check({ forceReplace: true, objects: fast }, ok('ssa')),
  'a client-side install that adopts nothing accepts force-conflicts': (_, check) =>
    check({ serverSide: 'false', forceConflicts: true, objects: fast }, ok('csa')),
};

export const CLIENT_SIDE: Scenarios = {
  async "Helm's marks go on top-level metadata, and replace the chart's label"(_, check) {
    const metadata = { name: 'web', labels: { 'app.kubernetes.io/managed-by': 'me', empty: null } };
    const plan = await check({ helm: 3, objects: [{ ...deployment(), metadata }] });
    expect(plan.objects[0].result.metadata.labels).toEqual({ 'app.kubernetes.io/managed-by': 'Helm', empty: '' });
  },
  async 'a hand edit is reverted on a built-in kind, and survives on a custom resource'(release, check) {
    const objects = [configMap(), widget()];
    await release.must({ helm: 3, objects });
    await release.edit(widget(), 'kubectl-patch', { spec: { size: 7 } });
    for (const helm of [3, 4] as const) {
      await release.edit(configMap(), 'kubectl-edit', { data: { mode: 'edited' } });
      const reverted = { action: 'update', overwrites: [{ field: '.data.mode', manager: 'kubectl-edit' }] };
      const survives = { action: 'unchanged', caveats: [{ code: 'DRIFT_STAYS', field: '.spec.size' }] };
      await check({ helm, objects }, { objects: [reverted, survives] });
    }
  },
  async 'force-replace loses what was added by hand'(release, check) {
    const objects = [configMap(), service(), widget()];
    await release.must({ helm: 3, objects });
    await release.edit(configMap(), 'kubectl-edit', { data: { added: '1' } });
    const plan = await check({ forceReplace: true, objects }, ok('csa'));
    expect(plan.objects[0].overwrites).toMatchObject([{ field: '.data.added' }]);
  },
  async 'dropping replicas resets them, whoever scaled'(release, check) {
    await release.must({ helm: 3, objects: web });
    await scale(release, 'kube-controller-manager');
    await check({ helm: 3, objects: [deployment({})] }, only({ changes: [{ before: 5, after: 1 }] }));
  },
  async 'a rollback patches from the live object when the latest revision lacks it'(release, check) {
    await release.must({ helm: 3, objects: [configMap({ mode: 'fast' }, 'settings', KEEP), service()] });
    await release.must({ helm: 3, objects: [service()] });
    await release.edit(configMap(), 'kubectl-edit', { data: { added: '1' } });
    await check({ rollback: 1 }, ok('csa'));
    await release.must({ helm: 3, objects: [service()] });
    await check({ helm: 3, rollback: 1 }, failed);
  },
};

export const THE_SWITCH: Scenarios = {
  async 'an untouched release does not roll, and keeps its ports'(release, check) {
    const objects = [service({ type: 'NodePort' }), deployment()];
    await release.must({ helm: 3, objects });
    await check({ ...SWITCH, objects }, { ...ok('ssa'), summary: { unchanged: 2, restartsPods: 0 } });
  },
  async 'a chart field changed by hand conflicts, until it is forced'(release, check) {
    await release.must({ helm: 3, objects: web });
    await release.edit(deployment(), 'kubectl-set', inContainer({ image: 'web:hotfix' }));
    const expected = conflict('kubectl-set', '.spec.template.spec.containers[name="web"].image');
    await check({ ...SWITCH, objects: web }, expected);
    await check({ objects: web }, { ...expected, release: { method: 'ssa' } });
    await check(
      { forceConflicts: true, objects: web },
      { ...ok('ssa'), ...only({ restartsPods: true, retained: [] }) },
    );
  },
  async 'kubectl scale conflicts, and a rollback leaves both entries side by side'(release, check) {
    await release.must({ helm: 3, objects: web });
    await scale(release, 'kubectl');
    await check({ ...SWITCH, objects: web }, conflict('kubectl', '.spec.replicas', { subresource: 'scale' }));
    const plan = await check({ rollback: 1 }, ok('csa'));
    expect(plan.objects[0].result.metadata.managedFields.map(({ operation }) => operation)).toEqual([
      'Apply',
      'Update',
    ]);
  },
  async "an autoscaler's replicas conflict, and stay once the chart drops them"(release, check) {
    await release.must({ helm: 3, objects: web });
    await scale(release, 'kube-controller-manager');
    await check({ ...SWITCH, objects: web }, conflict('kube-controller-manager', '.spec.replicas'));
    await check({ objects: [deployment({})] }, only({ action: 'unchanged', result: { spec: { replicas: 5 } } }));
  },
  async 'replicas that Helm alone owns are reset when dropped'(release, check) {
    await release.must({ helm: 3, objects: web });
    await check({ ...SWITCH, objects: [deployment({})] }, only({ changes: [{ before: 2, after: 1 }] }));
  },
  async "a custom resource's drift surfaces"(release, check) {
    await release.must({ helm: 3, objects: [widget()] });
    await release.edit(widget(), 'kubectl-patch', { spec: { size: 7 } });
    await check({ ...SWITCH, objects: [widget()] }, conflict('kubectl-patch', '.spec.size'));
  },
  async 'labels, variables and restarts added by hand are kept'(release, check) {
    await release.must({ helm: 3, objects: web });
    await release.edit(deployment(), 'kubectl-label', { metadata: { labels: { team: 'a' } } });
    await release.edit(deployment(), 'kubectl-set', inContainer({ env: [{ name: 'DEBUG', value: '1' }] }));
    await release.edit(deployment(), 'kubectl-rollout', {
      spec: { template: { metadata: { annotations: { restartedAt: 'now' } } } },
    });
    await check({ ...SWITCH, objects: web }, only({ action: 'unchanged' }));
  },
  async 'a stale default is pruned, and pods roll with an identical chart'(release, check) {
    await release.must({ helm: 3, objects: [deployment({}, { image: 'web:latest' })] });
    await release.must({ helm: 3, objects: web });
    await check(
      { ...SWITCH, objects: web },
      only({ restartsPods: true, changes: [{ before: 'Always', after: 'IfNotPresent' }] }),
    );
  },
  async 'a Secret key that was dropped earlier is deleted now'(release, check) {
    await release.must({ helm: 3, objects: [secret({ a: '1', b: '2' })] });
    await check({ helm: 3, objects: [secret({ a: '1' })] }, only({ action: 'unchanged' }));
    await check(
      { ...SWITCH, objects: [secret({ a: '1' })] },
      only({ changes: [{ field: '.data.b', type: 'removed' }] }),
    );
  },
  async 'an unknown field passes client-side only'(_, check) {
    const objects = [deployment({ replica: 3 })];
    await check({ helm: 3, validates: true, objects }, ok('csa'));
    await check({ ...SWITCH, validates: true, objects }, only({ action: 'invalid' }));
  },
  async 'a duplicate env name passes client-side only'(_, check) {
    const objects = [deployment({}, { env: ['1', '2'].map((value) => ({ name: 'A', value })) })];
    await check({ helm: 3, validates: true, objects }, ok('csa'));
    await check({ ...SWITCH, validates: true, objects }, only({ action: 'invalid' }));
  },
  async 'Recreate works in the switch itself'(release, check) {
    await release.must({ helm: 3, objects: web });
    await check({ ...SWITCH, objects: [deployment({ strategy: { type: 'Recreate' } })] }, ok('ssa'));
  },
  async 'Recreate is rejected on a Deployment that was installed server-side'(release, check) {
    await release.must({ objects: web });
    await check({ objects: [deployment({ strategy: { type: 'Recreate' } })] }, only({ action: 'invalid' }));
  },
  async "another program's entry is not folded"(release, check) {
    await release.must({ helm: 3, objects: [configMap({ mode: 'fast', old: '1' })] });
    const managedFields = (await release.get(configMap())).metadata.managedFields.map((entry) => ({
      ...entry,
      manager: 'terraform',
    }));
    await release.edit(configMap(), 'test', { metadata: { managedFields } });
    const plan = await check(
      { ...SWITCH, objects: fast },
      only({ action: 'unchanged', retained: [{ field: '.data.old' }] }),
    );
    expect(codes(plan)).toContain('OTHER_WRITER');
    await check({ objects: slow }, conflict('terraform', '.data.mode'));
  },
  async 'without managedFields the switch passes, and the next change conflicts'(release, check) {
    await release.must({ helm: 3, objects: fast });
    await release.edit(configMap(), 'test', { metadata: { managedFields: [{}] } });
    await check({ ...SWITCH, objects: fast }, ok('ssa'));
    await check({ objects: slow }, conflict('before-first-apply', '.data.mode'));
  },
  async "the fold takes an autoscaler's metrics, if one of its amounts is a multiple of eight"(release, check) {
    const objects = [autoscaler('200Mi', 100), autoscaler('500Mi', 100), autoscaler('8Gi', '100')];
    await release.must({ helm: 3, objects });
    const own = { conflicts: [{ manager: 'helm', field: '.spec.metrics' }] };
    await check({ ...SWITCH, objects }, { objects: [own, { action: 'unchanged' }, { action: 'unchanged' }] });
    await check({ forceConflicts: true, objects }, ok('ssa'));
  },
  async 'Helm conflicts with itself after a failed client-side upgrade'(release, check) {
    await release.must({ objects: [...fast, ...web] });
    await check({ serverSide: 'false', objects: [...slow, deployment({ replicas: -1 })] }, failed);
    await check({ ...SWITCH, objects: fast }, conflict('helm', '.data.mode'));
  },
};

export const FAILURES: Scenarios = {
  async 'Helm goes on past a conflict, deletes nothing, and orphans what it created'(release, check) {
    await release.must({ helm: 3, objects: [secret({ a: '1' }), ...fast, ...web] });
    await release.edit(configMap(), 'kubectl-edit', { data: { mode: 'edited' } });
    const outcome = {
      written: [{ kind: 'Service' }, { kind: 'Deployment' }],
      folded: [{ kind: 'ConfigMap' }],
      deployedRevision: 1,
      nextMethod: 'ssa',
    };
    await check(
      { ...SWITCH, objects: [...fast, service(), deployment({ replicas: 3 })] },
      { outcome, leftBehind: [{ reason: 'failure' }] },
    );
    await check(
      { forceConflicts: true, objects: [...fast, ...web] },
      { summary: { delete: 1 }, leftBehind: [{ kind: 'Service', reason: 'orphan' }] },
    );
  },
  async 'a failed create stops an upgrade, but not an install'(_, check) {
    const broken = configMap({ 'bad key': '1' }, 'broken');
    await check({ objects: [broken, ...web] }, { outcome: { status: 'failed', written: [{ kind: 'Deployment' }] } });
    await check({ objects: [deployment({ replicas: 3 }), broken] }, { outcome: { status: 'failed', written: [] } });
  },
  async 'a failed rollback leaves no revision deployed'(release, check) {
    await release.must({ objects: fast });
    await release.must({ objects: slow });
    await release.edit(configMap(), 'kubectl-edit', { data: { mode: 'edited' } });
    await check({ rollback: 1 }, { outcome: { status: 'failed', deployedRevision: undefined } });
    await check({ forceConflicts: true, objects: slow }, { release: { fromRevision: 3 } });
  },
  async 'an object that cannot be built stops everything'(release, check) {
    await release.must({ objects: fast });
    await check({ objects: [...slow, { ...deployment(), apiVersion: 'apps/v1beta1' }] }, refused);
    await check({ objects: [configMap({}, 'other', { annotations: { port: 80 } }), ...slow] }, refused);
    await check({ objects: [widgetCrd('late.example.com'), widget({}, 'late.example.com')] }, refused);
  },
  async 'a kind that is no longer served blocks the release'(release, check) {
    const [crd, object] = [widgetCrd('gone.example.com'), widget({}, 'gone.example.com')];
    await release.must({ crds: [crd], objects: [...fast, object] });
    await release.undefine(crd);
    await check({ objects: slow }, error('OLD_MANIFEST_NOT_SERVED'));
  },
};

export const ADOPTION: Scenarios = {
  async 'an object that exists is refused unless it has the marks'(release, check) {
    await release.create(configMap(), 'kubectl-create');
    await check({ objects: [...fast, ...web] }, { outcome: { status: 'refused', written: [] } });
    const annotations = { 'meta.helm.sh/release-name': 'web', 'meta.helm.sh/release-namespace': release.namespace };
    await release.edit(configMap(), 'kubectl-label', {
      metadata: { annotations, labels: { 'app.kubernetes.io/managed-by': 'Helm' } },
    });
    await check({ objects: fast }, ok('ssa'));
  },
  async 'take-ownership skips only that check'(release, check) {
    await release.create(configMap(), 'kubectl-create');
    await check({ takeOwnership: true, objects: slow }, conflict('kubectl-create', '.data.mode'));
  },
  async 'a client-side upgrade adopts a custom resource without changing it'(release, check) {
    await release.must({ helm: 3, objects: fast });
    await release.create(widget({ size: 7 }), 'kubectl-create');
    const plan = await check({ takeOwnership: true, objects: [...fast, widget()] }, { summary: { unchanged: 2 } });
    expect(codes(plan.objects[1])).toEqual(['ADOPTED_UNCHANGED']);
  },
  async 'an upgrade reads the keep policy from the live object'(release, check) {
    await release.must({ objects: [configMap({}, 'stated', KEEP), service(), ...web] });
    await release.edit(configMap({}, 'stated'), 'kubectl-annotate', {
      metadata: { annotations: { 'helm.sh/resource-policy': null } },
    });
    await release.edit(service(), 'kubectl-annotate', { metadata: KEEP });
    await check(
      { objects: web },
      { objects: [{}, { name: 'stated', action: 'delete' }], leftBehind: [{ kind: 'Service', reason: 'keep' }] },
    );
  },
  async 'hooks are created again on each run, unmarked, with the method of the release'(_, check) {
    const objects = [hook('pre-install,post-upgrade'), ...fast];
    await check({ helm: 3, objects }, { hooks: [{ event: 'pre-install', recreated: false }] });
    await check({ ...SWITCH, objects }, { hooks: [{ event: 'post-upgrade', recreated: true }] });
    await check({ noHooks: true, objects }, { hooks: [] });
  },
  async 'a hook that stays is never forced, and stops the upgrade or the rollback'(release, check) {
    const objects = [hook('pre-install,pre-upgrade,pre-rollback', { run: '1' }, 'hook-failed'), ...slow];
    await release.must({ objects });
    await release.edit(hook(''), 'kubectl-edit', { data: { run: '2' } });
    await check({ forceConflicts: true, objects }, { ...failed, hooks: [{ action: 'conflict' }] });
    await check({ serverSide: 'false', objects }, { ...failed, hooks: [{ errors: [{ code: 'ALREADY_EXISTS' }] }] });
    await check({ rollback: 1 }, { outcome: { status: 'pending-rollback' } });
  },
  async 'an install creates crds/, and an upgrade leaves them'(_, check) {
    const [group, more] = ['fresh.example.com', { shape: { type: 'string' } }];
    await check({ crds: [widgetCrd(group)], objects: [widget({}, group)] }, { summary: { create: 2 } });
    await check({ crds: [widgetCrd(group, more)], objects: [widget({}, group)] }, only({ kind: 'Widget' }));
  },
  async 'Helm 3 skips a CRD that exists'(release, check) {
    await release.create(widgetCrd('skipped.example.com'), 'kubectl-create');
    const crds = [widgetCrd('skipped.example.com', { shape: { type: 'string' } })];
    await check({ helm: 3, crds, objects: fast }, { objects: [{ action: 'unchanged' }, { action: 'create' }] });
  },
  async 'Helm 4 conflicts on a CRD that exists, or updates it'(release, check) {
    await release.create(widgetCrd('taken.example.com'), 'kubectl-create');
    const crds = [widgetCrd('taken.example.com', { shape: { type: 'string' } })];
    await check({ crds, objects: fast }, { ...refused, objects: [{ conflicts: [{ field: '.spec.versions' }] }, {}] });
    await check(
      { forceConflicts: true, crds, objects: fast },
      { objects: [{ action: 'update' }, { action: 'create' }] },
    );
  },
};

for (const helm of [3, 4] as const) {
  ADOPTION[`a client-side install by Helm ${helm} overwrites what it adopts, and keeps foreign fields`] = async (
    release,
    check,
  ) => {
    await release.create(configMap({ mode: 'mine', added: '1' }), 'kubectl-create');
    await release.create(widget({ size: 7, tier: 'gold' }), 'kubectl-create');
    const objects = [
      { result: { data: { mode: 'fast', added: '1' } } },
      { result: { spec: { size: 1, tier: 'gold' } } },
    ];
    await check(
      { helm, serverSide: helm === 4 ? 'false' : undefined, takeOwnership: true, objects: [...fast, widget()] },
      { objects },
    );
  };
}
