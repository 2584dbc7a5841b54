import { type Command, Option } from 'commander';
import type { SelectOptions } from '../../workflows/ownership/select.ts';
import { type Flags, addReviewFlags } from '../flags.ts';
import { type Finish, withHost } from '../job.ts';
import { addReadingFlags } from '../ownership-flags.ts';

const HELP = `
Examples:
  fieldwise blame deploy/web -n shop
  kubectl get deploy/web -o yaml --show-managed-fields | fieldwise blame -f - --by manager`;

export function addBlame(program: Command, finish: Finish): void {
  const by = new Option('--by <grouping>', 'how the text is laid out').choices(['line', 'manager', 'category']);
  const command = program.command('blame').description('show who owns each field').addOption(by.default('line'));
  addReadingFlags(addReviewFlags(command))
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: Flags<SelectOptions>) => {
      const { runBlame } = await import('../../workflows/ownership/run.ts');
      const options = { ...flags, skipsOwnedDefaults: flags.output !== 'json' && flags.output !== 'yaml' };
      await finish(await withHost(flags, (host) => runBlame(words, options, host)), flags);
    });
}
