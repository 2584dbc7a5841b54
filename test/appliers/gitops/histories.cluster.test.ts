import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { HISTORIES, NAMESPACE, RECORDING } from './histories/all.ts';
import { WIDGET_CRD } from '../kubectl/histories.ts';
import { freshNamespace } from '../../support/cluster.ts';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.ts';
import { prepareFlux } from '../../support/gitops/flux-replay.ts';
import { comparison, offlineSync, settled, syncOfStep } from '../../support/gitops/plan.ts';
import { play } from '../../support/gitops/play.ts';
import { randomHistories } from '../../support/gitops/random.ts';
import { installCrds } from '../../support/writes.ts';

// The histories leave cluster-wide objects with an Application's marks, which other tests' plans would prune.
let cluster: ControlPlane;
beforeAll(async () => {
  cluster = await startControlPlane();
});
afterAll(() => cluster?.stop());

// The documented figure is for GITOPS_HISTORIES=200.
const COUNT = Number(process.env['GITOPS_HISTORIES'] ?? 12);
const SEED = Number(process.env['GITOPS_SEED'] ?? 1);

let prepared: Promise<unknown> | undefined;
const prepare = () => (prepared ??= Promise.all([prepareFlux(cluster), installCrds(cluster, [WIDGET_CRD])]));

// To record again after changing a history: npm run test:cluster -- gitops/histories --update
test('the recorded histories are what the replayed controllers do', async () => {
  await prepare();
  await cluster.kubectl(['create', 'namespace', NAMESPACE]);
  const observed = await play(
    cluster,
    HISTORIES.map(({ steps }) => steps),
    NAMESPACE,
  );
  // The server takes an autoscaler's metrics nearly always, but under load now and then does not.
  for (const [index, { name, steps }] of HISTORIES.entries()) {
    const raced = () =>
      name.endsWith('takes its metrics') && observed[index].at(-1).stored.metadata.managedFields.length < 2;
    for (let tries = 0; tries < 3 && raced(); tries++) {
      await cluster.kubectl(['delete', 'hpa', observed[index].at(-1).stored.metadata.name, '-n', NAMESPACE]);
      [observed[index]] = await play(cluster, [steps], NAMESPACE);
    }
  }
  const lines = HISTORIES.map(({ name }, index) => {
    const { live, ...rest } = observed[index].at(-1);
    return `${JSON.stringify(name)}:${JSON.stringify({ live: repeatable(live), ...rest })}`;
  });
  const text = `{\n${lines.join(',\n')}\n}\n`.replace(/(restartedAt":")[^"]+/g, '$12030-01-01T00:00:00Z');
  await expect(text).toMatchFileSnapshot(fileURLToPath(RECORDING));
});

/** A live object with fixed values for those that a server chooses afresh. */
function repeatable(live) {
  const object = settled(live);
  if (object?.kind === 'Service') Object.assign(object.spec, { clusterIP: '10.0.0.9', clusterIPs: ['10.0.0.9'] });
  return object;
}

test.each(['argocd', 'flux'] as const)(
  'the plan agrees with the replay of %s on random histories',
  async (controller) => {
    await prepare();
    const namespace = await freshNamespace(cluster);
    const histories = randomHistories(controller, namespace, COUNT, SEED);
    const observed = await play(cluster, histories, namespace);
    const tally: Record<string, number> = {};
    const disagreeing = new Set<number>();
    for (const [index, steps] of histories.entries()) {
      for (const [round, step] of steps.entries()) {
        if (!step[controller]) continue;
        const { live } = observed[index][round];
        const [planned] = (await offlineSync([step.object], [WIDGET_CRD, ...(live ? [live] : [])], syncOfStep(step)))
          .objects;
        const [ours, real] = comparison(planned, observed[index][round]);
        const verdict = planned.recreated ? 'recreated' : planned.action;
        tally[verdict] = (tally[verdict] ?? 0) + 1;
        if (isDeepStrictEqual(JSON.parse(JSON.stringify(ours)), JSON.parse(JSON.stringify(real)))) continue;
        disagreeing.add(index);
        expect.soft(ours, JSON.stringify({ step, errors: planned.errors })).toEqual(real);
      }
    }
    console.log(
      `${controller}: ${COUNT - disagreeing.size} of ${COUNT} histories agree; syncs: ${JSON.stringify(tally)}`,
    );
    expect(tally['update']).toBeGreaterThan(COUNT / 2);
  },
);
