import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ClusterFlags } from '../io/cluster/options.ts';
import type { GateOverrides } from '../model/schema/feature-gates.ts';
import { type Format, DEFAULT_MAX_LENGTH, FORMATS, MIN_MAX_LENGTH } from '../report/formats/names.ts';
import type { OutputFlags } from './job.ts';

/** A job's options as they are parsed, with the flags that only the command line has. */
export type Flags<Options> = Options & ClusterFlags & OutputFlags;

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

export function kustomizeFlag(): Option {
  return repeatable('-k, --kustomize <dir>', 'a folder with a kustomization file (repeatable)');
}

export function overwriteFlag(): Option {
  return new Option('--overwrite', 'let --output-dir replace manifests that no earlier run wrote');
}

export function clientFlag(description: string): Option {
  return new Option('--client <name>', description).choices(['kubectl', 'api', 'argocd', 'flux']);
}

/** The flags that give a GitOps controller's settings. */
export function addAppFlags(command: Command): Command {
  return command
    .addOption(repeatable('--app-file <file>', 'a file that holds the Application or Kustomization (repeatable)'))
    .addOption(repeatable('--sync-option <key=value>', "an Argo CD sync option, over the Application's (repeatable)"));
}

export function truth(word: string): boolean {
  if (word !== 'true' && word !== 'false') throw new InvalidArgumentError('It must be true or false.');
  return word === 'true';
}

const REPORT_FORMATS: readonly Format[] = ['text', 'json', 'yaml'];

export function addReportFlags(command: Command, formats: readonly Format[] = REPORT_FORMATS): Command {
  return command
    .addOption(new Option('-o, --output <format>', 'the form of the report').choices(formats).default('text'))
    .option('--show-secrets', 'show the values of Secrets and other credentials, which are otherwise masked');
}

export function addReviewFlags(command: Command): Command {
  const description = `cut a Markdown report to this length (default: ${DEFAULT_MAX_LENGTH})`;
  return addReportFlags(command, FORMATS)
    .option('--summary', 'give one line an object')
    .addOption(new Option('--full', 'give each change by itself, and the contents of new objects').conflicts('summary'))
    .option('--max-length <characters>', description, maxLength);
}

function maxLength(word: string): number {
  if (/^\d+$/.test(word) && Number(word) >= MIN_MAX_LENGTH) return Number(word);
  throw new InvalidArgumentError(`It must be a whole number, ${MIN_MAX_LENGTH} or more.`);
}

export function addSchemaFlags(command: Command): Command {
  return command
    .addOption(repeatable('--crds <source>', 'more CustomResourceDefinitions than the input holds (repeatable)'))
    .option(
      '--kube-version <version>',
      "the Kubernetes version to model, 1.29 to 1.37 (default: a cluster's own, or 1.34)",
    )
    .option('--feature-gates <A=true,B=false>', "as the API server's own flag (repeatable)", featureGates);
}

function featureGates(list: string, earlier?: GateOverrides): GateOverrides {
  const pairs = list.split(',').flatMap((pair) => {
    if (!pair.trim()) return [];
    const [, name, value] = /^\s*(\w+)\s*=\s*(true|false)\s*$/i.exec(pair) ?? [];
    if (!name) throw new InvalidArgumentError('Write each gate as NAME=true or NAME=false, with commas between.');
    return [[name, value?.toLowerCase() === 'true'] as const];
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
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

export function addFilterFlags(command: Command): Command {
  return addHidingFlags(command).option('--strict', 'exit 1 if a rule is stale');
}

/** For a command that sees too few objects to call a rule stale. */
export function addHidingFlags(command: Command): Command {
  return command
    .addOption(repeatable('--rules <file>', 'ignore and patch rules (repeatable)'))
    .addOption(
      repeatable(
        '--ignore <field>',
        'hide the changes at or below a field; * is any key or item, ** any depth (repeatable)',
      ),
    );
}

/** The flags that say which cluster a command is about, real or saved. */
export function addStateFlags(command: Command, namespace = namespaceFlag()): Command {
  const live = 'use no cluster, but a snapshot or objects saved with their managedFields (repeatable)';
  command.addOption(repeatable('--live <source>', live)).addOption(allowUnreadableFlag()).addOption(namespace);
  return addClusterFlags(addSchemaFlags(command));
}

export function allowUnreadableFlag(): Option {
  return repeatable(
    '--allow-unreadable <kind>',
    'do not exit 2 when this kind cannot be read; "all" for any (repeatable)',
  );
}

export function engineFlag(byDefault = 'auto with a cluster'): Option {
  const description = `who answers: the model, a dry run on the server, or the server where it can (default: ${byDefault})`;
  return new Option('--engine <name>', description).choices(['local', 'server', 'auto']);
}

/** For a command that touches no cluster unless `--engine` says so. */
export function addEngineFlags(command: Command): Command {
  return addClusterFlags(command.addOption(engineFlag('local, with no cluster')));
}

/** Declares kubectl's connection flags. The command's parsed options can be passed to `connect` as `ClusterFlags`. */
export function addClusterFlags(command: Command): Command {
  const flags = [
    new Option('--kubeconfig <file>', 'the kubeconfig to use, instead of KUBECONFIG or ~/.kube/config'),
    new Option('--context <name>', 'the kubeconfig context to use'),
    new Option('--cluster <name>', 'the kubeconfig cluster to use'),
    new Option('--user <name>', 'the kubeconfig user to use'),
    new Option('--as <user>', 'act as this user'),
    repeatable('--as-group <group>', 'act as a member of this group (repeatable)'),
    new Option('--as-uid <uid>', 'act with this UID'),
    new Option(
      '--request-timeout <duration>',
      'give up on a request after this long, such as 30s; 0 for never (default: after 60s of silence)',
    ),
    new Option('-s, --server <url>', "the API server's address"),
    new Option('--token <token>', 'a bearer token'),
    new Option('--client-certificate <file>', 'a client certificate'),
    new Option('--client-key <file>', "the client certificate's key"),
    new Option('--certificate-authority <file>', "the authority that signed the server's certificate"),
    new Option('--tls-server-name <name>', "the name to expect in the server's certificate"),
    new Option('--insecure-skip-tls-verify', "do not check the server's certificate"),
  ];
  for (const flag of flags) command.addOption(flag.helpGroup('Cluster options:'));
  return command;
}

export function addAdmissionFlags(command: Command, failOn = failOnFlag()): Command {
  return command
    .option('--applied-by <user>', 'who will apply, for policies and RBAC (default: you, if you may write the object)')
    .addOption(repeatable('--applied-by-group <group>', 'a group of that user (repeatable)'))
    .addOption(
      new Option('--disable-admission-plugins <names>', "as the API server's own flag, with commas").argParser(
        (names, earlier: readonly string[] | undefined) => [...(earlier ?? []), ...names.split(',').filter(Boolean)],
      ),
    )
    .addOption(failOn);
}

function failOnFlag(): Option {
  return new Option(
    '--fail-on <what>',
    'what gives exit code 1: any change, only a warning, or nothing short of a refusal',
  )
    .choices(['changes', 'warnings', 'refused'])
    .default('changes');
}
