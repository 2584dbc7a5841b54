import type { Command } from 'commander';
import { repeatable } from '../flags.ts';
import type { Finish } from '../job.ts';
import { type RepairFlags, addRepairFlags, managerFlag } from '../ownership-flags.ts';

interface DisownFlags extends RepairFlags {
  readonly manager: string;
  readonly field: readonly string[];
}

const HELP = `
Examples:
  fieldwise disown deploy/web --manager ci --field .spec.replicas
  fieldwise disown deploy --all --manager ci --field '.spec.template.spec.containers[*].resources'`;

export function addDisown(program: Command, finish: Finish): void {
  const command = program
    .command('disown')
    .description('give up fields, so that dropping them from the manifest keeps their values')
    .addOption(managerFlag('--manager <manager>', 'the manager that gives them up'))
    .addOption(repeatable('--field <field>', 'a field to give up (repeatable)').makeOptionMandatory());
  addRepairFlags(command)
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: DisownFlags) => {
      const { repair } = await import('../confirm-repair.ts');
      const { parsePattern } = await import('../../model/fields/pattern.ts');
      // One --field may be followed by several fields. No TYPE starts as a FIELD does.
      const more = words.filter((word, index) => index > 0 && /^(?:\/|\.[a-z]+[.[])/.test(word));
      const fields = [...flags.field, ...more].map(parsePattern);
      const object = words.filter((word) => !more.includes(word));
      await finish(await repair(object, { command: 'disown', manager: flags.manager, fields }, flags));
    });
}
