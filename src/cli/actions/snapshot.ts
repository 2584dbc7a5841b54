import { type Snapshot, formatSnapshot } from '../../cluster/snapshot.ts';
import type { KubeClient } from '../../io/cluster/client.ts';
import { readSchemas } from '../../io/cluster/schemas.ts';
import { writePrivateFile } from '../../io/files/private-file.ts';
import { checkSnapshotTarget } from '../../io/files/snapshot-target.ts';
import { deferStopSignals } from '../../io/programs/signals.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { groupBy } from '../../model/object/group-by.ts';
import { isSensitive } from '../../model/object/sensitive.ts';
import { loadNearestBundle } from '../../model/schema/bundle.ts';
import { count, listOf } from '../../model/text/words.ts';
import { printable } from '../../report/parts/printable.ts';
import { snapshot } from '../../workflows/snapshot/snapshot.ts';
import type { SnapshotFlags } from '../commands/snapshot.ts';
import { print, warn } from '../terminal.ts';
import { withClusterState } from './cluster-state.ts';
import { readRendered } from './input.ts';

export async function runSnapshot(flags: SnapshotFlags): Promise<void> {
  const { outputFile } = flags;
  if (outputFile !== undefined) await checkSnapshotTarget(outputFile, flags.filename ?? [], flags);
  const manifests = flags.filename && (await readRendered(flags.filename)).map(({ object }) => object);
  const takenAt = new Date().toISOString().replace(/\.\d+/, '');
  const taken = await withClusterState({ ...flags, sweeps: !manifests }, async (clusterState, connected) => {
    const cluster = connected as KubeClient;
    const bundle = await loadNearestBundle((await cluster.version()).kubeVersion);
    return snapshot({
      clusterState,
      of: manifests ?? (flags.allNamespaces ? 'cluster' : 'namespace'),
      takenAt,
      server: cluster.server,
      readSchemas: (kinds) => readSchemas(cluster, bundle, kinds),
      showSecrets: flags.showSecrets,
    });
  });
  const [failure] = taken.unreadable;
  if (failure && !taken.scope.length) {
    const hint = 'Nothing was saved. Check your rights with: kubectl auth can-i --list';
    throw new FieldwiseError('NOTHING_READ', `no object could be read: ${failure.reason}`, { hint });
  }
  if (outputFile === undefined) for (const line of formatSnapshot(taken)) print(line);
  else await deferStopSignals(() => writePrivateFile(outputFile, formatSnapshot(taken)));
  if (!manifests && !flags.allNamespaces) warnOfNoNamespace(taken);
  report(taken, flags.outputFile);
}

/** That is right before a first apply, and otherwise a misspelling. */
function warnOfNoNamespace({ scope, objects }: Snapshot): void {
  const asked = scope.find(({ kind }) => kind === 'Namespace');
  if (asked && !objects.some(({ kind }) => kind === 'Namespace')) warn(`there is no namespace ${asked.name}`);
}

function report({ objects, masked, unreadable, schemas, guards }: Snapshot, file: string | undefined): void {
  const kinds = [
    ...groupBy([...unreadable, ...(guards?.unreadable ?? [])], ({ kind }) => kind).keys(),
    ...schemas.unavailable,
  ];
  if (kinds.length) warn(`could not read ${listOf(kinds)}; the snapshot records that, and a plan will say so`);
  const secrets = objects.filter(isSensitive).length;
  const note = secrets ? `, ${secrets} of them with secret values ${masked ? 'masked' : 'in the clear'}` : '';
  if (file !== undefined)
    process.stderr.write(`Saved ${count(objects.length, 'object')} to ${printable(file)}${note}.\n`);
}
