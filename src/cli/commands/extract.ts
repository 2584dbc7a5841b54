import { type Command, Option } from 'commander';
import { type Category, CATEGORIES } from '../../appliers/managers/table.ts';
import { type ObjectFlags, addReadingFlags } from '../object-flags.ts';

export interface ExtractFlags extends ObjectFlags {
  readonly manager?: string;
  readonly category?: Category;
  readonly clean?: boolean;
  readonly includeDefaults?: boolean;
  readonly output: 'yaml' | 'json';
}

const HELP = `
The output is a manifest, so it holds the values of Secrets.

Examples:
  fieldwise extract deploy/web --manager ci
  fieldwise extract deploy,svc --all -n shop --clean > shop.yaml`;

export function addExtract(program: Command): void {
  const command = program
    .command('extract')
    .description('print the manifest that an owner implies')
    .addOption(new Option('--manager <name>', "this manager's fields").conflicts(['category', 'clean']))
    .addOption(new Option('--category <name>', "this category's fields (default: applier)").choices(CATEGORIES))
    .addOption(new Option('--clean', 'the whole object, less what the cluster added').conflicts('category'))
    .option('--include-defaults', 'also print the defaults that the server filled in')
    .addOption(
      new Option('-o, --output <format>', 'the form of the manifests').choices(['yaml', 'json']).default('yaml'),
    );
  addReadingFlags(command)
    .addHelpText('after', HELP)
    .action(async (words: string[], flags: ExtractFlags) =>
      (await import('../actions/ownership.ts')).runExtract(words, flags),
    );
}
