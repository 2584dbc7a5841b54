import { type Command, Option } from 'commander';
import type { ClusterFlags } from '../../io/cluster/options.ts';
import { addClusterFlags } from '../cluster-flags.ts';
import { filenameFlag, recursiveFlag } from '../flags.ts';

export interface SnapshotFlags extends ClusterFlags {
  readonly filename?: readonly string[];
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly outputFile?: string;
  readonly showSecrets?: boolean;
}

const HELP = `
It saves the objects that -f names, else one namespace, or with -A the whole cluster; and their schemas.
Exit codes: 0 saved (what could not be read is recorded, with a warning), 2 nothing was saved.

Examples:
  fieldwise snapshot -n shop --output-file shop.snapshot.json
  fieldwise plan -f app/ -n shop --live shop.snapshot.json`;

export function addSnapshot(program: Command): void {
  const everywhere = new Option('-A, --all-namespaces', 'save the whole cluster').conflicts(['filename', 'namespace']);
  const command = program
    .command('snapshot')
    .description('save the live objects and schemas that an offline plan or audit needs')
    .addOption(filenameFlag())
    .addOption(recursiveFlag())
    .option('-n, --namespace <name>', 'the namespace to save; with -f, that of objects that state none')
    .addOption(everywhere)
    .option('--output-file <file>', 'write this file, with mode 0600, instead of standard output')
    .option('--show-secrets', 'keep the values of Secrets and Helm records, which are otherwise masked');
  addClusterFlags(command)
    .addHelpText('after', HELP)
    .action(async (flags: SnapshotFlags) => {
      await (await import('../actions/snapshot.ts')).runSnapshot(flags);
    });
}
