/**
 * A set of paths, as an immutable trie. Its edges are FieldsV1 keys such as `f:spec` or `k:{"name":"web"}`.
 * A path can be a member without its parent being one. No node but the root is ever empty.
 */
export interface FieldSet {
  readonly member: boolean;
  readonly children: ReadonlyMap<string, FieldSet>;
}

/** A path as a list of FieldsV1 keys. */
export type Keys = readonly string[];

const NO_CHILDREN: ReadonlyMap<string, FieldSet> = new Map();
export const NONE: FieldSet = { member: false, children: NO_CHILDREN };
/** The set that holds only the empty path. */
export const SELF: FieldSet = { member: true, children: NO_CHILDREN };

export function isNone(set: FieldSet): boolean {
  return !set.member && set.children.size === 0;
}

/** A node from its parts. Empty children are left out. */
export function node(member: boolean, children: Iterable<readonly [string, FieldSet]>): FieldSet {
  let kept: Map<string, FieldSet> | undefined;
  for (const [key, child] of children) if (!isNone(child)) (kept ??= new Map()).set(key, child);
  return kept ? { member, children: kept } : member ? SELF : NONE;
}

/** The same set, with the empty path as a member. */
export function withSelf(set: FieldSet): FieldSet {
  return set.member ? set : set.children.size ? { member: true, children: set.children } : SELF;
}

export function setOf(paths: Iterable<Keys>): FieldSet {
  interface Growing {
    member: boolean;
    readonly children: Map<string, Growing>;
  }
  const root: Growing = { member: false, children: new Map() };
  for (const keys of paths) {
    let at = root;
    for (const key of keys) {
      let child = at.children.get(key);
      if (!child) at.children.set(key, (child = { member: false, children: new Map() }));
      at = child;
    }
    at.member = true;
  }
  return root.children.size ? root : root.member ? SELF : NONE;
}

/** The part of a set that lies at and below a path. */
export function subset(set: FieldSet, keys: Keys): FieldSet {
  let found = set;
  for (let depth = 0; depth < keys.length; depth++) found = found.children.get(keys[depth] as string) ?? NONE;
  return found;
}

export function has(set: FieldSet, keys: Keys): boolean {
  return subset(set, keys).member;
}

/** A node with each child changed; the same node if nothing changes. */
export function mapChildren(
  set: FieldSet,
  member: boolean,
  change: (child: FieldSet, key: string) => FieldSet,
): FieldSet {
  let children: Map<string, FieldSet> | undefined;
  let isSame = member === set.member;
  set.children.forEach((child, key) => {
    const changed = change(child, key);
    isSame &&= changed === child;
    if (!isNone(changed)) (children ??= new Map()).set(key, changed);
  });
  return isSame ? set : children ? { member, children } : member ? SELF : NONE;
}

export function union(left: FieldSet, right: FieldSet): FieldSet {
  if (left === right || isNone(right)) return left;
  if (isNone(left)) return right;
  const children = new Map(left.children);
  for (const [key, child] of right.children) children.set(key, union(children.get(key) ?? NONE, child));
  return { member: left.member || right.member, children };
}

/** Joins the sets in halves. One after another, each union would copy all that the earlier ones have gathered. */
export function unionOf(sets: readonly FieldSet[]): FieldSet {
  const half = sets.length >> 1;
  return half ? union(unionOf(sets.slice(0, half)), unionOf(sets.slice(half))) : (sets[0] ?? NONE);
}

/** A node with this many more children than the other is not walked, but looked into. */
const FEW_KEYS = 32;

export function intersection(left: FieldSet, right: FieldSet): FieldSet {
  if (left === right) return left;
  if (isNone(right)) return NONE;
  const [small, large] = left.children.size > right.children.size + FEW_KEYS ? [right, left] : [left, right];
  const member = left.member && right.member;
  return mapChildren(small, member, (child, key) => intersection(child, large.children.get(key) ?? NONE));
}

export function difference(left: FieldSet, right: FieldSet): FieldSet {
  if (left === right) return NONE;
  if (isNone(right)) return left;
  const member = left.member && !right.member;
  return mapChildren(left, member, (child, key) => difference(child, right.children.get(key) ?? NONE));
}

/** The paths of a set that are not at or below any of the roots. */
export function outside(set: FieldSet, roots: FieldSet): FieldSet {
  if (roots.member) return NONE;
  if (isNone(roots)) return set;
  return mapChildren(set, set.member, (child, key) => outside(child, roots.children.get(key) ?? NONE));
}

/** Whether every path of `part` is in `whole`. */
export function isSubset(part: FieldSet, whole: FieldSet): boolean {
  if (part === whole) return true;
  if (part.member && !whole.member) return false;
  for (const [key, child] of part.children) if (!isSubset(child, whole.children.get(key) ?? NONE)) return false;
  return true;
}

/** Every member, parents first and siblings in the order of their keys. */
export function members(set: FieldSet, prefix: Keys = []): Keys[] {
  const below = [...set.children.keys()].sort().flatMap((key) => members(subset(set, [key]), [...prefix, key]));
  return set.member ? [prefix, ...below] : below;
}

/** The members that have no member below them. */
export function leaves(set: FieldSet): Keys[] {
  return members(set).filter((keys) => subset(set, keys).children.size === 0);
}

/**
 * Returns a lookup of the items whose sets have anything at or below a path, in their order. Its cost does not depend on
 * the number of the other items.
 */
export function holdersAmong<T>(items: readonly T[], setFor: (item: T) => FieldSet): (keys: Keys) => T[] {
  type Held = readonly { readonly item: T; readonly set: FieldSet }[];
  const all: Held = items.map((item) => ({ item, set: setFor(item) }));
  const indexes = new Map<Held, ReadonlyMap<string, Held>>();
  const byKey = (held: Held): ReadonlyMap<string, Held> => {
    const index = new Map<string, Held[number][]>();
    for (const { item, set: parent } of held)
      for (const [key, set] of parent.children)
        if (!index.get(key)?.push({ item, set })) index.set(key, [{ item, set }]);
    indexes.set(held, index);
    return index;
  };
  return (keys) => {
    let held = all;
    let depth = 0;
    for (; depth < keys.length && held.length > 1; depth++)
      held = (indexes.get(held) ?? byKey(held)).get(keys[depth] as string) ?? [];
    const only = held[0];
    const rest = depth ? keys.slice(depth) : keys;
    if (only && held.length === 1) return isNone(subset(only.set, rest)) ? [] : [only.item];
    return held.filter(({ set }) => !isNone(subset(set, rest))).map(({ item }) => item);
  };
}
