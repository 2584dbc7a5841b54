import { expect } from 'vitest';
import { configMap, deployment, service, widget } from '../../../support/helm/objects.ts';
import { type Scenarios, KEEP, SWITCH, error, failed, fast, ok, only, scale, slow, web } from './common.ts';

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
