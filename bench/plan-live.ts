import { join } from 'node:path';
import { startControlPlane } from '../test/support/control-plane.ts';
import { type Command, built, printFigures, sideBySide } from './measure.ts';

/** `plan` with each engine beside `kubectl diff`, on a control plane with admission that holds the folder's left.yaml. */
export async function benchPlanLive(workload: string): Promise<void> {
  const [left, right] = [join(workload, 'left.yaml'), join(workload, 'right.yaml')];
  const cluster = await startControlPlane({ bare: false });
  try {
    const applied = await cluster.kubectl(['apply', '--server-side', '-f', left]);
    if (applied.code !== 0) throw new Error(`cannot apply the workload: ${applied.stderr.slice(0, 500)}`);
    const env = { ...cluster.env, XDG_CACHE_HOME: join(workload, 'cache') };
    const plan = (engine: string): Command => ({
      name: `plan --engine ${engine}`,
      words: built('cli', 'plan', '-f', right, '--engine', engine),
      // Admission refuses the pods of some workloads, since their ServiceAccounts have other names here.
      exits: [1, 3],
      env,
    });
    const kubectl = {
      name: 'kubectl diff --server-side',
      words: [cluster.binaries.kubectl, 'diff', '--server-side', '-f', right],
      exits: [1],
      env,
    };
    const figures = sideBySide([plan('local'), plan('server'), kubectl], 5);
    printFigures('plan against a cluster', figures);
    for (const { name, seconds } of figures.slice(0, 2))
      console.log(`  ${name} is ${((figures[2]?.seconds ?? NaN) / seconds).toFixed(1)} times as fast as kubectl`);
  } finally {
    await cluster.stop();
  }
}

/** `validate` beside a dry run of the same objects on an empty control plane with admission. kubectl's CPU time is without the server's. */
export async function benchValidate(workload: string): Promise<void> {
  const file = join(workload, 'left.yaml');
  const cluster = await startControlPlane({ bare: false });
  try {
    const kubectl = {
      name: 'kubectl apply --dry-run=server',
      words: [cluster.binaries.kubectl, 'apply', '--dry-run=server', '-f', file],
      exits: [0],
      env: cluster.env,
    };
    const figures = sideBySide([{ name: 'validate', words: built('cli', 'validate', file), exits: [0] }, kubectl], 7);
    printFigures('validate, 1,000 objects', figures);
    const [ours, theirs] = figures.map(({ seconds }) => seconds);
    console.log(`  validate is ${((theirs ?? NaN) / (ours ?? NaN)).toFixed(1)} times as fast as kubectl`);
  } finally {
    await cluster.stop();
  }
}
