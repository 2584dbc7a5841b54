import type { Command } from 'commander';
import { type RepairFlags, addRepairFlags, managerFlag } from '../object-flags.ts';

export interface MigrateFlags extends RepairFlags {
  readonly to: string;
}

const HELP = `
Examples:
  fieldwise migrate deploy,svc --all -n shop --to kubectl`;

export function addMigrate(program: Command): void {
  const command = program
    .command('migrate')
    .description('move objects from client-side to server-side apply, without changing a value')
    .addOption(managerFlag('--to <manager>', 'the manager that will apply them server-side'));
  addRepairFlags(command)
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: MigrateFlags) => {
      process.exitCode = await (await import('../actions/repair.ts')).runMigrate(words, flags);
    });
}
