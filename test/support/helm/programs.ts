import { join } from 'node:path';
import { condaBin } from '../control-plane.ts';

const VERSIONS = { 3: '3.19.0', 4: '4.2.0' };

export const helmBin = async (version: 3 | 4) => join(await condaBin(`kubernetes-helm=${VERSIONS[version]}`), 'helm');

/** Runs tasks a few at a time. */
export async function inTurns<T, R>(items: readonly T[], task: (item: T) => Promise<R>, atOnce = 3): Promise<R[]> {
  const results: R[] = [];
  const queue = items.entries();
  const work = async () => {
    for (const [index, item] of queue) results[index] = await task(item);
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return results;
}
