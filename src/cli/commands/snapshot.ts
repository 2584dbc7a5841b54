import { type Command, Option } from 'commander';
import { count } from '../../model/text/words.ts';
import { printable } from '../../report/parts/printable.ts';
import type { SnapshotOptions } from '../../workflows/snapshot/run.ts';
import { type Flags, addClusterFlags, filenameFlag, recursiveFlag } from '../flags.ts';
import { withHost } from '../job.ts';
import { print } from '../terminal.ts';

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
  addClusterFlags(command).addHelpText('after', HELP).action(saveSnapshot);
}

async function saveSnapshot(
  flags: Flags<SnapshotOptions> & { readonly filename?: string[]; readonly outputFile?: string },
): Promise<void> {
  const { filename, outputFile } = flags;
  const { checkSnapshotTarget } = await import('../../io/files/snapshot-target.ts');
  if (outputFile !== undefined) await checkSnapshotTarget(outputFile, filename ?? [], flags);
  const { runSnapshot } = await import('../../workflows/snapshot/run.ts');
  const { formatSnapshot } = await import('../../cluster/saved/snapshot.ts');
  const taken = await withHost(flags, (host) => runSnapshot(filename, flags, host));
  if (outputFile === undefined) {
    for (const line of formatSnapshot(taken)) print(line);
    return;
  }
  const { deferStopSignals } = await import('../../io/programs/signals.ts');
  const { writePrivateFile } = await import('../../io/files/private-file.ts');
  await deferStopSignals(() => writePrivateFile(outputFile, formatSnapshot(taken)));
  const secrets = taken.objects.filter((await import('../../model/object/sensitive.ts')).isSensitive).length;
  const note = secrets ? `, ${secrets} of them with secret values ${taken.masked ? 'masked' : 'in the clear'}` : '';
  process.stderr.write(`Saved ${count(taken.objects.length, 'object')} to ${printable(outputFile)}${note}.\n`);
}
