/** Runs a task for each item, a few at a time, and gives the results in the items' order. */
export async function inTurns<T, R>(items: readonly T[], task: (item: T) => Promise<R>, atOnce = 3): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  const work = async (): Promise<void> => {
    for (const [index, item] of queue) results[index] = await task(item);
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return results;
}
