import { type Command, type Option, Argument } from 'commander';
import { print } from '../terminal.ts';

export const SHELLS = ['bash', 'zsh', 'fish'] as const;
export type Shell = (typeof SHELLS)[number];

/** The first argument of the call that a shell makes to ask for candidates. */
export const COMPLETE = '__complete';

/** What may stand in place of the last word. None means that the shell should offer file names. */
export function candidates(program: Command, words: readonly string[]): string[] {
  const current = words.at(-1) ?? '';
  // bash splits `--flag=value` into three words.
  const before = words.slice(0, -1).filter((word) => word !== '=');
  const command = before.reduce(
    (parent, word) => parent.commands.find((one) => one.name() === word) ?? parent,
    program,
  );
  const options = command.createHelp().visibleOptions(command);
  const valuesOf = (flag: string | undefined): readonly string[] | undefined => {
    const option = options.find(
      (one: Option) => one.required && flag !== undefined && [one.long, one.short].includes(flag),
    );
    return option && (option.argChoices ?? []);
  };
  const matching = (all: readonly string[]): string[] =>
    all.filter((word) => current === '=' || word.startsWith(current));

  const values = valuesOf(before.at(-1));
  if (values) return matching(values);
  const [, flag] = /^(--[^=]+)=/.exec(current) ?? [];
  if (flag) return matching((valuesOf(flag) ?? []).map((value) => `${flag}=${value}`));
  if (current.startsWith('-')) return matching(options.flatMap(({ long }) => long ?? []));
  const names = command
    .createHelp()
    .visibleCommands(command)
    .map((one) => one.name());
  return matching([...names, ...(command.registeredArguments[0]?.argChoices ?? [])]);
}

/** The script that makes a shell ask a program for its candidates. */
export function completionScript(shell: Shell, program: string): string {
  const name = `_${program.replaceAll('-', '_')}`;
  const scripts: Record<Shell, string> = {
    bash: `${name}() {
  local IFS=$'\\n'
  COMPREPLY=($(${program} ${COMPLETE} "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F ${name} ${program}
`,
    zsh: `#compdef ${program}
${name}() {
  local -a found
  found=(\${(f)"$(${program} ${COMPLETE} "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -- $found; else compset -P '--*='; _files; fi
}
if [[ $funcstack[1] == _${program} ]]; then ${name} "$@"; else compdef ${name} ${program}; fi
`,
    fish: `function ${name}
  set -l current (commandline -ct)
  set -l found (${program} ${COMPLETE} (commandline -opc)[2..] "$current" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$current"; end
end
complete -c ${program} -f -a '(${name})'
`,
  };
  return scripts[shell];
}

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
