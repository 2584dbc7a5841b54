import type { Command } from 'commander';
import { repeatable } from '../flags.ts';
import { type RepairFlags, addRepairFlags, managerFlag } from '../object-flags.ts';

export interface DisownFlags extends RepairFlags {
  readonly manager: string;
  readonly field: readonly string[];
}

const HELP = `
Examples:
  fieldwise disown deploy/web --manager ci --field .spec.replicas
  fieldwise disown deploy --all --manager ci --field '.spec.template.spec.containers[*].resources'`;

export function addDisown(program: Command): void {
  const command = program
    .command('disown')
    .description('give up fields, so that dropping them from the manifest keeps their values')
    .addOption(managerFlag('--manager <manager>', 'the manager that gives them up'))
    .addOption(repeatable('--field <field>', 'a field to give up (repeatable)').makeOptionMandatory());
  addRepairFlags(command)
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: DisownFlags) => {
      process.exitCode = await (await import('../actions/repair.ts')).runDisown(words, flags);
    });
}
