import type { Command } from 'commander';

export const SHELLS = ['bash', 'zsh', 'fish', 'powershell'] as const;

/** A script that completes the names of commands and of their flags. */
export function completionScript(program: Command, shell: (typeof SHELLS)[number]): string {
  const flagsOf = ({ options }: Command): string[] => options.flatMap(({ long }) => long ?? []);
  const rows = program.commands.map((command) => {
    const words = [...command.commands.map((one) => one.name()), ...flagsOf(command), ...flagsOf(program)];
    return { name: command.name(), words: words.join(' ') };
  });
  const top = [...rows.map(({ name }) => name), 'help', ...flagsOf(program)].join(' ');
  const choice = (line: string): string[] => [
    '  local choices',
    `  case " ${line} " in`,
    ...rows.map(({ name, words }) => `    *" ${name} "*) choices="${words}" ;;`),
    `    *) choices="${top}" ;;`,
    '  esac',
  ];
  const scripts = {
    bash: [
      '_k8s_mf() {',
      ...choice('${COMP_WORDS[*]:0:COMP_CWORD}'),
      '  COMPREPLY=($(compgen -W "$choices" -- "${COMP_WORDS[COMP_CWORD]}"))',
      '}',
      'complete -o default -F _k8s_mf k8s-mf',
    ],
    zsh: [
      '#compdef k8s-mf',
      '_k8s-mf() {',
      ...choice('${words[1,CURRENT-1]}'),
      '  compadd -- ${=choices} || _files',
      '}',
      'if [ "$funcstack[1]" = _k8s-mf ]; then _k8s-mf; else compdef _k8s-mf k8s-mf; fi',
    ],
    fish: [
      `complete -c k8s-mf -f -n __fish_use_subcommand -a '${top}'`,
      ...rows.map(({ name, words }) => `complete -c k8s-mf -n '__fish_seen_subcommand_from ${name}' -a '${words}'`),
    ],
    powershell: [
      'Register-ArgumentCompleter -Native -CommandName k8s-mf -ScriptBlock {',
      '  param($word, $line)',
      `  $choices = '${top}'`,
      ...rows.map(({ name, words }) => `  if (" $line " -like '* ${name} *') { $choices = '${words}' }`),
      '  $choices.Split() | Where-Object { $_.StartsWith($word) }',
      '}',
    ],
  };
  return `${scripts[shell].join('\n')}\n`;
}
