import { type Command, Option } from 'commander';
import { formatJson } from '../../model/object/json-text.ts';
import type { DefaultsOptions } from '../../workflows/defaults/run.ts';
import {
  type Flags,
  addEngineFlags,
  addSchemaFlags,
  filenameFlag,
  namespaceFlag,
  overwriteFlag,
  recursiveFlag,
} from '../flags.ts';
import { type Finish, withHost } from '../job.ts';
import { print } from '../terminal.ts';

const HELP = `
The output is manifests, so the values of Secrets are kept.
Exit codes: 0 done, 3 the server would refuse an object (it is left as it was), 2 could not run.

Examples:
  kubectl get deployment web -o yaml | fieldwise defaults --strip -f -`;

export function addDefaults(program: Command, finish: Finish): void {
  const format = new Option('-o, --output <format>', 'json prints one List');
  const command = program
    .command('defaults')
    .description('fill in what the server would fill in, or take it out')
    .addOption(filenameFlag().makeOptionMandatory())
    .addOption(recursiveFlag())
    .option('--strip', 'take out each value that the server would fill in anyway')
    .option('--output-dir <dir>', 'write one file for each object to this folder; if it is the input, edit in place')
    .addOption(overwriteFlag())
    .addOption(format.choices(['yaml', 'json']).default('yaml').conflicts('outputDir'));
  addEngineFlags(addSchemaFlags(command).addOption(namespaceFlag()))
    .addHelpText('after', HELP)
    .action(async (flags: Flags<DefaultsOptions> & { readonly filename: string[] }) => {
      const { runDefaults } = await import('../../workflows/defaults/run.ts');
      const { formatManifest } = await import('../../workflows/rewrite/encrypted.ts');
      const { report: items, exitCode } = await withHost(flags, (host) => runDefaults(flags.filename, flags, host));
      if (flags.output === 'json') print(`${formatJson({ apiVersion: 'v1', kind: 'List', items }, 2)}\n`);
      else if (flags.outputDir === undefined) print(items.map(formatManifest).join('---\n'));
      await finish({ exitCode });
    });
}
