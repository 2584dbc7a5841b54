import { type Command, InvalidArgumentError, Option } from 'commander';
import { type Format, DEFAULT_MAX_LENGTH, FORMATS, MIN_MAX_LENGTH } from '../report/formats/names.ts';

/** A flag that may be given several times. Its value is a list, or undefined when it was not given. */
export function repeatable(flags: string, description: string): Option {
  return new Option(flags, description).argParser((value, earlier?: readonly string[]) => [...(earlier ?? []), value]);
}

export function filenameFlag(): Option {
  return repeatable('-f, --filename <source>', 'manifests: a file, a folder, or - for stdin (repeatable)');
}

/** kubectl's flag. */
export function recursiveFlag(description = 'changes nothing: subfolders are always read'): Option {
  return new Option('-R, --recursive', description);
}

export type ReportFormat = 'text' | 'json' | 'yaml';

/** The flags of every command that prints a report. */
export interface ReportFlags {
  readonly output: ReportFormat;
  readonly showSecrets?: boolean;
}

/** The flags of a command whose report is also read in a pull request or a browser. */
export interface ReviewFlags extends Omit<ReportFlags, 'output'> {
  readonly output: Format;
  readonly maxLength?: number;
}

const REPORT_FORMATS: readonly ReportFormat[] = ['text', 'json', 'yaml'];

export function addReportFlags(command: Command, formats: readonly Format[] = REPORT_FORMATS): Command {
  return command
    .addOption(new Option('-o, --output <format>', 'the form of the report').choices(formats).default('text'))
    .option('--show-secrets', 'show the values of Secrets and other credentials, which are otherwise masked');
}

export function addReviewFlags(command: Command): Command {
  const description = `cut a Markdown report to this length (default: ${DEFAULT_MAX_LENGTH})`;
  return addReportFlags(command, FORMATS).option('--max-length <characters>', description, maxLength);
}

function maxLength(word: string): number {
  if (/^\d+$/.test(word) && Number(word) >= MIN_MAX_LENGTH) return Number(word);
  throw new InvalidArgumentError(`It must be a whole number, ${MIN_MAX_LENGTH} or more.`);
}

/** The flags that say which schemas to read objects by. */
export interface SchemaFlags {
  readonly crds?: readonly string[];
  readonly kubeVersion?: string;
}

export function addSchemaFlags(command: Command): Command {
  return command
    .addOption(repeatable('--crds <source>', 'more CustomResourceDefinitions than the input holds (repeatable)'))
    .option(
      '--kube-version <version>',
      "the Kubernetes version to model, 1.29 to 1.34 (default: a cluster's own, or 1.34)",
    );
}

export function namespaceFlag(description = 'the namespace of objects that state none'): Option {
  return new Option('-n, --namespace <name>', description);
}

/** Reads the name of a field manager. */
export function managerName(name: string): string {
  if (!/^\P{C}+$/u.test(name) || Buffer.byteLength(name) > 128) {
    throw new InvalidArgumentError('The server takes 1 to 128 bytes of printable characters.');
  }
  return name;
}
