// A quota may be lowered below what is in use. The running pods stay, and then none of them can be replaced.
import { affectsOneRead, listAll } from '../../cluster/live-state.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { totalUsage } from '../../model/apiserver/admission/quota/usage.ts';
import type { Notice } from '../../model/errors/errors.ts';
import { groupKind } from '../../model/object/identity.ts';
import { formatQuantity, parseQuantity } from '../../model/object/quantity.ts';
import { mapAt, stringAt } from '../../model/object/value.ts';
import type { Catalog } from '../../model/schema/catalog.ts';
import type { PlannedObject } from '../plan/result.ts';

const POD = { apiVersion: 'v1', kind: 'Pod', name: '' };

/** An entry with a warning, if it is a quota whose new limits are below what the namespace's pods use. */
export async function withExceededQuota(
  entry: PlannedObject,
  { live }: ClusterState,
  catalog: Catalog,
): Promise<PlannedObject> {
  const { result: quota, namespace, action, changes } = entry;
  const hasNewSpec = action === 'create' || changes.some(({ path }) => path[0] === 'spec');
  if (!quota || groupKind(entry) !== 'ResourceQuota' || !hasNewSpec) return entry;
  const pods = await listAll(live, { apiVersion: POD.apiVersion, kind: POD.kind, namespace, whole: true }).catch(
    (error: unknown) => {
      if (!affectsOneRead(error)) throw error;
      return undefined;
    },
  );
  if (!pods) {
    const message = 'the pods could not be listed, so it is not known whether they fit in it';
    return { ...entry, caveats: [...entry.caveats, { code: 'IMPACT_UNKNOWN', message }] };
  }
  const resource = catalog.findOrGuess({ ...POD, namespace });
  const used = totalUsage(pods, resource, quota);
  const exceeded = Object.entries(mapAt(quota, 'spec', 'hard')).flatMap(([name, limit]) => {
    const hard = parseQuantity(stringAt(limit));
    const nanos = used.get(name) ?? 0n;
    return hard && nanos > hard.nanos
      ? `${name}: ${formatQuantity({ ...hard, nanos })} of ${formatQuantity(hard)}`
      : [];
  });
  const message = `is below what the namespace's pods use (${exceeded.join(', ')}), so a pod that ends may not be replaced`;
  const warning: Notice = { code: 'QUOTA_BELOW_USE', message };
  return exceeded.length ? { ...entry, warnings: [...entry.warnings, warning] } : entry;
}
