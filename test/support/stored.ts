import type { JsonMap } from '../../src/model/object/value.ts';

/** An object as a plan can know it: no uid, version, time or status, and its entries in one order. */
export function knowable(object: JsonMap | undefined) {
  if (!object) return undefined;
  const copy: any = structuredClone(object);
  delete copy.status;
  for (const key of ['uid', 'resourceVersion', 'creationTimestamp']) delete copy.metadata[key];
  const rank = (entry) => [entry.manager, entry.operation, entry.apiVersion, entry.subresource].join(' ');
  for (const entry of copy.metadata.managedFields ?? []) delete entry.time;
  copy.metadata.managedFields?.sort((left, right) => (rank(left) < rank(right) ? -1 : 1));
  return copy;
}
