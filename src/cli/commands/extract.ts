import { type Command, Option } from 'commander';
import { CATEGORIES } from '../../appliers/managers/table.ts';
import { formatJson } from '../../model/object/json-text.ts';
import type { ExtractOptions } from '../../workflows/ownership/run.ts';
import type { Flags } from '../flags.ts';
import { withHost } from '../job.ts';
import { addReadingFlags } from '../ownership-flags.ts';
import { print } from '../terminal.ts';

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
    .action(async (words: string[], flags: Flags<ExtractOptions>) => {
      const { runExtract } = await import('../../workflows/ownership/run.ts');
      const items = await withHost(flags, (host) => runExtract(words, flags, host));
      const whole = items.length === 1 ? items[0] : { apiVersion: 'v1', kind: 'List', items };
      const { formatYamlStream } = await import('../../model/yaml/write.ts');
      print(flags.output === 'json' ? `${formatJson(whole, 2)}\n` : formatYamlStream(items));
    });
}
