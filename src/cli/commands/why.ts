import type { Command } from 'commander';
import { type ReportFlags, addReportFlags } from '../flags.ts';
import { type ObjectFlags, addReadingFlags } from '../object-flags.ts';

export interface WhyFlags extends ObjectFlags, ReportFlags {
  readonly manager?: string;
}

const HELP = `
Examples:
  fieldwise why deploy/web .spec.replicas
  fieldwise why -f live.yaml '.spec.template.spec.containers[name="web"].env[*]'`;

export function addWhy(program: Command): void {
  const command = program
    .command('why')
    .usage('[options] [object...] <field>')
    .description('explain who owns a field, and what dropping or changing it does')
    .option('--manager <name>', 'the applier whose manifest is meant (default: the main one)');
  addReadingFlags(addReportFlags(command), 'TYPE NAME, TYPE/NAME, or TYPE with -l, --all or -A; and then the field')
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: WhyFlags) => (await import('../actions/ownership.ts')).runWhy(words, flags));
}
