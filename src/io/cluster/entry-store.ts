import type { Found } from '../../cluster/live-state.ts';
import { resolveKind } from '../../cluster/resolve.ts';
import { formatEntries } from '../../model/fields/entries.ts';
import { identityOf } from '../../model/object/identity.ts';
import { stringAt } from '../../model/object/value.ts';
import { REPAIRER } from '../../workflows/ownership/repairs/decision.ts';
import type { EntryStore } from '../../workflows/ownership/repairs/write-back.ts';
import type { KubeClient } from './client.ts';
import { liveStateOf, unreadable } from './live-state.ts';

/** A refusal's message may quote a value, and so may a reason that a webhook has made up. */
const REASONS = ['BadRequest', 'Forbidden', 'Invalid', 'MethodNotAllowed', 'RequestEntityTooLarge', 'Unauthorized'];

/** Replaces the entries of a real cluster's objects. */
export function entryStore(client: KubeClient): EntryStore {
  return {
    read: async (identity) => (await liveStateOf(client).read([identity]))[0] as Found,
    async replace(object, entries, dryRun) {
      const identity = identityOf(object);
      const lookup = resolveKind(await client.discovery(), identity);
      const resourceVersion = stringAt(object, 'metadata', 'resourceVersion');
      if (lookup.outcome !== 'served' || !resourceVersion)
        return {
          status: 'refused',
          reason: { code: 'NOT_PATCHABLE', message: 'the cluster does not store this kind' },
        };
      // Only a list of one empty entry clears them on every kind.
      const managedFields = entries.length ? formatEntries(entries) : [{}];
      const written = await client.write(lookup.resource, {
        ...identity,
        verb: 'merge-patch',
        body: { metadata: { resourceVersion, managedFields } },
        fieldManager: REPAIRER,
        dryRun,
      });
      if (written.outcome === 'accepted') return { status: 'stored', object: written.object };
      if (written.outcome === 'unknown') return unreadable(written.error);
      if (written.code === 409 || written.code === 404) return { status: 'raced' };
      const reason = REASONS.find((known) => known === written.status['reason']) ?? 'no reason';
      const message = `the cluster refused the patch (${written.code}, ${reason}); check your right to patch it, and the admission policies`;
      return { status: 'refused', reason: { code: 'PATCH_REFUSED', message } };
    },
  };
}
