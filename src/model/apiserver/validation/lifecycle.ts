import type { Code } from '../../errors/codes.ts';
import type { Problem } from '../../merge/conform.ts';
import { groupKind } from '../../object/identity.ts';
import { type JsonList, type JsonMap, at, listAt } from '../../object/value.ts';
import type { Context } from '../context.ts';
import { rulesFor } from '../kinds/index.ts';

/** The problem with a uid or a resourceVersion that is not the live object's. */
export function staleness(object: JsonMap, live: JsonMap | undefined, key: string): Problem[] {
  const [sent, stored] = [object, live].map((one) => at(one, 'metadata', key));
  const message = "is not the live object's; take it out of the manifest";
  return sent && stored && sent !== stored ? [{ code: 'STALE_OBJECT', path: ['metadata', key], message }] : [];
}

/** The built-in kinds that, like custom resources, take no update without a resourceVersion. */
const NEEDS_VERSION =
  /^(?:\w+\.admissionregistration\.k8s\.io$|(?:APIService|CSIDriver|CSINode|CSIStorageCapacity|CustomResourceDefinition|Lease|PodDisruptionBudget|RuntimeClass|VolumeAttachment)\.)/;

/** The problem with a patch that removes the resourceVersion, as one does that Helm makes from the live object. */
export function versionRemoval(patch: JsonMap, { resource }: Context): Problem[] {
  if (at(patch, 'metadata', 'resourceVersion') !== null) return [];
  if (resource.origin !== 'crd' && !NEEDS_VERSION.test(groupKind(resource))) return [];
  const message = `is removed by the patch, and no ${resource.kind} can be updated without it; use server-side apply`;
  return [{ code: 'REQUIRED', path: ['metadata', 'resourceVersion'], message }];
}

/** Where a write contradicts what the server has recorded about the live object's identity and deletion. */
export function checkLifecycle(object: JsonMap, { resource, live, subresource }: Context): Problem[] {
  if (!live) return [];
  const differs = (key: string): boolean => {
    const [sent, stored] = [object, live].map((one) => at(one, 'metadata', key));
    return sent !== undefined && sent !== stored;
  };
  const problem = (code: Code, key: string, message: string): Problem => ({ code, path: ['metadata', key], message });
  const { statusKeeps } = rulesFor(resource);
  const ignored = (key: string): boolean =>
    subresource === 'status' &&
    (resource.origin !== 'built-in' || statusKeeps.some(([top, below = key]) => top === 'metadata' && below === key));
  const stale = [...(ignored('uid') ? [] : ['uid']), 'resourceVersion'].flatMap((key) => staleness(object, live, key));
  const deleting = at(live, 'metadata', 'deletionTimestamp') !== undefined;
  const forged = [...(deleting ? [] : ['deletionTimestamp']), 'deletionGracePeriodSeconds']
    .filter((key) => differs(key) && !ignored(key))
    .map((key) => problem('FORBIDDEN_FIELD', key, 'is set only by a deletion; take it out of the manifest'));
  const finalizers = (one: JsonMap): JsonList => listAt(one, 'metadata', 'finalizers');
  const holdsUp =
    deleting && !ignored('finalizers') && finalizers(object).some((one) => !finalizers(live).includes(one));
  const late = holdsUp
    ? [problem('FORBIDDEN_FIELD', 'finalizers', 'cannot grow while the object is being deleted')]
    : [];
  return [...stale, ...forged, ...late];
}
