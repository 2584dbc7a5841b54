// What the stand-ins for k8s-diff's four programs share: their start-up, exit codes and input folders.
import { listFiles, readText } from '../../io/sources.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { Manifest } from '../../model/object/identity.ts';
import { parseManifests } from '../../model/yaml/manifests.ts';
import { printable } from '../../report/printable.ts';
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

/** The objects in the YAML files of a folder, or in one file. Each other file is named on stderr and skipped. */
export async function readInputDir(
  dir: string,
  parse: (text: string, file: string) => Manifest[] = parseManifests,
): Promise<Manifest[]> {
  const manifests: Manifest[][] = [];
  for (const file of listFiles(dir)) {
    if (/\.ya?ml$/i.test(file)) manifests.push(parse(await readText(file), file));
    else process.stderr.write(`${printable(file)}: skipping non-yaml file\n`);
  }
  return manifests.flat();
}
