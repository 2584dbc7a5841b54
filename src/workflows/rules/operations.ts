// RFC 6902 with the deviations of the patch library that k8s-diff uses, and with patterns for paths.
import { type Placed, withValuesAt } from '../../model/fields/edit.ts';
import { isItem, startsWith } from '../../model/fields/path.ts';
import type { Segment } from '../../model/fields/pattern-syntax.ts';
import { type Match, type Pattern, expandPattern, indexOf, isWildcard } from '../../model/fields/pattern.ts';
import { type Json, type JsonList, equal, isList, isMap, own } from '../../model/object/value.ts';
import type { Operation } from './rule.ts';

/** A value after an operation, and the number of fields that it acted on. Zero means that it does not apply. */
interface Applied {
  readonly value: Json;
  readonly places: number;
}

type Transfer = Extract<Operation, { op: 'move' | 'copy' }>;

/** Maps of strings, whose keys often hold dots. */
const FLAT_MAPS = new Set('labels annotations matchLabels selector nodeSelector data stringData binaryData'.split(' '));

/** Whether an operation would succeed. */
export function succeeds(operation: Operation, root: Json): boolean {
  // `remove` is the usual test for existence, and can be answered without copying the value.
  if (operation.op === 'remove') return expandPattern(operation.path, root).length > 0;
  if (operation.op === 'test' && typeof operation.value === 'string') {
    const text = plainText(operation.path, root);
    if (text !== undefined) return text === operation.value;
  }
  return applyOperation(operation, root).places > 0;
}

/** The string that a pointer of plain keys leads to. Most tests ask for a kind or a name, and this needs no search. */
function plainText({ isPointer, segments }: Pattern, root: Json): string | undefined {
  let value: Json | undefined = isPointer ? root : undefined;
  for (const segment of segments)
    value = segment.type === 'name' && !isWildcard(segment) && isMap(value) ? own(value, segment.name) : undefined;
  return typeof value === 'string' ? value : undefined;
}

/** Whether an operation's path has a wildcard, so that matching nothing is not a failure. */
export function isOpenEnded(operation: Operation): boolean {
  return operation.op !== 'test' && operation.op !== 'invalid' && operation.path.segments.some(isWildcard);
}

export function applyOperation(operation: Operation, root: Json): Applied {
  const { path } = operation;
  switch (operation.op) {
    case 'add':
      return edited(root, additions(path, root, operation.value));
    case 'remove':
      return edited(root, replacements(path, root, undefined));
    case 'replace': {
      const existing = replacements(path, root, operation.value);
      const creates = existing.length === 0 && !isOpenEnded(operation);
      return edited(root, creates ? newKeys(path, root, operation.value) : existing);
    }
    case 'test': {
      const passes =
        expandPattern(path, root).some(({ value }) => equal(value, operation.value)) ||
        (operation.value === null && isMissingKey(path, root));
      return { value: root, places: passes ? 1 : 0 };
    }
    case 'move':
    case 'copy':
      return transferWithin(operation, root);
    case 'invalid':
      return { value: root, places: 0 };
  }
}

/** How many segments `from` and `path` share, up to their last common wildcard. */
export function sharedScope(from: Pattern, path: Pattern): number {
  let scope = 0;
  for (const [at, segment] of from.segments.slice(0, -1).entries()) {
    if (at >= path.segments.length - 1 || !equal(segment, path.segments[at])) break;
    // The matches of `**` lie inside each other, so they cannot each be a scope.
    if (segment.type === 'deep') break;
    if (isWildcard(segment)) scope = at + 1;
  }
  return scope;
}

/** A move from `.a[*].old` to `.a[*].new` happens once within each item of `a`. */
function transferWithin(operation: Transfer, root: Json): Applied {
  const scope = sharedScope(operation.from, operation.path);
  if (scope === 0) return transfer(operation, root, true);
  const relative = { ...operation, from: part(operation.from, scope), path: part(operation.path, scope) };
  let places = 0;
  const edits = expandPattern(part(operation.from, 0, scope), root).map(({ location, value }) => {
    const done = transfer(relative, value, false);
    places += done.places;
    return { path: location, value: done.value };
  });
  return { value: withEdits(root, edits), places };
}

function transfer({ op, from, path }: Transfer, root: Json, copiesMissing: boolean): Applied {
  const [found] = expandPattern(from, root);
  if (!found && !(op === 'copy' && copiesMissing && isMissingKey(from, root))) return { value: root, places: 0 };
  if (found && op === 'move' && leadsInto(path, found, root)) return { value: root, places: 0 };
  const taken = found && op === 'move' ? [{ path: found.location, value: undefined }] : [];
  const rest = withEdits(root, taken);
  const edits = additions(path, rest, found?.value ?? null);
  return edited(edits.length ? rest : root, edits);
}

/** Whether a move's target lies inside the moved value. Checked first, since removing an item shifts the indexes. */
function leadsInto(target: Pattern, { location, value }: Match, root: Json): boolean {
  const parents = isList(value) || isMap(value) ? expandPattern(part(target, 0, -1), root) : [];
  return parents.some((parent) => startsWith(parent.location, location));
}

function edited(root: Json, edits: readonly Placed[]): Applied {
  return { value: withEdits(root, edits), places: edits.length };
}

/** A root that is removed leaves null. */
function withEdits(root: Json, edits: readonly Placed[]): Json {
  return edits.some(({ path, value }) => !path.length && value === undefined) ? null : withValuesAt(root, edits);
}

function part(pattern: Pattern, from: number, to?: number): Pattern {
  return { text: pattern.text, isPointer: pattern.isPointer, segments: pattern.segments.slice(from, to) };
}

function isMissingKey(pattern: Pattern, root: Json): boolean {
  return expandPattern(pattern, root).length === 0 && newKeys(pattern, root, null).length > 0;
}

function replacements(pattern: Pattern, root: Json, value: Json | undefined): Placed[] {
  return expandPattern(pattern, root).map(({ location }) => ({ path: location, value }));
}

function additions(pattern: Pattern, root: Json, value: Json): Placed[] {
  const last = pattern.segments.at(-1);
  if (!last || isWildcard(last)) return replacements(pattern, root, value);
  const edits: Placed[] = [];
  for (const { location, value: parent } of expandPattern(part(pattern, 0, -1), root)) {
    const list = isList(parent) ? withItem(parent, last, indexOf(pattern, last), value) : undefined;
    if (list) edits.push({ path: location, value: list });
    else if (isMap(parent) && 'name' in last) edits.push({ path: [...location, last.name], value });
  }
  if (edits.length || pattern.isPointer) return edits;
  const flat = withDottedKey(pattern);
  return flat ? additions(flat, root, value) : replacements(pattern, root, value);
}

/** The additions that set a map's key, and not those that insert into a list. */
function newKeys(pattern: Pattern, root: Json, value: Json): Placed[] {
  return additions(pattern, root, value).filter((edit) => edit.value === value);
}

/** Reads `.labels.a.b` as the key `a.b`, which is all that a new field there can mean, since no step creates parents. */
function withDottedKey(pattern: Pattern): Pattern | undefined {
  const names = pattern.segments.map((segment) =>
    segment.type === 'name' && !isWildcard(segment) ? segment.name : undefined,
  );
  const start = 1 + names.slice(0, -2).findLastIndex((name) => FLAT_MAPS.has(name ?? ''));
  if (start === 0 || names.includes(undefined, start)) return undefined;
  const key = { type: 'key', name: names.slice(start).join('.') } as const;
  return { ...pattern, segments: [...pattern.segments.slice(0, start), key] };
}

/** A list with an item inserted; undefined for a bad position. An item given by its keys replaces a match, or goes last. */
function withItem(list: JsonList, place: Segment, index: number | undefined, value: Json): JsonList | undefined {
  if (place.type === 'item') {
    const existing = list.findIndex((item) => isItem(item, place.keys));
    return existing < 0 ? [...list, value] : list.with(existing, value);
  }
  if (index === undefined) return place.type === 'name' && place.name === '-' ? [...list, value] : undefined;
  const at = index < 0 ? list.length + 1 + index : index;
  return at >= 0 && at <= list.length ? list.toSpliced(at, 0, value) : undefined;
}
