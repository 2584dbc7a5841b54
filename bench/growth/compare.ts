// Ten times the size should take at most 12 times the time and the memory.
import { join } from 'node:path';
import { type Command, type Figures, sideBySide } from '../measure.ts';

/** Commands by their names, for input of one size. */
export type Cases = Readonly<Record<string, Omit<Command, 'name'>>>;

export function userFolders(scratch: string): Record<string, string> {
  return { XDG_CACHE_HOME: join(scratch, 'cache'), XDG_STATE_HOME: join(scratch, 'state') };
}

/** Times the cases whose names start with `only`, in their order. */
export function compareSizes(title: string, [small, large]: readonly Cases[], scratch: string, only: string): void {
  const names = Object.keys(large ?? {}).filter((name) => name.startsWith(only));
  if (!names.length)
    throw new Error(`No case starts with ${only}. Choose from: ${Object.keys(large ?? {}).join(', ')}.`);
  console.log(`\n${title}`);
  for (const name of names) {
    const commands = [small, large].flatMap((cases) => cases?.[name] ?? []);
    const [before, grown] = sideBySide(
      commands.map((one) => ({ name, exits: [0, 1, 3], ...one, env: { ...userFolders(scratch), ...one.env } })),
      1,
      0,
    ) as [Figures, Figures];
    const times = (key: Exclude<keyof Figures, 'name'>): string => (grown[key] / before[key]).toFixed(1).padStart(5);
    console.log(
      `  ${name.padEnd(26)}${times('seconds')} times the time,${times('cpuSeconds')} the CPU,${times('megabytes')} the memory (${grown.seconds.toFixed(2)} s, ${grown.cpuSeconds.toFixed(2)} s CPU, ${grown.megabytes.toFixed(0)} MB)`,
    );
  }
}
