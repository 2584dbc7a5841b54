// The entry of `snapshot`.
import type { Snapshot } from '../../cluster/saved/snapshot.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import { listOf } from '../../model/text/words.ts';
import type { Connection, FullHost } from '../host.ts';
import { openCluster } from '../options.ts';
import type { RedactOptions } from '../redact/redacted.ts';
import { type Source, loadManifests, objectsOf } from '../sources.ts';
import { snapshot } from './snapshot.ts';

export interface SnapshotOptions extends RedactOptions {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
}

/** The live objects that the sources name. Without sources, those of one namespace or of the whole cluster. */
export async function runSnapshot(
  sources: readonly Source[] | undefined,
  options: SnapshotOptions,
  host: FullHost,
): Promise<Snapshot> {
  const manifests = sources && objectsOf(await loadManifests(sources, 'desired', host, { required: true }));
  const takenAt = new Date().toISOString().replace(/\.\d+/, '');
  const { clusterState, connection } = await openCluster(options, host, { listsAllKinds: !manifests });
  const { server, readSchemas } = connection as Connection;
  const of = manifests ?? (options.allNamespaces ? 'cluster' : 'namespace');
  const taken = await snapshot({ clusterState, of, takenAt, server, readSchemas, showSecrets: options.showSecrets });

  const { scope, objects, unreadable, schemas, guards } = taken;
  if (unreadable[0] && !scope.length) {
    const hint = 'Nothing was saved. Check your rights with: kubectl auth can-i --list';
    throw new FieldwiseError('NOTHING_READ', `no object could be read: ${unreadable[0].reason}`, { hint });
  }
  // A missing namespace is normal before a first apply, and otherwise a misspelling.
  const asked = of === 'namespace' && scope.find(({ kind }) => kind === 'Namespace');
  if (asked && !objects.some(({ kind }) => kind === 'Namespace')) host.warn(`there is no namespace ${asked.name}`);
  const kinds = [
    ...new Set([...unreadable, ...(guards?.unreadable ?? [])].map(({ kind }) => kind)),
    ...schemas.unavailable,
  ];
  if (kinds.length) host.warn(`could not read ${listOf(kinds)}; the snapshot records that, and a plan will say so`);
  return taken;
}
