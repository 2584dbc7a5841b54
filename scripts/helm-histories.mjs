// Plays seeded random histories with the real Helm 3 and 4, and says how many the model predicted in every step.
//   npx tsx scripts/helm-histories.mjs [--count 200] [--first 1] [--record FILE]
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';
import { startControlPlane } from '../test/support/control-plane.ts';
import { installWidgets, playHistory } from '../test/support/helm/histories.ts';
import { openLab } from '../test/support/helm/lab.ts';
import { inTurns } from '../test/support/in-turns.ts';

const options = {
  count: { type: 'string', default: '200' },
  first: { type: 'string', default: '1' },
  record: { type: 'string' },
};
const { count, first, record } = parseArgs({ options }).values;
const cluster = await startControlPlane();
const lab = await openLab(cluster);
try {
  await installWidgets(lab);
  const seeds = Array.from({ length: Number(count) }, (_, index) => Number(first) + index);
  const histories = await inTurns(seeds, async (seed) => {
    const played = await playHistory(lab, seed);
    for (const [index, { step, faults, observed }] of played.entries()) {
      const flags = JSON.stringify({ ...step, objects: undefined });
      if (faults.length)
        console.log(
          `seed ${seed}, step ${index + 1} ${flags}\n  ${faults.join('\n  ')}\n  ${observed.stderr.slice(-400)}`,
        );
    }
    return played;
  });
  const steps = histories.flat();
  const agreeing = histories.filter((played) => played.every(({ faults }) => !faults.length)).length;
  const statuses = [...new Set(steps.map(({ status }) => status))];
  const tally = statuses.map((status) => `${steps.filter((step) => step.status === status).length} ${status}`);
  console.log(
    `${agreeing} of ${histories.length} histories agree, in ${steps.length} runs of Helm: ${tally.join(', ')}`,
  );
  if (record) {
    const planned = steps.filter(({ status }) => status === status.toLowerCase());
    writeFileSync(
      record,
      gzipSync(JSON.stringify(planned.map(({ namespace, step, observed }) => ({ namespace, step, observed }))), {
        level: 9,
      }),
    );
  }
  process.exitCode = agreeing >= 0.99 * histories.length ? 0 : 1;
} finally {
  lab.close();
  await cluster.stop();
}
