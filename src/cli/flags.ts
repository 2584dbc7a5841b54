import { type Command, Option } from 'commander';

/** A flag that may be given several times. Its value is a list, or undefined when it was not given. */
export function repeatable(flags: string, description: string): Option {
  return new Option(flags, description).argParser((value, earlier?: readonly string[]) => [...(earlier ?? []), value]);
}

export function filenameFlag(): Option {
  return repeatable('-f, --filename <source>', 'manifests: a file, a folder, or - for stdin (repeatable)');
}

export type ReportFormat = 'text' | 'json' | 'yaml';

/** The flags of every command that prints a report. */
export interface ReportFlags {
  readonly output: ReportFormat;
  readonly showSecrets?: boolean;
}

export function addReportFlags(command: Command): Command {
  const formats: readonly ReportFormat[] = ['text', 'json', 'yaml'];
  return command
    .addOption(new Option('-o, --output <format>', 'the form of the report').choices(formats).default('text'))
    .option('--show-secrets', 'show the values of Secrets, which are otherwise masked');
}

/** The flags that say which schemas to read objects by. */
export interface SchemaFlags {
  readonly crds?: readonly string[];
  readonly kubeVersion?: string;
}

export function addSchemaFlags(command: Command): Command {
  return command
    .addOption(repeatable('--crds <source>', 'more CustomResourceDefinitions than the input holds (repeatable)'))
    .option('--kube-version <version>', 'the Kubernetes version to model (default: 1.34)');
}

export function namespaceFlag(): Option {
  return new Option('-n, --namespace <name>', 'the namespace of objects that state none');
}
