import { type Notice, FieldwiseError, orElse } from '../../model/errors/errors.ts';
import { type JsonMap, isEmpty, isMap } from '../../model/object/value.ts';
import { parseYaml } from '../../model/yaml/read.ts';
import { splitFlag } from './launch/command-line.ts';
import type { Effective, Launch } from './launch/launch.ts';
import type { Profile } from './profile.ts';

/** The configuration that the program itself prints. */
export async function printConfig(launch: Launch, runner: Runner, profile: Profile): Promise<Effective> {
  const { args, caveats } = maskedArguments(launch, profile);
  const { exitCode, stdout, stderr, engineFailure } = await runner.run({
    image: launch.image,
    // The print flag goes first. Go ignores flags after a stray argument, and the server would then start.
    args: [`-${profile.flags.print}`, ...args],
    file: launch.file && { flag: `-${profile.flags.file}`, text: launch.file.text },
  });
  if (engineFailure)
    throw new FieldwiseError('ENGINE_FAILED', engineFailure.message, {
      hint: `${scrubMessage(stderr, launch)}\n${engineFailure.hint}`,
    });
  if (exitCode !== 0)
    throw new FieldwiseError('PROGRAM_FAILED', `${profile.name} did not print its configuration (exit ${exitCode})`, {
      hint: scrubMessage(stderr, launch) || 'It gave no reason.',
    });
  const config = readPrinted(stdout);
  if (config) return { config, caveats };
  throw new FieldwiseError('PROGRAM_FAILED', 'the program printed something other than a configuration', {
    hint: `Check that it is ${profile.name}, and that no flag asks for its version or help.`,
  });
}

function readPrinted(stdout: string): JsonMap | undefined {
  try {
    const printed = parseYaml(stdout, 'the output');
    return isMap(printed) && !isEmpty(printed) ? printed : undefined;
  } catch (error) {
    return orElse(undefined)(error);
  }
}

/** Masks the values of secret flags, since any user can list a process's arguments. The program prints them masked. */
function maskedArguments(launch: Launch, profile: Profile): { args: string[]; caveats: Notice[] } {
  const caveats: Notice[] = [];
  let awaitingValue: string | undefined;
  const args = launch.args.map(({ text, secrets }) => {
    const isValue = awaitingValue !== undefined && (profile.flags.secret.test(awaitingValue) || !splitFlag(text));
    const flag = isValue ? { name: awaitingValue, value: text } : splitFlag(text);
    awaitingValue = flag?.value === undefined ? flag?.name : undefined;
    if (flag?.name && flag.value && profile.flags.secret.test(flag.name))
      return isValue ? profile.mask : `-${flag.name}=${profile.mask}`;
    if (secrets.some(Boolean)) {
      const what = flag?.name && !secrets.some((secret) => flag.name?.includes(secret)) ? `-${flag.name}` : 'a flag';
      const message = `${what} holds a Secret's value, which this machine's process list shows during the run; --descriptor starts no process`;
      caveats.push({ code: 'SECRET_IN_ARGUMENTS', message });
    }
    return text;
  });
  return { args, caveats };
}

/** One short run of an application's own program. It gets nothing from a manifest's environment. */
export interface RunRequest {
  /** The image that holds the program. A runner that has its own copy of the program ignores it. */
  readonly image: string;
  readonly args: readonly string[];
  /** A file for the program to read. The runner stores it and puts `flag=path` before `args`. */
  readonly file?: { readonly flag: string; readonly text: string };
}

export interface RunResult {
  readonly exitCode: number;
  readonly stdout: string;
  /** May quote the program's input, secrets included. */
  readonly stderr: string;
  /** Set when it was the container engine that failed, so that `stderr` is its message and not the program's. */
  readonly engineFailure?: { readonly message: string; readonly hint: string };
}

/** Runs a program to its end. It rejects with a FieldwiseError when the program cannot start or does not end. */
export interface Runner {
  run(request: RunRequest): Promise<RunResult>;
}

const MASK = '***';
const MAX_LINES = 12;
const MAX_WIDTH = 400;
/** The ways in which Go programs quote a value. YAML errors truncate the value, so it cannot be found by its text. */
const QUOTED = /`[^]*?`(?= into |$)|`[^`]*`|"(?:[^"\\]|\\.)*"|(?<!\w)'[^'\n]*'/gm;
const WORD = /[^\s"'`,;:=@()[\]{}]+/g;

/** Masks the values that a launch took from Secrets. A message may quote one as part of a flag's name or a key. */
export function withoutSecrets(message: string, launch: Launch): string {
  return secretsOf(launch)
    .filter((secret) => secret.length > 3)
    .reduce((text, secret) => text.replaceAll(secret, MASK), message);
}

function secretsOf({ args, file }: Launch): string[] {
  return [...args, ...(file ? [file] : [])].flatMap((part) => part.secrets);
}

/** A program's error output with its input masked: all quoted text, and every word of any value. */
function scrubMessage(stderr: string, launch: Launch): string {
  const { args, file } = launch;
  const values = [
    ...secretsOf(launch),
    ...args.map(({ text }) => (splitFlag(text) ? (splitFlag(text)?.value ?? '') : text)),
    ...(file?.text.split('\n') ?? []).map((line) => line.replace(/^[\s-]*(?:#.*|[\w.-]+:(?=\s|$))/, '')),
  ];
  // A short number is more likely to be the line of the error than a secret.
  const words = new Set(values.flatMap((value) => value.match(WORD) ?? []).filter((word) => !/^\d{1,3}$/.test(word)));
  const lines = withoutSecrets(stderr, launch)
    .replace(QUOTED, MASK)
    .replace(WORD, (word) => (words.has(word) || words.has(word.replace(/\.$/, '')) ? MASK : word))
    .split(/\r?\n/)
    .filter((line) => line.trim());
  // Both ends are kept: a bad flag is named before a page of usage, and a container's error after the download log.
  const shown =
    lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES / 2), '…', ...lines.slice(-MAX_LINES / 2)] : lines;
  return shown.map((line) => `  ${line.slice(0, MAX_WIDTH)}`).join('\n');
}
