import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { Command, CommanderError } from 'commander';
import { EXIT } from '../workflows/exit.ts';
import { addAudit } from './commands/audit.ts';
import { addBlame } from './commands/blame.ts';
import { COMPLETE, addCompletion, candidates } from './commands/completion.ts';
import { addConfig } from './commands/config.ts';
import { addDefaults } from './commands/defaults.ts';
import { addDiff } from './commands/diff.ts';
import { addDisown } from './commands/disown.ts';
import { addDrift } from './commands/drift.ts';
import { addExtract } from './commands/extract.ts';
import { addHelm } from './commands/helm.ts';
import { addMigrate } from './commands/migrate.ts';
import { addPlan } from './commands/plan.ts';
import { addPlayground } from './commands/playground.ts';
import { addRender } from './commands/render.ts';
import { addReview } from './commands/review.ts';
import { addRewrite } from './commands/rewrite.ts';
import { addSnapshot } from './commands/snapshot.ts';
import { addTakeover } from './commands/takeover.ts';
import { addUndo } from './commands/undo.ts';
import { addValidate } from './commands/validate.ts';
import { addWhy } from './commands/why.ts';
import { HELP_LAYOUT, fitHelp } from './help.ts';
import { type Ending, type Finish, type OutputFlags, printReport } from './job.ts';
import { describeError, inform, print, tolerateClosedPipe } from './terminal.ts';
import packageJson from '../../package.json' with { type: 'json' };

const GROUPS: Readonly<Record<string, Readonly<Record<string, (program: Command, finish: Finish) => void>>>> = {
  'See what will change:': {
    diff: addDiff,
    plan: addPlan,
    validate: addValidate,
    review: addReview,
    helm: addHelm,
    snapshot: addSnapshot,
  },
  'See who owns a field:': { blame: addBlame, why: addWhy, extract: addExtract, audit: addAudit, drift: addDrift },
  'Repair ownership:': { takeover: addTakeover, disown: addDisown, migrate: addMigrate, undo: addUndo },
  'Transform manifests:': { render: addRender, defaults: addDefaults, rewrite: addRewrite, config: addConfig },
  'Other commands:': { playground: addPlayground, completion: addCompletion },
};

const HELP = `
Examples:
  fieldwise diff old/ new/
  fieldwise plan -f app/
  fieldwise why deployment/web .spec.replicas

Flags that a project always uses can stand in .fieldwise.yaml. FIELDWISE_NO_PROJECT=1 skips that file.`;

/**
 * The command line, with every command and flag declared. `name` is how the user called it.
 * If `only` names a command, the others are left out, which saves a tenth of a short run.
 */
export function createProgram(name = 'fieldwise', finish: Finish = async () => {}, only = ''): Command {
  const program = new Command(name)
    .description('See what an apply will really change, and who owns every field.')
    .version(packageJson.version, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'show this help')
    .showHelpAfterError('Add --help to see how to call it.')
    .configureHelp(HELP_LAYOUT)
    .configureOutput({ writeOut: (text) => print(fitHelp(text)) })
    .addHelpText('after', HELP)
    .hook('preAction', useProjectDefaults)
    .exitOverride();
  const isAlone = Object.values(GROUPS).some((commands) => Object.hasOwn(commands, only));
  for (const [heading, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(heading);
    for (const [command, add] of Object.entries(commands)) if (!isAlone || command === only) add(program, finish);
  }
  return program.helpCommand('help [command]', "show a command's help");
}

async function useProjectDefaults(program: Command, command: Command): Promise<void> {
  const file = projectFile();
  if (!file) return;
  const flags = await (await import('./project-defaults.ts')).applyProjectDefaults(file, program, command);
  if (flags.length) inform(`using ${flags.join(', ')} from ${file}`);
}

/** Runs `fieldwise` with these arguments. It returns the exit code, and the report with its flags if one was printed. */
export async function runProgram(
  args: readonly string[],
  name?: string,
): Promise<Ending & { readonly flags?: OutputFlags }> {
  tolerateClosedPipe();
  let ending: Ending & { readonly flags?: OutputFlags } = { exitCode: EXIT.clean };
  const finish: Finish = async ({ exitCode, report }, flags) => {
    if (report && flags) await printReport(report, flags);
    ending = { exitCode, report, flags };
  };
  // A project's defaults are checked against every command.
  const program = createProgram(name, finish, projectFile() ? '' : args[0]);
  try {
    // Commander's `help` takes its own name and flag for unknown commands.
    const words = args[0] === 'help' && ['help', '-h', '--help'].includes(args[1] ?? '') ? ['help'] : args;
    if (args[0] !== COMPLETE) await program.parseAsync(words, { from: 'user' });
    else for (const word of candidates(program, args.slice(1))) print(`${word}\n`);
    return ending;
  } catch (error) {
    // Commander has already printed its own message, or the help.
    if (!(error instanceof CommanderError)) process.stderr.write(describeError(error));
    return { exitCode: error instanceof CommanderError && error.exitCode === 0 ? EXIT.clean : EXIT.failed };
  }
}

const PROJECT_FILE = '.fieldwise.yaml';

function projectFile(): string | undefined {
  return process.env['FIELDWISE_NO_PROJECT'] ? undefined : findProjectFile();
}

/** The nearest file of project defaults, in this folder or above it, but not beyond the root of a git checkout. */
function findProjectFile(folder: string = process.cwd()): string | undefined {
  const file = join(folder, PROJECT_FILE);
  if (existsSync(file)) return relative('.', file);
  const isTop = existsSync(join(folder, '.git')) || dirname(folder) === folder;
  return isTop ? undefined : findProjectFile(dirname(folder));
}
