import { expect } from 'vitest';
import {
  autoscaler,
  configMap,
  deployment,
  inContainer,
  secret,
  service,
  widget,
} from '../../../support/helm/objects.ts';
import { type Scenarios, SWITCH, codes, conflict, failed, fast, ok, only, scale, slow, web } from './common.ts';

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
