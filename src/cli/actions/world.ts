import { offlineWorld } from '../../cluster/offline-world.ts';
import type { World } from '../../cluster/world.ts';
import type { Client } from '../../io/cluster/client.ts';
import { findTarget } from '../../io/cluster/target.ts';
import { readSources } from '../../io/sources.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { progressLine } from '../progress.ts';
import { warn } from '../terminal.ts';
import type { WorldFlags } from '../world-flags.ts';
import { defaultNamespace } from './namespace.ts';

/**
 * Runs a task in the world that the flags name: `--live`, or else the cluster, whose client it is given too.
 * A line of progress may be on the terminal until the task ends, so print the result afterwards.
 * A task that `sweeps` lists every kind, so the server's warnings about deprecated ones are none of the user's doing.
 */
export async function withWorld<T>(
  flags: WorldFlags & { readonly sweeps?: boolean },
  task: (world: World, cluster?: Client) => Promise<T>,
): Promise<T> {
  const crds = (await readSources(flags.crds ?? [])).map(({ object }) => object);
  if (flags.live) return task(await worldOfLive(flags, crds));

  const [{ connect }, { clusterWorld }] = await Promise.all([
    import('../../io/cluster/client.ts'),
    import('../../io/cluster/world.ts'),
  ]);
  const progress = progressLine();
  const onWarning = (message: string): void => {
    progress.clear();
    warn(message);
  };
  const cluster = await connect({ ...flags, onWarning: flags.sweeps ? undefined : onWarning });
  try {
    return await task(clusterWorld(cluster, { ...flags, crds, onProgress: progress.update }), cluster);
  } finally {
    progress.clear();
  }
}

/** Whether `--engine` sends a command that needs no cluster to one. `auto` does only when one is configured. */
export async function asksServer(flags: WorldFlags): Promise<boolean> {
  return flags.engine === 'server' || (flags.engine === 'auto' && !!(await findTarget(flags, process.env)));
}

async function worldOfLive(flags: WorldFlags, crds: readonly JsonMap[]): Promise<World> {
  if (flags.engine === 'server') {
    throw new FieldwiseError('USAGE', '--engine server needs a cluster, and --live uses none', {
      hint: 'Leave out one of the two.',
    });
  }
  const [saved, namespace] = [await readSources(flags.live ?? []), await defaultNamespace(flags)];
  return offlineWorld(saved, { kubeVersion: flags.kubeVersion, crds, namespace, now: Date.now() });
}
