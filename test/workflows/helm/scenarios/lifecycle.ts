import { expect } from 'vitest';
import { configMap, deployment, hook, secret, service, widget, widgetCrd } from '../../../support/helm/objects.ts';
import {
  type Scenarios,
  KEEP,
  SWITCH,
  codes,
  conflict,
  error,
  failed,
  fast,
  ok,
  only,
  refused,
  slow,
  web,
} from './common.ts';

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
  async 'a hook whose new form is refused stays deleted'(release, check) {
    await release.must({ objects: [hook('pre-install,pre-upgrade'), ...fast] });
    await check(
      { objects: [hook('pre-upgrade', { 'bad key': '1' }), ...fast] },
      { ...failed, summary: { recreated: 0 }, objects: [{}, { warnings: [{ code: 'LEFT_DELETED' }] }] },
    );
    expect(await release.get(hook(''))).toMatchObject({ reason: 'NotFound' });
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
