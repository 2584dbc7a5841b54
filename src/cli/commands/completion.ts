import { Argument, type Command } from 'commander';
import { SHELLS, type Shell, completionScript } from '../completion.ts';
import { print } from '../terminal.ts';

const HELP = `
Examples:
  source <(fieldwise completion bash)   # in ~/.bashrc
  source <(fieldwise completion zsh)    # in ~/.zshrc, after compinit
  fieldwise completion fish > ~/.config/fish/completions/fieldwise.fish`;

export function addCompletion(program: Command): void {
  program
    .command('completion')
    .description('print the script that completes commands and flags in a shell')
    .addArgument(new Argument('<shell>', 'the shell to complete in').choices(SHELLS))
    .addHelpText('after', HELP)
    .action((shell: Shell) => print(completionScript(shell, 'fieldwise')));
}
