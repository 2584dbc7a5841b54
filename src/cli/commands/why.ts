import type { Command } from 'commander';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { WhyOptions } from '../../workflows/ownership/run.ts';
import { type Flags, addReportFlags, repeatable } from '../flags.ts';
import { type Finish, withHost } from '../job.ts';
import { addReadingFlags } from '../ownership-flags.ts';

const HELP = `
Examples:
  fieldwise why deploy/web .spec.replicas
  fieldwise why -f live.yaml '.spec.template.spec.containers[name="web"].env[*]'`;

export function addWhy(program: Command, finish: Finish): void {
  const command = program
    .command('why')
    .usage('[options] [object...] <field>')
    .description('explain who owns a field, and what dropping or changing it does')
    .option('--manager <name>', 'the applier whose manifest is meant (default: the main one)')
    .addOption(repeatable('--manifest <source>', 'that manifest, which is otherwise inferred (repeatable)'));
  addReadingFlags(addReportFlags(command), 'TYPE NAME, TYPE/NAME, or TYPE with -l, --all or -A; and then the field')
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: Flags<WhyOptions>) => {
      const [field, object] = [words.at(-1), words.slice(0, -1)];
      const selectsMany = flags.all ?? flags.allNamespaces ?? flags.selector;
      const isNamed =
        (flags.filename ?? flags.live) ||
        object.length > 1 ||
        object[0]?.includes('/') ||
        (selectsMany && object.length);
      if (field === undefined || !isNamed) {
        throw new FieldwiseError('USAGE', 'why needs an object and a field', {
          hint: 'For example: fieldwise why deploy/web .spec.replicas',
        });
      }
      const { runWhy } = await import('../../workflows/ownership/run.ts');
      await finish(await withHost(flags, (host) => runWhy(object, field, flags, host)), flags);
    });
}
