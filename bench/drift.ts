import { join } from 'node:path';
import { startControlPlane } from '../test/support/control-plane.ts';
import { built, printFigures, sideBySide } from './measure.ts';

const MAX_RATIO = 1.5;

/** `drift` beside a local plan, on a control plane with admission that holds the folder's left.yaml. */
export async function benchDrift(workload: string): Promise<void> {
  const cluster = await startControlPlane({ bare: false });
  try {
    const applied = await cluster.kubectl(['apply', '--server-side', '-f', join(workload, 'left.yaml')]);
    if (applied.code !== 0) throw new Error(`cannot apply the workload: ${applied.stderr.slice(0, 500)}`);
    const env = { ...cluster.env, XDG_CACHE_HOME: join(workload, 'cache') };
    const right = ['-f', join(workload, 'right.yaml')];
    const [drift, plan] = sideBySide(
      [
        { name: 'drift', words: built('cli', 'drift', ...right), exits: [1], env },
        // The pods of some workloads would be refused, since their ServiceAccounts have other names here.
        { name: 'plan --engine local', words: built('cli', 'plan', ...right, '--engine', 'local'), exits: [1, 3], env },
      ],
      11,
    );
    if (!drift || !plan) return;
    printFigures('drift against a cluster', [drift, plan]);
    const ratio = drift.seconds / plan.seconds;
    console.log(`  drift takes ${ratio.toFixed(2)} times as long as the plan; the limit is ${MAX_RATIO}`);
    if (ratio > MAX_RATIO) process.exitCode = 1;
  } finally {
    await cluster.stop();
  }
}
