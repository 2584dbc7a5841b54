import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { type JsonMap, isEmpty, isMap } from '../../model/object/value.ts';
import { parseYaml } from '../../model/yaml/read.ts';
import { splitFlag } from './command-line.ts';
import type { Effective, Launch } from './launch.ts';
import type { Profile } from './profile.ts';
import type { Runner } from './runner.ts';
import { scrubMessage } from './scrub.ts';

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
    if (error instanceof FieldwiseError) return undefined;
    throw error;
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
