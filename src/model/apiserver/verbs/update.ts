import { type Entry, entriesOf, withEntries, withoutEntries } from '../../fields/entries.ts';
import { nonconformities } from '../../merge/conform.ts';
import { applyMergePatch } from '../../merge/merge-patch.ts';
import { applyStrategicPatch } from '../../merge/strategic/apply.ts';
import { PatchError } from '../../merge/strategic/directives.ts';
import { DELETION } from '../../object/metadata.ts';
import { type JsonMap, at, equal, mapAt, omit, withAt } from '../../object/value.ts';
import { hasPolicies } from '../admission/policy/bindings.ts';
import { type Context, refuse } from '../context.ts';
import { decode, emptyObject } from '../decode/codec.ts';
import { respelledFields } from '../decode/spelling.ts';
import { withUniqueOwners } from '../kinds/owner-references.ts';
import { trackUpdate, unconvertible } from '../ownership/resolve.ts';
import type { Outcome, Patch, Put, Write } from '../requests.ts';
import { store } from '../store.ts';
import { versionRemoval } from '../validation/lifecycle.ts';

/** A create, a replace, or a patch that has been applied to the live object. */
export function put(
  { verb, object: sent, manager, strict }: Omit<Put, 'verb'> & Pick<Write, 'verb'>,
  context: Context,
): Outcome {
  const { resource, live } = context;
  const { object: decoded, problems, unknown } = decode(withoutEntries(sent), resource, 'request');
  if (problems.length || (strict && unknown.length)) return refuse([...problems, ...(strict ? unknown : [])]);

  // For a patch, the server removes duplicate ownerReferences only after it has updated managedFields.
  const unique = verb === 'patch' ? decoded : withUniqueOwners(decoded);
  const object = live ? unique : withAt(unique, ['metadata'], omit(mapAt(unique, 'metadata'), ...DELETION));
  const outcome = store(needsEntries(context) ? withNewEntries(object, sent, manager, context) : object, sent, context);
  return outcome.status === 'stored' && unknown.length
    ? { ...outcome, dropped: [...unknown, ...outcome.dropped] }
    : outcome;
}

function withNewEntries(object: JsonMap, sent: JsonMap, manager: string, context: Context): JsonMap {
  const { resource, live } = context;
  const before = live ? withoutEntries(live) : emptyObject(resource);
  const entries = startingEntries(sent, context);
  // Ownership is not tracked for a live object without managedFields, nor for an object that does not fit its schema.
  const tracked =
    (entries.length > 0 || !live) &&
    [object, before].every((one) => !nonconformities(one, resource.type, 'allow').length) &&
    !unconvertible([before, object], entries, context).length;
  const respelled = live && resource.origin === 'built-in' ? respelledFields(sent, object, resource.type) : undefined;
  return withEntries(object, tracked ? trackUpdate(before, object, entries, manager, context, respelled) : []);
}

/** A policy may read managedFields, and those of a custom resource count towards its size. */
function needsEntries({ skipsOwnership, live, resource, admission }: Context): boolean {
  return !skipsOwnership || !!live || resource.origin !== 'built-in' || (!!admission && hasPolicies(admission));
}

/** A request may replace or clear managedFields. If its list is absent or malformed, the stored entries stay. */
function startingEntries(sent: JsonMap, { resource, live, subresource }: Context): readonly Entry[] {
  const stored = entriesOf(live) ?? [];
  if (subresource) return stored;
  const list = at(sent, 'metadata', 'managedFields');
  if (equal(list, [{}]) || (equal(list, []) && resource.origin === 'built-in')) return [];
  const brought = entriesOf(sent);
  return brought?.length ? brought : stored;
}

/** Applies a patch to the live object, and writes the result like a replace. */
export function patch(request: Patch, live: JsonMap, context: Context): Outcome {
  const { resource } = context;
  const unversioned = versionRemoval(request.patch, context);
  if (unversioned.length) return refuse(unversioned);
  if (request.type === 'merge')
    return put({ ...request, object: applyMergePatch(live, request.patch) as JsonMap }, context);
  const cannot = (message: string): Outcome =>
    refuse([{ code: 'CANNOT_PATCH', path: [], message: `the patch does not fit: ${message}` }]);
  if (resource.origin !== 'built-in') return cannot('a custom resource takes no strategic merge patch');
  try {
    return put({ ...request, object: applyStrategicPatch(live, request.patch, resource.type) }, context);
  } catch (error) {
    if (error instanceof PatchError) return cannot(error.message);
    throw error;
  }
}
