import { Command, CommanderError } from 'commander';
import { EXIT } from '../workflows/exit.ts';
import { addAudit } from './commands/audit.ts';
import { addBlame } from './commands/blame.ts';
import { addCompletion } from './commands/completion.ts';
import { addConfig } from './commands/config.ts';
import { addDefaults } from './commands/defaults.ts';
import { addDiff } from './commands/diff.ts';
import { addDisown } from './commands/disown.ts';
import { addExtract } from './commands/extract.ts';
import { addHelm } from './commands/helm.ts';
import { addMigrate } from './commands/migrate.ts';
import { addPlan } from './commands/plan.ts';
import { addPlayground } from './commands/playground.ts';
import { addRewrite } from './commands/rewrite.ts';
import { addSnapshot } from './commands/snapshot.ts';
import { addTakeover } from './commands/takeover.ts';
import { addUndo } from './commands/undo.ts';
import { addWhy } from './commands/why.ts';
import { COMPLETE, candidates } from './completion.ts';
import { HELP_LAYOUT, fitHelp } from './help.ts';
import { findProjectFile } from './project-file.ts';
import { describeError, inform, print, tolerateClosedPipe } from './terminal.ts';
import packageJson from '../../package.json' with { type: 'json' };

const COMMANDS = [
  addDiff,
  addPlan,
  addSnapshot,
  addDefaults,
  addRewrite,
  addBlame,
  addWhy,
  addExtract,
  addAudit,
  addTakeover,
  addDisown,
  addMigrate,
  addUndo,
  addHelm,
  addConfig,
  addPlayground,
  addCompletion,
];

const HELP = `
Examples:
  fieldwise diff old/ new/
  fieldwise plan -f app/
  fieldwise why deployment/web .spec.replicas

Flags that a project always uses can stand in .fieldwise.yaml. FIELDWISE_NO_PROJECT=1 skips that file.`;

/** The command line, with every command and flag declared. `name` is how the user called it. */
export function createProgram(name = 'fieldwise'): Command {
  const program = new Command(name)
    .description('See what an apply will really change, and who owns every field.')
    .version(packageJson.version, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'show this help')
    .helpCommand('help [command]', "show a command's help")
    .showHelpAfterError('Add --help to see how to call it.')
    .configureHelp(HELP_LAYOUT)
    .configureOutput({ writeOut: (text) => print(fitHelp(text)) })
    .addHelpText('after', HELP)
    .hook('preAction', useProjectDefaults)
    .exitOverride();
  for (const add of COMMANDS) add(program);
  return program;
}

async function useProjectDefaults(program: Command, command: Command): Promise<void> {
  const file = process.env['FIELDWISE_NO_PROJECT'] ? undefined : findProjectFile();
  if (!file) return;
  const flags = await (await import('./project-defaults.ts')).applyProjectDefaults(file, program, command);
  if (flags.length) inform(`using ${flags.join(', ')} from ${file}`);
}

/** Runs `fieldwise` with these arguments and sets the exit code. */
export async function runProgram(args: readonly string[], name?: string): Promise<void> {
  tolerateClosedPipe();
  const program = createProgram(name);
  if (args[0] === COMPLETE)
    return print(
      candidates(program, args.slice(1))
        .map((word) => `${word}\n`)
        .join(''),
    );
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    // Commander has already printed its own message, or the help.
    if (!(error instanceof CommanderError)) process.stderr.write(describeError(error));
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.clean : EXIT.failed;
  }
}
