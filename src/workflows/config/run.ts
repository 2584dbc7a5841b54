// The entries of `config generate` and `config defaults`, and the parts that their drop-ins share.
import { type Notice, FieldwiseError } from '../../model/errors/errors.ts';
import { type Manifest, identityOf, label } from '../../model/object/identity.ts';
import { firstOf } from '../../model/text/words.ts';
import { parseYaml } from '../../model/yaml/read.ts';
import type { FullHost, Host } from '../host.ts';
import { type OutputFile, fileNames, manifestFiles } from '../rewrite/file-names.ts';
import { type FolderOptions, openFolder } from '../rewrite/run.ts';
import { type Source, loadManifests } from '../sources.ts';
import { type ConfigDefaultsResult, reduceConfigs } from './defaults.ts';
import { toDescriptor } from './descriptor/descriptor.ts';
import type { ConfigMethod } from './effective.ts';
import { type GenerateResult, generateConfigs } from './generate.ts';
import type { UnknownFilePolicy } from './launch/launch.ts';

export interface ConfigOptions extends FolderOptions {
  readonly exec?: string;
  readonly descriptor?: string;
  readonly image?: string;
  readonly mark?: boolean;
}

export const NO_WORKLOAD = 'no workload in the input runs Mimir';

/** The effective configuration of each Mimir container. */
export async function runConfigGenerate(
  sources: readonly Source[],
  options: ConfigOptions,
  host: FullHost,
): Promise<OutputFile[]> {
  const folder = await openFolder(sources, toolsOf(options), options, host);
  const manifests = await loadManifests(sources, 'desired', host, { required: true });
  const files = await generateFiles(manifests, options, host, 'fail');
  if (!files.length) {
    throw new FieldwiseError('NO_WORKLOAD', NO_WORKLOAD, {
      hint: 'Pass rendered manifests in which a container has the image grafana/mimir, from any registry.',
    });
  }
  // Configurations must not replace the manifests that they came from.
  await folder?.writeBeside(files, pathsOf(manifests));
  return files;
}

/** Effective configurations, with their default values removed or marked. */
export async function runConfigDefaults(
  sources: readonly Source[],
  options: ConfigOptions,
  host: FullHost,
): Promise<OutputFile[]> {
  const folder = await openFolder(sources, toolsOf(options), options, host);
  const configs = await loadManifests(sources, 'literal', host, { required: true });
  folder?.checkInput(configs);
  const files = await reduceFiles(configs, options, host);
  await folder?.writeFiles(files);
  return files;
}

export async function generateFiles(
  manifests: readonly Manifest[],
  options: ConfigOptions,
  host: FullHost,
  unknownFile: UnknownFilePolicy,
): Promise<OutputFile[]> {
  const result = await generateConfigs(manifests, await methodOf(options, host), { unknownFile });
  const named = result.configs.map(({ workload, caveats }) => [label(identityOf(workload.object)), caveats] as const);
  warnOnce(result.caveats, named, host);
  return madeFrom(manifests, generatedFiles(result));
}

export async function reduceFiles(
  configs: readonly Manifest[],
  options: ConfigOptions,
  host: FullHost,
): Promise<OutputFile[]> {
  const result = await reduceConfigs(configs, await methodOf(options, host), options);
  const named = result.configs.map(({ input, caveats }) => [input.source.file, caveats] as const);
  warnOnce(result.caveats, named, host);
  return madeFrom(configs, reducedFiles(result));
}

/** The files that the options name, which replacing the output folder must not delete. */
export function toolsOf({ exec, descriptor }: ConfigOptions): string[] {
  return [exec, descriptor].filter((file) => file !== undefined);
}

async function methodOf({ exec, descriptor }: ConfigOptions, { files, runner }: FullHost): Promise<ConfigMethod> {
  // An unset shell variable must not fall back on running containers.
  if (exec === '' || descriptor === '')
    throw new FieldwiseError('USAGE', `--${exec === '' ? 'exec' : 'descriptor'} is empty`);
  if (exec || !descriptor) return { kind: exec ? 'program' : 'image', runner: await runner(exec) };
  const value = parseYaml(await files.read(descriptor), descriptor);
  return { kind: 'descriptor', descriptor: toDescriptor(value, descriptor) };
}

/** A configuration may hold values from any input file, so its file mode has to be as strict as any of theirs. */
function madeFrom(inputs: readonly Manifest[], files: readonly OutputFile[]): OutputFile[] {
  const sources = pathsOf(inputs);
  return files.map((file) => ({ ...file, sources }));
}

function pathsOf(manifests: readonly Manifest[]): string[] {
  return [...new Set(manifests.map(({ source }) => source.file))];
}

/** The workloads of one installation share a configuration file and its caveats, so each caveat is printed once. */
function warnOnce(general: readonly Notice[], named: (readonly [string, readonly Notice[]])[], { warn }: Host): void {
  const namesByMessage = new Map<string, Set<string>>();
  for (const [name, caveats] of named)
    for (const { message } of caveats)
      namesByMessage.set(message, (namesByMessage.get(message) ?? new Set()).add(name));
  for (const { message } of general) warn(message);
  for (const [message, names] of namesByMessage) warn(`${firstOf([...names], 1)}: ${message}`);
}

/** `config-` and the workload's file name. All but the last container of a workload get their own name added. */
export function generatedFiles({ configs }: GenerateResult): OutputFile[] {
  const workloads = [...new Set(configs.map(({ workload }) => workload))];
  const names = new Map(fileNames(workloads).map((name, index) => [workloads[index], name]));
  return manifestFiles(
    configs.map(({ workload, container, config }, index) => {
      const suffix = configs[index + 1]?.workload === workload ? `-${container.replace(/[^\w-]/g, '_')}` : '';
      const file = `config-${names.get(workload)}`.replace(/(?=\.\w+$)/, suffix);
      return { object: config, source: { file, line: 1 } };
    }),
  );
}

/** Each configuration under the name of the file that it was read from. */
function reducedFiles({ configs }: ConfigDefaultsResult): OutputFile[] {
  return manifestFiles(configs.map(({ input, config }) => ({ object: config, source: input.source })));
}
