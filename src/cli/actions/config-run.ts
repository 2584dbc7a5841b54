// What `fieldwise config` shares with the drop-ins config-generate and config-defaults.
import { readText } from '../../io/files/read.ts';
import { containerRunner, localRunner } from '../../io/programs/runners.ts';
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { firstOf } from '../../model/text/words.ts';
import { parseYaml } from '../../model/yaml/read.ts';
import { reduceConfigs } from '../../workflows/config/config-defaults.ts';
import { generatedFiles, reducedFiles } from '../../workflows/config/config-files.ts';
import { generateConfigs } from '../../workflows/config/config-generate.ts';
import { toDescriptor } from '../../workflows/config/descriptor.ts';
import type { ConfigMethod } from '../../workflows/config/effective.ts';
import type { UnknownFilePolicy } from '../../workflows/config/launch.ts';
import type { OutputFile } from '../../workflows/rewrite/file-names.ts';
import { warn } from '../terminal.ts';

export interface MethodFlags {
  readonly exec?: string;
  readonly descriptor?: string;
}

export interface ReduceFlags extends MethodFlags {
  readonly image?: string;
  readonly mark?: boolean;
}

export const NO_WORKLOAD = 'no workload in the input runs Mimir';

/** The effective configurations as files. Their caveats go to stderr. */
export async function generateFiles(
  manifests: readonly Manifest[],
  flags: MethodFlags,
  unknownFile: UnknownFilePolicy,
): Promise<OutputFile[]> {
  const result = await generateConfigs(manifests, await methodOf(flags), { unknownFile });
  const subjects = result.configs.map(
    ({ workload, caveats }) => [label(identityOf(workload.object)), caveats] as const,
  );
  warnOnce(result.caveats, subjects);
  return generatedFiles(result);
}

/** The configurations as files, with their defaults removed or marked. Their caveats go to stderr. */
export async function defaultsFiles(configs: readonly Manifest[], flags: ReduceFlags): Promise<OutputFile[]> {
  const result = await reduceConfigs(configs, await methodOf(flags), { mark: flags.mark, image: flags.image });
  const subjects = result.configs.map(({ input, caveats }) => [input.source.file, caveats] as const);
  warnOnce(result.caveats, subjects);
  return reducedFiles(result);
}

/** The files that the flags name, which replacing the output folder must not delete. */
export function toolsOf({ exec, descriptor }: MethodFlags): string[] {
  return [exec, descriptor].filter((file) => file !== undefined);
}

async function methodOf({ exec, descriptor }: MethodFlags): Promise<ConfigMethod> {
  // An unset shell variable must not fall back on running containers.
  if (exec === '' || descriptor === '')
    throw new FieldwiseError('USAGE', `--${exec === '' ? 'exec' : 'descriptor'} is empty`);
  if (exec) return { kind: 'program', runner: localRunner(exec) };
  if (!descriptor) return { kind: 'image', runner: containerRunner() };
  return {
    kind: 'descriptor',
    descriptor: toDescriptor(parseYaml(await readText(descriptor), descriptor), descriptor),
  };
}

/** The workloads of one installation share a file, and so its caveats: each is said once. */
function warnOnce(general: readonly Notice[], subjects: readonly (readonly [string, readonly Notice[]])[]): void {
  const namesByMessage = new Map<string, Set<string>>();
  for (const [name, caveats] of subjects)
    for (const { message } of caveats)
      namesByMessage.set(message, (namesByMessage.get(message) ?? new Set()).add(name));
  for (const { message } of general) warn(message);
  for (const [message, names] of namesByMessage) warn(`${firstOf([...names], 1)}: ${message}`);
}
