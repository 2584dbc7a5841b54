import { type Command, Option } from 'commander';
import { printable } from '../../report/parts/printable.ts';
import type { ConfigOptions } from '../../workflows/config/run.ts';
import { filenameFlag, overwriteFlag, repeatable } from '../flags.ts';
import { withHost } from '../job.ts';
import { print } from '../terminal.ts';

const HELP = `
Examples:
  fieldwise config generate -f rendered/ --output-dir configs
  fieldwise config defaults -f configs --output-dir reduced`;

export function addConfig(program: Command): void {
  const config = program
    .command('config')
    .description('show the configuration that Mimir really runs with')
    .addHelpText('after', HELP);

  withSharedFlags(config.command('generate'), filenameFlag())
    .summary('write the effective configuration of each Mimir container')
    .description(
      'Write the effective configuration of each Mimir container: its defaults, file, variables and flags together. ' +
        'By default its image is run under docker or podman, with no network.',
    )
    .addHelpText('after', '\nExamples:\n  fieldwise config generate -f rendered/ --output-dir configs')
    .action((flags: ConfigFlags) => run('runConfigGenerate', flags));

  const generated = repeatable('-f, --filename <source>', 'what "config generate" wrote: a file, a folder, or -');
  withSharedFlags(config.command('defaults'), generated)
    .description('remove the default values from effective configurations')
    .addOption(
      new Option('--image <image>', 'take the defaults from this image (default: grafana/mimir:2.0.0)').conflicts([
        'exec',
        'descriptor',
      ]),
    )
    .option('--mark', 'keep default values, and mark each: 8080 (default)')
    .addHelpText('after', '\nExamples:\n  fieldwise config defaults -f configs --output-dir reduced')
    .action((flags: ConfigFlags) => run('runConfigDefaults', flags));
}

function withSharedFlags(command: Command, input: Option): Command {
  return command
    .addOption(input.makeOptionMandatory())
    .option('--output-dir <dir>', 'replace this folder with one file for each configuration (default: stdout)')
    .addOption(overwriteFlag())
    .addOption(new Option('--exec <program>', 'run this local Mimir, not an image').conflicts('descriptor'))
    .option('--descriptor <file>', "run nothing: work it out from Mimir's config-descriptor.json");
}

type ConfigFlags = ConfigOptions & { readonly filename: string[] };

async function run(entry: 'runConfigGenerate' | 'runConfigDefaults', flags: ConfigFlags): Promise<void> {
  const entries = await import('../../workflows/config/run.ts');
  const files = await withHost({}, (host) => entries[entry](flags.filename, flags, host));
  if (flags.outputDir === undefined)
    print(files.map(({ name, text }) => `# ${printable(name)}\n${text}`).join('---\n'));
}
