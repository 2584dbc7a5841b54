/** Groups items by a key, in the order in which each key first appears. */
export function groupBy<T, K = string>(items: readonly T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** How many items have each of these keys, in the order of the keys. */
export function countBy<T, K extends string>(
  keys: readonly K[],
  items: readonly T[],
  keyOf: (item: T) => K | undefined,
): Record<K, number> {
  const groups = groupBy(items, keyOf);
  return Object.fromEntries(keys.map((key) => [key, groups.get(key)?.length ?? 0])) as Record<K, number>;
}

/** The first item of each key, in their order. */
export function firstBy<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return [...groupBy(items, keyOf).values()].flatMap((group) => group.slice(0, 1));
}
