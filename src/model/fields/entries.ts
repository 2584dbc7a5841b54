import { groupBy } from '../object/group-by.ts';
import { type Json, type JsonMap, isMap, listAt, textOf, withAt } from '../object/value.ts';
import { type FieldSet, NONE, unionOf } from './field-set.ts';
import { formatFieldsV1, parseFieldsV1 } from './fields-v1.ts';

/** Who made a write, and how. */
export interface Owner {
  readonly manager: string;
  readonly operation: 'Apply' | 'Update';
  readonly apiVersion: string;
  /** Absent for a write to the object itself. */
  readonly subresource?: string;
}

/** One item of `metadata.managedFields`. */
export interface Entry extends Owner {
  readonly time?: string;
  readonly fields: FieldSet;
}

/** Whether two writes share an entry. An applier keeps its entry across API versions; an updater has one for each. */
export function sameOwner(left: Owner, right: Owner): boolean {
  return (
    left.manager === right.manager &&
    left.operation === right.operation &&
    left.subresource === right.subresource &&
    (left.operation === 'Apply' || left.apiVersion === right.apiVersion)
  );
}

/** Returns a lookup of an owner's first entry. Its cost does not depend on the number of managers. */
export function entryAmong<T extends Owner>(entries: readonly T[]): (owner: Owner) => T | undefined {
  const byManager = groupBy(entries, ({ manager }) => manager);
  return (owner) => byManager.get(owner.manager)?.find((entry) => sameOwner(entry, owner));
}

/** The same for an owner's fields. */
export function fieldsAmong(entries: readonly Entry[]): (owner: Owner) => FieldSet {
  const entryOf = entryAmong(entries);
  return (owner) => entryOf(owner)?.fields ?? NONE;
}

/** The entries whose owners have none among the others. */
export function withoutOwners<T extends Owner>(entries: readonly T[], others: readonly Owner[]): T[] {
  const otherOf = entryAmong(others);
  return entries.filter((entry) => !otherOf(entry));
}

export function ownerOf({ manager, operation, apiVersion, subresource }: Owner): Owner {
  return { manager, operation, apiVersion, ...(subresource && { subresource }) };
}

export function fieldsOf(entries: readonly Entry[]): FieldSet {
  return unionOf(entries.map(({ fields }) => fields));
}

export function namesOf(owners: readonly Owner[]): string[] {
  return [...new Set(owners.map(({ manager }) => manager))];
}

/** An item of `metadata.managedFields` that has not been validated. */
interface ListedEntry extends Omit<Entry, 'operation' | 'fields'> {
  readonly operation: string;
  readonly fieldsType: string;
  readonly fieldsV1: Json;
}

/** An object's entries with `fieldsV1` left unparsed. This is much faster than `entriesOf`. */
export function listedEntries(object: JsonMap): ListedEntry[] {
  return listAt(object, 'metadata', 'managedFields').map(listed);
}

function listed(item: Json): ListedEntry {
  const { manager, operation, apiVersion, subresource, time, fieldsType, fieldsV1 } = isMap(item) ? item : {};
  return {
    manager: textOf(manager),
    operation: textOf(operation),
    apiVersion: textOf(apiVersion),
    subresource: textOf(subresource) || undefined,
    time: textOf(time) || undefined,
    fieldsType: textOf(fieldsType),
    fieldsV1: fieldsV1 ?? {},
  };
}

/** Whether an entry is this manager's `Apply` entry for the main resource. */
export function isApplyOf(entry: Pick<ListedEntry, 'manager' | 'operation' | 'subresource'>, manager: string): boolean {
  return entry.manager === manager && entry.operation === 'Apply' && !entry.subresource;
}

// A plan needs the same object's entries at several steps, and they are about as large as the object.
const parsed = new WeakMap<object, readonly Entry[] | undefined>();

/** An object's entries; none if it has no managedFields, and undefined if they are malformed. */
export function entriesOf(object: JsonMap | undefined): readonly Entry[] | undefined {
  const items = listAt(object, 'metadata', 'managedFields');
  if (!items.length) return [];
  if (!parsed.has(items)) {
    const entries = items.map(parseEntry);
    parsed.set(items, entries.every((entry) => entry !== undefined) ? entries : undefined);
  }
  return parsed.get(items);
}

function parseEntry(item: Json): Entry | undefined {
  const { manager, operation, apiVersion, subresource, time, fieldsType, fieldsV1 } = listed(item);
  const fields = parseFieldsV1(fieldsV1);
  if (operation !== 'Apply' && operation !== 'Update') return undefined;
  if (!apiVersion || !fields || fieldsType !== 'FieldsV1') return undefined;
  return { manager, operation, apiVersion, subresource, time, fields };
}

/** Entries as `metadata.managedFields` holds them, in the server's order: appliers first, then the oldest first. */
export function formatEntries(entries: readonly Entry[]): JsonMap[] {
  const rank = (entry: Entry): string =>
    [entry.operation, entry.time, entry.manager, entry.apiVersion, entry.subresource].join('\0');
  const sorted = entries
    .map((entry) => ({ entry, key: rank(entry) }))
    .sort((left, right) => (left.key < right.key ? -1 : 1))
    .map(({ entry }) => entry);
  const items = sorted.map(({ manager, operation, apiVersion, subresource, time, fields }) => ({
    apiVersion,
    fieldsType: 'FieldsV1',
    fieldsV1: formatFieldsV1(fields),
    ...(manager && { manager }),
    operation,
    ...(subresource && { subresource }),
    ...(time && { time }),
  }));
  parsed.set(items, sorted);
  return items;
}

export function withEntries(object: JsonMap, entries: readonly Entry[]): JsonMap {
  return withAt(object, ['metadata', 'managedFields'], entries.length ? formatEntries(entries) : undefined);
}

export function withoutEntries(object: JsonMap): JsonMap {
  const { metadata } = object;
  return isMap(metadata) && metadata['managedFields'] === undefined ? object : withEntries(object, []);
}
