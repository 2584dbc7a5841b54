import { type OutputDir, openOutputDir, writeOutputDir } from '../../io/files/output-dir.ts';
import { readRequired } from '../../io/files/read.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { printable } from '../../report/parts/printable.ts';
import type { OutputFile } from '../../workflows/rewrite/file-names.ts';
import { print } from '../terminal.ts';
import { type ReduceFlags, NO_WORKLOAD, defaultsFiles, generateFiles, toolsOf } from './config-run.ts';
import { checkInput, madeFrom, pathsOf, writeFiles } from './output-folder.ts';

export interface ConfigFlags extends ReduceFlags {
  readonly filename: readonly string[];
  readonly outputDir?: string;
  readonly overwrite?: boolean;
}

export async function configGenerate(flags: ConfigFlags): Promise<void> {
  const folder = openFolder(flags);
  const manifests = await readRequired(flags.filename);
  const files = await generateFiles(manifests, flags, 'fail');
  if (!files.length)
    throw new FieldwiseError('NO_WORKLOAD', NO_WORKLOAD, {
      hint: 'Pass rendered manifests in which a container has the image grafana/mimir, from any registry.',
    });
  if (!folder) return printFiles(files);
  // Configurations are no replacement for the manifests that they came from.
  await writeOutputDir({ ...folder, keep: [...pathsOf(manifests), ...toolsOf(flags)] }, madeFrom(manifests, files));
}

export async function configDefaults(flags: ConfigFlags): Promise<void> {
  const folder = openFolder(flags);
  const inputs = await readRequired(flags.filename);
  if (folder) checkInput(folder, inputs);
  const files = await defaultsFiles(inputs, flags);
  if (!folder) return printFiles(files);
  await writeFiles(folder, flags.filename, madeFrom(inputs, files));
}

function openFolder({ outputDir, overwrite, ...method }: ConfigFlags): OutputDir | undefined {
  return outputDir === undefined ? undefined : openOutputDir(outputDir, { overwrite, keep: toolsOf(method) });
}

function printFiles(files: readonly OutputFile[]): void {
  print(files.map(({ name, text }) => `# ${printable(name)}\n${text}`).join('---\n'));
}
