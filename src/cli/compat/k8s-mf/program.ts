// The stand-in for k8s-mf: its commands, flags and way of failing.
import { styleText } from 'node:util';
import { Command, CommanderError } from 'commander';
import { goBoolean } from '../../../model/yaml/go-text.ts';
import { printable } from '../../../report/parts/printable.ts';
import { COMPLETE, SHELLS, candidates, completionScript } from '../../commands/completion.ts';
import { repeatable } from '../../flags.ts';
import { describeError, print, tolerateClosedPipe } from '../../terminal.ts';
import { conflicts, dryRunApply } from './apply.ts';
import { categories } from './categories.ts';
import { cleanup } from './cleanup.ts';
import { fail, printLines } from './output.ts';
import { takeover } from './takeover.ts';
import { values } from './values.ts';

const SWITCH = /^(--(?:by-manager|include-defaults|force|commit|show-diff|show-managed-fields|dry-run|yes))(?:=(.*))?$/;

const POWERSHELL = `Register-ArgumentCompleter -Native -CommandName k8s-mf -ScriptBlock {
  param($word, $line)
  $words = @($line.CommandElements | Select-Object -Skip 1 | ForEach-Object { "$_" })
  if ($word -eq '') { $words += '' }
  k8s-mf ${COMPLETE} @words
}
`;

function createProgram(): Command {
  const program = new Command('k8s-mf')
    .description('Inspect and repair the managedFields of Kubernetes objects.')
    .option('--kubeconfig <file>', 'the kubeconfig to use')
    .option('--context <name>', 'the kubeconfig context to use')
    .option('-n, --namespace <name>', 'the namespace', 'default')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => {} })
    .showSuggestionAfterError(false)
    .exitOverride();
  const add = <Flags>(
    name: string,
    summary: string,
    run: (flags: Flags, words: string[]) => Promise<void>,
  ): Command => {
    const command = program.command(name).description(summary);
    return command.action(() => run(command.optsWithGlobals() as Flags, command.args));
  };
  const reading = (command: Command, output: string, formats: string): Command =>
    command
      .argument('[object...]', 'TYPE NAME')
      .option('-f, --file <path>', 'read the object from a file, or - for stdin')
      .option('-o, --output <format>', formats, output);
  const applying = (command: Command, output: string, formats: string): Command =>
    command
      .requiredOption('-f, --file <path>', 'the manifest, or - for stdin')
      .requiredOption('--manager <name>', 'the field manager to apply as')
      .option('-o, --output <format>', formats, output);

  reading(add('categories', 'list the owned fields by category of manager', categories), 'text', 'text, json or yaml')
    .option('--by-manager', 'list the fields of each entry')
    .option('--category <name>', 'only this category');
  reading(add('values', 'print the values that a manager or a category owns', values), 'yaml', 'yaml or json')
    .option('--manager <name>', 'only this manager')
    .option('--category <name>', 'Applier, AsyncController, Unknown or All', 'Applier')
    .option('--include-defaults', 'add the fields that nobody owns');
  reading(add('cleanup', 'print an object without what the cluster added', cleanup), 'yaml', 'yaml or json');
  applying(add('conflicts', 'list the fields that an apply would conflict on', conflicts), 'text', 'text or json');
  applying(add('dry-run-apply', 'print what a server-side apply would store', dryRunApply), 'yaml', 'yaml or json')
    .option('--force', 'take the fields that other managers own')
    .option('--commit', 'really apply it')
    .option('--show-diff', 'print the live object first')
    .option('--show-managed-fields', 'keep the managedFields in the result');
  add('takeover', "remove other managers' entries", takeover)
    .argument('[object...]', 'TYPE NAME')
    .requiredOption('--manager <name>', 'the manager to keep')
    .addOption(repeatable('--remove-manager <names>', 'the managers to remove, separated by commas (repeatable)'))
    .option('--remove-category <name>', 'the category to remove (default: Applier)')
    .option('--dry-run', 'print the patch, and send nothing')
    .option('--yes', 'do not ask');
  const completion = program.command('completion').description('print a completion script for a shell');
  for (const shell of [...SHELLS, 'powershell'] as const)
    completion
      .command(shell)
      .option('--no-descriptions', 'has no effect')
      .action(() => print(shell === 'powershell' ? POWERSHELL : completionScript(shell, 'k8s-mf')));
  return program;
}

export async function runK8sMf(args: readonly string[]): Promise<void> {
  tolerateClosedPipe();
  if (args[0] === COMPLETE) return printLines(candidates(createProgram(), args.slice(1)));
  try {
    const words = withPlainSwitches(args);
    const wantsHelp = !words.length || words.join(' ') === 'completion';
    await createProgram().parseAsync(wantsHelp ? [...words, '--help'] : words, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError && (error.exitCode === 0 || error.code === 'commander.help')) return;
    const [message = ''] = (error instanceof CommanderError ? error.message : describeError(error)).split('\n');
    const text = printable(message.replace(/^error: /, ''));
    const coloured = process.stderr.isTTY && !process.env['NO_COLOR'];
    process.stderr.write(
      `${timestamp()} ${coloured ? styleText(['bold', 'red'], text, { validateStream: false }) : text}\n`,
    );
    process.exitCode = 1;
  }
}

/** Go's flags let a switch carry its value, and the last mention of one counts. */
function withPlainSwitches(args: readonly string[]): string[] {
  const mentions = args.map((word) => {
    const [, name, value = 'true'] = SWITCH.exec(word) ?? [];
    return { word, name, isOn: goBoolean(value) };
  });
  return mentions.flatMap(({ word, name, isOn }) => {
    if (!name) return [word];
    if (isOn === undefined) fail(`${name} takes true or false`);
    return mentions.findLast((other) => other.name === name)?.isOn ? [name] : [];
  });
}

/** The local time, as Go's log package writes it. */
function timestamp(): string {
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replaceAll('-', '/').replace('T', ' ');
}
