import { writeOutputDir } from '../../io/output-dir.ts';
import { readSources } from '../../io/sources.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { printable } from '../../report/printable.ts';
import type { OutputFile } from '../../workflows/rewrite/file-names.ts';
import { print } from '../terminal.ts';
import { type ReduceFlags, NO_WORKLOAD, defaultsFiles, generateFiles, toolsOf } from './config-run.ts';

export interface ConfigFlags extends ReduceFlags {
  readonly filename: readonly string[];
  readonly outputDir?: string;
}

export async function configGenerate(flags: ConfigFlags): Promise<void> {
  const manifests = await readSources(flags.filename);
  const files = await generateFiles(manifests, flags, 'fail');
  if (!files.length)
    throw new FieldwiseError('NO_WORKLOAD', NO_WORKLOAD, {
      hint: 'Pass rendered manifests in which a container has the image grafana/mimir, from any registry.',
    });
  // Configurations are no replacement for the manifests that they came from.
  const keep = new Set([...manifests.map(({ source }) => source.file), ...toolsOf(flags)]);
  if (flags.outputDir === undefined) return printFiles(files);
  writeOutputDir(flags.outputDir, files, { keep: [...keep] });
}

export async function configDefaults(flags: ConfigFlags): Promise<void> {
  const inputs = await readSources(flags.filename);
  if (!inputs.length)
    throw new FieldwiseError('NO_OBJECTS', `no configuration in ${flags.filename.join(', ')}`, {
      hint: 'Pass what "fieldwise config generate" wrote.',
    });
  const files = await defaultsFiles(inputs, flags);
  if (flags.outputDir === undefined) return printFiles(files);
  writeOutputDir(flags.outputDir, files, { inputs, keep: toolsOf(flags) });
}

function printFiles(files: readonly OutputFile[]): void {
  print(files.map(({ name, text }) => `# ${printable(name)}\n${text}`).join('---\n'));
}
