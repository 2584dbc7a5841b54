import type { Notice } from '../../../model/errors/errors.ts';
import { listAt } from '../../../model/object/value.ts';
import type { Profile } from '../profile.ts';
import { type Container, containerError } from './containers.ts';
import { type Environment, type Resolved, expandReferences } from './environment.ts';

const SHELL = /^(sh|ash|bash|dash)$/;
/** Programs that start another one with the same arguments and environment. */
const INIT = /^(exec|tini|tini-static|dumb-init|catatonit|--)$/;
/** A piece of a word that every shell reads literally: no variable, glob, redirection or second command. */
const PLAIN_PIECE = /'[^']*'|"[^"$`\\]*"|[\w./:,=@%+-]/g;
const PLAIN_WORD = new RegExp(`(?:${PLAIN_PIECE.source})+`, 'g');

/** A word such as `-name`, `--name` or `-name=value`, as Go's flag package splits it. */
export function splitFlag(word: string): { readonly name: string; readonly value: string | undefined } | undefined {
  const [, name, value] = /^--?([^-=][^=]*)(?:=(.*))?$/s.exec(word) ?? [];
  return name === undefined ? undefined : { name, value };
}

/** The caveat for an argument that is not a flag, at which the program stops reading flags. */
export function strayArgument(previousFlag: string | undefined, profile: Profile): Notice {
  const where = previousFlag ? `the argument after -${previousFlag}` : 'the first argument';
  return {
    code: 'STRAY_ARGUMENT',
    message: `${where} is not a flag, so ${profile.name} ignores it and all that follow`,
  };
}

/** The arguments that the application's program gets, or undefined when the container runs something else. */
export function programArguments(
  container: Container,
  environment: Environment,
  profile: Profile,
): readonly Resolved[] | undefined {
  const expand = (key: string): Resolved[] =>
    listAt(container.spec, key).map((word, index) =>
      expandReferences(word ?? '', `${key}[${index}]`, environment, container),
    );
  const [command, args] = [expand('command'), expand('args')];
  if (!command.length) return args;

  const written = [...command, ...args];
  const words = withoutInit(shellWords(withoutInit(written)) ?? written);
  if (fileName(words[0]) === profile.program) return words.slice(1);
  const mention = new RegExp(`(^|[\\s/;&(])${profile.program}($|\\s)|-${profile.flags.file}`);
  if (!written.some(({ text }) => mention.test(text))) return undefined;
  throw containerError(
    container,
    'COMMAND_UNKNOWN',
    `a script or another program starts ${profile.name}, so its arguments cannot be known`,
    `Make ${profile.program} the container's command, and write $(NAME) for a variable.`,
  );
}

function fileName(word: Resolved | undefined): string {
  return word?.text.split('/').at(-1) ?? '';
}

function withoutInit(words: readonly Resolved[]): readonly Resolved[] {
  const start = words.findIndex((word) => !INIT.test(fileName(word)));
  return words.slice(Math.max(0, start));
}

/** The words of `sh -c SCRIPT`, if the script is a single command with only literal words. */
function shellWords([shell, options, script]: readonly Resolved[]): Resolved[] | undefined {
  if (!SHELL.test(fileName(shell)) || !/^-[eux]*c[eux]*$/.test(options?.text ?? '') || !script) return undefined;
  const line = script.text.replaceAll('\\\n', '').trim();
  if (/[^ \t]/.test(line.replace(PLAIN_PIECE, ''))) return undefined;
  return (line.match(PLAIN_WORD) ?? []).map((word) => {
    const text = word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2');
    return { ...script, text, secrets: script.secrets.filter((secret) => text.includes(secret)) };
  });
}
