import type { KubeClient } from '../../io/cluster/client.ts';
import { entryStore } from '../../io/cluster/entry-store.ts';
import { latestRecord, newRecord, readRecord } from '../../io/files/undo-records.ts';
import { readManagers } from '../../io/manager-files.ts';
import { STOP_SIGNALS } from '../../io/programs/signals.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { parsePattern } from '../../model/fields/pattern.ts';
import { count } from '../../model/text/words.ts';
import { renderOutcomeText, renderRepairText } from '../../report/kinds/repair.ts';
import { type ExitCode, EXIT } from '../../workflows/exit.ts';
import { type Proposal, proposeRepair, proposeUndo } from '../../workflows/ownership/repairs/repair.ts';
import type { RepairRequest } from '../../workflows/ownership/repairs/request.ts';
import type { RepairReport } from '../../workflows/redact/ownership.ts';
import type { DisownFlags } from '../commands/disown.ts';
import type { MigrateFlags } from '../commands/migrate.ts';
import type { TakeoverFlags } from '../commands/takeover.ts';
import type { RepairFlags } from '../object-flags.ts';
import { printReport, terminalPaint } from '../output.ts';
import { print } from '../terminal.ts';
import { progressLine } from '../progress.ts';
import { agrees } from '../prompt.ts';
import { withClusterState } from './cluster-state.ts';
import { readRendered } from './input.ts';
import { withObjects } from './objects.ts';
import { clusterFlagsOf } from './repeated-flags.ts';

export function runTakeover(words: readonly string[], flags: TakeoverFlags): Promise<ExitCode> {
  const { to, from = [], field = [] } = flags;
  return runRepair(words, flags, { command: 'takeover', to, from, fields: field.map(parsePattern) });
}

export function runDisown(words: readonly string[], flags: DisownFlags): Promise<ExitCode> {
  // One --field may be followed by several. No TYPE starts as a FIELD does.
  const more = words.filter((word, index) => index > 0 && /^(?:\/|\.[a-z]+[.[])/.test(word));
  const fields = [...flags.field, ...more].map(parsePattern);
  const object = words.filter((word) => !more.includes(word));
  return runRepair(object, flags, { command: 'disown', manager: flags.manager, fields });
}

export function runMigrate(words: readonly string[], flags: MigrateFlags): Promise<ExitCode> {
  return runRepair(words, flags, { command: 'migrate', to: flags.to });
}

async function runRepair(words: readonly string[], flags: RepairFlags, request: RepairRequest): Promise<ExitCode> {
  const manifests = flags.manifest && (await readRendered(flags.manifest)).map(({ object }) => object);
  const [proposal, cluster] = await withObjects(words, flags, async (input, client) => {
    const proposed = await proposeRepair({ ...input, request, manifests, showSecrets: flags.showSecrets });
    return [proposed, client as KubeClient] as const;
  });
  return conclude(proposal, cluster, flags);
}

export async function runUndo(name: string | undefined, flags: RepairFlags): Promise<ExitCode> {
  const given = name === undefined ? undefined : readRecord(name);
  const setting = {
    managers: await readManagers(),
    clusterFlags: clusterFlagsOf(flags),
    showSecrets: flags.showSecrets,
  };
  const [proposal, cluster, record] = await withClusterState(flags, async (clusterState, client) => {
    const chosen = given ?? latestRecord((client as KubeClient).server);
    const proposed = await proposeUndo(chosen, { ...setting, clusterState });
    return [proposed, client as KubeClient, chosen] as const;
  });
  // Another cluster has none of these objects, which must not pass for having nothing to undo.
  const { objects } = proposal.report;
  if (record.server !== cluster.server && objects.every(({ caveats }) => caveats[0]?.code === 'OBJECT_GONE')) {
    throw new FieldwiseError('OTHER_CLUSTER', `the record is for ${record.server}, and this is ${cluster.server}`, {
      hint: 'Check --context.',
    });
  }
  return conclude(proposal, cluster, flags);
}

/** Shows a proposal, asks, writes, and says what was done. */
async function conclude({ report, commit }: Proposal, cluster: KubeClient, flags: RepairFlags): Promise<ExitCode> {
  const { output, dryRun, yes } = flags;
  const asks = !dryRun && !yes && report.summary.pending > 0;
  const canAsk = process.stdin.isTTY;
  const writes = !dryRun && report.summary.pending > 0 && (yes || canAsk);
  // Programs get one document, at the end.
  if (output === 'text' || !writes) printReport(report, flags);
  else if (asks) process.stderr.write(renderRepairText(report));
  if (asks && !canAsk) {
    throw new FieldwiseError('NOT_CONFIRMED', 'nothing was written, since there is no terminal to ask on', {
      hint: 'Add --yes to write, or --dry-run to only look.',
    });
  }
  if (!writes) return exitCode(report);
  const question = `Change the owners of ${count(report.summary.pending, 'object')} on ${cluster.server}? [y/N] `;
  if (asks && !(await agrees(question, process.stderr))) {
    if (output !== 'text') printReport(report, flags);
    process.stderr.write('Nothing was written.\n');
    return exitCode(report);
  }

  let interrupted = false;
  const interrupt = (): void => void (interrupted = true);
  const progress = progressLine();
  // A second signal ends the process at once. The undo record covers the whole batch until then.
  for (const signal of STOP_SIGNALS) process.once(signal, interrupt);
  const done = await commit({
    store: entryStore(cluster),
    record: newRecord(report.command, cluster.server),
    reviewed: asks,
    interrupted: () => interrupted,
    onProgress: progress.update,
  }).finally(progress.clear);
  for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  if (output === 'text') print(renderOutcomeText(done, report, terminalPaint()));
  else printReport(done, flags);
  if (!done.summary.pending) return exitCode(done);
  process.stderr.write('The batch was cut short. Run the same command again to finish it.\n');
  return EXIT.failed;
}

function exitCode({ summary }: RepairReport): ExitCode {
  if (summary.failed || summary.unknown) return EXIT.failed;
  return summary.refused ? EXIT.refused : summary.pending ? EXIT.findings : EXIT.clean;
}
