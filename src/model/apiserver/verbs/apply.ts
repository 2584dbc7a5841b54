import {
  type Entry,
  type Owner,
  entriesOf,
  fieldsOf,
  sameOwner,
  withEntries,
  withoutEntries,
} from '../../fields/entries.ts';
import { type FieldSet, NONE, difference, isNone, outside } from '../../fields/field-set.ts';
import { claimsOf } from '../../merge/claims.ts';
import { type Problem, nonconformities } from '../../merge/conform.ts';
import { merge } from '../../merge/merge.ts';
import { finishPruning, prunesNothing, restoreClaims, withoutClaims } from '../../merge/prune.ts';
import { groupBy } from '../../object/group-by.ts';
import { type Json, type JsonMap, at, equal, isList, isMap } from '../../object/value.ts';
import type { Resource } from '../../schema/resource.ts';
import { type Context, refuse } from '../context.ts';
import { decodeMerged, emptyObject } from '../decode/codec.ts';
import { convert, resourceIn } from '../decode/versions.ts';
import { conflictsLeftForKubectl, refreshLastApplied } from '../ownership/last-applied.ts';
import {
  NEVER_OWNED,
  currentEntries,
  resetFields,
  resolveOwnership,
  trackUpdate,
  unconvertible,
} from '../ownership/resolve.ts';
import type { Apply, Outcome } from '../requests.ts';
import { store } from '../store.ts';

const CARRIES_ENTRIES: Problem = {
  code: 'MANAGED_FIELDS_SET',
  path: ['metadata', 'managedFields'],
  message: 'cannot be applied; take it out of the manifest',
};

/** A server-side apply: merge the manifest as it was sent, prune, find conflicts, and only then decode and store. */
export function apply({ object: sent, manager, force }: Apply, context: Context): Outcome {
  const { resource, subresource, now } = context;
  if (isList(at(sent, 'metadata', 'managedFields'))) return refuse([CARRIES_ENTRIES]);
  const malformed = nonconformities(sent, resource.type, 'refuse');
  if (malformed.length) return refuse(malformed);

  const before = context.live ? withoutEntries(context.live) : emptyObject(resource);
  const owner: Owner = { manager, operation: 'Apply', apiVersion: resource.apiVersion, subresource };
  const entries = entriesBeforeApply(before, context);
  const former = entries.find((entry) => sameOwner(entry, owner));
  const otherEntries = entries.filter((entry) => entry !== former);
  const claim: Entry = { ...owner, fields: outside(claimsOf(sent, resource.type), resetFields(context)) };

  const merged = merge(before, sent, resource.type) as JsonMap;
  const unreadable = whyUnreadable(before, merged, context);
  if (unreadable.length) return refuse(unreadable);
  const after = former ? prune(merged, former, claim, otherEntries, context) : merged;
  const isInOtherVersion = (entry: Entry): boolean => entry.apiVersion !== resource.apiVersion;
  const converted = otherEntries.some(isInOtherVersion);
  // The server validates the object again after pruning, and after a conversion to another API version.
  const reread = former && (converted || after !== merged);
  const unreadableNow = reread ? nonconformities(after, resource.type, converted ? 'refuse' : 'allow') : [];
  if (unreadableNow.length) return refuse(unreadableNow);

  const { others, conflicts } = resolveOwnership(before, after, otherEntries, context);
  const fields = difference(claim.fields, NEVER_OWNED);
  const mine = isNone(fields) ? [] : [{ ...claim, fields, time: equal(before, after) ? former?.time : now }];
  const decoded = decodeMerged(after, resource);
  // Conversion for an entry in another version decodes the object early, so a bad value is reported before a conflict.
  if (decoded.problems.length && entries.some(isInOtherVersion)) return refuse(decoded.problems);
  const annotated = manager === 'kubectl' ? refreshLastApplied(decoded.object, sent, resource) : decoded.object;
  const outcome = decoded.problems.length
    ? refuse(decoded.problems)
    : store(withEntries(annotated, [...others, ...mine]), after, context);

  const blocking = force
    ? []
    : manager === 'kubectl'
      ? conflictsLeftForKubectl(conflicts, before, resource)
      : conflicts;
  if (!blocking.length) return outcome;
  const attempted = outcome.status === 'stored' ? outcome.object : outcome.attempted;
  return { status: 'conflict', conflicts: blocking, attempted, caveats: outcome.caveats };
}

/** Why the server cannot read the live object, or cannot convert the merged one to each version that has an entry. */
function whyUnreadable(before: JsonMap, merged: JsonMap, context: Context): readonly Problem[] {
  const entries = entriesOf(context.live) ?? [];
  // Even an object with managedFields can hold a list item without its key, if the key was applied as null.
  const liveProblems = nonconformities(before, context.resource.type, 'allow').filter(
    ({ code }) => !entries.length || code === 'MISSING_KEY',
  );
  if (liveProblems.length)
    return liveProblems.map((one) => ({
      ...one,
      message: `${one.message} in the live object, which must be edited first`,
    }));
  const inLive = unconvertible([before], entries, context);
  return inLive.length ? inLive : unconvertible([merged], entries, context);
}

/** The first apply to an object without entries gives all that it holds to a manager named `before-first-apply`. */
function entriesBeforeApply(before: JsonMap, context: Context): readonly Entry[] {
  const entries = entriesOf(context.live) ?? [];
  if (entries.length || !context.live) return currentEntries(entries, context);
  return trackUpdate(emptyObject(context.resource), before, [], 'before-first-apply', context);
}

/** The merged object without what the applier has given up and nobody else claims. */
function prune(
  merged: JsonMap,
  former: Entry,
  claim: Entry,
  otherEntries: readonly Entry[],
  context: Context,
): JsonMap {
  const oneVersion = [former, ...otherEntries].every((entry) => entry.apiVersion === claim.apiVersion);
  if (oneVersion && prunesNothing(former.fields, claim.fields)) return merged;
  const claimed = new Map<string, FieldSet>([[former.apiVersion, NONE]]);
  for (const [apiVersion, entries] of groupBy([claim, ...otherEntries], (entry) => entry.apiVersion))
    claimed.set(apiVersion, fieldsOf(entries));
  const inVersion = (apiVersion: string): Resource => resourceIn(apiVersion, context) ?? context.resource;
  const to = (value: Json, resource: Resource): JsonMap => convert(isMap(value) ? value : {}, resource);

  const old = inVersion(former.apiVersion);
  let rest = withoutClaims(to(merged, old), former.fields, old.type);
  for (const [apiVersion, fields] of claimed) {
    const resource = inVersion(apiVersion);
    rest = restoreClaims(to(merged, resource), to(rest, resource), fields, resource.type);
  }
  return to(finishPruning(to(merged, old), to(rest, old), former.fields, old.type), context.resource);
}
