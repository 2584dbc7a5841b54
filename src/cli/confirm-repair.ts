// How the four repair commands end: show the proposal, ask, write, and say what was done.
import { newRecord } from '../io/files/undo-records.ts';
import { STOP_SIGNALS } from '../io/programs/signals.ts';
import { FieldwiseError } from '../model/errors/errors.ts';
import { count } from '../model/text/words.ts';
import { renderOutcomeText, renderRepairText } from '../report/kinds/repair.ts';
import type { RepairRequest } from '../workflows/ownership/advice/commands.ts';
import { type ProposedRepair, runRepair } from '../workflows/ownership/repairs/run.ts';
import { type Ending, printReport, withHost } from './job.ts';
import type { RepairFlags } from './ownership-flags.ts';
import { agrees } from './prompt.ts';
import { print, progressLine, terminalPaint } from './terminal.ts';

export async function repair(words: readonly string[], request: RepairRequest, flags: RepairFlags): Promise<Ending> {
  return confirm(await withHost(flags, (host) => runRepair(words, request, flags, host)), flags);
}

export async function confirm(proposed: ProposedRepair, flags: RepairFlags): Promise<Ending> {
  const [{ report, server, commit }, { output, dryRun, yes }] = [proposed, flags];
  const asks = !dryRun && !yes && report.summary.pending > 0;
  const canAsk = process.stdin.isTTY;
  const writes = !dryRun && report.summary.pending > 0 && (yes || canAsk);
  // JSON and YAML output is one document, printed at the end.
  if (output === 'text' || !writes) await printReport(report, flags);
  else if (asks) process.stderr.write(renderRepairText(report));
  if (asks && !canAsk) {
    throw new FieldwiseError('NOT_CONFIRMED', 'nothing was written, since there is no terminal to ask on', {
      hint: 'Add --yes to write, or --dry-run to only look.',
    });
  }
  if (!writes) return proposed;
  const question = `Change the owners of ${count(report.summary.pending, 'object')} on ${server}? [y/N] `;
  if (asks && !(await agrees(question, process.stderr))) {
    if (output !== 'text') await printReport(report, flags);
    process.stderr.write('Nothing was written.\n');
    return proposed;
  }

  let interrupted = false;
  const interrupt = (): void => void (interrupted = true);
  const progress = progressLine();
  // A second signal ends the process at once. The undo record covers the whole batch until then.
  for (const signal of STOP_SIGNALS) process.once(signal, interrupt);
  const done = await commit({
    record: newRecord(report.command, server),
    reviewed: asks,
    interrupted: () => interrupted,
    onProgress: progress.update,
  }).finally(progress.clear);
  for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  if (output === 'text') print(renderOutcomeText(done.report, report, terminalPaint()));
  else await printReport(done.report, flags);
  if (done.report.summary.pending)
    process.stderr.write('The batch was cut short. Run the same command again to finish it.\n');
  return done;
}
