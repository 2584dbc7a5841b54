import { Command, CommanderError } from 'commander';
import packageJson from '../../package.json' with { type: 'json' };
import { addConfig } from './commands/config.ts';
import { addDefaults } from './commands/defaults.ts';
import { addDiff } from './commands/diff.ts';
import { addHelm } from './commands/helm.ts';
import { addOwnershipCommands } from './commands/ownership.ts';
import { addPlan } from './commands/plan.ts';
import { addRewrite } from './commands/rewrite.ts';
import { addSnapshot } from './commands/snapshot.ts';
import { EXIT } from './exit.ts';
import { describeError, tolerateClosedPipe } from './terminal.ts';

const COMMANDS = [addDiff, addPlan, addSnapshot, addDefaults, addRewrite, addOwnershipCommands, addHelm, addConfig];

/** Runs `fieldwise` with these arguments and sets the exit code. */
export async function runProgram(args: readonly string[]): Promise<void> {
  tolerateClosedPipe();
  const program = new Command('fieldwise')
    .description('See what an apply will really change, and who owns every field.')
    .version(packageJson.version)
    .showHelpAfterError('Add --help to see how to call it.')
    .exitOverride();
  for (const add of COMMANDS) add(program);
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    // Commander has already printed its own message, or the help.
    if (!(error instanceof CommanderError)) process.stderr.write(describeError(error));
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.clean : EXIT.failed;
  }
}
