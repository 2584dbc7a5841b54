import { type Entry, type Owner, entryAmong, ownerOf, sameOwner } from '../../fields/entries.ts';
import {
  type FieldSet,
  NONE,
  difference,
  intersection,
  isNone,
  members,
  outside,
  setOf,
  union,
} from '../../fields/field-set.ts';
import { keysOf, pathOf } from '../../fields/fields-v1.ts';
import { valueAt } from '../../fields/path.ts';
import { fitToSchema } from '../../merge/claims.ts';
import { type Comparison, compare } from '../../merge/compare.ts';
import { type Problem, nonconformities } from '../../merge/conform.ts';
import { SERVER_SET } from '../../object/metadata.ts';
import type { JsonMap } from '../../object/value.ts';
import type { Context } from '../context.ts';
import { convert, resourceIn } from '../decode/versions.ts';
import { rulesFor } from '../kinds/index.ts';
import type { Conflict } from '../requests.ts';

const UNOWNED_METADATA = ['name', 'namespace', 'managedFields', ...SERVER_SET];

/** The paths that nobody owns, though what lies below `metadata` can be owned. */
export const NEVER_OWNED: FieldSet = setOf(
  [['apiVersion'], ['kind'], ['metadata'], ...UNOWNED_METADATA.map((key) => ['metadata', key])].map(keysOf),
);

const STATUS = setOf([keysOf(['status'])]);

/** The parts of an object that this write cannot change, and so neither takes nor claims. */
export function resetFields({ resource, subresource }: Context): FieldSet {
  const { resets, statusResets } = rulesFor(resource);
  if (subresource === 'status') return setOf(statusResets.map(keysOf));
  return resets ? setOf(resets.map(keysOf)) : resource.hasStatus ? STATUS : NONE;
}

/** The entries in API versions that the server still has, fitted to the current schema. */
export function currentEntries(entries: readonly Entry[], context: Context): readonly Entry[] {
  // If one owner has two entries, the server reads only the later one.
  const latestOf = entryAmong(entries.toReversed());
  return entries.flatMap((entry) => {
    const resource = latestOf(entry) === entry && resourceIn(entry.apiVersion, context);
    return resource ? [{ ...entry, fields: fitToSchema(entry.fields, resource.type) }] : [];
  });
}

/**
 * Why the server cannot convert these objects to the version of each entry, as it must to track ownership: the CRD no
 * longer has that version, or has other fields in it, or a list has duplicates.
 */
export function unconvertible(objects: readonly JsonMap[], entries: readonly Entry[], context: Context): Problem[] {
  const { apiVersion, origin, type, convertsByWebhook } = context.resource;
  const others = entries.filter((entry) => entry.apiVersion !== apiVersion);
  const retired = others.filter((entry) => !resourceIn(entry.apiVersion, context));
  if (origin === 'crd' && retired[0]) {
    const message = `has an entry of ${retired[0].apiVersion}, which the CRD no longer lists; take that entry out`;
    return [{ code: 'RETIRED_VERSION', path: ['metadata', 'managedFields'], message }];
  }
  const versions = new Set(others.flatMap((entry) => resourceIn(entry.apiVersion, context) ?? []));
  return [...versions].flatMap((other) => {
    // Without a webhook, the server only relabels a custom resource, and then reads it under the other schema.
    return objects
      .flatMap((object) =>
        origin === 'built-in'
          ? nonconformities(convert(object, other), other.type, 'refuse')
          : nonconformities(object, convertsByWebhook ? type : other.type, 'refuse'),
      )
      .map((problem) => ({
        ...problem,
        message: `${problem.message} (as read in ${other.apiVersion}, in which a manager has an entry)`,
      }));
  });
}

/** What a write does to the other managers' entries. */
interface OwnershipResult {
  /** How the object changes, in the write's own version. */
  readonly change: Comparison;
  /** The other entries, without the fields that the write changes or removes. */
  readonly others: readonly Entry[];
  /** The fields that the write takes from other managers. They stop only an apply without force. */
  readonly conflicts: readonly Conflict[];
}

/** A write as it looks in one API version. */
interface View extends Comparison {
  readonly before: JsonMap;
  readonly after: JsonMap;
}

/** Finds a write's conflicts and the entries that others keep. `respelled` fields count as written even if equal. */
export function resolveOwnership(
  before: JsonMap,
  after: JsonMap,
  others: readonly Entry[],
  context: Context,
  respelled = NONE,
): OwnershipResult {
  const views = new Map<string, View>();
  const viewIn = (apiVersion: string): View => {
    let view = views.get(apiVersion);
    if (!view) {
      const resource = resourceIn(apiVersion, context) ?? context.resource;
      const sides = { before: convert(before, resource), after: convert(after, resource) };
      const { written, removed } = compare(sides.before, sides.after, resource.type);
      // For a custom resource, the server ignores reset fields only in the API version of the write.
      const reset = resource.origin === 'crd' && resource !== context.resource ? NONE : resetFields(context);
      const taken = resource === context.resource ? union(written, respelled) : written;
      view = { ...sides, written: outside(taken, reset), removed: outside(removed, reset) };
      views.set(apiVersion, view);
    }
    return view;
  };

  const conflicts = others.flatMap((entry) => {
    const view = viewIn(entry.apiVersion);
    return members(intersection(entry.fields, view.written))
      .map(pathOf)
      .map((path) => ({
        path,
        owner: ownerOf(entry),
        live: valueAt(view.before, path),
        desired: valueAt(view.after, path),
      }));
  });
  const remaining = others.map((entry) => {
    const { written, removed } = viewIn(entry.apiVersion);
    return { ...entry, fields: difference(difference(entry.fields, written), removed) };
  });
  return {
    change: viewIn(context.resource.apiVersion),
    others: remaining.filter((entry) => !isNone(entry.fields)),
    conflicts,
  };
}

const MAX_UPDATERS = 10;

/** The entries after a write that is not an apply. It never conflicts: it takes each field whose value it changes. */
export function trackUpdate(
  before: JsonMap,
  after: JsonMap,
  entries: readonly Entry[],
  manager: string,
  context: Context,
  respelled = NONE,
): readonly Entry[] {
  const { resource, subresource, now } = context;
  const owner: Owner = { manager, operation: 'Update', apiVersion: resource.apiVersion, subresource };
  const { change, others } = resolveOwnership(before, after, currentEntries(entries, context), context, respelled);
  const taken = difference(change.written, NEVER_OWNED);
  if (isNone(taken)) return capUpdaters(others);
  const kept = others.find((entry) => sameOwner(entry, owner))?.fields ?? NONE;
  const rest = others.filter((entry) => !sameOwner(entry, owner));
  return capUpdaters([...rest, { ...owner, time: now, fields: union(kept, taken) }]);
}

/** Past ten `Update` entries, the oldest of each API version are merged into one named `ancient-changes`. */
function capUpdaters(entries: readonly Entry[]): readonly Entry[] {
  const updaters = entries.filter((entry) => entry.operation === 'Update');
  let excess = updaters.length - MAX_UPDATERS;
  if (excess <= 0) return entries;

  const age = ({ time = '', manager }: Entry): string => `${time}\0${manager}`;
  const result = new Set(entries);
  const oldest = new Map<string, Entry>();
  for (const entry of updaters.toSorted((left, right) => (age(left) < age(right) ? -1 : 1))) {
    const { apiVersion, time } = entry;
    const first = oldest.get(apiVersion);
    if (!first) oldest.set(apiVersion, entry);
    if (!first || excess-- <= 0) continue;
    const owner: Owner = { manager: 'ancient-changes', operation: 'Update', apiVersion };
    const bucket = [...result].find((one) => sameOwner(one, owner)) ?? first;
    result.delete(bucket);
    result.delete(entry);
    // The server merges each entry into `ancient-changes` and deletes it, even if it is `ancient-changes` itself.
    if (!sameOwner(entry, owner)) result.add({ ...owner, time, fields: union(bucket.fields, entry.fields) });
  }
  return [...result];
}
