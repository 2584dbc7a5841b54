import { offlineState } from '../../cluster/saved/offline.ts';
import type { ClusterState } from '../../cluster/state.ts';
import { allowing } from '../../cluster/unreadable.ts';
import type { KubeClient } from '../../io/cluster/client.ts';
import { findTarget } from '../../io/cluster/target.ts';
import { readRequired, readSources } from '../../io/files/read.ts';
import { type AdmissionOptions, admissionSettings } from '../../model/apiserver/admission/settings.ts';
import { FieldwiseError } from '../../model/errors/errors.ts';
import type { JsonMap } from '../../model/object/value.ts';
import { progressLine } from '../progress.ts';
import type { StateFlags } from '../state-flags.ts';
import { inform, warn } from '../terminal.ts';
import { defaultNamespace } from './namespace.ts';

interface StateOptions extends StateFlags, AdmissionOptions {
  /** The task lists every kind, so the server's warnings about deprecated ones are none of the user's doing. */
  readonly sweeps?: boolean;
  /** The task is about the saved objects, so an empty `--live` is an error. To a plan it means that all is new. */
  readonly needsObjects?: boolean;
}

/**
 * Runs a task in the cluster state that the flags name: `--live`, or else the cluster, whose client it is given too.
 * A line of progress may be on the terminal until the task ends, so print the result afterwards.
 */
export async function withClusterState<T>(
  flags: StateOptions,
  task: (clusterState: ClusterState, cluster?: KubeClient) => Promise<T>,
): Promise<T> {
  const crds = (await readSources(flags.crds ?? [])).map(({ object }) => object);
  const admission = admissionSettings(flags);
  if (flags.live) return task(allowing({ ...(await stateOfLive(flags, crds)), admission }, flags.allowUnreadable));

  const [{ connect }, { connectedState }] = await Promise.all([
    import('../../io/cluster/client.ts'),
    import('../../io/cluster/state.ts'),
  ]);
  const progress = progressLine();
  const onWarning = (message: string): void => {
    progress.clear();
    warn(message);
  };
  const onStall = (message: string): void => {
    progress.clear();
    inform(message);
  };
  const cluster = await connect({ ...flags, onStall, onWarning: flags.sweeps ? undefined : onWarning });
  try {
    const clusterState = connectedState(cluster, { ...flags, crds, onProgress: progress.update });
    return await task(allowing({ ...clusterState, admission }, flags.allowUnreadable), cluster);
  } finally {
    progress.clear();
  }
}

/** Whether `--engine` sends a command that needs no cluster to one. `auto` does only when one is configured. */
export async function asksServer(flags: StateFlags): Promise<boolean> {
  return flags.engine === 'server' || (flags.engine === 'auto' && !!(await findTarget(flags, process.env)));
}

async function stateOfLive(flags: StateOptions, crds: readonly JsonMap[]): Promise<ClusterState> {
  if (flags.engine === 'server') {
    throw new FieldwiseError('USAGE', '--engine server needs a cluster, and --live uses none', {
      hint: 'Leave out one of the two.',
    });
  }
  const read = flags.needsObjects ? readRequired : readSources;
  const [saved, namespace] = [await read(flags.live ?? []), await defaultNamespace(flags)];
  return offlineState(saved, { kubeVersion: flags.kubeVersion, crds, namespace, now: Date.now() });
}
