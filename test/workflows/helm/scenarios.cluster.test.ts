import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { freshNamespace, sharedCluster } from '../../support/cluster.ts';
import { disagreements } from '../../support/helm/compare.ts';
import { installWidgets, playHistory } from '../../support/helm/histories.ts';
import { type Lab, type Release, openLab } from '../../support/helm/lab.ts';
import { inTurns } from '../../support/in-turns.ts';
import { configMap, deployment, inContainer } from '../../support/helm/objects.ts';
import { CLIENT_SIDE, METHOD } from './scenarios/client-side.ts';
import { type Check, SWITCH } from './scenarios/common.ts';
import { ADOPTION, FAILURES } from './scenarios/lifecycle.ts';
import { LATE_CRDS, REPEATS } from './scenarios/order.ts';
import { THE_SWITCH } from './scenarios/switch.ts';

const HISTORIES = Number(process.env['HELM_HISTORIES'] ?? 4);

vi.setConfig({ maxConcurrency: 3 });
let lab: Lab;
beforeAll(async () => {
  lab = await openLab(sharedCluster());
  await installWidgets(lab);
});
afterAll(() => lab.close());

const checker =
  (release: Release): Check =>
  async (step, expected = {}) => {
    const { plan, faults, observed } = await release.rehearse(step);
    expect(faults, observed.stderr).toEqual([]);
    expect(plan).toMatchObject(expected);
    return plan;
  };

for (const [topic, scenarios] of Object.entries({
  METHOD,
  CLIENT_SIDE,
  THE_SWITCH,
  FAILURES,
  ADOPTION,
  REPEATS,
  LATE_CRDS,
})) {
  describe.concurrent(topic.toLowerCase().replace('_', ' '), () => {
    for (const [name, play] of Object.entries(scenarios)) {
      // The server takes an autoscaler's metrics nearly always, but under load now and then does not.
      test(name, { retry: name.includes("autoscaler's metrics") ? 2 : 0 }, async () => {
        const release = await lab.release(await freshNamespace());
        await play(release, checker(release));
      });
    }
  });
}

test('an install needs its namespace, or --create-namespace', async () => {
  const check = checker(await lab.release(`${await freshNamespace()}-new`, { create: false }));
  await check({ objects: [configMap()] }, { outcome: { status: 'refused' } });
  await check({ createNamespace: true, objects: [configMap()] }, { summary: { create: 2 } });
});

test.each([
  [3, 'failed'],
  [4, 'deployed'],
] as const)("with --create-namespace and the chart's own Namespace, Helm %i ends as %s", async (helm, status) => {
  const name = `${await freshNamespace()}-new`;
  const objects = [{ apiVersion: 'v1', kind: 'Namespace', metadata: { name } }, configMap()];
  const check = checker(await lab.release(name, { create: false }));
  await check({ helm, createNamespace: true, objects }, { outcome: { status } });
});

test('a release that was uninstalled with its history is installed again, and adopts what was kept', async () => {
  const release = await lab.release(await freshNamespace());
  const keep = { annotations: { 'helm.sh/resource-policy': 'keep' } };
  const objects = [configMap({}, 'kept', keep), deployment()];
  await release.must({ helm: 3, objects });
  // Unlike an upgrade, an uninstall goes by the stored manifest alone.
  await release.edit(deployment(), 'kubectl-annotate', { metadata: keep });
  await lab.helm(4, ['uninstall', 'web', '--keep-history', '-n', release.namespace]);
  const expected = {
    release: { operation: 'install', revision: 2, method: 'ssa' },
    summary: { unchanged: 1, create: 1 },
  };
  await checker(release)({ objects }, expected);
});

// helm-controller is Helm under another name, with --force-conflicts and --take-ownership. So the name is swapped.
test('a release that Flux drives is written as helm-controller, which forces conflicts', async () => {
  const release = await lab.release(await freshNamespace());
  const labels = { 'helm.toolkit.fluxcd.io/name': 'shop-web', 'helm.toolkit.fluxcd.io/namespace': 'flux-system' };
  const objects = [{ ...deployment(), metadata: { name: 'web', labels } }];
  const rename = async (from: string, to: string) => {
    const entries = (await release.get(deployment())).metadata.managedFields;
    const managedFields = entries.map((entry) => (entry.manager === from ? { ...entry, manager: to } : entry));
    await release.edit(deployment(), 'test', { metadata: { managedFields } });
  };
  await release.must({ helm: 3, objects });
  await release.edit(deployment(), 'kubectl-set', inContainer({ image: 'web:hotfix' }));
  await rename('helm', 'helm-controller');
  const before = await release.state();
  const plan = await release.plan({ ...SWITCH, objects: [deployment()] });
  expect(plan.release).toMatchObject({ manager: 'helm-controller', helmRelease: { name: 'shop-web' } });
  expect(plan.objects[0].overwrites).toMatchObject([{ manager: 'kubectl-set' }]);
  expect((await release.plan({ ...SWITCH, fieldManager: 'helm' })).objects[0].action).toBe('conflict');

  await rename('helm-controller', 'helm');
  const { code, stderr } = await release.run({ ...SWITCH, forceConflicts: true, takeOwnership: true, objects });
  await rename('helm', 'helm-controller');
  expect(disagreements(plan, { before, after: await release.state(), code, stderr })).toEqual([]);
});

test(`${HISTORIES} random histories agree with Helm`, { timeout: 300_000 + HISTORIES * 30_000 }, async () => {
  // In history 99, a failed upgrade changes nothing of a Secret but its managedFields.
  const seeds = Array.from({ length: HISTORIES }, (_, index) => index + 99);
  const histories = await inTurns(seeds, (seed) => playHistory(lab, seed));
  const faults = histories.map((played) =>
    played.flatMap((one) => one.faults.map((fault) => `${one.namespace}: ${fault}`)),
  );
  expect(faults.filter((list) => list.length).length, faults.flat().join('\n')).toBeLessThanOrEqual(HISTORIES / 100);
});
