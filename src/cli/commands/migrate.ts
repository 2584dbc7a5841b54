import type { Command } from 'commander';
import type { Finish } from '../job.ts';
import { type RepairFlags, addRepairFlags, managerFlag } from '../ownership-flags.ts';

const HELP = `
Examples:
  fieldwise migrate deploy,svc --all -n shop --to kubectl`;

export function addMigrate(program: Command, finish: Finish): void {
  const command = program
    .command('migrate')
    .description('move objects from client-side to server-side apply, without changing a value')
    .addOption(managerFlag('--to <manager>', 'the manager that will apply them server-side'));
  addRepairFlags(command)
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: RepairFlags & { readonly to: string }) => {
      const { repair } = await import('../confirm-repair.ts');
      await finish(await repair(words, { command: 'migrate', to: flags.to }, flags));
    });
}
