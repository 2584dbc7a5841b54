import type { Notice } from '../../../model/errors/errors.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import { goBoolean } from '../../../model/yaml/go-text.ts';
import type { Profile } from '../profile.ts';
import { programArguments, splitFlag, strayArgument } from './command-line.ts';
import { type Container, type Stores, containerError } from './containers.ts';
import { type Resolved, environmentOf, literal } from './environment.ts';
import { expandEnv } from './expand-env.ts';
import { mountedFile } from './mounts.ts';

/** All that decides a program's configuration. Variables are already replaced, so it needs no environment. */
export interface Launch {
  readonly image: string;
  /** The arguments, without the flags that name, expand or print the configuration file. */
  readonly args: readonly Resolved[];
  readonly file?: Resolved;
}

export interface ResolvedLaunch extends Launch {
  readonly caveats: readonly Notice[];
}

/** The configuration that a launch leads to. */
export interface Effective {
  readonly config: JsonMap;
  readonly caveats: readonly Notice[];
}

/** What to do when no ConfigMap or Secret puts a file at the path: it may be in the image, or be written at start. */
export type UnknownFilePolicy = 'fail' | 'warn';

/** How a container starts the application, or undefined when its command runs something else. */
export function resolveLaunch(
  container: Container,
  stores: Stores,
  profile: Profile,
  unknownFile: UnknownFilePolicy,
): ResolvedLaunch | undefined {
  const environment = environmentOf(container, stores);
  const words = programArguments(container, environment, profile);
  if (!words) return undefined;
  const { path, expand, rest } = takeFileFlags(words, container, profile);
  const { args, stray } = untilStray(rest, profile);
  const launch = { image: container.image, args };
  const caveats = [...[path, ...args].flatMap((word) => word.caveats), ...stray];
  if (!path.text) return { ...launch, caveats };

  const mounted = mountedFile(path.text, container, stores, environment);
  if ('text' in mounted) {
    const file = expand
      ? expandEnv(mounted.text, environment, profile.stripsNewlines(container.image))
      : literal(mounted.text);
    return { ...launch, file, caveats: [...caveats, ...file.caveats] };
  }
  const code = 'CONFIG_FILE_UNKNOWN';
  const message = `cannot read ${path.secrets.length ? 'the configuration file' : path.text}: ${mounted.unknown}`;
  if (unknownFile === 'fail')
    throw containerError(container, code, message, `Check -${profile.flags.file} against the container's mounts.`);
  return { ...launch, caveats: [...caveats, { code, message: `${message}; the result has only flags and defaults` }] };
}

/** The program reads these flags from every argument, even after a stray one, and the last of each wins. */
function takeFileFlags(
  words: readonly Resolved[],
  container: Container,
  { flags }: Profile,
): { path: Resolved; expand: boolean; rest: Resolved[] } {
  const taken = { path: literal(''), expand: false, rest: [] as Resolved[] };
  const invalid = (message: string): Error => containerError(container, 'INVALID_FLAG', message);
  const queue = words.values();
  for (const word of queue) {
    const { name, value } = splitFlag(word.text) ?? {};
    if (name === flags.file) {
      const path = value === undefined ? queue.next().value : { ...word, text: value };
      if (!path) throw invalid(`-${name} has no value`);
      taken.path = path;
    } else if (name === flags.expandEnv) {
      const expand = goBoolean(value ?? 'true');
      if (expand === undefined) throw invalid(`-${name} is neither true nor false`);
      taken.expand = expand;
    } else if (name !== flags.print) taken.rest.push(word);
  }
  return taken;
}

/** Cuts the arguments at the first that can be neither a flag nor a flag's value. */
function untilStray(words: readonly Resolved[], profile: Profile): { args: readonly Resolved[]; stray: Notice[] } {
  let previous: ReturnType<typeof splitFlag>;
  let mayBeValue = false;
  for (const [index, { text }] of words.entries()) {
    const flag = splitFlag(text);
    if (!flag && !mayBeValue) return { args: words.slice(0, index), stray: [strayArgument(previous?.name, profile)] };
    mayBeValue = flag !== undefined && flag.value === undefined;
    previous = flag ?? previous;
  }
  return { args: words, stray: [] };
}
