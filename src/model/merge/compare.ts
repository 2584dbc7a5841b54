import { type FieldSet, NONE, SELF, node, union } from '../fields/field-set.ts';
import { type Json, equal, typeName } from '../object/value.ts';
import type { Type } from '../schema/type.ts';
import { type Part, groupParts, partsOf } from './parts.ts';

/** How two values differ for the purpose of ownership. The order of a list with keys does not count. */
export interface Comparison {
  /** The paths that were added or have another value. Writing these takes them from their owners. */
  readonly written: FieldSet;
  readonly removed: FieldSet;
}

const SAME: Comparison = { written: NONE, removed: NONE };
const WRITTEN: Comparison = { written: SELF, removed: NONE };
const REMOVED: Comparison = { written: NONE, removed: SELF };

export function compare(before: Json | undefined, after: Json | undefined, type: Type): Comparison {
  if (equal(before, after)) return SAME;
  const old = groupParts(partsOf(before, type));
  const now = groupParts(partsOf(after, type));
  if (!old.size && !now.size) return after === undefined ? REMOVED : WRITTEN;

  const written: [string, FieldSet][] = [];
  const removed: [string, FieldSet][] = [];
  for (const key of new Set([...old.keys(), ...now.keys()])) {
    const below = compareGroups(old.get(key) ?? [], now.get(key) ?? []);
    written.push([key, below.written]);
    removed.push([key, below.removed]);
  }
  const reshaped = isPresent(before) && isPresent(after) && typeName(before) !== typeName(after);
  return { written: node(before === undefined || reshaped, written), removed: node(after === undefined, removed) };
}

function isPresent(value: Json | undefined): value is NonNullable<Json> {
  return value !== undefined && value !== null;
}

/** The server treats items with the same key as one leaf, which never equals a single item with that key. */
function compareGroups(before: readonly Part[], after: readonly Part[]): Comparison {
  const values = (parts: readonly Part[]): Json[] => parts.map((part) => part.value);
  if (before.length > 1 && after.length > 1) return equal(values(before), values(after)) ? SAME : WRITTEN;
  const single = (parts: readonly Part[]): Json | undefined => (parts.length === 1 ? parts[0]?.value : undefined);
  const { written, removed } = compare(single(before), single(after), ((before[0] ?? after[0]) as Part).type);
  return {
    written: after.length > 1 ? union(written, SELF) : written,
    removed: before.length > 1 ? union(removed, SELF) : removed,
  };
}
