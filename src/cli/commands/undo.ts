import type { Command } from 'commander';
import { type RepairFlags, addWritingFlags } from '../object-flags.ts';

export function addUndo(program: Command): void {
  const command = program
    .command('undo')
    .description('give back the fields that a repair moved')
    .argument('[record]', "the record that the repair printed (default: this cluster's latest)");
  addWritingFlags(command)
    .addHelpText('after', '\nExamples:\n  fieldwise undo --dry-run')
    .action(async (record: string | undefined, flags: RepairFlags) => {
      process.exitCode = await (await import('../actions/repair.ts')).runUndo(record, flags);
    });
}
