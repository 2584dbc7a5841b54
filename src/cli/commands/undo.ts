import type { Command } from 'commander';
import { type Finish, withHost } from '../job.ts';
import { type RepairFlags, addWritingFlags } from '../ownership-flags.ts';
import { warn } from '../terminal.ts';

export function addUndo(program: Command, finish: Finish): void {
  const command = program
    .command('undo')
    .description('give back the fields that a repair moved')
    .argument('[record]', "the record that the repair printed (default: this cluster's latest)");
  addWritingFlags(command)
    .addHelpText('after', '\nExamples:\n  fieldwise undo --dry-run')
    .action(async (record: string | undefined, flags: RepairFlags) => {
      const { confirm } = await import('../confirm-repair.ts');
      const { latestRecord, readRecord, recordsFolder } = await import('../../io/files/undo-records.ts');
      const { runUndo } = await import('../../workflows/ownership/repairs/run.ts');
      const named = record === undefined ? undefined : readRecord(record);
      const proposed = await withHost(flags, (host) => runUndo((server) => named ?? latestRecord(server), flags, host));
      const { summary, objects } = proposed.report;
      if (!named && summary.unchanged === objects.length)
        warn(`the latest repair has nothing left to undo; for an earlier one, name its record in ${recordsFolder()}`);
      await finish(await confirm(proposed, flags));
    });
}
