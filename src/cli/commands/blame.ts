import { type Command, Option } from 'commander';
import { type ReviewFlags, addReviewFlags } from '../flags.ts';
import { type ObjectFlags, addReadingFlags } from '../object-flags.ts';

export interface BlameFlags extends ObjectFlags, ReviewFlags {
  readonly by: 'line' | 'manager' | 'category';
}

const HELP = `
Examples:
  fieldwise blame deploy/web -n shop
  kubectl get deploy/web -o yaml --show-managed-fields | fieldwise blame -f - --by manager`;

export function addBlame(program: Command): void {
  const by = new Option('--by <grouping>', 'how the text is laid out').choices(['line', 'manager', 'category']);
  const command = program.command('blame').description('show who owns each field').addOption(by.default('line'));
  addReadingFlags(addReviewFlags(command))
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: BlameFlags) =>
      (await import('../actions/ownership.ts')).runBlame(words, flags),
    );
}
