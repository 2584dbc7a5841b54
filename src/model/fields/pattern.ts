// A FIELD as users write it: `.spec.containers[name="web"].image` or `/spec/containers/0/image`, with `*` and `**`.
import { type Json, type JsonMap, equal, isList, isMap, own } from '../object/value.ts';
import { type Path, type Step, MEMBER, indexOfItem, isItem, valueAt } from './path.ts';
import { type Segment, dottedSegments, pointerSegments } from './pattern-syntax.ts';

export interface Pattern {
  readonly text: string;
  readonly isPointer: boolean;
  readonly segments: readonly Segment[];
}

/** A value that a pattern matches, and where it is. */
export interface Match {
  /** It has list items by their keys where the pattern does. */
  readonly path: Path;
  /** The same path with list items by index. */
  readonly location: readonly (string | number)[];
  readonly value: Json;
}

const INDEX = /^-?\d+$/;

/** Reads a FIELD. Throws if it is malformed. */
export function parsePattern(text: string): Pattern {
  const isPointer = text.startsWith('/');
  return { text, isPointer, segments: isPointer ? pointerSegments(text) : dottedSegments(text) };
}

/** Every match of a pattern in a value, in document order. */
export function expandPattern(pattern: Pattern, root: Json): Match[] {
  const matches: Match[] = [];
  collect({ pattern, matches, path: [], location: [] }, root, 0);
  if (pattern.segments.slice(0, -1).some(({ type }) => type === 'deep')) return outermost(matches);
  if (pattern.isPointer || matches.length < 2) return matches;
  // With wildcards, a dotted key can match in several ways, which would list one field more than once.
  return [...new Map(matches.map((match) => [JSON.stringify(match.location), match])).values()];
}

/** Each match once, and none that lies inside another. */
function outermost(matches: readonly Match[]): Match[] {
  const found = new Map(matches.map((match) => [JSON.stringify(match.location), match]));
  return [...found.values()].filter(
    ({ location }) => !location.some((_, depth) => found.has(JSON.stringify(location.slice(0, depth)))),
  );
}

/** The state of a search. `path` and `location` lead to the current value. */
interface Search {
  readonly pattern: Pattern;
  readonly matches: Match[];
  readonly path: Step[];
  readonly location: (string | number)[];
}

function collect(search: Search, value: Json, at: number): void {
  const { pattern, matches, path, location } = search;
  const segment = pattern.segments[at];
  if (!segment) matches.push({ path: path.slice(), location: location.slice(), value });
  else if (segment.type === 'deep') {
    collect(search, value, at + 1);
    const children = isList(value) ? value.entries() : Object.entries(isMap(value) ? value : {});
    for (const [place, child] of children) enter(search, child, at, place);
  } else if (isList(value)) {
    const wanted = indexOf(pattern, segment);
    for (const [index, item] of value.entries()) {
      if (segment.type === 'item' && isItem(item, segment.keys)) enter(search, item, at + 1, index, segment.keys);
      else if (segment.type === 'any' || index === wanted || index - value.length === wanted)
        enter(search, item, at + 1, index);
    }
  } else if (isMap(value)) {
    // A pointer's plain key can be looked up directly, and rules run many such pointers over many objects.
    if (pattern.isPointer && segment.type === 'name' && !isWildcard(segment))
      enter(search, own(value, segment.name), at + 1, segment.name);
    else
      for (const key of Object.keys(value))
        for (const next of afterKey(pattern, at, key)) enter(search, value[key], next, key);
  }
}

function enter(search: Search, child: Json | undefined, at: number, place: string | number, step: Step = place): void {
  if (child === undefined) return;
  search.path.push(step);
  search.location.push(place);
  collect(search, child, at);
  search.path.pop();
  search.location.pop();
}

/**
 * Whether a pattern matches a path or one of its parents. `roots` are values that the path leads into, such as both
 * sides of a change. They are needed to match a list item by index against a path that has it by key, or the reverse.
 */
export function covers(pattern: Pattern, path: Path, roots: readonly (Json | undefined)[] = []): boolean {
  if (differsAtStart(pattern, path)) return false;
  const visit = (at: number, depth: number, values: readonly (Json | undefined)[]): boolean => {
    const [segment, step] = [pattern.segments[at], path[depth]];
    if (segment?.type === 'deep') {
      if (visit(at + 1, depth, values)) return true;
      return (
        step !== undefined &&
        visit(
          at,
          depth + 1,
          values.map((value) => valueAt(value, [step])),
        )
      );
    }
    if (!segment || step === undefined) return !segment;
    if (typeof step === 'string') {
      const children = values.map((value) => (isMap(value) ? own(value, step) : undefined));
      return afterKey(pattern, at, step).some((next) => visit(next, depth + 1, children));
    }
    const places = values.filter(isList).map((list) => {
      const index = typeof step === 'number' ? step : indexOfItem(list, step);
      return { index, fromEnd: index - list.length, item: list[index] };
    });
    const wanted = indexOf(pattern, segment);
    const named =
      segment.type === 'any' ||
      step === wanted ||
      (segment.type === 'item' && namesItem(segment.keys, step)) ||
      places.some(
        ({ index, fromEnd, item }) =>
          item !== undefined &&
          (segment.type === 'item' ? isItem(item, segment.keys) : index === wanted || fromEnd === wanted),
      );
    return (
      named &&
      visit(
        at + 1,
        depth + 1,
        places.map(({ item }) => item),
      )
    );
  };
  return visit(0, 0, roots);
}

/** Whether a pattern and a path differ in their first plain keys. Most do, and that is much quicker to see than a match. */
function differsAtStart({ segments }: Pattern, path: Path): boolean {
  for (let depth = 0; ; depth++) {
    const segment = segments[depth];
    const step = path[depth];
    if (segment?.type !== 'name' || typeof step !== 'string') return false;
    if (segment.name !== step) return !segment.name.includes('*') && !step.includes('.');
    if (step.includes('.')) return false;
  }
}

/** Some of an item's keys are enough: `[port=80]` names `[port=80,protocol="TCP"]`. */
function namesItem(keys: JsonMap, step: number | JsonMap): boolean {
  if (typeof step === 'number') return false;
  return Object.hasOwn(keys, MEMBER) ? equal(keys, step) : isItem(step, keys);
}

/** Whether a segment can name more than one key or item. */
export function isWildcard(segment: Segment): boolean {
  return segment.type === 'any' || segment.type === 'deep' || (segment.type === 'name' && segment.name.includes('*'));
}

/** The list index that a segment stands for, if any. */
export function indexOf(pattern: Pattern, segment: Segment): number | undefined {
  if (segment.type === 'index') return segment.index;
  return pattern.isPointer && segment.type === 'name' && INDEX.test(segment.name) ? Number(segment.name) : undefined;
}

/** The indexes at which the pattern can continue after a map's key. A key with dots takes several segments. */
function afterKey({ segments, isPointer }: Pattern, at: number, key: string): number[] {
  const first = segments[at];
  if (first?.type === 'key') return first.name === key ? [at + 1] : [];
  const limit = isPointer || !key.includes('.') ? at + 1 : segments.length;
  const ends: number[] = [];
  for (let [end, joined] = [at, '']; end < limit; end++) {
    const segment = segments[end];
    if (segment?.type !== 'name' && segment?.type !== 'any') break;
    joined += (end > at ? '.' : '') + (segment.type === 'any' ? '*' : segment.name);
    if (matchesGlob(joined, key)) ends.push(end + 1);
  }
  // If the key can use up the rest of the pattern, other readings of its dots are dropped.
  return ends.at(-1) === segments.length ? [segments.length] : ends;
}

/** Whether text fits a glob, in which `*` stands for any run of characters. */
function matchesGlob(glob: string, text: string): boolean {
  if (!glob.includes('*')) return glob === text;
  const [head = '', ...middle] = glob.split('*');
  const tail = middle.pop() ?? '';
  let from = head.length;
  for (const part of middle) {
    const found = text.indexOf(part, from);
    if (found < 0) return false;
    from = found + part.length;
  }
  return text.startsWith(head) && text.endsWith(tail) && from <= text.length - tail.length;
}
