import type { Command } from 'commander';
import { repeatable } from '../flags.ts';
import type { Finish } from '../job.ts';
import { type RepairFlags, addRepairFlags, managerFlag } from '../ownership-flags.ts';

interface TakeoverFlags extends RepairFlags {
  readonly to: string;
  readonly from?: readonly string[];
  readonly field?: readonly string[];
}

const HELP = `
Examples:
  fieldwise takeover deploy/web --to ci
  fieldwise takeover deploy -A --having .metadata.labels.old --to ci --field .metadata.labels.old`;

export function addTakeover(program: Command, finish: Finish): void {
  const command = program
    .command('takeover')
    .description("give other managers' fields to one manager, without changing a value")
    .addOption(managerFlag('--to <manager>', 'the manager that gets the fields'))
    .addOption(repeatable('--from <manager>', 'take from this manager (repeatable; default: appliers and hand edits)'))
    .addOption(repeatable('--field <field>', 'take only this field, even if nobody owns it (repeatable)'));
  addRepairFlags(command)
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: TakeoverFlags) => {
      const { repair } = await import('../confirm-repair.ts');
      const { parsePattern } = await import('../../model/fields/pattern.ts');
      const { to, from = [], field = [] } = flags;
      await finish(await repair(words, { command: 'takeover', to, from, fields: field.map(parsePattern) }, flags));
    });
}
