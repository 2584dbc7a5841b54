import { type Command, Option } from 'commander';
import { addSchemaFlags, filenameFlag, namespaceFlag, recursiveFlag } from '../flags.ts';
import { type StateFlags, addEngineFlags } from '../state-flags.ts';

export interface DefaultsFlags extends StateFlags {
  readonly filename: readonly string[];
  readonly strip?: boolean;
  readonly output: 'yaml' | 'json';
  readonly outputDir?: string;
  readonly overwrite?: boolean;
}

const HELP = `
The output is manifests, so the values of Secrets are kept.
Exit codes: 0 done, 3 the server would refuse an object (it is left as it was), 2 could not run.

Examples:
  kubectl get deployment web -o yaml | fieldwise defaults --strip -f -`;

export function addDefaults(program: Command): void {
  const format = new Option('-o, --output <format>', 'json prints one List');
  const command = program
    .command('defaults')
    .description('fill in what the server would fill in, or take it out')
    .addOption(filenameFlag().makeOptionMandatory())
    .addOption(recursiveFlag())
    .option('--strip', 'take out each value that the server would fill in anyway')
    .option('--output-dir <dir>', 'write one file for each object to this folder; if it is the input, edit in place')
    .option('--overwrite', 'let --output-dir replace manifests that no earlier run wrote')
    .addOption(format.choices(['yaml', 'json']).default('yaml').conflicts('outputDir'));
  addEngineFlags(addSchemaFlags(command).addOption(namespaceFlag()))
    .addHelpText('after', HELP)
    .action(async (flags: DefaultsFlags) => {
      process.exitCode = await (await import('../actions/defaults.ts')).runDefaults(flags);
    });
}
