// What the stand-ins for k8s-diff's four programs share: their start-up, exit codes and input folders.
import { basename } from 'node:path';
import { type OutputDir, openOutputDir } from '../../io/files/output-dir.ts';
import { checkInput } from '../../io/files/output-folder.ts';
import { MARKER } from '../../io/files/output-record.ts';
import { listFiles, readText } from '../../io/files/read.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { parseManifests } from '../../model/yaml/manifests.ts';
import { printable } from '../../report/parts/printable.ts';
import { describeError, tolerateClosedPipe, warn } from '../terminal.ts';
import { type GoFlags, type GoValues, describeGoFlags, parseGoFlags } from './go-flags.ts';

export interface DropIn<Flags extends GoFlags> {
  readonly name: string;
  /** One sentence for the help. */
  readonly summary: string;
  readonly flags: Flags;
  /** Where the original prints a failure. */
  readonly errorsTo: 'stdout' | 'stderr';
  readonly run: (values: GoValues<Flags>) => Promise<void>;
}

export const OVERWRITE_FLAG = {
  overwrite: { type: 'boolean', help: 'let -output-dir replace manifests that no earlier run wrote' },
} as const;

export const FOLDER_FLAGS = {
  'input-dir': { type: 'string', required: true, help: 'the folder to read' },
  'output-dir': { type: 'string', required: true, help: 'the folder to replace with the result' },
  ...OVERWRITE_FLAG,
} as const;

/** An error in how the flags go together. It is printed on stderr with the usage, and exits 1. */
export function usageError(message: string): FieldwiseError {
  return new FieldwiseError('USAGE', message);
}

/** Runs a program and sets the exit code as the originals do: 2 for a flag that cannot be read, 1 for any failure. */
export async function runDropIn<const Flags extends GoFlags>(
  program: DropIn<Flags>,
  args: readonly string[],
): Promise<void> {
  tolerateClosedPipe();
  const usage = `Usage: ${program.name} [flags]\n\n${program.summary}\n\n${describeGoFlags(program.flags)}`;
  try {
    const { values, rest, help } = parseGoFlags(args, program.flags);
    if (help) return void process.stderr.write(usage);
    if (rest.length) warn(`${JSON.stringify(rest[0])} is not a flag, so it and all that follows are ignored`);
    for (const [name, { required }] of Object.entries(program.flags))
      if (required && String(values[name]) === '') throw usageError(`-${name} is required`);
    await program.run(values);
  } catch (error) {
    const code = error instanceof FieldwiseError ? error.code : undefined;
    if (code === 'BAD_FLAG' || code === 'USAGE') process.stderr.write(`${describeError(error)}\n${usage}`);
    else process[program.errorsTo].write(describeError(error));
    process.exitCode = code === 'BAD_FLAG' ? 2 : 1;
  }
}

interface Folders {
  readonly inputs: Manifest[];
  /** The files that were read, which the output may replace. */
  readonly read: readonly string[];
  readonly output: OutputDir;
}

/**
 * Opens the output folder, and reads the objects in the YAML files of the input folder, or in one file.
 * Each other file is named on stderr and skipped.
 */
export async function openFolders(
  flags: { readonly 'input-dir': string; readonly 'output-dir': string; readonly overwrite: boolean },
  keep: readonly string[] = [],
  parse: (text: string, file: string) => Manifest[] = parseManifests,
): Promise<Folders> {
  const output = openOutputDir(flags['output-dir'], { overwrite: flags.overwrite, keep, unmarked: true });
  const [read, manifests]: [string[], Manifest[][]] = [[], []];
  for (const file of listFiles(flags['input-dir'])) {
    if (/\.ya?ml$/i.test(file)) {
      read.push(file);
      manifests.push(parse(await readText(file), file));
    } else if (basename(file) !== MARKER) process.stderr.write(`${printable(file)}: skipping non-yaml file\n`);
  }
  const inputs = manifests.flat();
  checkInput(output, inputs);
  return { inputs, read, output };
}
