import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT, folder, run } from '../../support/cli.ts';

/** Types a line into an interactive shell on a pseudo-terminal, presses Tab, and prints the line that results. */
const onTerminal = (shell, setUp, showLine) => `
  zmodload zsh/zpty
  zpty session ${shell}
  zpty -w session '${setUp}; ${showLine}; echo READY$((1+1))'
  zpty -r session seen '*READY2*'
  zpty -n -w session "$1"$'\\t\\x18'
  zpty -r session seen '*<<*>>*'
  zpty -d session
  print -r -- \${\${seen##*<<}%%>>*}`;

const SHELLS = {
  bash: (line) => [
    'zsh',
    '-fc',
    onTerminal(
      'bash --norc -i',
      'source <(fieldwise completion bash)',
      'show() { printf "%s<%s>%s" "<" "$READLINE_LINE" ">"; }; bind -r "\\C-x"; bind -x \\"\\\\C-x\\":show',
    ),
    'zsh',
    line,
  ],
  zsh: (line) => [
    'zsh',
    '-fc',
    onTerminal(
      'zsh -fi',
      'autoload compinit; compinit -uD; source <(fieldwise completion zsh)',
      'show() { printf "%s<%s>%s" "<" "$BUFFER" ">" }; zle -N show; bindkey -e; bindkey -rp "^X"; bindkey "^X" show',
    ),
    'zsh',
    line,
  ],
  fish: (line) => ['fish', '--no-config', '-c', 'fieldwise completion fish | source; complete -C $argv[1]', line],
};

describe.each(Object.entries(SHELLS))('%s', (_name, command) => {
  test.each([
    ['fieldwise snaps', 'snapshot'],
    ['fieldwise plan --force-c', '--force-conflicts'],
    ['fieldwise plan -o mark', 'markdown'],
    ['fieldwise plan -f manif', 'manifests.yaml'],
  ])('completes "%s"', async (line, word) => {
    const cwd = folder({
      'bin/fieldwise': `#!/bin/sh\nexec "${process.execPath}" "${join(ROOT, 'dist/cli.js')}" "$@"\n`,
      'manifests.yaml': '',
    });
    chmodSync(join(cwd, 'bin/fieldwise'), 0o755);
    const [program, ...args] = command(line);
    const env = { PATH: join(cwd, 'bin') + delimiter + process.env['PATH'], HOME: cwd, TERM: 'xterm' };
    expect((await run('timeout', ['30', program, ...args], { cwd, env })).stdout).toContain(word);
  });
});
