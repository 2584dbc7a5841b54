// The fields of an object that can have an owner, and operations on sets of them.
import { fieldsOf } from '../../../model/fields/entries.ts';
import {
  type FieldSet,
  type Keys,
  NONE,
  has,
  isNone,
  leaves,
  mapChildren,
  members,
  setOf,
  subset,
} from '../../../model/fields/field-set.ts';
import { pathOf, stepOf } from '../../../model/fields/fields-v1.ts';
import { type Path, formatPath, formatStep } from '../../../model/fields/path.ts';
import { type Pattern, covers, expandPattern } from '../../../model/fields/pattern.ts';
import { pointerStep, pointersTo } from '../../../model/fields/pointer.ts';
import { type Part, fromParts, groupParts, isGranular, partsOf } from '../../../model/merge/parts.ts';
import { identityOf } from '../../../model/object/identity.ts';
import { type Json, type JsonMap, equal, isList, isMap, mapAt } from '../../../model/object/value.ts';
import type { Type } from '../../../model/schema/type.ts';
import type { Subject } from './subject.ts';

export interface Place {
  readonly field: string;
  readonly path: Path;
}

/** A field or list item that can have an owner of its own. */
export interface Piece extends Place {
  readonly keys: Keys;
  /** The same path with list items by index. */
  readonly location: readonly (string | number)[];
  /** `location` as a JSON pointer. */
  readonly pointer: string;
  readonly value: Json;
  readonly type: Type;
  /** Whether nothing in it can have an owner of its own. */
  readonly whole: boolean;
}

const NO_PARTS: readonly Part[] = [];

export function placeOf(keys: Keys): Place {
  const path = pathOf(keys);
  return { field: formatPath(path), path };
}

/** A list that is spread into another leaves it room for 16 more items, and an object has hundreds of paths. */
function appended<T>(list: readonly T[], item: T): T[] {
  return list.toSpliced(list.length, 0, item);
}

/** Every piece of a value, parents first. With `wants`, only those that pass that test, as all their parents do. */
export function piecesOf(root: Json, rootType: Type, wants?: (keys: Keys, pointer: string) => boolean): Piece[] {
  const pieces: Piece[] = [];
  const visit = (above: Omit<Piece, 'type' | 'whole'>, parts: readonly Part[]): void => {
    const names = isMap(above.value) ? Object.keys(above.value) : undefined;
    const items = names ? undefined : groupParts(parts);
    parts.forEach(({ key, value, type }, index) => {
      const place = names?.[index] ?? index;
      // Each spelling of the path extends the parent's, which is much faster than spelling it from the root.
      const keys = appended(above.keys, key);
      const pointer = above.pointer + pointerStep(place);
      if (wants && !wants(keys, pointer)) return;
      // The server treats items that share a key as one leaf.
      const below = typeof value !== 'object' || items?.get(key)?.[1] ? NO_PARTS : partsOf(value, type);
      const step = names ? place : stepOf(key);
      const piece: Piece = {
        keys,
        path: appended(above.path, step),
        field: above.field + formatStep(step),
        location: appended(above.location, place),
        pointer,
        value,
        type,
        whole: !below.length,
      };
      pieces.push(piece);
      if (below.length) visit(piece, below);
    });
  };
  visit({ keys: [], path: [], field: '', location: [], pointer: '', value: root }, partsOf(root, rootType));
  return pieces;
}

/** A piece that a pattern matches. `inside` means that the pattern matches only a part of an atomic value. */
export interface Named extends Piece {
  readonly inside: boolean;
}

export function piecesNamed(pattern: Pattern, { object, type }: Subject): Named[] {
  const matches = expandPattern(pattern, object).map(({ location }) => pointersTo(location));
  const wanted = new Set(matches.flat());
  const near = wanted.size ? piecesOf(object, type, (_, pointer) => wanted.has(pointer)) : [];
  const pieces = new Map(near.map((piece) => [piece.pointer, piece]));
  const named = matches.flatMap((pointers): Named[] => {
    const piece = pointers.map((pointer) => pieces.get(pointer)).findLast((one) => one !== undefined);
    return piece ? [{ ...piece, inside: piece.location.length < pointers.length }] : [];
  });
  return [...new Map(named.map((piece) => [piece.pointer, piece])).values()];
}

/** The paths that patterns match, including those that are owned but not stored, such as an omitted `false`. */
export function rootsNamed(patterns: readonly Pattern[], subject: Subject): FieldSet {
  const owned = patterns.length ? members(fieldsOf(subject.holders)) : [];
  const named = patterns.flatMap((pattern) => [
    ...piecesNamed(pattern, subject).map(({ keys }) => keys),
    ...owned.filter((keys) => covers(pattern, pathOf(keys), [subject.object])),
  ]);
  // A Secret's key may be owned as stringData.
  const sent = named
    .filter((keys) => keys[0] === 'f:data')
    .map((keys) => keys.with(0, 'f:stringData'))
    .filter((keys) => subject.holders.some(({ fields }) => !isNone(subset(fields, keys))));
  return setOf([...named, ...sent]);
}

/** The paths of a set that are at or below any of the roots. */
export function within(set: FieldSet, roots: FieldSet): FieldSet {
  if (roots.member) return set;
  return isNone(roots) ? NONE : mapChildren(set, false, (child, key) => within(child, subset(roots, [key])));
}

/** Whether a path is at or below any of the roots. */
export function isWithin(roots: FieldSet, keys: Keys): boolean {
  return roots.member || keys.some((_, depth) => has(roots, keys.slice(0, depth + 1)));
}

/** Whether a path is at, below or above any of the roots. */
export function isAlong(roots: FieldSet, keys: Keys): boolean {
  return !isNone(subset(roots, keys)) || isWithin(roots, keys);
}

/** The FieldsV1 keys of the key fields of a list item, such as `f:name` for `k:{"name":"web"}`. */
function keyFieldsOf(key: string | undefined): string[] {
  const step = key?.startsWith('k:') ? stepOf(key) : undefined;
  return isMap(step) ? Object.keys(step).map((name) => `f:${name}`) : [];
}

/** Whether a path leads to a key field of a list item. */
export function isKeyField(keys: Keys): boolean {
  return keyFieldsOf(keys.at(-2)).includes(keys.at(-1) ?? '');
}

/**
 * A set without the paths at and below the roots. A map that is left empty is removed too: if an applier owned it and
 * then dropped it, its content would be deleted. A list item that stays keeps its key fields.
 */
export function withoutRoots(set: FieldSet, roots: FieldSet, key?: string): FieldSet {
  if (isNone(roots)) return set;
  if (roots.member) return NONE;
  const names = keyFieldsOf(key);
  const rest = mapChildren(set, set.member, (child, below) =>
    names.includes(below) ? child : withoutRoots(child, subset(roots, [below]), below),
  );
  return set.children.size && !rest.children.size && !names.length ? NONE : rest;
}

/** A set's leaves for a report. A list item with nothing but its key fields is listed as the item. */
export function listed(set: FieldSet): Place[] {
  const named = leaves(set).map((keys) => (isKeyField(keys) ? keys.slice(0, -1) : keys));
  return leaves(setOf(named)).map(placeOf);
}

/** The part of a value that a set covers. A list item keeps its key fields, unless they have their defaults. */
function pick(value: Json, set: FieldSet, type: Type, key?: string): Json {
  if (!isGranular(value, type)) return value;
  const names = keyFieldsOf(key);
  const parts = partsOf(value, type);
  const items = isList(value) ? groupParts(parts) : undefined;
  const kept: Pick<Part, 'key' | 'value'>[] = [];
  for (const part of parts) {
    const below = set.children.get(part.key);
    const isName = names.includes(part.key) && !equal(part.value, type.map?.fields.get(part.key.slice(2))?.default);
    if (below ? items?.get(part.key)?.[1] : isName) kept.push(part);
    else if (below) {
      const picked = pick(part.value, below, part.type, part.key);
      const emptied = isList(picked) && !picked.length && isGranular(picked, part.type);
      if (!emptied) kept.push({ key: part.key, value: picked });
    }
  }
  return fromParts(kept, value);
}

/** A manifest with an object's identity and these of its fields. */
export function manifestOf(object: JsonMap, fields: FieldSet, type: Type): JsonMap {
  return withIdentity(pick(object, fields, type), object);
}

function withIdentity(picked: Json | undefined, object: JsonMap): JsonMap {
  const { apiVersion, kind, name, namespace } = identityOf(object);
  const metadata = { ...mapAt(picked, 'metadata'), ...(name && { name }), ...(namespace && { namespace }) };
  return { ...(isMap(picked) && picked), ...(apiVersion && { apiVersion }), ...(kind && { kind }), metadata };
}

/** A manifest from which these fields have been dropped. */
export function withoutFields(manifest: JsonMap, roots: FieldSet, type: Type): JsonMap {
  return withIdentity(dropped(manifest, roots, type), manifest);
}

/** Like `withoutRoots`, for a value. Undefined if nothing is left of it. */
function dropped(value: Json, roots: FieldSet, type: Type, key?: string): Json | undefined {
  if (roots.member) return undefined;
  const parts = isNone(roots) ? NO_PARTS : partsOf(value, type);
  if (!parts.length) return value;
  const names = keyFieldsOf(key);
  const kept = parts.flatMap((part) => {
    const below = names.includes(part.key) ? NONE : subset(roots, [part.key]);
    const rest = dropped(part.value, below, part.type, part.key);
    return rest === undefined ? [] : { key: part.key, value: rest };
  });
  return kept.length || names.length ? fromParts(kept, value) : undefined;
}
