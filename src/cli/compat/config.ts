// The stand-ins for k8s-diff's config-generate and config-defaults.
import { writeOutputDir } from '../../io/files/output-dir.ts';
import { type ConfigOptions, NO_WORKLOAD, generateFiles, reduceFiles, toolsOf } from '../../workflows/config/run.ts';
import { withHost } from '../job.ts';
import { warn } from '../terminal.ts';
import { type DropIn, FOLDER_FLAGS, openFolders, usageError } from './drop-in.ts';
import type { GoValues } from './go-flags.ts';

const FLAGS = {
  ...FOLDER_FLAGS,
  exec: { type: 'string', help: 'run this local Mimir, not an image' },
  descriptor: { type: 'string', help: "run nothing: work it out from Mimir's config-descriptor.json" },
} as const;

const DEFAULTS_FLAGS = {
  ...FLAGS,
  image: { type: 'string', help: 'take the defaults from this image (default: grafana/mimir:2.0.0)' },
} as const;

export const CONFIG_GENERATE: DropIn<typeof FLAGS> = {
  name: 'config-generate',
  summary: 'Writes the effective configuration of each workload that runs Mimir.',
  flags: FLAGS,
  errorsTo: 'stderr',
  run: async (values) => {
    const method = methodFlags(values);
    const { inputs, read, output } = await openFolders(values, toolsOf(method));
    const files = await withHost({}, (host) => generateFiles(inputs, method, host, 'warn'));
    if (!files.length) warn(NO_WORKLOAD);
    // In place, the manifests give way to their configurations, but never to an empty folder.
    await writeOutputDir(files.length ? output : { ...output, keep: [...read, ...toolsOf(method)] }, files, read);
  },
};

export const CONFIG_DEFAULTS: DropIn<typeof DEFAULTS_FLAGS> = {
  name: 'config-defaults',
  summary: 'Marks the default values in the configurations that config-generate wrote.',
  flags: DEFAULTS_FLAGS,
  errorsTo: 'stderr',
  run: async (values) => {
    const method = methodFlags(values, values.image);
    const { inputs, read, output } = await openFolders(values, toolsOf(method));
    const files = await withHost({}, (host) =>
      reduceFiles(inputs, { ...method, image: values.image || undefined, mark: true }, host),
    );
    await writeOutputDir(output, files, read);
  },
};

function methodFlags({ exec, descriptor }: GoValues<typeof FLAGS>, image = ''): ConfigOptions {
  const given = Object.entries({ exec, descriptor, image }).flatMap(([name, value]) => (value ? [`-${name}`] : []));
  if (given.length > 1) throw usageError(`${given.join(' and ')} cannot be used together`);
  return { exec: exec || undefined, descriptor: descriptor || undefined };
}
