// The ignore settings of the Application or Kustomization that applies an object.
import { argoCdController } from '../../../appliers/argocd/controller.ts';
import type { Applier } from '../../../appliers/flow.ts';
import { fluxController } from '../../../appliers/flux/controller.ts';
import type { SyncRequest } from '../../../appliers/gitops/settings.ts';
import type { Holder } from '../../../appliers/managers/roles.ts';
import { syncOf } from '../../../appliers/recognize.ts';
import type { ClusterState } from '../../../cluster/state.ts';
import { FieldwiseError } from '../../../model/errors/errors.ts';
import { fieldsOf } from '../../../model/fields/entries.ts';
import { leaves, members, setOf, union } from '../../../model/fields/field-set.ts';
import { pathOf } from '../../../model/fields/fields-v1.ts';
import { valueAt } from '../../../model/fields/path.ts';
import type { JsonMap } from '../../../model/object/value.ts';
import type { Subject } from '../subject/subject.ts';
import type { Context } from './findings.ts';

/** Returns a function that finds the client of an object's app, if that can be read. It reads each app once. */
export function appClientReader(
  clusterState: ClusterState,
): (object: JsonMap, mainApplier: Holder) => Promise<Applier | undefined> {
  const clients = new Map<string, Promise<Applier | undefined>>();
  const read = async (sync: SyncRequest): Promise<Applier | undefined> => {
    try {
      const { client, caveats } = await (sync.controller === 'argocd' ? argoCdController : fluxController)(
        sync,
        clusterState,
      );
      return caveats.some(({ code }) => code === 'DEFAULTS_ASSUMED') ? undefined : client;
    } catch (error) {
      // One app with invalid settings must not end the audit. Its findings then say what is assumed.
      if (error instanceof FieldwiseError) return undefined;
      throw error;
    }
  };
  return async (object, { manager }) => {
    const sync = syncOf(manager, object);
    if (!sync?.app) return undefined;
    const key = `${sync.controller} ${sync.app}`;
    if (!clients.has(key)) clients.set(key, read(sync));
    return clients.get(key);
  };
}

export function ignoredFields({ object, holders, appClient }: Subject): Context['ignored'] {
  const ignored = appClient?.ignored?.(object);
  if (!ignored) return undefined;
  const rest = ignored.strip(object);
  const stripped = members(fieldsOf(holders)).filter(
    (keys) => valueAt(object, pathOf(keys)) !== undefined && valueAt(rest, pathOf(keys)) === undefined,
  );
  const trusted = fieldsOf(holders.filter(({ manager }) => ignored.managers.includes(manager)));
  return { fields: union(setOf(stripped), setOf(leaves(trusted))), isRespected: ignored.isRespected };
}
